//! A queue's history.

use redisson_queue::inspect::{
    Action, Event, GapCause, HistoryLimit, HistorySearch, Selection, Selector, State,
};
use redisson_queue::{ErrorKind, IfPending};
use test_support::*;

const STREAM: &str = "redisson_delay_queue_rs1:history:events:{q}";

async fn keep(site: &Site, limit: HistoryLimit) {
    site.client.inspector().set_history("q", Some(limit)).await.unwrap();
}

async fn recording_site() -> Site {
    let site = Site::passive().await;
    keep(&site, HistoryLimit::Count(1_000_000)).await;
    site
}

async fn search(site: &Site, text: &str) -> (Vec<Event>, HistorySearch) {
    let (mut all, mut search) = (vec![], site.client.inspector().history("q", text).await.unwrap());
    while let Some(step) = search.next_step().await.unwrap() {
        all.extend(step);
    }
    (all, search)
}

pub async fn events(site: &Site, text: &str) -> Vec<Event> {
    search(site, text).await.0
}

pub fn kinds(events: &[Event]) -> Vec<String> {
    events.iter().map(|event| s(event.kind)).collect()
}

async fn story(site: &Site, text: &str) -> String {
    kinds(&events(site, text).await).join(", ")
}

fn length(site: &Site) -> usize {
    site.query("XLEN", STREAM)
}

#[tokio::test]
async fn a_job_is_followed_from_its_deadline_through_a_retry_and_a_burial_to_its_end() {
    let (site, started) = (recording_site().await, now_ms());
    let (inspector, receiver) = (site.client.inspector(), site.queue.receiver());
    for value in ["order-123", "order-1234"] {
        site.queue.delayed().offer_at(&s(value), at(5000)).await.unwrap();
    }
    inspector.make_due("q", NOW).await.unwrap();
    receiver.receive().await.unwrap().retry(NOW, "no\tanswer\n订").await.unwrap();
    let second = receiver.receive().await.unwrap();
    let id = second.id();
    second.bury("for good").await.unwrap();
    receiver.receive().await.unwrap().ack().await.unwrap();
    inspector.retry_dead("q", &id).await.unwrap();
    receiver.receive().await.unwrap().ack().await.unwrap();

    let found = events(&site, "123").await;
    let told: Vec<_> = found.iter().map(|it| (s(it.kind), it.attempt, it.error.clone())).collect();
    let expected = [
        ("ready", None, None),
        ("started", Some(1), None),
        ("failed", Some(1), Some("no\tanswer\n订")),
        ("started", Some(2), None),
        ("buried", Some(2), Some("for good")),
        ("ready", Some(2), None),
        ("started", Some(1), None),
        ("done", Some(1), None),
    ];
    assert_eq!(told, expected.map(|(kind, attempt, error)| (s(kind), attempt, error.map(s))));
    assert_eq!((found[0].deadline, found[4].id.as_ref()), (Some(at(5000)), Some(&id)));
    for event in &found {
        assert!(event.host.as_ref().unwrap().ends_with(&format!(":{}", std::process::id())));
        assert!((started..=now_ms()).contains(&epoch_ms(event.time)));
    }
    assert_eq!(story(&site, "answer").await, "failed");
    assert_eq!(events(&site, &s(id)).await, found[1..]);
    assert_eq!(story(&site, "12").await, "");
}

