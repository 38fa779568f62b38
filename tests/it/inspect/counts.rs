//! Counts, listings, checks and adoption.

use futures::TryStreamExt;
use redisson_queue::codec::{Json, Kryo5};
use redisson_queue::inspect::{Listing, ScoreUnit, State};
use test_support::*;

async fn payloads(listing: Listing) -> Vec<String> {
    listing.map_ok(|item| String::from_utf8(item.payload).unwrap()).try_collect().await.unwrap()
}

#[tokio::test]
async fn queues_are_found_under_a_prefix_that_is_no_pattern() {
    let site = Site::passive().await;
    let prefixed = site.builder().transfer(false).prefix("a*[").connect().await.unwrap();
    let mut names = [numbered(2000), ["{t}x", "订单", "a}b"].map(s).to_vec()].concat();
    for name in &names {
        prefixed
            .blocking_queue(name, StringCodec)
            .unwrap()
            .delayed()
            .offer(&s("v"), HOUR)
            .await
            .unwrap();
    }
    for name in ["ab[1", "{braced}"] {
        let queue = site.open(name, StringCodec);
        queue.put(&s("v")).await.unwrap();
    }
    names.sort();
    assert_eq!(prefixed.inspector().queues().await.unwrap(), names);
    assert!(site.client.inspector().queues().await.unwrap().contains(&s("{braced}")));
}

#[tokio::test]
async fn stats_and_listings_show_every_state_and_change_nothing() {
    let site = Site::passive().await;
    let now = now_ms();
    let offers = [("overdue", now - 60_000), ("soon", now + 1_000_000), ("late", now + 5_000_000)];
    site.queue
        .delayed()
        .offer_many_at(offers.map(|(value, due)| (s(value), at(due))))
        .await
        .unwrap();
    site.queue.put_many(["dead", "held", "ready"].map(s)).await.unwrap();
    let receiver = site.queue.receiver();
    receiver.receive().await.unwrap().bury("why").await.unwrap();
    let _held = receiver.receive().await.unwrap();
    let before = site.dump();

    let inspector = site.builder().connect().await.unwrap().inspector();
    let stats = inspector.stats("q").await.unwrap();
    assert_eq!(
        [stats.pending, stats.overdue, stats.ready, stats.in_flight, stats.dead],
        [3, 1, 1, 1, 1]
    );
    assert!(stats.lag >= ms(60_000) && stats.next_deadline == Some(at(now - 60_000)));
    assert_eq!(inspector.upcoming("q", HOUR, 3).await.unwrap(), [1, 1, 0]);

    let list = |state| inspector.list("q", state).unwrap();
    assert_eq!(payloads(list(State::Pending).limit(2)).await, ["overdue", "soon"]);
    assert_eq!(
        payloads(list(State::Pending).since(at(now)).until(at(now + 1_000_000))).await,
        ["soon"]
    );
    assert_eq!(payloads(list(State::Ready)).await, ["ready"]);
    assert_eq!(payloads(list(State::InFlight)).await, ["held"]);
    assert_eq!(payloads(list(State::Dead).since(at(now))).await, ["dead"]);
    assert!(list(State::Ready).until(at(now)).try_next().await.is_err());
    assert_eq!((site.dump(), site.subscribers()), (before, 0));
}

#[tokio::test]
async fn a_check_tells_a_wrong_codec_from_one_that_writes_other_bytes() {
    let site = Site::passive().await;
    let values =
        (0..5000).map(|number| (format!("[{number}]"), HOUR)).chain([(s("[1, 2]"), 2 * HOUR)]);
    site.queue.delayed().offer_many(values).await.unwrap();
    site.queue.put(&s("[3]")).await.unwrap();
    let inspector = site.client.inspector();

    let exact = inspector.check("q", StringCodec, 100).await.unwrap();
    assert_eq!((exact.passed(), exact.sampled, exact.layouts.universal), (true, 101, 100));
    let spaced = inspector.check::<Vec<u32>>("q", Json::default(), 100).await.unwrap();
    assert_eq!(
        (spaced.failed, spaced.differed, &spaced.mismatches[0].payload[..]),
        (0, 1, &b"[1, 2]"[..])
    );
    let wrong = inspector.check::<String>("q", Kryo5::default(), 100).await.unwrap();
    assert_eq!((wrong.failed, wrong.mismatches.len(), wrong.mismatches[0].count), (101, 1, 101));
}

#[tokio::test]
async fn adoption_keeps_bytes_and_deadlines_and_wakes_the_task() {
    let site = Site::start().await;
    site.settle().await;
    let far = now_ms() + 3_600_000;
    site.run("ZADD old", (0..2500).map(|number| (far + number, number)).collect::<Vec<_>>());
    site.run("ZADD old", ((0, "at once"), (format!("{}.5", far - 2), &b"\xff\x00"[..])));
    let inspector = site.client.inspector();
    let plan = inspector.adopt("old", "q").unwrap().plan().await.unwrap();
    assert_eq!((plan.values, plan.deadlines), (2502, Some((at(0), at(far + 2499)))));
    assert_eq!(site.lasting_keys(), ["old"]);

    assert_eq!(inspector.adopt("old", "q").unwrap().run().await.unwrap(), 2502);
    assert_eq!(soon(site.queue.take()).await.unwrap(), "at once");
    let items = site.listed(State::Pending).await;
    let expected = (0..2500).map(|number| (s(number).into_bytes(), at(far + number)));
    let expected = [(b"\xff\x00".to_vec(), at(far - 1))].into_iter().chain(expected);
    assert!(items.into_iter().map(|item| (item.payload, item.time.unwrap())).eq(expected));
    assert_eq!(site.members("LRANGE", ORDER), site.members("ZRANGE", PENDING));
}

#[tokio::test]
async fn scores_that_look_like_seconds_are_a_question() {
    let site = Site::passive().await;
    let (inspector, due) = (site.client.inspector(), now_ms() / 1000 + 3600);
    site.run("ZADD old", ((0, "now"), (due, "a")));
    let adoption = || inspector.adopt("old", "q").unwrap();
    assert!(adoption().run().await.unwrap_err().to_string().contains("seconds"));
    assert_eq!(site.lasting_keys(), ["old"]);

    // One that turns up while following stops the move just before it.
    let mut following = adoption();
    assert_eq!(following.step().await.unwrap(), 1);
    assert!(following.step().await.unwrap_err().to_string().contains("seconds"));
    assert_eq!(adoption().unit(ScoreUnit::Seconds).run().await.unwrap(), 1);
    assert_eq!(site.score(PENDING, -1), due * 1000);

    site.run("ZADD old", (now_ms() * 1000, "microseconds"));
    assert!(adoption().run().await.unwrap_err().to_string().contains("too large"));
    assert!(inspector.adopt("q", "q").is_err() && inspector.adopt(PENDING, "q").is_err());
}

#[tokio::test]
async fn a_queue_that_is_open_on_another_database_is_not_found() {
    let site = Site::passive().await;
    let (other, queue) = open(site.builder().database(1)).await;
    let _delayed = queue.delayed();
    until(async || site.subscribers() == 1).await;
    let mut plain = redis::Client::open(site.url() + "/1").unwrap();
    redis::cmd("RPUSH").arg("q").arg("ready").exec(&mut plain).unwrap();

    assert_eq!(site.client.inspector().queues().await.unwrap(), [""; 0]);
    assert_eq!(other.inspector().queues().await.unwrap(), ["q"]);
}
