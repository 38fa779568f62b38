//! Finding values in every state, and acting on them without a codec.

use futures::TryStreamExt;
use redisson_queue::IfPending;
use redisson_queue::codec::{AnyCodec, CodecName, Kryo5, Lz4};
use redisson_queue::inspect::{
    Action, Cursor, DeadFilter, FoundIn, Search, Selection, Selector, State,
};
use test_support::*;

async fn places(mut search: Search) -> Vec<(State, FoundIn)> {
    let mut places = Vec::new();
    while let Some(hits) = search.next_step().await.unwrap() {
        places.extend(hits.iter().map(|hit| (hit.state, hit.found_in)));
    }
    places
}

#[tokio::test]
async fn a_search_covers_every_state_and_errors_and_names() {
    let site = Site::passive().await;
    let (delayed, receiver) = (site.queue.delayed(), site.queue.receiver());
    site.queue
        .put_many(["Order-7 dead", "other", "order-7 held", "order-7 \"ready\""].map(s))
        .await
        .unwrap();
    let mut held = receiver.receive_many(3, NOW).await.unwrap();
    let id = held[0].id();
    held.remove(0).bury("gone").await.unwrap();
    held.remove(0).retry(HOUR, "ORDER-7 is locked").await.unwrap();
    offer_numbered(&delayed, 2500, HOUR).await;
    let ticket = delayed.offer(&s("order-7"), HOUR).await.unwrap();
    delayed.offer_keyed("the key", &s("keyed"), HOUR, IfPending::Keep).await.unwrap();

    let find = |text: &str| site.client.inspector().find("q", text).unwrap();
    let expected = [
        (State::Pending, FoundIn::Value),
        (State::Ready, FoundIn::Value),
        (State::InFlight, FoundIn::Value),
        (State::InFlight, FoundIn::Error),
        (State::Dead, FoundIn::Value),
    ];
    assert_eq!(places(find("order-7")).await, expected);
    assert_eq!(places(find("order-7").only(State::Dead)).await, expected[4..]);
    assert_eq!(places(find("7 \"ready")).await, expected[1..2]);
    assert_eq!(places(find(&s(ticket))).await, [(State::Pending, FoundIn::Name)]);
    assert_eq!(places(find("the key")).await, [(State::Pending, FoundIn::Name)]);
    assert_eq!(places(find(&s(id))).await, [(State::Dead, FoundIn::Name)]);
    assert_eq!(places(find(".*")).await, []);
}

#[tokio::test]
async fn javas_objects_are_found_with_and_without_a_schema_and_under_compression() {
    let site = Site::passive().await;
    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    java.call("offerOrder 1234567890123456789 by-the-gate 3600000").await;
    java.call("offerOrder 42 elsewhere 3600000").await;
    let payload = site.listed(State::Pending).await.remove(0).payload;
    let compressed = site.open("lz4", Lz4::new(redisson_queue::codec::BytesCodec));
    compressed.put(&payload).await.unwrap();
    site.open("long", Kryo5::default()).put(&123_456_i64).await.unwrap();

    let inspector = site.client.inspector();
    let schema = include_str!("../../../examples/java_objects/order.schema");
    let codec = AnyCodec::new(CodecName::AUTO).schema(schema.parse().unwrap());
    for text in ["1234567890123456789", "by-the-GATE"] {
        let find = |queue| inspector.find(queue, text).unwrap();
        assert_eq!(places(find("q")).await, [(State::Pending, FoundIn::Bytes)]);
        assert_eq!(
            places(find("q").codec(codec.clone())).await,
            [(State::Pending, FoundIn::Value)]
        );
        assert_eq!(places(find("lz4")).await, [(State::Ready, FoundIn::Bytes)]);
    }
    assert_eq!(places(inspector.find("long", "2345").unwrap()).await, []);
    assert_eq!(
        places(inspector.find("long", "*2345*").unwrap()).await,
        [(State::Ready, FoundIn::Value)]
    );
}

