//! A move to Rust and back under live Java traffic, in which each value is counted.

use test_support::*;
use tokio::io::AsyncWriteExt;

use crate::run::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_queue_moves_to_rust_and_back_with_nothing_lost_or_doubled() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    let dir = tempfile::tempdir().unwrap();
    let log = dir.path().join("handled");
    let handled =
        || std::fs::read_to_string(&log).unwrap_or_default().lines().map(s).collect::<Vec<_>>();
    java.call("consume 0").await;
    java.call("produce early 1000000 500 4").await;
    until(async || site.query::<usize>("ZCARD", PENDING) > 10).await;

    // Look.
    cli(&site, "doctor q").await.ok();
    assert!(cli(&site, "check q --codec string").await.ok().contains("0 do not decode"));
    // A transfer process.
    let transfer = start(&site, "transfer q");
    // Rust consumers beside Java's, then instead of them. A few values wait for a retry.
    let script = format!("read v; case $v in *7) exit 1;; *) echo $v >> {};; esac", log.display());
    let worker = crate::work::jobs::work(&site, "--concurrency 4 --backoff 1h", &script);
    until(async || handled().len() > 20).await;
    let mut taken = java.list("stop consume").await;
    // Rust producers beside Java's, then instead of them.
    let mut offer = start(&site, "offer q --delay 300ms --codec string");
    let ours: Vec<_> = (0..200).map(|number| format!("rust{number}")).collect();
    let mut input = offer.stdin.take().unwrap();
    input.write_all((ours[..100].join("\n") + "\n").as_bytes()).await.unwrap();
    until(async || handled().contains(&ours[99])).await;
    let early: usize = java.call("stop produce").await.parse().unwrap();
    input.write_all(ours[100..].join("\n").as_bytes()).await.unwrap();
    drop(input);
    finish(offer).await.ok();

    // The way back.
    java.call("produce late 200 500 4").await;
    java.call("consume 0").await;
    terminate(worker).await.ok();
    assert_ne!(cli(&site, "release q").await.ok(), "released 0\n");
    terminate(transfer).await.ok();
    java.call("join produce").await;
    until(async || site.lasting_keys().is_empty()).await;

    taken.extend([java.list("stop consume").await, handled()].concat());
    let by_java =
        (0..early).map(|n| format!("early{n}")).chain((0..200).map(|n| format!("late{n}")));
    assert_each_once(&taken, &by_java.chain(ours).collect::<Vec<_>>());
}
