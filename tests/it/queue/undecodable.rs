//! What does not decode stays in Redis, and out of the log.

use futures::StreamExt;
use redisson_queue::BlockingQueue;
use redisson_queue::codec::LongCodec;
use test_support::*;

const SECRET: &str = "card-4111";

fn numbers(site: &Site) -> BlockingQueue<i64> {
    site.open("q", LongCodec)
}

fn secrets(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{SECRET}-{number}")).collect()
}

#[track_caller]
fn assert_no_content_in(text: &str) {
    assert!(!text.contains(SECRET) && !text.contains(&hex::encode(SECRET)), "{text}");
}

#[tokio::test]
async fn a_stream_that_goes_on_after_errors_leaves_a_run_in_place_and_resumes_behind_it() {
    let (site, log) = (Site::passive().await, Log::capture_from(tracing::Level::TRACE));
    site.queue.put_many(secrets(499)).await.unwrap();
    let mut stream = Box::pin(numbers(&site).stream());
    for _ in 0..3 {
        let error = soon(stream.next()).await.unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Decode);
        assert_no_content_in(&format!("{error} {error:?}"));
    }
    assert_eq!(site.queue.to_vec().await.unwrap(), secrets(499));
    assert!(!site.client.health().await.is_healthy());
    log.assert_line_with(&["ERROR", "cannot consume", "codec"]);

    // As when Java has taken them.
    site.exec("DEL q");
    site.exec("RPUSH q 7");
    assert_eq!(soon(stream.next()).await.unwrap().unwrap(), 7);
    assert!(site.client.health().await.is_healthy());
    assert_no_content_in(&log.text());
}

#[tokio::test]
async fn a_lone_bad_value_becomes_a_dead_letter_and_a_batch_loses_none_around_it() {
    let (site, log) = (Site::passive().await, Log::capture_from(tracing::Level::TRACE));
    site.run("RPUSH q", ["1", "2", SECRET, "3"].as_slice());
    let queue = numbers(&site);
    assert_eq!(queue.poll_many(9, NOW).await.unwrap(), [1, 2]);
    let error = queue.poll_many(9, NOW).await.unwrap_err();
    assert_eq!((error.kind(), error.bytes()), (ErrorKind::Decode, Some(SECRET.as_bytes())));
    assert_eq!(queue.poll_many(9, NOW).await.unwrap(), [3]);
    assert_eq!(site.dead_letters().await, [SECRET]);
    assert_no_content_in(&log.text());
}

#[tokio::test]
async fn a_worker_leaves_a_run_in_place_is_unhealthy_and_passes_it_once_a_value_decodes() {
    let (site, log) = (Site::passive().await, Log::capture_from(tracing::Level::TRACE));
    site.queue.put_many(secrets(500)).await.unwrap();
    let (handler, handled) = recording(|job| (job.value, job.attempt));
    let watch = async {
        until(async || !site.client.health().await.is_healthy()).await;
        until(async || site.stats().await.ready == 500).await;
        assert_eq!(site.queue.to_vec().await.unwrap(), secrets(500));
        log.assert_line_with(&["ERROR", "codec"]);

        site.exec("RPUSH q 7");
        until(async || *handled.lock().unwrap() == [(7, 1)]).await;
        until(async || site.client.health().await.is_healthy()).await;
    };
    numbers(&site).worker().concurrency(400).run_until(watch, handler).await.unwrap();
    assert_each_once(&site.dead_letters().await, &secrets(500));
    assert_no_content_in(&log.text());
}

#[tokio::test]
async fn receive_many_keeps_its_timeout_before_a_run() {
    let site = Site::passive().await;
    site.run("RPUSH q", vec!["text"; 100_000]);
    let receiver = numbers(&site).receiver();
    for timeout in [NOW, ms(100), NOW, ms(100)] {
        let error = within(timeout, receiver.receive_many(1, timeout)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Decode);
    }
    until(async || site.stats().await.ready == 100_000).await;
}

#[tokio::test]
async fn old_dead_letters_stay_unless_a_retention_is_set_and_then_the_log_says_so() {
    let (site, log) = (Site::passive().await, Log::capture_from(tracing::Level::INFO));
    site.queue.put_many(["old", "new"].map(s)).await.unwrap();
    site.queue.receiver().receive().await.unwrap().bury("why").await.unwrap();
    let dead = "redisson_delay_queue_rs1:dead:{q}";
    let id = site.members("ZRANGE", dead).remove(0);
    site.run("ZADD", (dead, now_ms() - 400 * 86_400_000, id));

    site.queue.receiver().receive().await.unwrap().ack().await.unwrap();
    assert_eq!(site.dead_letters().await, ["old"]);
    site.queue.receiver().dead_retention(HOUR).receive_many(1, NOW).await.unwrap();
    assert_eq!(site.stats().await.dead, 0);
    log.assert_line_with(&["dead letters", "count=1"]);
}

#[tokio::test]
async fn a_poll_before_a_run_keeps_its_timeout_in_an_outage() {
    let mut site = Site::with_ready(secrets(9)).await;
    let queue = numbers(&site);
    queue.poll().await.unwrap_err();
    site.server.kill();
    within(ms(100 + 500), queue.poll_timeout(ms(100))).await.unwrap_err();
}
