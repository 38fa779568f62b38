//! The age of the oldest ready value, what falls due soon, and the deadlines of jobs.

use std::time::Duration;

use redisson_queue::worker::Delivery;
use test_support::*;

const NOTES: &str = "redisson_delay_queue_rs1:live:ready:{q}";

/// Makes these values ready, each with the deadline that its number gives in seconds.
async fn transfer(site: &Site, numbers: impl IntoIterator<Item = u64>) {
    let delayed = site.queue.delayed();
    let offer = async |it: u64| delayed.offer_at(&s(it), at(1000 * it)).await.unwrap();
    futures::future::join_all(numbers.into_iter().map(offer)).await;
    site.client.inspector().make_due("q", NOW).await.unwrap();
}

/// The second since which the first ready value has been waiting, and whether that is exact.
async fn head(site: &Site) -> (u64, bool) {
    let before = now_ms();
    let stats = site.stats().await;
    let age = stats.oldest_ready.unwrap().as_millis() as u64;
    let (earliest, latest) = ((before - age).div_ceil(1000), (now_ms() - age) / 1000);
    // A slow call leaves the second in doubt.
    if earliest < latest {
        Box::pin(head(site)).await
    } else {
        (latest, stats.oldest_ready_is_exact)
    }
}

async fn claim_all(site: &Site) -> Vec<Delivery<String>> {
    site.queue.receiver().receive_many(1000, NOW).await.unwrap()
}

#[tokio::test]
async fn the_age_follows_the_head_of_the_list_whoever_pops() {
    let site = Site::passive().await;
    assert_eq!(site.stats().await.oldest_ready, Some(NOW));
    for batch in [1..2, 2..3, 3..100, 100..101, 101..220] {
        transfer(&site, batch).await;
    }
    for number in 1..220 {
        assert_eq!(head(&site).await, (number, true));
        site.exec("LPOP q");
    }
    assert_eq!(site.stats().await.oldest_ready, Some(NOW));
}

#[tokio::test]
async fn equal_values_have_ages_and_deadlines_of_their_own() {
    let site = Site::passive().await;
    for second in 1..4 {
        site.queue.delayed().offer_at(&s("tick"), at(1000 * second)).await.unwrap();
        site.client.inspector().make_due("q", NOW).await.unwrap();
    }
    site.exec("LPOP q");
    assert_eq!(head(&site).await, (2, true));
    let deadlines: Vec<_> = claim_all(&site).await.iter().map(Delivery::deadline).collect();
    assert_eq!(deadlines, [Some(at(2000)), Some(at(3000))]);
}

#[tokio::test]
async fn values_that_java_made_ready_have_no_age_until_seen_and_disturb_no_other() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    java.call("ready addAll early").await;
    assert_eq!(site.stats().await.oldest_ready, None);
    let seen = now_ms();
    transfer(&site, [1]).await;
    let stats = site.stats().await;
    assert!(!stats.oldest_ready_is_exact && stats.oldest_ready <= Some(ms(now_ms() - seen)));

    java.call("ready addAll middle").await;
    transfer(&site, [2]).await;
    java.call("ready addAll late").await;
    assert_eq!(java.call("ready poll").await, "early");
    assert_eq!(head(&site).await, (1, true));
    let deadlines: Vec<_> = claim_all(&site).await.iter().map(Delivery::deadline).collect();
    assert_eq!(deadlines, [Some(at(1000)), None, Some(at(2000)), None]);
}

#[tokio::test]
async fn a_monitor_gives_an_age_to_a_queue_that_only_java_fills_and_forgets_it_once_empty() {
    let site = Site::passive().await;
    site.exec("RPUSH q tick");
    site.client.monitor();
    until(async || site.stats().await.oldest_ready > Some(NOW)).await;
    site.exec("LPOP q");
    until(async || site.query::<i64>("PTTL", NOTES) <= 10_000).await;
    let pushed = now_ms();
    site.exec("RPUSH q tick");
    assert!(site.stats().await.oldest_ready <= Some(ms(now_ms() - pushed)));
}

#[tokio::test]
async fn a_put_counts_from_its_time_and_a_large_drain_never_seems_older_than_it_is() {
    let (site, put) = (Site::passive().await, now_ms());
    site.queue.put(&s("a")).await.unwrap();
    let stats = site.stats().await;
    assert!(stats.oldest_ready_is_exact && stats.oldest_ready <= Some(ms(now_ms() - put)));
    assert_eq!(claim_all(&site).await[0].deadline(), None);
    transfer(&site, 1..=500).await;
    let (second, is_exact) = head(&site).await;
    assert!((1..=500).contains(&second) && (!is_exact || second == 1), "{second} {is_exact}");
}

