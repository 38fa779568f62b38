//! Controls over workers, bounded queues, probes, and starting before Redis.

use test_support::http::{get, until_page};
use test_support::*;

use crate::run::*;

#[tokio::test]
async fn pause_and_limit_bind_work_and_show_in_stats_and_doctor() {
    let site = Site::with_ready(numbered(3)).await;
    assert_eq!(cli(&site, "pause q").await.ok(), "paused\n");
    assert_eq!(cli(&site, "limit q --rate 1/H").await.ok(), "limited to 1/h\n");
    let worker = start(&site, "work q --codec string -- cat");
    assert!(cli(&site, "stats q").await.ok().contains("paused, 1/h"));
    let stats = objects(&cli(&site, "stats q --json").await.ok()).remove(0);
    assert_eq!((&stats["paused"], &stats["rate_limit"]), (&true.into(), &"1/h".into()));
    let report = cli(&site, "doctor q").await.ok();
    assert_has(&report, &["paused, with 3 values", "limited to 1/h"]);

    assert_eq!(cli(&site, "resume q").await.ok(), "resumed\n");
    until(async || site.stats().await.ready == 2).await;
    cli(&site, "limit q --none").await.ok();
    until(async || site.lasting_keys().is_empty()).await;
    assert_eq!(terminate(worker).await.ok(), "0\n1\n2\n");
    assert!(cli(&site, "pause typo").await.err.contains("holds no values"));
}

#[tokio::test]
async fn bad_rates_and_capacities_are_refused_and_change_nothing() {
    let site = Site::passive().await;
    cli(&site, "limit q --rate 0/s").await.fails(2, "above zero");
    cli(&site, "limit q --rate -5/s").await.fails(2, "above zero");
    cli(&site, "limit q --rate 50").await.fails(2, "as in 50/s");
    cli(&site, "limit q").await.fails(2, "--rate");
    cli(&site, "capacity q -1").await.fails(2, "above zero");
    cli(&site, "capacity q 9999999999").await.fails(1, "from 1 to");
    assert_eq!(site.dump(), []);
}

#[tokio::test]
async fn take_and_work_give_room_back_with_no_option() {
    let site = Site::passive().await;
    cli(&site, "capacity q 2").await.ok();
    let queue = site.client.bounded_queue("q", StringCodec).unwrap();
    let produce = async |count| {
        for value in numbered(count) {
            soon(queue.put(&value)).await.unwrap();
        }
    };
    let taken = tokio::join!(cli(&site, "take q --codec string --count 4"), produce(4)).0;
    assert_eq!(taken.ok(), "0\n1\n2\n3\n");
    let worker = start(&site, "work q --codec string -- cat");
    produce(4).await;
    until(async || queue.remaining_capacity().await.unwrap() == Some(2)).await;
    until(async || site.stats().await.in_flight == 0).await;
    assert_eq!(terminate(worker).await.ok(), "0\n1\n2\n3\n");
}

#[tokio::test]
async fn work_follows_a_ladder_and_a_retry_is_cancelled_by_its_id() {
    let site = Site::with_ready([s("a")]).await;
    let port = free_port();
    let mut work =
        command(&site, &format!("work q --codec string --ladder 0s,1h --metrics {port} -- sh -c"));
    let worker = work.arg("echo $REDISSON_QUEUE_JOB_ID; exit 1").spawn().unwrap();
    until_page(port, "/metrics", 200, "retried_total{queue=\"q\"} 2").await;
    let durations = "handler_duration_seconds_count{queue=\"q\",outcome=\"failed\"} 2";
    until_page(port, "/metrics", 200, durations).await;
    let printed = terminate(worker).await.ok();
    let ids: Vec<_> = printed.lines().collect();
    assert!(ids.len() == 2 && ids[0] == ids[1]);

    cli(&site, &format!("cancel q --id {}", ids[0])).await.ok();
    cli(&site, &format!("cancel q --id {}", ids[0])).await.fails(1, "does not wait for a retry");
    assert_eq!(site.dump(), []);
}

#[tokio::test]
async fn the_probes_follow_redis_from_before_it_is_up() {
    let mut site = Site::passive().await;
    site.server.kill();
    cli(&site, "stats q --wait-for-redis=300ms").await.fails(1, "gave up waiting for Redis");
    let ports = [free_port(), free_port()];
    let [stopped, transfer] =
        ports.map(|port| start(&site, &format!("transfer q --wait-for-redis --metrics {port}")));
    let counting = start(&site, "stats q --wait-for-redis");
    for port in ports {
        until_page(port, "/readyz", 503, "waiting for Redis").await;
    }
    terminate(stopped).await.ok();

    let port = ports[1];
    let statuses = async || {
        let status = async |path| get(port, path).await.unwrap().status;
        [status("/livez").await, status("/readyz").await, status("/healthz").await]
    };
    assert_eq!(statuses().await, [200, 503, 503]);
    site.server.restart().unwrap();
    finish(counting).await.ok();
    until(async || statuses().await == [200, 200, 200]).await;
    site.server.kill();
    until(async || statuses().await == [200, 503, 503]).await;
    site.server.restart().unwrap();
    site.run("SET", (PENDING, "text"));
    until_page(port, "/healthz", 503, "holds a string").await;
    until(async || statuses().await == [200, 200, 503]).await;
    terminate(transfer).await.ok();
}

#[tokio::test]
async fn waiting_for_redis_does_not_hide_a_wrong_password() {
    let site = Site::passive().await;
    let url = site.url().replace("//", "//nobody:wrong@");
    cli(&site, &format!("--url {url} stats q --wait-for-redis")).await.fails(1, "password");
}

#[tokio::test]
async fn two_workers_under_a_limit_lose_and_double_no_retry() {
    let site = Site::with_ready(numbered(20)).await;
    for delivery in site.queue.receiver().receive_many(20, NOW).await.unwrap() {
        delivery.retry(ms(300), "later").await.unwrap();
    }
    cli(&site, "limit q --rate 100/s").await.ok();
    let words = "work q --codec string -- cat";
    let workers = [start(&site, words), start(&site, words)];
    until(async || site.stats().await.in_flight == 0).await;
    let mut handled = Vec::new();
    for worker in workers {
        handled.extend(terminate(worker).await.out.lines().map(s));
    }
    assert_each_once(&handled, &numbered(20));
    assert_eq!(site.stats().await.retrying, 0);
}
