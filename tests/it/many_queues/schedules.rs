//! Values that recur. The times of cron expressions are tested beside `Schedule`.

use std::time::SystemTime;

use futures::future::join_all;
use redisson_queue::codec::{Kryo5, LongCodec};
use redisson_queue::inspect::{Problem, Scheduled, Severity};
use redisson_queue::{OrderList, Schedule};
use test_support::*;

use crate::backup::export_import::{export, import};

const TIMES: &str = "redisson_delay_queue_rs1:schedules:due:{q}";

fn every(millis: u64) -> Schedule {
    Schedule::every(ms(millis)).unwrap()
}

async fn schedules(site: &Site) -> Vec<Scheduled> {
    site.client.inspector().schedules("q").await.unwrap()
}

async fn hourly() -> Site {
    let site = Site::passive().await;
    site.queue.delayed().schedule("sync", &every(3_600_000), &s("run")).await.unwrap();
    site
}

/// As if the next run had been due since `time`.
fn set_next_run(site: &Site, time: u64) {
    site.run("ZADD", (TIMES, time, "sync"));
}

#[tokio::test]
async fn a_fleet_offers_each_run_once_and_never_early_and_java_takes_it() {
    let site = Site::start().await;
    let mut java = Peer::start(&site.url()).await;
    let fleet = join_all((0..5).map(|_| open(site.builder()))).await;
    let (schedule, value) = (every(300), s("run"));
    let store = async |(_, queue): &(Client, Queue)| {
        queue.delayed().schedule("sync", &schedule, &value).await
    };
    let before = now_ms();
    let changed =
        join_all(fleet.iter().map(store)).await.into_iter().filter(|it| *it.as_ref().unwrap());
    assert_eq!(changed.count(), 1);

    for run in 1..=3 {
        assert_eq!(java.call("take").await, "run");
        assert!(now_ms() >= before + 300 * run, "run {run} came early, or twice");
    }
    assert!(site.queue.delayed().unschedule("sync").await.unwrap());
    assert!(!site.queue.delayed().unschedule("sync").await.unwrap());
    let left = site.stats().await;
    assert!(3 + (left.ready + left.pending) as u64 <= (now_ms() - before) / 300);
    site.assert_order_list_is_exact();
}

#[tokio::test]
async fn missed_runs_become_one_even_if_clients_race_and_replies_are_lost() {
    for mode in [OrderList::Keep, OrderList::Drop] {
        let site = hourly().await;
        site.queue.delayed().set_order_list(mode).await.unwrap();
        let missed = now_ms() - 5 * 3_600_000 - 60_000;
        set_next_run(&site, missed);
        let (relay, _client, lossy) = site.relayed(|it| it.transfer(false)).await;
        relay.drop_replies_to("every 3600000", 2);
        lossy.delayed().transfer_due().await.unwrap();
        assert_eq!(site.queue.poll_many(10, NOW).await.unwrap(), ["run"]);
        assert_eq!(schedules(&site).await[0].next_run, at(missed) + 6 * HOUR);

        set_next_run(&site, missed);
        let fleet = join_all((0..8).map(|_| site.producer())).await;
        join_all(fleet.iter().map(async |it| it.delayed().transfer_due().await.unwrap())).await;
        assert_eq!(site.queue.to_vec().await.unwrap(), ["run"]);
        site.assert_order_list_is_exact();
    }
}

#[tokio::test]
async fn a_client_that_did_not_store_it_runs_a_schedule_without_a_handle() {
    let site = Site::start().await;
    site.settle().await;
    site.producer().await.delayed().schedule("sync", &every(50), &s("run")).await.unwrap();
    let Site { client: _client, queue, server } = site;
    drop(queue);
    until(async || server.get::<usize>("LLEN q") >= 3).await;
}

#[tokio::test]
async fn only_another_rule_changes_the_next_run() {
    let site = hourly().await;
    let (delayed, first) = (site.queue.delayed(), schedules(&site).await.remove(0));
    assert!(delayed.schedule("sync", &every(3_600_000), &s("other")).await.unwrap());
    let second = schedules(&site).await.remove(0);
    assert_eq!((second.next_run, &second.payload[..]), (first.next_run, &b"other"[..]));

    let yearly = Schedule::cron("0 0 1 1 *", "Asia/Shanghai").unwrap();
    assert!(delayed.schedule("sync", &yearly, &s("other")).await.unwrap());
    let third = schedules(&site).await.remove(0);
    assert!(third.next_runs().take(3).eq(yearly.times_after(SystemTime::now()).take(3)));
    assert_eq!(third.schedule, Some(yearly));
}

