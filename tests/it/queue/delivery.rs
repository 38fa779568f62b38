//! Values arrive once and on time, whatever producers and consumers do.

use std::sync::{Arc, Mutex};

use futures::future::join_all;
use futures::{FutureExt, StreamExt};
use redisson_queue::codec::Kryo5;
use test_support::*;

#[tokio::test]
async fn a_consumer_alone_delivers_what_a_departed_producer_offered() {
    let site = Site::start().await;
    let (producer, queue) = open(site.builder()).await;
    let ticket = queue.delayed().offer(&s("a"), ms(300)).await.unwrap();
    producer.close().await;

    assert_eq!(soon(site.queue.take()).await.unwrap(), "a");
    assert!(std::time::SystemTime::now() >= ticket.deadline());
}

#[tokio::test]
async fn a_dropped_handle_still_delivers_to_a_bare_consumer() {
    let site = Site::start().await;
    for value in ["a", "b"] {
        let queue = site.open("other", StringCodec);
        queue.delayed().offer(&s(value), ms(100)).await.unwrap();
        drop(queue);
        until(async || site.get::<Option<String>>("LPOP other") == Some(s(value))).await;
    }
}

#[tokio::test]
async fn an_entry_with_no_wake_up_is_delivered_by_the_fallback_timer() {
    let site = Site::with("", |builder| builder.fallback_interval(ms(200))).await;
    site.settle().await;
    let elsewhere = site.builder().transfer(false).prefix("x").connect().await.unwrap();
    elsewhere
        .blocking_queue("q", StringCodec)
        .unwrap()
        .delayed()
        .offer(&s("a"), NOW)
        .await
        .unwrap();
    site.run("RENAME redisson_delay_queue_timeout:{xq}", PENDING);
    assert_eq!(soon(site.queue.take()).await.unwrap(), "a");
}

#[tokio::test]
async fn a_killed_subscription_is_renewed_and_what_it_missed_is_delivered() {
    let site = Site::start().await;
    let producer = site.producer().await.delayed();
    for value in numbered(3) {
        site.settle().await;
        site.exec("CLIENT KILL TYPE pubsub");
        producer.offer(&value, ms(10)).await.unwrap();
        assert_eq!(soon(site.queue.take()).await.unwrap(), value);
    }
}

#[tokio::test]
async fn a_later_or_garbled_message_never_lengthens_the_sleep() {
    let site = Site::start().await;
    site.settle().await;
    site.producer().await.delayed().offer(&s("a"), ms(1000)).await.unwrap();
    site.run("PUBLISH", (CHANNEL, now_ms() + 3_600_000));
    for garbage in
        [&b"garbage"[..], b"", b"\xff\xfe", b"99999999999999999999999", b"9223372036854775807"]
    {
        site.run("PUBLISH", (CHANNEL, garbage));
    }
    assert_eq!(soon(site.queue.take()).await.unwrap(), "a");
}

