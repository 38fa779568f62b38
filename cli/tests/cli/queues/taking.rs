//! What `take` and `work` have not passed on is in Redis.

use test_support::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::run::*;

#[tokio::test]
async fn a_reader_that_leaves_after_one_line_gets_one_value() {
    let site = Site::with_ready(numbered(1000)).await;
    let pipeline = "\"$0\" take q --codec string --count 1000 | head -1";
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-c", pipeline, env!("CARGO_BIN_EXE_redisson-queue")]).env("REDIS_URL", site.url());
    assert_eq!(soon(shell.output()).await.unwrap().stdout, b"0\n");
    assert_eq!(site.queue.to_vec().await.unwrap(), numbered(1000)[1..]);
}

#[tokio::test]
async fn a_kill_beside_a_slow_reader_loses_nothing() {
    let values: Vec<_> = (0..5000).map(|number| format!("{number:0100}")).collect();
    let site = Site::with_ready(&values).await;
    let mut take = start(&site, "take q --codec string --count 5000");
    let mut reader = BufReader::with_capacity(101, take.stdout.take().unwrap());
    let mut read = String::new();
    for _ in 0..100 {
        soon(reader.read_line(&mut read)).await.unwrap();
    }
    take.kill().await.unwrap();
    reader.read_to_string(&mut read).await.unwrap();

    cli(&site, "release q --force").await.ok();
    let mut all: Vec<_> = read.lines().map(s).chain(site.queue.to_vec().await.unwrap()).collect();
    // The line that was in the pipe is in Redis too.
    assert!(all.len() <= values.len() + 1);
    all.dedup();
    assert_eq!(all, values);
}

#[tokio::test]
async fn work_without_a_schema_stops_and_leaves_javas_objects_to_java() {
    let site = Site::passive().await;
    let mut java = Peer::with(java::LATEST, &site.url(), "kryo5").await;
    for id in 0..15 {
        java.call(&format!("offerOrder {id} note 0")).await;
    }
    until(async || site.stats().await.ready == 15).await;
    let before = site.members("LRANGE", "q");

    cli(&site, "work q -- true").await.fails(1, "pass a schema");
    assert_eq!((site.members("LRANGE", "q"), site.lasting_keys()), (before, vec![s("q")]));
    assert_eq!(java.call("takeOrder").await, "0");
}

#[tokio::test]
async fn a_pause_holds_take_and_says_that_java_goes_on() {
    let site = Site::with_ready([s("a")]).await;
    let paused = cli(&site, "pause q").await;
    assert!(paused.code == 0 && paused.err.contains("Java"), "{paused:?}");
    assert_eq!(cli(&site, "take q --codec string --timeout 300ms").await.out, "");
    let take = start(&site, "take q --codec string");
    cli(&site, "resume q").await.ok();
    assert_eq!(finish(take).await.ok(), "a\n");
}

#[tokio::test]
async fn release_leaves_and_counts_the_values_of_a_live_worker() {
    let site = Site::with_ready(["live", "abandoned"].map(s)).await;
    let held = site.queue.receiver().lease(HOUR).receive_many(2, NOW).await.unwrap();
    held[1].extend(NOW).await.unwrap();

    let outcome = cli(&site, "release q").await;
    assert!(outcome.code == 0 && outcome.err.contains("--force"), "{outcome:?}");
    assert_eq!(site.queue.to_vec().await.unwrap(), ["abandoned"]);
    cli(&site, "release q --force").await.ok();
    assert_each_once(&site.queue.to_vec().await.unwrap(), &["live", "abandoned"].map(s));
}
