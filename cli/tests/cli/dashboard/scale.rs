//! What the dashboard costs Redis.

use futures::future::join_all;
use test_support::*;

use super::{Dashboard, link};

#[tokio::test]
async fn viewers_share_their_reads_and_their_searches() {
    let site = Site::passive().await;
    // As Java's values, these have no notes, which would have each count read the list too.
    site.run("RPUSH q", numbered(5000));
    let dashboard = Dashboard::start(&site, "q").await;
    let view = async |path: &str| join_all((0..10).map(|_| dashboard.get(path))).await;
    let reads = async |path: &str, viewers: bool| {
        site.exec("CONFIG RESETSTAT");
        let pages = if viewers { view(path).await } else { vec![dashboard.get(path).await] };
        assert!(pages.iter().all(|page| page.status == 200));
        site.calls("lrange")
    };
    let second = link(&dashboard.get("/queue?name=q&state=ready").await, "pager", "Next");
    let third = link(&dashboard.get(&second).await, "pager", "Next");
    let fourth = link(&dashboard.get(&third).await, "pager", "Next");
    let of_ten = reads(&fourth, true).await;
    let fifth = link(&dashboard.get(&fourth).await, "pager", "Next");
    assert!(of_ten < 2 * reads(&fifth, false).await);
    assert_eq!(reads("/", true).await, 0);

    let search = async |path: &str, viewers: usize| {
        site.exec("CONFIG RESETSTAT");
        join_all((0..viewers).map(|_| dashboard.get(path))).await;
        dashboard.until(&format!("{path}&reuse=true"), "rows", "1 found among 5,000 values,").await;
        site.calls("lrange")
    };
    let of_one = search("/queue?name=q&q=4998", 1).await;
    assert!(search("/queue?name=q&q=4999", 10).await <= 3 * of_one);
}

#[tokio::test]
async fn two_thousand_queues_are_paged_with_trouble_first() {
    let site = Site::passive().await;
    let open = |number| site.open(&format!("q{number:04}"), StringCodec);
    let offer = async |number| open(number).delayed().offer(&s("a"), HOUR).await.unwrap();
    join_all((0..2000).map(offer)).await;
    open(1999).delayed().offer_at(&s("late"), at(now_ms() - 60_000)).await.unwrap();
    let dashboard = Dashboard::start(&site, "").await;

    dashboard.until("/", "totals", "1 with a fault").await;
    let page = dashboard.get("/").await.body;
    assert!(page.contains("1–50 of 2,000") && page.find("q1999") < page.find("q0000"));
    assert!(page.contains("q1999") && !page.contains("q0050"));
    assert!(dashboard.get("/?q=Q123").await.body.contains("q1239"));
}
