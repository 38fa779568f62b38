//! `find`, and the commands that act on what it finds.

use std::io::Write;

use crate::run::*;
use crate::support::java::LATEST;
use crate::support::peer::Java;
use crate::support::*;
use crate::terminal::open_terminal;

#[tokio::test]
async fn an_order_of_javas_is_found_without_a_schema_rescheduled_and_delivered() {
    let site = Site::passive().await;
    let mut java = Java::with(LATEST, &site.url(), "default").await;
    java.call("offerOrder 9007199254740999 wanted 3600000").await;
    java.call("offerOrder 2 other 3600000").await;
    let missed = cli(&site, "find q nothing").await;
    assert!(missed.err.contains("2 values did not decode"), "{missed:?}");
    missed.fails(1, "not found among 2 values");

    let line = cli(&site, "find q 9007199254740999").await.ok();
    let columns: Vec<_> = line.split('\t').collect();
    assert_eq!((line.lines().count(), columns[0]), (1, "pending"));
    let schema = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/java_objects/order.schema");
    let hit = objects(&cli(&site, &format!("find q WANTED --json --schema {schema}")).await.ok())
        .remove(0);
    assert_eq!((&hit["ticket"], &hit["found_in"]), (&columns[2].into(), &"value".into()));
    assert_eq!(hit["value"]["id"], 9_007_199_254_740_999_u64);

    let moved = cli(&site, &format!("reschedule q --ticket {} --delay 2h", columns[2])).await.ok();
    cli(&site, &format!("deliver q --ticket {}", columns[2])).await.fails(1, "does not wait");
    cli(&site, &format!("deliver q --ticket {}", moved.trim())).await.ok();
    assert_eq!(java.call("takeOrder").await, "9007199254740999");
}

#[tokio::test]
async fn keys_and_retries_are_rescheduled_and_delivered() {
    let site = Site::passive().await;
    site.queue.put(&s("retry")).await.unwrap();
    let delivery = site.queue.receiver().receive().await.unwrap();
    let id = delivery.id();
    delivery.retry(HOUR, "later").await.unwrap();
    cli(&site, "offer q keyed --codec string --key k --delay 1h").await.ok();
    assert_eq!(cli(&site, "find q e --limit 1").await.ok().lines().count(), 1);
    for which in [s("--key k"), format!("--id {id}")] {
        cli(&site, &format!("reschedule q {which} --at 2100-01-01T00:00:00Z")).await.ok();
        cli(&site, &format!("deliver q {which}")).await.ok();
    }
    assert_eq!(site.queue.receiver().receive_many(2, NOW).await.unwrap().len(), 2);
    cli(&site, "deliver q").await.fails(2, "--ticket");
    cli(&site, "reschedule q --key k").await.fails(2, "--delay");
}

#[tokio::test]
async fn dead_letters_go_by_error_and_time_and_a_purge_asks_on_a_terminal() {
    let site = Site::passive().await;
    for error in ["timeout", "timeout", "refused", "refused", "other"] {
        site.queue.put(&s("a")).await.unwrap();
        site.queue.receiver().receive().await.unwrap().bury(error).await.unwrap();
    }
    assert_eq!(cli(&site, "dead q purge --until -1h").await.ok(), "purged 0\n");
    cli(&site, "dead q purge --until 1h").await.fails(2, "write -1h");
    assert_eq!(cli(&site, "dead q retry --error TIMEOUT --since -1h").await.ok(), "retried 2\n");

    let answering = async |answer: &str| {
        let (mut keyboard, terminal) = open_terminal();
        keyboard.write_all(answer.as_bytes()).unwrap();
        finish(command(&site, "dead q purge --error refused").stdin(terminal).spawn().unwrap())
            .await
    };
    answering("\n").await.fails(1, "Delete 2 dead letters");
    assert_eq!(site.stats().await.dead, 3);
    assert_eq!(answering("Y\n").await.ok(), "purged 2\n");
    assert_eq!(cli(&site, "dead q purge").await.ok(), "purged 1\n");
}
