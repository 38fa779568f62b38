//! Nothing is early, whatever the clock of the command's host says.

use test_support::*;

use crate::run::*;

const HALF_HOUR: u64 = 1_800_000;

/// Runs the command on a host whose clock is off by `offset`.
async fn skewed(site: &Site, offset: &str, words: &str) -> Outcome {
    let mut faketime = command_under(&format!("faketime -f {offset}"), site, words);
    let child = faketime.env("DONT_FAKE_MONOTONIC", "1").spawn();
    finish(child.expect("faketime is missing: run `apt-get install faketime`")).await
}

#[tokio::test]
async fn a_host_that_is_an_hour_ahead_delivers_only_what_is_due() {
    let site = Site::passive().await;
    let offers = [(s("due"), NOW), (s("later"), ms(HALF_HOUR))];
    site.queue.delayed().offer_many(offers).await.unwrap();
    let taken = skewed(&site, "+1h", "take q --codec string --count 2 --timeout 1s").await;
    assert_eq!(taken.out, "due\n", "{taken:?}");
    skewed(&site, "+1h", "transfer q --once").await.ok();
    assert_eq!(site.queue.delayed().to_vec().await.unwrap(), ["later"]);
}

#[tokio::test]
async fn a_host_that_is_an_hour_behind_gives_the_whole_delay() {
    let site = Site::passive().await;
    let before = now_ms();
    let ticket = skewed(&site, "-1h", "offer q a --codec string --delay 30m").await.ok();
    assert!((before..=now_ms() + 1000).contains(&(site.score(PENDING, 0) - HALF_HOUR)));

    let reschedule = format!("reschedule q --ticket {} --delay 60m", ticket.trim());
    skewed(&site, "-1h", &reschedule).await.ok();
    assert!((before..=now_ms() + 1000).contains(&(site.score(PENDING, 0) - 2 * HALF_HOUR)));
}

#[tokio::test]
async fn a_host_with_a_wrong_clock_neither_shifts_a_schedule_nor_runs_it_early() {
    let site = Site::passive().await;
    for offset in ["+1h", "-1h"] {
        let before = now_ms();
        skewed(&site, offset, &format!("schedule q at{offset} --every 30m x")).await.ok();
        let stored = site.client.inspector().schedules("q").await.unwrap().pop().unwrap();
        assert!((before..=now_ms()).contains(&(epoch_ms(stored.next_run) - HALF_HOUR)));
    }
    skewed(&site, "+1h", "transfer q --once").await.ok();
    let stats = site.stats().await;
    assert_eq!((stats.pending, stats.ready, stats.schedules), (0, 0, 2));
}