#[tokio::test]
async fn every_change_to_a_pending_value_is_recorded_and_its_ticket_or_key_finds_it() {
    let site = recording_site().await;
    let (inspector, delayed) = (site.client.inspector(), site.queue.delayed());
    let first = delayed.offer(&s("a"), HOUR).await.unwrap();
    let second = delayed.reschedule(&first, 2 * HOUR).await.unwrap().unwrap();
    delayed.cancel(&second).await.unwrap();
    assert!(!delayed.cancel(&second).await.unwrap());
    assert_eq!(story(&site, &s(&first)).await, "rescheduled, cancelled");
    assert_eq!(events(&site, "a").await[0].deadline, Some(second.deadline()));

    for value in ["b", "b", "c"] {
        delayed.offer_keyed("key", &s(value), HOUR, IfPending::Replace).await.unwrap();
    }
    inspector.deliver("q", &[Selector::Key(s("key"))]).await.unwrap();
    site.queue.poll_held(1, NOW).await.unwrap().confirm(1);
    assert_eq!(story(&site, "key").await, "rescheduled, replaced, ready, taken");

    delayed.offer(&s("d"), HOUR).await.unwrap();
    delayed.clear().await.unwrap();
    assert_eq!(story(&site, "d").await, "pending cleared");
}

#[tokio::test]
async fn every_way_out_of_the_ready_list_is_recorded() {
    let site = recording_site().await;
    let (inspector, queue) = (site.client.inspector(), &site.queue);
    queue.put_many(["a", "b", "c", "d", "e", "f"].map(s)).await.unwrap();
    drop(queue.poll_held(1, NOW).await.unwrap());
    until(async || queue.len().await.unwrap() == 6).await;
    queue.receiver().receive().await.unwrap().release().await.unwrap();
    assert_eq!(queue.take().await.unwrap(), "a");
    assert_eq!(story(&site, "a").await, "ready, taken, returned, started, returned, taken");

    queue.remove(&s("b")).await.unwrap();
    queue.remove_all(&[s("c")]).await.unwrap();
    let mut selection = Selection::default();
    selection.add(State::Ready, &site.listed(State::Ready).await[0]);
    inspector.act("q", &mut selection, Action::Cancel).await.unwrap();
    for value in ["b", "c", "d"] {
        assert_eq!(story(&site, value).await, "ready, cancelled");
    }
    let other = site.open("other", redisson_queue::codec::StringCodec);
    queue.move_last_to(&other, NOW).await.unwrap();
    queue.clear().await.unwrap();
    assert_eq!(story(&site, "f").await, "ready, taken, ready cleared");
}

#[tokio::test]
async fn a_take_that_was_waiting_before_the_history_began_is_recorded_once() {
    for at_most_once in [false, true] {
        let site = Site::passive().await;
        let (_client, queue) = open(site.builder().at_most_once(at_most_once)).await;
        let take = tokio::spawn(async move { queue.take().await.unwrap() });
        until(async || site.count("blocked_clients") == 1).await;
        keep(&site, HistoryLimit::Count(9)).await;
        site.queue.put(&s("a")).await.unwrap();
        assert_eq!((take.await.unwrap(), story(&site, "a").await), (s("a"), s("ready, taken")));
    }
}

#[tokio::test]
async fn lost_leases_undecodable_values_purges_and_moves_are_recorded() {
    let (site, target) = tokio::join!(recording_site(), recording_site());
    let inspector = site.client.inspector();
    site.queue.put(&s("a")).await.unwrap();
    let receiver = site.queue.receiver().lease(ms(1)).max_attempts(2);
    until(async || {
        drop(receiver.receive_many(1, NOW).await.unwrap());
        site.stats().await.dead == 1
    })
    .await;
    inspector.purge_all_dead("q").await.unwrap();
    assert_eq!(story(&site, "a").await, "ready, started, failed, started, buried, purged");

    site.run("RPUSH q", &b"bad \xff"[..]);
    assert_fails(site.queue.take().await, "it is now a dead letter");
    site.queue.delayed().offer(&s("b"), HOUR).await.unwrap();
    let mut mover = inspector.move_to("q", &target.client.inspector(), "q").await.unwrap();
    while !mover.step().await.unwrap().is_drained {}
    assert_eq!(story(&site, "bad").await, "taken, buried, moved out");
    assert_eq!(story(&target, "").await, "moved in, moved in");
}