#[tokio::test]
async fn no_job_gets_a_wrong_deadline_whatever_happens_to_the_list() {
    let (site, mut random) = (Site::passive().await, fastrand::Rng::with_seed(18));
    let (mut next, mut known) = (1, 0);
    for _ in 0..300 {
        let count = random.u64(1..40);
        match random.u8(0..9) {
            0..3 => transfer(&site, next..next + count).await,
            3 => site.run("RPUSH q", next),
            4 => site.run("LPUSH q", next),
            5 => site.run("LREM q 1", next.saturating_sub(count)),
            6 => site.exec(if count % 2 == 0 { "LPOP q" } else { "RPOP q" }),
            _ => {
                let receiver = site.queue.receiver().lease(HOUR);
                for job in receiver.receive_many(3 * count as usize, NOW).await.unwrap() {
                    let own = at(1000 * job.value().parse::<u64>().unwrap());
                    assert!(job.deadline().is_none_or(|it| it == own), "{job:?}");
                    known += usize::from(job.deadline().is_some());
                }
            }
        }
        next += count;
    }
    assert!(known > 300, "{known}");
}

#[tokio::test]
async fn a_workers_jobs_keep_their_deadlines_through_a_backlog_a_line_and_a_retry() {
    for is_ordered in [false, true] {
        let site = Site::start().await;
        // A lone value that goes back from the inbox can lose its note, so the worker must not block yet.
        site.client.inspector().pause("q").await.unwrap();
        let (handler, handled) = recording(|job| (job.value, job.deadline));
        let failing_once = move |job: redisson_queue::worker::Job<String>| {
            let fails = job.attempt == 1 && job.value.trim().ends_with("00");
            let handling = (!fails).then(|| handler(job));
            async { handling.ok_or(redisson_queue::worker::Failure::retry("once"))?.await }
        };
        let worker = site.queue.worker().concurrency(8).retry_ladder([NOW]);
        let worker = if is_ordered { worker.order_by(|it| it.len() % 3) } else { worker };
        let worker = tokio::spawn(worker.run(failing_once));
        until(async || site.stats().await.workers == 1).await;
        // Some are longer than the part that a check covers, and some a little shorter.
        let value = |it: u64| format!("{it:>width$}", width = (7 * it) as usize);
        let delayed = site.queue.delayed();
        let offer = async |it: u64| delayed.offer_at(&value(it), at(it)).await.unwrap();
        futures::future::join_all((1..=600).map(offer)).await;
        until(async || site.stats().await.ready == 600).await;
        site.client.inspector().resume("q").await.unwrap();
        until(async || handled.lock().unwrap().len() == 600).await;
        worker.abort();
        for (value, deadline) in handled.lock().unwrap().iter() {
            assert_eq!(*deadline, Some(at(value.trim().parse().unwrap())), "{}", value.trim());
        }
    }
}

#[tokio::test]
async fn notes_take_little_memory_and_go_with_their_values() {
    let site = Site::passive().await;
    for value in numbered(1000) {
        site.queue.put(&value).await.unwrap();
    }
    assert!(site.query::<usize>("MEMORY USAGE", (NOTES, "SAMPLES", 0)) < 40_000);
    site.exec("LTRIM q -1 -1");
    site.queue.put_many(numbered(100)).await.unwrap();
    assert!(site.query::<usize>("ZCARD", NOTES) <= 5);
}

#[tokio::test]
async fn what_is_due_within_a_minute_is_due_soon() {
    let site = Site::passive().await;
    for seconds in [0, 50, 55, 3600] {
        site.queue.delayed().offer(&s("a"), Duration::from_secs(seconds)).await.unwrap();
    }
    let stats = site.stats().await;
    assert_eq!((stats.overdue, stats.due_soon, stats.pending), (1, 2, 4));
}

#[tokio::test]
async fn a_removal_a_return_or_a_push_at_the_head_leaves_the_age_true() {
    let site = Site::passive().await;
    transfer(&site, [1, 2]).await;
    site.queue.put_many(["a", "b"].map(s)).await.unwrap();
    site.exec("LPOP q");
    site.queue.remove(&s("a")).await.unwrap();
    assert_eq!(head(&site).await, (2, true));
    site.queue.receiver().receive().await.unwrap().release().await.unwrap();
    assert_eq!(head(&site).await, (2, true));
    site.exec("LPUSH q urgent");
    assert_eq!(head(&site).await, (2, false));
    site.exec("LTRIM q -1 -1");
    site.exec("LPUSH q urgent");
    assert!(head(&site).await.0 > 2);
}

#[tokio::test]
async fn a_burst_from_java_behind_a_head_that_stands_still_does_not_make_that_young() {
    let site = Site::passive().await;
    transfer(&site, [1]).await;
    for _ in 0..2 {
        site.run("RPUSH q", (0..6000).map(|_| s(fastrand::u64(..))).collect::<Vec<_>>());
        assert_eq!(head(&site).await, (1, true));
        site.queue.put(&s("look")).await.unwrap();
    }
}