#[tokio::test]
async fn bad_schedules_are_refused() {
    for (expression, zone, cause) in [
        ("0 3 * *", "UTC", "5 fields"),
        ("0 0 3 * * ? 2030", "UTC", "5 fields"),
        ("61 3 * * *", "UTC", "not a valid cron expression"),
        ("0 0 30 2 *", "UTC", "no date"),
        ("@reboot", "UTC", "not a valid cron expression"),
        ("0 3 * * *", "Europe/Atlantis", "IANA"),
        ("0 3 * * *", "../../etc/passwd", "IANA"),
        ("0 3 * * *", "Etc/Unknown", "IANA"),
    ] {
        assert_rejected(Schedule::cron(expression, zone), ErrorKind::InvalidInput, cause);
    }
    assert_rejected(Schedule::every(NOW), ErrorKind::InvalidInput, "10 ms");

    let site = Site::passive().await;
    let (delayed, schedule, value) = (site.queue.delayed(), every(3_600_000), s("x"));
    assert_rejected(delayed.schedule("", &schedule, &value).await, ErrorKind::InvalidInput, "name");
    let large = "x".repeat(70_000);
    assert_rejected(
        delayed.schedule("a", &schedule, &large).await,
        ErrorKind::InvalidInput,
        "64 KiB",
    );
    let names = numbered(1000);
    let stored = join_all(names.iter().map(|name| delayed.schedule(name, &schedule, &value))).await;
    assert!(stored.into_iter().all(Result::unwrap));
    assert_rejected(
        delayed.schedule("a", &schedule, &value).await,
        ErrorKind::InvalidInput,
        "1000",
    );

    let mut java = Peer::with(LATEST, &site.url(), "default").await;
    java.call_on("kryo", "offer order-1 3600000").await;
    assert_fails(site.open("kryo", LongCodec).delayed().schedule("a", &schedule, &7).await, "kryo");
    let fitting = site.open::<String>("kryo", Kryo5::default()).delayed();
    assert!(fitting.schedule("a", &schedule, &value).await.unwrap());
}

#[tokio::test]
async fn a_schedule_that_cannot_run_is_reported_and_stops_nothing_else() {
    let site = hourly().await;
    set_next_run(&site, now_ms() - 60_000);
    assert_eq!(site.problems().await, [(Problem::ScheduleNotRun, Severity::Fault)]);
    assert!(site.stats().await.lag >= ms(60_000));

    let rules = "redisson_delay_queue_rs1:schedules:rules:{q}";
    site.run("HSET", (rules, "rule:sync", "cron Mars/Olympus 0 3 * * *"));
    let (client, queue) = open(site.builder()).await;
    queue.delayed().schedule("good", &every(50), &s("good")).await.unwrap();
    assert_eq!(take_exactly(&queue, 2).await, ["good", "good"]);
    assert_has(client.health().await.problems.concat(), &["\"sync\"", "Mars/Olympus"]);
    assert_eq!(schedules(&site).await[0].schedule, None);
    queue.delayed().unschedule("sync").await.unwrap();
    until(async || client.health().await.is_healthy()).await;
}

#[tokio::test]
async fn a_full_redis_delays_a_run_and_does_not_lose_it() {
    let site = hourly().await;
    set_next_run(&site, now_ms());
    site.exec("CONFIG SET maxmemory 1");
    assert_eq!(
        site.queue.delayed().transfer_due().await.unwrap_err().kind(),
        ErrorKind::OutOfMemory
    );
    site.exec("CONFIG SET maxmemory 0");
    assert_eq!(site.queue.delayed().transfer_due().await.unwrap(), 1);
}

#[tokio::test]
async fn schedules_are_exported_and_a_move_leaves_them_on_one_side() {
    let (source, copy, target) = tokio::join!(hourly(), Site::passive(), Site::passive());
    let stored = schedules(&source).await;
    import(&copy, &export(&source).await).await.unwrap();
    assert_eq!(schedules(&copy).await, stored);

    let (relay, deaf, _) = target.relayed(|it| it.retry_timeout(ms(300))).await;
    relay.drop_replies_to("every 3600000", usize::MAX);
    let inspector = source.client.inspector();
    inspector.move_to("q", &deaf.inspector(), "q").await.unwrap().step().await.unwrap_err();
    assert_eq!(inspector.make_due("q", 2 * HOUR).await.unwrap(), 0, "the target may have it");
    assert_eq!(source.problems().await, [(Problem::ScheduleNotRun, Severity::Fault)]);

    let mut mover = inspector.move_to("q", &target.client.inspector(), "q").await.unwrap();
    assert!(mover.step().await.unwrap().is_drained);
    assert_eq!((schedules(&source).await, schedules(&target).await), (vec![], stored));

    let inspector = copy.client.inspector();
    inspector.move_to("q", &deaf.inspector(), "q").await.unwrap().step().await.unwrap_err();
    inspector.abandon_move("q").await.unwrap();
    assert_eq!(inspector.make_due("q", 2 * HOUR).await.unwrap(), 1);

    copy.queue.delayed().schedule("sync", &every(3_600_000), &s("another")).await.unwrap();
    let mut mover = inspector.move_to("q", &target.client.inspector(), "q").await.unwrap();
    assert_fails(mover.step().await, "a different schedule with the name \"sync\"");
    assert_eq!(inspector.make_due("q", 3 * HOUR).await.unwrap(), 1);
}

#[tokio::test]
async fn a_move_that_fails_on_one_name_leaves_no_other_schedule_running_on_both_sides() {
    let (source, target) = tokio::join!(hourly(), Site::passive());
    let (relay, deaf, _) = target.relayed(|it| it.retry_timeout(ms(300))).await;
    relay.drop_replies_to("every 3600000", usize::MAX);
    let inspector = source.client.inspector();
    inspector.move_to("q", &deaf.inspector(), "q").await.unwrap().step().await.unwrap_err();

    for (site, value) in [(&source, "one"), (&target, "another")] {
        site.queue.delayed().schedule("earlier", &every(1_800_000), &s(value)).await.unwrap();
    }
    let mut mover = inspector.move_to("q", &target.client.inspector(), "q").await.unwrap();
    assert_fails(mover.step().await, "a different schedule with the name \"earlier\"");
    assert_eq!(inspector.make_due("q", 2 * HOUR).await.unwrap(), 1);
    assert_eq!(target.client.inspector().make_due("q", 2 * HOUR).await.unwrap(), 2);
}