#[tokio::test]
async fn a_call_that_is_sent_again_is_recorded_once() {
    let site = recording_site().await;
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    let ticket = queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    queue.put(&s("b")).await.unwrap();
    let delivery = queue.receiver().receive().await.unwrap();
    relay.drop_replies_to(":receipt:", 2);
    delivery.ack().await.unwrap();
    relay.drop_replies_to(":receipt:", 2);
    queue.delayed().cancel(&ticket).await.unwrap();
    assert_eq!(story(&site, "").await, "ready, started, done, cancelled");
}

#[tokio::test]
async fn nothing_is_recorded_until_asked_for_and_off_deletes_all() {
    let site = Site::with_ready([s("secret")]).await;
    site.queue.receiver().receive().await.unwrap().ack().await.unwrap();
    assert_eq!((search(&site, "").await.1.limit(), site.calls("xadd")), (None, 0));
    for limit in [HistoryLimit::Count(0), HistoryLimit::Age(NOW), HistoryLimit::Count(u64::MAX)] {
        let outcome = site.client.inspector().set_history("q", Some(limit)).await;
        assert_rejected(outcome, ErrorKind::InvalidInput, "from 1 to");
    }
    keep(&site, HistoryLimit::Count(9)).await;
    site.queue.put(&s("secret")).await.unwrap();
    site.queue.clear().await.unwrap();
    site.client.inspector().set_history("q", None).await.unwrap();
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_count_keeps_the_newest_events_and_a_reader_knows_what_a_trim_took_from_it() {
    let site = recording_site().await;
    site.queue.put_many(numbered(30_000)).await.unwrap();
    let mut reader = site.client.inspector().history("q", "").await.unwrap();
    reader.next_step().await.unwrap();
    keep(&site, HistoryLimit::Count(7)).await;
    let rest = reader.next_step().await.unwrap().unwrap();
    assert_eq!((reader.since(), &rest[0].payload[..]), (Some(rest[0].time), &b"29993"[..]));
    site.queue.put_many(["x", "y"].map(s)).await.unwrap();
    let kept = events(&site, "").await;
    assert_eq!((kept.len(), &kept[0].payload[..]), (7, &b"29995"[..]));
}

#[tokio::test]
async fn an_age_deletes_old_events_of_a_busy_queue_and_of_an_idle_one() {
    let site = recording_site().await;
    site.run("XADD", (STREAM, "1000-0", "value", "old"));
    keep(&site, HistoryLimit::Age(HOUR)).await;
    assert_eq!(length(&site), 0);
    site.run("XADD", (STREAM, "2000-0", "value", "old"));
    assert_eq!(story(&site, "").await, "");
    site.queue.put(&s("a")).await.unwrap();
    assert_eq!(length(&site), 1);
    keep(&site, HistoryLimit::Count(9)).await;
    assert_eq!(site.query::<i64>("PTTL", STREAM), -1);
    keep(&site, HistoryLimit::Age(ms(20))).await;
    site.queue.put(&s("b")).await.unwrap();
    until(async || !site.query::<bool>("EXISTS", STREAM)).await;
}

#[tokio::test]
async fn a_large_value_is_cut_and_the_search_says_that_it_may_have_missed_it() {
    let site = recording_site().await;
    site.queue.put(&format!("first {} last", "x".repeat(1 << 20))).await.unwrap();
    let found = events(&site, "first").await;
    assert_eq!((found[0].is_cut, found[0].payload.len()), (true, 1 << 16));
    let (found, search) = search(&site, "last").await;
    assert_eq!((found.len(), search.undecoded()), (0, 1));
}

#[tokio::test]
async fn a_full_redis_drops_history_drains_the_queue_and_still_refuses_puts() {
    let site = recording_site().await;
    site.queue.delayed().offer_many(numbered(3).iter().map(|it| (it, NOW))).await.unwrap();
    site.queue.put_many(numbered(25_000)).await.unwrap();
    site.exec("DEL q");
    site.exec("CONFIG SET maxmemory 1");
    assert_rejected(site.queue.put(&s("a")).await, ErrorKind::OutOfMemory, "");
    site.client.inspector().make_due("q", HOUR).await.unwrap();
    assert!(length(&site) < 13_000, "{}", length(&site));
    for _ in 0..3 {
        site.queue.receiver().receive().await.unwrap().ack().await.unwrap();
    }
    let (found, search) = search(&site, "").await;
    assert_eq!((found.len(), search.gap().unwrap().cause), (0, GapCause::RedisWasFull));
    site.exec("CONFIG SET maxmemory 0");
    site.queue.put(&s("a")).await.unwrap();
    assert_eq!(story(&site, "a").await, "ready");
}

#[tokio::test]
async fn an_idle_transfer_task_frees_a_redis_that_history_has_filled() {
    let site = recording_site().await;
    let empty = site.count("used_memory");
    site.queue.put_many((0..400).map(|it| format!("{it:>50000}"))).await.unwrap();
    site.exec("DEL q");
    site.run("CONFIG SET maxmemory", empty + 12_000_000);
    let (_client, queue) = open(site.builder().fallback_interval(ms(50))).await;
    let delayed = queue.delayed();
    until(async || delayed.offer(&s("a"), HOUR).await.is_ok()).await;
}

#[tokio::test]
async fn a_user_who_may_not_record_still_works_and_the_history_says_what_it_lacks() {
    for denied in ["", "-xadd", "-xtrim", "-hsetnx"] {
        let site = recording_site().await;
        let rules = format!("{} ~q {denied}", checkout::manuals_acl());
        site.run("ACL SETUSER", rules.split_whitespace().collect::<Vec<_>>());
        let (_client, queue) = open(site.builder().username("queues").password("secret")).await;
        queue.delayed().offer(&s("a"), NOW).await.unwrap();
        until(async || site.stats().await.ready == 1).await;
        let delivery = soon(queue.receiver().receive()).await.unwrap();
        assert!(delivery.deadline().is_some());
        delivery.ack().await.unwrap();
        let (found, search) = search(&site, "a").await;
        let expected = if denied.is_empty() { (3, None) } else { (0, Some(GapCause::Refused)) };
        assert_eq!((found.len(), search.gap().map(|gap| gap.cause)), expected, "{denied}");
    }
}

#[tokio::test]
async fn keys_of_a_wrong_type_for_history_and_notes_hold_up_no_value() {
    let site = recording_site().await;
    for role in ["history:events", "live:ready", "live:totals", "live:workers"] {
        site.run("SET", (format!("redisson_delay_queue_rs1:{role}:{{q}}"), "text"));
    }
    site.queue.delayed().offer_many(numbered(200).iter().map(|it| (it, NOW))).await.unwrap();
    site.client.inspector().make_due("q", HOUR).await.unwrap();
    site.queue.receiver().receive().await.unwrap().ack().await.unwrap();
    assert_eq!(site.stats().await.ready, 199);
}

#[tokio::test(flavor = "multi_thread")]
async fn beside_java_the_history_has_just_what_rust_did() {
    let site = Site::start().await;
    keep(&site, HistoryLimit::Count(1_000_000)).await;
    let mut java = Peer::start(&site.url()).await;
    let (handler, handled) = recording(|job| job.value);
    let worker = tokio::spawn(site.queue.worker().concurrency(4).run(handler));
    java.call("consume 0").await;
    java.call("produce v 400 200 2").await;
    java.call("join produce").await;
    until(async || site.lasting_keys().len() == 2).await;
    let by_java = java.list("stop consume").await;
    worker.abort();

    let mut done = events(&site, "").await;
    done.retain(|event| s(event.kind) == "done");
    let done: Vec<_> = done.into_iter().map(|it| String::from_utf8(it.payload).unwrap()).collect();
    assert_each_once(&done, &handled.lock().unwrap());
    assert_eq!(done.len() + by_java.len(), 400);
}
