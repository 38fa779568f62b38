//! What the dashboard costs Redis.

use futures::future::join_all;
use redisson_queue::codec::StringCodec;

use super::{Dashboard, location};
use crate::support::http::until_page;
use crate::support::*;

#[tokio::test]
async fn viewers_share_their_reads_and_their_searches() {
    let site = Site::passive().await;
    site.queue.put_many(numbered(5000)).await.unwrap();
    let dashboard = Dashboard::start(&site, "q").await;
    let view = async |path| join_all((0..10).map(|_| dashboard.get(path))).await;
    let reads = async |path, viewers: bool| {
        site.exec("CONFIG RESETSTAT");
        let pages = if viewers { view(path).await } else { vec![dashboard.get(path).await] };
        assert!(pages.iter().all(|page| page.status == 200));
        site.calls("lrange")
    };
    let of_one = reads("/queue?name=q&state=ready&from=100", false).await;
    assert_eq!(reads("/queue?name=q&state=ready&from=200", true).await, of_one);
    assert_eq!(reads("/", true).await, 0);

    let searches = view("/queue?name=q&q=4999").await;
    assert!(searches.iter().all(|page| location(page) == location(&searches[0])));
    until_page(dashboard.port, location(&searches[0]), 200, "1 found among 5,000 values,").await;
}

#[tokio::test]
async fn two_thousand_queues_are_paged_with_trouble_first() {
    let site = Site::passive().await;
    let open = |number| site.client.blocking_queue(&format!("q{number:04}"), StringCodec).unwrap();
    let offer = async |number| open(number).delayed().offer(&s("a"), HOUR).await.unwrap();
    join_all((0..2000).map(offer)).await;
    open(1999).delayed().offer_at(&s("late"), at(now_ms() - 60_000)).await.unwrap();
    let dashboard = Dashboard::start(&site, "").await;

    until_page(dashboard.port, "/", 200, "1 with a fault").await;
    let page = dashboard.get("/").await.body;
    assert!(page.contains("1–50 of 2,000") && page.find("q1999") < page.find("q0000"));
    assert!(page.contains("q1999") && !page.contains("q0050"));
    assert!(dashboard.get("/?q=Q123").await.body.contains("q1239"));
}
