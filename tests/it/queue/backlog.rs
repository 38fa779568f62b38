//! Work stays bounded, however large the backlog. These count calls; `scripts/bench` has the times.

use futures::future::join_all;
use test_support::*;

/// Redisson's random ids scatter one deadline all over the order list. Many clients' ids do too.
#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_thousand_entries_with_one_deadline_drain_in_few_passes() {
    let site = Site::passive().await;
    let producers = join_all((0..200).map(async |_| site.producer().await.delayed())).await;
    let values = numbered(100_000);
    for (chunk, producer) in values.chunks(20).zip(producers.iter().cycle()) {
        producer.offer_many_at(chunk.iter().map(|value| (value, at(1000)))).await.unwrap();
    }
    site.exec("CONFIG RESETSTAT");

    // What another client sees between scripts: a list that is exact, and shrinks in steps.
    let watcher = async {
        let mut sizes = vec![100_000];
        while sizes.last() != Some(&0) {
            let script = "return {redis.call('LLEN', KEYS[1]), redis.call('ZCARD', KEYS[2])}";
            let (listed, pending): (usize, usize) = site.query("EVAL", (script, 2, ORDER, PENDING));
            assert_eq!(listed, pending);
            sizes.push(pending);
        }
        sizes.dedup();
        sizes.len()
    };
    let delayed = site.queue.delayed();
    let transfer = tokio::spawn(async move { delayed.transfer_due().await });
    assert!(watcher.await > 4);
    assert_eq!(transfer.await.unwrap().unwrap(), 100_000);

    let (scripts, walks) = (site.calls("evalsha"), site.calls("lrem"));
    // 100 read the list. Each thousand entries then take one transfer or two, and two reads for each.
    assert!((10..=600).contains(&scripts) && walks < 1000, "{scripts} scripts, {walks} LREMs");
    assert_each_once(&take_exactly(&site.queue, 100_000).await, &values);
}

#[tokio::test]
async fn a_search_among_three_hundred_thousand_goes_in_short_steps() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 300_000, HOUR).await;
    let assert_steps = || {
        assert!((100..400).contains(&site.calls("evalsha")), "{} steps", site.calls("evalsha"));
        site.exec("CONFIG RESETSTAT");
    };
    site.exec("CONFIG RESETSTAT");
    assert!(delayed.remove(&s("299999")).await.unwrap());
    assert_steps();
    assert!(!delayed.remove_by_scan(&s("missing")).await.unwrap());
    assert_steps();

    // Short delays behind that backlog are found from the tail, without a pass.
    offer_numbered(&delayed, 900, NOW).await;
    site.exec("CONFIG RESETSTAT");
    assert_eq!(delayed.transfer_due().await.unwrap(), 900);
    // Windows of 8, from both ends in turn. A pass would take thousands.
    assert!(site.calls("lrange") < 2 * 900 / 8 + 20, "{} windows", site.calls("lrange"));
    assert_eq!(site.query::<usize>("LLEN", ORDER), 299_999);
}

#[tokio::test]
async fn large_values_move_a_few_at_a_time() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    delayed.offer_many((0..40).map(|_| ("x".repeat(1 << 20), NOW))).await.unwrap();
    site.exec("CONFIG RESETSTAT");
    assert_eq!(delayed.transfer_due().await.unwrap(), 40);
    assert!(site.calls("evalsha") >= 10);
}

#[tokio::test]
async fn two_thousand_dropped_queues_leave_no_task_or_subscription() {
    let site = Site::with("", |builder| builder.fallback_interval(ms(1000))).await;
    let idle = alive_tasks();
    let queues: Vec<_> = (0..2000).map(|n| site.open(&s(n), StringCodec)).collect();
    for queue in &queues {
        queue.delayed().offer(&s("a"), NOW).await.unwrap();
        assert_eq!(soon(queue.take()).await.unwrap(), "a");
    }
    until(async || site.count("pubsub_channels") == 2000).await;
    assert!(site.count("connected_clients") <= 5);

    drop(queues);
    // One socket stays for the next take, and has a task that reads it.
    until(async || site.count("pubsub_channels") == 0 && alive_tasks() <= idle + 1).await;
    assert!(site.count("connected_clients") <= 4);
}

#[tokio::test]
async fn twenty_processes_do_not_all_run_for_every_deadline() {
    let site = Site::start().await;
    let first = now_ms() + 500;
    let values = numbered(300);
    let deadlines = (0..).map(|step| at(first + 10 * step));
    site.producer().await.delayed().offer_many_at(values.iter().zip(deadlines)).await.unwrap();
    site.exec("CONFIG RESETSTAT");
    let _tasks = join_all((0..20).map(async |_| open(site.builder()).await.1.delayed())).await;
    until(async || site.get::<usize>("LLEN q") == 300).await;
    assert!(site.calls("evalsha") < 20 * 300 / 3, "{} calls", site.calls("evalsha"));
    assert_eq!(site.get::<Vec<String>>("LRANGE q 0 -1"), values);
}
