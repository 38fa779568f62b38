//! Sort mode from the command line.

use test_support::*;
use tokio::io::AsyncWriteExt;

use crate::dashboard::Dashboard;
use crate::run::*;

#[tokio::test]
async fn sort_is_set_after_a_warning_and_both_forms_of_transfer_do_the_sorting() {
    let site = Site::passive().await;
    scatter(&site.queue, 5000, now_ms() + 3_600_000).await;
    cli(&site, "order-list q sort").await.fails(1, "no longer follow offer order");
    piped(&site, "order-list q sort", "yes\n").await.ok();
    assert_eq!(objects(&cli(&site, "stats q --json").await.ok())[0]["order_list"], "sort");
    assert!(!site.is_in_deadline_order());
    cli(&site, "transfer q --once").await.ok();
    assert!(site.is_in_deadline_order());

    scatter(&site.queue, 5000, now_ms() + 3_600_000).await;
    let transfer = start(&site, "transfer q");
    until(async || site.is_in_deadline_order()).await;
    terminate(transfer).await.ok();
}

#[tokio::test]
async fn whatever_offers_sort_says_that_it_is_not_for_java_that_cancels_by_position() {
    let site = Site::passive().await;
    site.queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    let dashboard = Dashboard::start(&site, "--allow-changes").await;
    let manual = checkout::manual("performance.md");
    let (_, rustdoc) =
        include_str!("../../../../src/store/order_list/mode.rs").split_once("Drop,").unwrap();

    for (place, text) in [
        ("the prompt", &*cli(&site, "order-list q sort").await.err),
        ("the help", &cli(&site, "order-list --help").await.ok()),
        ("the dashboard", &dashboard.get("/confirm?name=q&action=mode").await.body),
        ("the mode table", manual.lines().find(|line| line.contains("| **Sort**")).unwrap()),
        ("OrderList::Sort", rustdoc),
    ] {
        let warning = "not for a service whose Java cancels with removeIf or iterator().remove()";
        assert!(text.replace('`', "").contains(warning), "{place}: {text}");
    }
}

#[tokio::test]
async fn a_transfer_that_is_killed_in_mid_sort_leaves_an_exact_list() {
    let site = Site::passive().await;
    scatter(&site.queue, 100_000, now_ms() + 3_600_000).await;
    cli(&site, "order-list q sort --yes").await.ok();
    let mut transfer = start(&site, "transfer q");
    until(async || site.calls("rename") > 0).await;
    transfer.kill().await.unwrap();
    site.assert_order_list_is_exact();
    cli(&site, "transfer q --once").await.ok();
    assert!(site.is_in_deadline_order());
}

#[tokio::test(flavor = "multi_thread")]
async fn commands_lose_and_double_nothing_while_the_list_is_sorted_again() {
    let site = Site::passive().await;
    let tickets = scatter(&site.queue, 20_000, now_ms() + 3_600_000).await;
    cli(&site, "order-list q sort --yes").await.ok();
    let transfers = [start(&site, "transfer q"), start(&site, "transfer q")];

    let mut expected = Vec::new();
    for (round, ticket) in tickets.iter().take(8).enumerate() {
        scatter(&site.queue, 8000, now_ms() + 3_600_000).await;
        let resort = start(&site, "transfer q --once");
        let values: Vec<_> = (0..200).map(|number| format!("{round}-{number}")).collect();
        let mut offer = start(&site, "offer q --codec string --delay 150ms");
        offer.stdin.take().unwrap().write_all(values.join("\n").as_bytes()).await.unwrap();
        cli(&site, &format!("cancel q --ticket {ticket}")).await.ok();
        for delay in ["2h", "100ms"] {
            let words = format!(
                "offer q key{round} --codec string --key k{round} --replace --delay {delay}"
            );
            cli(&site, &words).await.ok();
        }
        finish(offer).await.ok();
        finish(resort).await.ok();
        expected.extend(values.into_iter().chain([format!("key{round}")]));
    }
    let taken = cli(&site, &format!("take q --codec string --count {}", expected.len())).await;
    assert_each_once(&taken.ok().lines().map(s).collect::<Vec<_>>(), &expected);
    for transfer in transfers {
        terminate(transfer).await.ok();
    }
    let stats = site.stats().await;
    assert_eq!((stats.pending, stats.ready), (20_000 - 8 + 8 * 8000, 0));
    assert!(site.swaps() > 0);

    // A switch to Drop and back leaves a plain Keep queue.
    cli(&site, "order-list q drop --yes").await.ok();
    cli(&site, "transfer q --once").await.ok();
    cli(&site, "order-list q keep").await.ok();
    assert_eq!(objects(&cli(&site, "stats q --json").await.ok())[0]["order_list"], "keep");
    site.assert_order_list_is_exact();
}
