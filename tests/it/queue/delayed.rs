//! The calls of the delayed queue.

use futures::TryStreamExt;
use test_support::*;

#[tokio::test]
async fn equal_deadlines_arrive_in_offer_order_and_a_past_one_is_due_now() {
    let site = Site::start().await;
    let values = numbered(3000);
    site.queue.delayed().offer_many_at(values.iter().map(|value| (value, at(5)))).await.unwrap();
    assert_eq!(take_exactly(&site.queue, 3000).await, values);
}

#[tokio::test]
async fn a_ticket_names_one_entry_among_equal_ones() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let due = at(now_ms() + 3_600_000);
    let tickets = delayed.offer_many_at((0..3000).map(|_| (s("same"), due))).await.unwrap();
    for ticket in [&tickets[0], &tickets[1234], &tickets[2999]] {
        let stored = serde_json::to_string(ticket).unwrap();
        assert!(delayed.cancel(&serde_json::from_str(&stored).unwrap()).await.unwrap());
        assert!(!delayed.cancel(ticket).await.unwrap());
    }
    let left: Vec<_> = delayed.entries().map_ok(|entry| entry.ticket).try_collect().await.unwrap();
    assert_eq!(left, [&tickets[1..1234], &tickets[1235..2999]].concat());
}

#[tokio::test]
async fn a_rescheduled_value_wakes_other_processes_and_gets_a_new_ticket() {
    let site = Site::start().await;
    let delayed = site.producer().await.delayed();
    let first = delayed.offer(&s("a"), HOUR).await.unwrap();
    let second = delayed.offer(&s("b"), HOUR).await.unwrap();
    site.settle().await;
    assert!(delayed.time_left(&first).await.unwrap().unwrap() > HOUR - PATIENCE);

    let later = delayed.reschedule_at(&first, at(1 << 50)).await.unwrap().unwrap();
    assert_eq!(later.deadline(), at(1 << 50));
    assert_eq!(delayed.reschedule(&first, NOW).await.unwrap(), None);
    delayed.reschedule(&later, ms(30)).await.unwrap().unwrap();
    assert_eq!(soon(site.queue.take()).await.unwrap(), "a");

    assert!(delayed.deliver_now(&second).await.unwrap());
    assert!(!delayed.deliver_now(&second).await.unwrap());
    assert_eq!(delayed.time_left(&second).await.unwrap(), None);
    assert_eq!(site.queue.poll().await.unwrap().unwrap(), "b");
    until(async || site.lasting_keys().is_empty()).await;
}

#[tokio::test]
async fn what_retain_all_and_clear_remove_is_not_delivered() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 2500, NOW).await;
    assert_eq!(delayed.retain_all([s(7), s(2400)]).await.unwrap(), 2498);
    assert_eq!(delayed.to_vec().await.unwrap(), ["7", "2400"]);
    assert_eq!(delayed.transfer_due().await.unwrap(), 2);

    delayed.offer(&s("x"), NOW).await.unwrap();
    delayed.clear().await.unwrap();
    assert_eq!(site.lasting_keys(), ["q"]);
    assert_eq!(site.queue.to_vec().await.unwrap(), ["7", "2400"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_misses_nothing_while_the_entries_before_it_are_transferred() {
    let site = Site::passive().await;
    let (delayed, mover) = (site.queue.delayed(), site.producer().await.delayed());
    for round in 0..5 {
        let due = |number| if number % 3000 == 1500 { HOUR } else { NOW };
        delayed
            .offer_many((0..12_000).map(|number| (format!("{round}-{number}"), due(number))))
            .await
            .unwrap();
        let wanted = [1500, 4500, 7500, 10_500].map(|number| format!("{round}-{number}"));
        let removals =
            futures::future::try_join_all(wanted.iter().map(|value| delayed.remove(value)));
        let (removed, moved) = tokio::try_join!(removals, mover.transfer_due()).unwrap();
        assert_eq!((removed, moved), (vec![true; 4], 11_996));
    }
}

#[tokio::test]
async fn a_prefix_and_a_database_put_the_queue_where_java_would_look() {
    let site = Site::passive().await;
    let builder =
        Client::builder().host("localhost").port(site.server.port()).database(3).prefix("app:");
    let client = builder.connect().await.unwrap();
    client.blocking_queue("q", StringCodec).unwrap().delayed().offer(&s("a"), HOUR).await.unwrap();

    assert_eq!(site.get::<usize>("DBSIZE"), 0);
    site.exec("SWAPDB 0 3");
    assert_eq!(
        site.lasting_keys(),
        ["redisson_delay_queue:{app:q}", "redisson_delay_queue_timeout:{app:q}"]
    );
}
