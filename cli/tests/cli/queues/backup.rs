//! `export`, `import` and `move`.

use test_support::*;

use super::formats::utf_16;
use crate::run::*;

#[tokio::test]
async fn a_backup_goes_through_a_pipe_and_its_tickets_still_work() {
    let (source, target) = (Site::passive().await, Site::passive().await);
    let tickets = scatter(&source.queue, 3000, 1 << 49).await;
    let file = cli(&source, "export q").await.ok();
    assert_eq!(
        piped(&target, "import q --dry-run", &file).await.ok(),
        "the file is whole, with 3000 values\n"
    );
    piped(&target, "import q", &file[..file.len() / 2]).await.fails(1, "cut off");
    piped(&target, "import q", utf_16(&file, u16::to_le_bytes)).await.ok();
    assert_eq!(piped(&target, "import q", &file).await.ok(), "imported 0\n");
    assert!(target.members("ZRANGE", PENDING) == source.members("ZRANGE", PENDING));
    cli(&target, &format!("cancel q --ticket {}", tickets[7])).await.ok();

    let mut export = start(&source, "export q");
    drop(export.stdout.take());
    finish(export).await.fails(1, "the export is incomplete");
}

#[tokio::test]
async fn a_move_that_is_killed_again_and_again_under_java_traffic_delivers_each_value_once() {
    let (source, target) = (Site::passive().await, Site::start().await);
    let mut java = Peer::start(&source.url()).await;
    source.queue.put_many(numbered(30_000)).await.unwrap();
    java.call("produce java- 100000 300").await;
    java.call("consume 5").await;

    let words = format!("move q --to {} --follow", target.url());
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..25 {
        let calls = target.calls("evalsha") + random.usize(1..4);
        let mut mover = start(&source, &words);
        until(async || target.calls("evalsha") >= calls).await;
        mover.kill().await.unwrap();
    }
    let follower = start(&source, &words);
    let offered: usize = java.call("stop produce").await.parse().unwrap();
    let mut got = java.list("stop consume").await;
    let mut expected = numbered(30_000);
    expected.extend((0..offered).map(|number| format!("java-{number}")));
    got.extend(take_exactly(&target.queue, expected.len() - got.len()).await);
    assert_each_once(&got, &expected);

    drop(follower);
    cli(&source, &format!("move q --to {}", target.url())).await.ok();
    until(async || source.lasting_keys().is_empty() && target.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn a_move_keeps_the_prefix_and_a_follower_ends_cleanly() {
    let site = Site::passive().await;
    cli(&site, "--prefix shop: offer old a --delay 1h").await.ok();
    cli(&site, "--prefix shop: move old --name old").await.fails(1, "same queue");
    assert_eq!(cli(&site, "--prefix shop: move old --name new").await.ok(), "moved 1\n");
    let follower = start(&site, "--prefix shop: move new --name q --to-prefix= --follow");
    until(async || site.stats().await.pending == 1).await;
    assert_eq!(terminate(follower).await.ok(), "moved 1\n");
}

#[tokio::test]
async fn an_export_of_a_queue_that_changes_fails_and_its_file_says_so() {
    let site = Site::with_ready(numbered(5000)).await;
    // The export cannot end before its output is read.
    let reads = site.calls("lrange");
    let export = start(&site, "export q");
    until(async || site.calls("lrange") > reads).await;
    site.queue.take().await.unwrap();
    let file = finish(export).await.fails(1, "changed");
    piped(&site, "import q --dry-run", file).await.fails(1, "changed while it was exported");
}

#[tokio::test]
async fn a_move_reports_a_key_that_the_target_keeps() {
    let site = Site::passive().await;
    cli(&site, "offer old older --key k --delay 1h --codec string").await.ok();
    cli(&site, "offer q newer --key k --delay 1h --codec string").await.ok();
    let outcome = cli(&site, "move old --name q").await;
    assert!(outcome.code == 0 && outcome.err.contains("conflict: 1 keyed"), "{outcome:?}");
    assert_eq!(site.queue.delayed().to_vec().await.unwrap(), ["newer"]);
}

#[tokio::test]
async fn an_import_reports_a_key_that_the_queue_keeps() {
    let site = Site::passive().await;
    cli(&site, "offer old older --key k --delay 1h --codec string").await.ok();
    cli(&site, "offer q newer --key k --delay 1h --codec string").await.ok();
    let outcome = piped(&site, "import q", cli(&site, "export old").await.ok()).await;
    assert!(outcome.code == 0 && outcome.err.contains("conflict: 1 keyed"), "{outcome:?}");
    assert_eq!(site.queue.delayed().to_vec().await.unwrap(), ["newer"]);
}

#[tokio::test]
async fn a_move_whose_target_is_gone_for_good_is_redirected_whole() {
    let (source, gone, new) = tokio::join!(Site::passive(), Site::passive(), Site::passive());
    source.queue.put_many(numbered(3000)).await.unwrap();
    let (from, to) = (source.client.inspector(), gone.client.inspector());
    let mut mover = from.move_to("q", &to, "q").await.unwrap();
    mover.step().await.unwrap();
    gone.exec("CONFIG SET maxmemory 1");
    mover.step().await.unwrap_err();

    let words = format!("move q --to {}", new.url());
    cli(&source, &words).await.fails(1, "--redirect");
    assert_eq!(cli(&source, &format!("{words} --redirect")).await.ok(), "moved 3000\n");
    assert!(new.queue.to_vec().await.unwrap() == numbered(3000));
}