#[tokio::test(flavor = "multi_thread")]
async fn values_of_sixteen_producers_that_go_quiet_arrive_once_and_never_early() {
    let site = Site::start().await;
    site.settle().await;
    let producers = (0..16).map(async |producer| {
        let delayed = site.producer().await.delayed();
        let mut random = fastrand::Rng::with_seed(producer);
        let mut offered = Vec::new();
        for number in 0..1250 {
            let due = now_ms() + random.u64(..=200);
            offered.push(format!("{due} {producer} {number}"));
            delayed.offer_at(offered.last().unwrap(), at(due)).await.unwrap();
        }
        offered
    });
    let on_time =
        |value: &String| assert!(value[..13].parse::<u64>().unwrap() <= now_ms(), "early: {value}");
    let consumer =
        site.queue.stream().map(Result::unwrap).inspect(on_time).take(20_000).collect::<Vec<_>>();
    let both = async { tokio::join!(join_all(producers), consumer) };
    let (offered, taken) = within(3 * PATIENCE, both).await;
    assert_each_once(&taken, &offered.concat());
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn dropped_take_loses_nothing() {
    let site = Site::start().await;
    let producer = site.producer().await;
    let mut random = fastrand::Rng::with_seed(3);
    let mut taken = Vec::new();
    for value in numbered(1000) {
        // Dropped after a random number of turns: before, during or after the pop.
        let (turns, most) = (random.usize(..400), random.usize(1..4));
        let interrupted = async {
            tokio::select! {
                biased;
                () = async { for _ in 0..turns { tokio::task::yield_now().await } } => Vec::new(),
                values = site.queue.poll_many(most, HOUR) => values.unwrap(),
            }
        };
        taken.extend(tokio::join!(producer.put(&value), interrupted).1);
    }
    site.client.close().await;
    taken.extend(producer.to_vec().await.unwrap());
    assert_eq!(taken, numbered(1000), "one consumer also keeps the order");
}

#[tokio::test]
async fn close_puts_back_what_an_idle_stream_was_handed() {
    let site = Site::start().await;
    let mut stream = site.queue.stream();
    until(async || stream.next().now_or_never().is_none() && site.count("blocked_clients") == 1)
        .await;
    site.exec("RPUSH q a b");
    until(async || site.get::<usize>("LLEN q") == 1).await;

    site.client.close().await;
    assert_eq!(site.get::<Vec<String>>("LRANGE q 0 -1"), ["a", "b"]);
    assert!(stream.next().await.is_none());
    assert_eq!(site.queue.put(&s("c")).await.unwrap_err().kind(), ErrorKind::Closed);
    until(async || site.count("connected_clients") == 1).await;
}

#[tokio::test]
async fn close_finishes_an_offer_whose_caller_has_left() {
    let site = Site::start().await;
    let (delayed, value) = (site.queue.delayed(), s("a"));
    assert!(delayed.offer(&value, HOUR).now_or_never().is_none());
    site.client.close().await;
    assert_eq!(site.query::<usize>("ZCARD", PENDING), 1);
}

#[tokio::test]
async fn a_write_whose_reply_is_dropped_succeeds_with_one_copy() {
    let site = Site::start().await;
    site.settle().await;
    let (relay, _, queue) = site.relayed(|it| it.transfer(false)).await;
    relay.drop_replies_to("marked", 3);
    // Due at once, so it has been transferred by the time that it is sent again.
    queue.delayed().offer(&s("marked offer"), NOW).await.unwrap();
    assert_eq!(relay.replies_left_to_drop(), 0);
    until(async || site.query::<usize>("ZCARD", PENDING) == 0).await;

    relay.drop_replies_to("marked", 2);
    queue.put(&s("marked put")).await.unwrap();
    relay.drop_replies_to("marked", 2);
    let keyed =
        queue.delayed().offer_keyed("k", &s("marked"), HOUR, redisson_queue::IfPending::Keep).await;
    assert!(!keyed.unwrap().was_pending);
    assert_eq!(queue.to_vec().await.unwrap(), ["marked offer", "marked put"]);
}

#[tokio::test]
async fn an_outcome_that_stays_unknown_is_reported_with_its_ticket() {
    let site = Site::passive().await;
    let (relay, _, queue) = site.relayed(|it| it.transfer(false).retry_timeout(ms(200))).await;
    relay.drop_replies_to("marked", usize::MAX);
    let error = queue.delayed().offer(&s("marked"), HOUR).await.unwrap_err();
    assert!(error.may_have_applied() && error.to_string().contains("outcome unknown"), "{error}");
    assert_eq!(site.queue.delayed().len().await.unwrap(), 1);

    relay.drop_replies_to("cancel", usize::MAX);
    let lost = queue.delayed().cancel(&error.tickets()[0]).await.unwrap_err();
    assert!(lost.may_have_applied(), "{lost}");
    assert!(site.queue.delayed().is_empty().await.unwrap());
}

#[tokio::test]
async fn a_value_in_another_codec_comes_back_as_bytes_and_the_consumer_goes_on() {
    let site = Site::start().await;
    let kryo = site.open::<String>("q", Kryo5::default());
    let foreign = r#"{"@class":"com.shop.Order","id":1}"#;
    for _ in 0..2 {
        kryo.put(&s("first")).await.unwrap();
        site.run("RPUSH q", foreign);
        kryo.put(&s("last")).await.unwrap();
    }
    let streamed: Vec<_> = kryo.stream().take(3).collect().await;
    let mut polled = Vec::new();
    for _ in 0..3 {
        polled.push(kryo.poll_many(10, NOW).await.map(|values| values.concat()));
    }
    for items in [streamed, polled] {
        assert_eq!((items[0].as_deref().unwrap(), items[2].as_deref().unwrap()), ("first", "last"));
        let error = items[1].as_ref().unwrap_err();
        assert_eq!((error.kind(), error.bytes()), (ErrorKind::Decode, Some(foreign.as_bytes())));
        assert!(error.to_string().contains("look like"), "{error}");
    }
}

#[tokio::test]
async fn many_blocked_consumers_hold_up_no_offer_and_no_transfer() {
    let site = Site::start().await;
    let queues: Vec<_> = (0..100).map(|n| site.open(&s(n), StringCodec)).collect();
    let taken = Arc::new(Mutex::new(Vec::new()));
    for queue in queues.iter().cycle().take(1000) {
        let (queue, taken) = (queue.clone(), Arc::clone(&taken));
        tokio::spawn(async move {
            let value = queue.take().await.unwrap();
            taken.lock().unwrap().push(value);
        });
    }
    until(async || site.count("blocked_clients") == 100).await;
    for (queue, value) in queues.iter().cycle().zip(numbered(1000)) {
        queue.delayed().offer(&value, ms(5)).await.unwrap();
    }
    until(async || taken.lock().unwrap().len() == 1000).await;
    assert_each_once(&taken.lock().unwrap(), &numbered(1000));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_that_races_the_deadline_says_which_won() {
    let site = Site::start().await;
    let delayed = site.queue.delayed();
    let races = numbered(1000).into_iter().enumerate().map(async |(turn, value)| {
        let ticket = delayed.offer(&value, ms(10)).await.unwrap();
        match turn {
            0 => until(async || delayed.time_left(&ticket).await.unwrap().is_none()).await,
            _ => tokio::time::sleep(ms(turn as u64 % 20)).await,
        }
        let cancelled = if turn % 2 == 0 {
            delayed.cancel(&ticket).await
        } else {
            delayed.remove(&value).await
        };
        (!cancelled.unwrap()).then_some(value)
    });
    let too_late: Vec<_> = futures::stream::iter(races).buffer_unordered(10).collect().await;
    let too_late: Vec<_> = too_late.into_iter().flatten().collect();
    assert!((1..1000).contains(&too_late.len()), "both outcomes should occur");
    assert!(delayed.is_empty().await.unwrap());
    assert_each_once(&site.queue.to_vec().await.unwrap(), &too_late);
}

#[tokio::test]
async fn a_sleeping_task_runs_once_for_a_deadline_and_does_not_spin() {
    let site = Site::start().await;
    site.settle().await;
    site.exec("CONFIG RESETSTAT");
    site.queue.delayed().offer(&s("a"), ms(500)).await.unwrap();
    until(async || site.get::<usize>("LLEN q") == 1).await;
    assert!(site.calls("evalsha") <= 4, "{} calls", site.calls("evalsha"));
}