#[tokio::test]
async fn a_listing_of_ready_values_keeps_its_place_while_the_list_moves() {
    let site = Site::with_ready(numbered(20_000)).await;
    let mut listing = site.client.inspector().list("q", State::Ready).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let (mut seen, mut gone) = (Vec::new(), Vec::new());
    while let Some(item) = listing.try_next().await.unwrap() {
        seen.push(String::from_utf8(item.payload).unwrap());
        match random.usize(..1500) {
            0 => gone.extend(take_exactly(&site.queue, random.usize(1..1200)).await),
            1 => site.queue.restore(gone.pop()).await.unwrap(),
            2 => drop(site.queue.remove(seen.last().unwrap()).await.unwrap()),
            _ => {}
        }
    }
    let numbers: Vec<usize> = seen.iter().map(|value| value.parse().unwrap()).collect();
    assert!(numbers.is_sorted_by(|one, next| one < next), "a value was listed twice");
    let left = site.queue.to_vec().await.unwrap();
    assert!(
        left.len() < 18_000
            && left.iter().all(|it| numbers.binary_search(&it.parse().unwrap()).is_ok())
    );
}

#[tokio::test]
async fn tickets_keys_and_retries_are_looked_up_rescheduled_delivered_and_cancelled() {
    let site = Site::passive().await;
    let (inspector, delayed, receiver) =
        (site.client.inspector(), site.queue.delayed(), site.queue.receiver());
    let make = async || {
        site.queue.put_first(&s("retry")).await.unwrap();
        let delivery = soon(receiver.receive()).await.unwrap();
        let id = delivery.id();
        delivery.retry(HOUR, "later").await.unwrap();
        delayed.offer_keyed("k", &s("keyed"), HOUR, IfPending::Keep).await.unwrap();
        let ticket = delayed.offer(&s("plain"), HOUR).await.unwrap();
        [Selector::Ticket(ticket), Selector::Key(s("k")), Selector::Job(id)]
    };
    let values = make().await;
    assert_eq!(inspector.cancel("q", &values).await.unwrap(), 3);
    assert_eq!(inspector.deliver("q", &values).await.unwrap(), 0);
    assert_eq!(site.lasting_keys(), [""; 0]);

    let deadline = now_ms() + 7_200_000;
    let mut moved = Vec::new();
    for value in make().await {
        let now_named = inspector.reschedule("q", &value, at(deadline)).await.unwrap().unwrap();
        let (_, item) = inspector.look_up("q", &now_named).await.unwrap().unwrap();
        assert!((deadline..deadline + 2000).contains(&epoch_ms(item.time.unwrap())));
        moved.push(now_named);
    }
    assert_eq!(inspector.deliver("q", &moved).await.unwrap(), 3);
    assert_eq!(inspector.look_up("q", &moved[0]).await.unwrap(), None);
    let all = receiver.receive_many(3, NOW).await.unwrap();
    assert_eq!(
        all.iter().map(|it| it.value().as_str()).collect::<Vec<_>>(),
        ["retry", "plain", "keyed"]
    );
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn dead_letters_are_selected_by_error_and_time_and_paged() {
    let site = Site::passive().await;
    let inspector = site.client.inspector();
    let bury = async |count, error| {
        site.queue
            .put_many(numbered(count).into_iter().map(|it| it + &" ".repeat(2000)))
            .await
            .unwrap();
        while site.stats().await.ready > 0 {
            let held = site.queue.receiver().receive_many(1000, NOW).await.unwrap();
            futures::future::try_join_all(held.into_iter().map(|it| it.bury(error))).await.unwrap();
        }
    };
    bury(1500, "Timed out").await;
    let between = now_ms() + 1;
    until(async || now_ms() > between).await;
    bury(20, "timed out").await;
    bury(30, "no such order").await;

    let all = site.listed(State::Dead).await;
    let page = async |skip| inspector.browse("q", State::Dead, &Cursor::at(skip), 50).await;
    assert_eq!(page(1490).await.unwrap().items, all[1490..1540]);
    assert_eq!(page(usize::MAX).await.unwrap().items, []);
    let changed = async |filter, action| {
        let mut search = inspector.find("q", "").unwrap().dead_letters(&filter);
        let mut selection = Selection::default();
        while let Some(hits) = search.next_step().await.unwrap() {
            assert!(hits.iter().all(|hit| selection.add(hit.state, &hit.item)));
        }
        inspector.act("q", &mut selection, action).await.unwrap();
        selection.changed(State::Dead)
    };
    let timeouts = DeadFilter::default().error_containing("timed OUT");
    assert_eq!(changed(timeouts.clone().until(at(between)), Action::Retry).await, 1500);
    assert_eq!(changed(timeouts.since(at(between)), Action::Purge).await, 20);
    let stats = site.stats().await;
    assert_eq!((stats.ready, stats.dead), (1500, 30));
}

#[tokio::test]
async fn equal_values_do_not_make_a_listing_skip_others_under_a_steady_consumer() {
    let values = (0..20_000).map(|number| if number % 3 == 0 { s("tick") } else { s(number) });
    let site = Site::with_ready(values).await;
    let mut listing = site.client.inspector().list("q", State::Ready).unwrap();
    let mut seen = Vec::new();
    while let Some(item) = listing.try_next().await.unwrap() {
        seen.push(String::from_utf8(item.payload).unwrap());
        if seen.len() % 100 == 0 {
            site.queue.take().await.unwrap();
        }
    }
    assert_eq!(seen.len(), 20_000);
    assert!(seen.ends_with(&site.queue.to_vec().await.unwrap()));
}

#[tokio::test]
async fn removals_by_value_neither_stall_a_listing_nor_send_it_back() {
    for (count, size) in [(5000, 0), (60, 230_000), (12, 600_000)] {
        let values: Vec<_> = numbered(count).into_iter().map(|it| it + &" ".repeat(size)).collect();
        let site = Site::with_ready(&values).await;
        let mut listing = site.client.inspector().list("q", State::Ready).unwrap();
        for (position, expected) in values.iter().enumerate() {
            let item = soon(listing.try_next()).await.unwrap().unwrap();
            assert!(item.payload == expected.as_bytes(), "at {position} of {count}");
            if position > 0 && position % 3 != 1 && position % 1024 < 100 || position % 1024 > 1015
            {
                site.run("LREM q 1", expected);
            }
        }
        assert_eq!(listing.try_next().await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_listing_ends_although_offers_come_faster_than_it_reads() {
    // The new values are due after all others, or before the last one, which the listing then misses.
    for (last_deadline, is_whole) in [(1 << 42, true), (1 << 43, false)] {
        let site = Site::passive().await;
        let offer = async |from: u64| {
            let offers = (from..from + 1100).map(|it| (s(it), at((1 << 42) + it)));
            site.queue.delayed().offer_many_at(offers).await.unwrap();
        };
        offer(0).await;
        site.queue.delayed().offer_at(&s("last"), at(last_deadline)).await.unwrap();
        let mut listing = site.client.inspector().list("q", State::Pending).unwrap();
        let mut read = 0;
        let end = loop {
            match listing.try_next().await {
                Ok(Some(_)) => read += 1,
                end => break end,
            }
            assert!(read < 10_000, "it does not end");
            if read % 1000 == 1 {
                offer(1100 * (read / 1000 + 1)).await;
            }
        };
        assert_eq!(end.is_ok(), is_whole, "{end:?}");
    }
}

#[tokio::test]
async fn chosen_ready_values_go_in_short_steps_whatever_their_sizes_and_give_their_room_back() {
    let site = Site::passive().await;
    let bounded = site.client.bounded_queue("q", redisson_queue::codec::StringCodec).unwrap();
    bounded.try_set_capacity(3000).await.unwrap();
    let value = |number: usize| {
        let padding = if (1200..1230).contains(&number) { 300_000 } else { 0 };
        format!("{} {number}{}", ["keep", "drop"][number % 2], " ".repeat(padding))
    };
    for number in 0..2400 {
        bounded.put(&value(number)).await.unwrap();
    }
    let (inspector, mut selection) = (site.client.inspector(), Selection::default());
    for item in site.listed(State::Ready).await.iter().filter(|it| it.payload[0] == b'd') {
        assert!(selection.add(State::Ready, item));
    }
    assert_eq!(take_exactly(&site.queue, 4).await.len(), 4);

    inspector.act("q", &mut selection, Action::Cancel).await.unwrap();
    assert_eq!((selection.added(State::Ready), selection.changed(State::Ready)), (1200, 1198));
    assert!(site.queue.to_vec().await.unwrap().into_iter().eq((4..2400).step_by(2).map(value)));
    assert_eq!(bounded.remaining_capacity().await.unwrap(), Some(3000 - 1198));
}
