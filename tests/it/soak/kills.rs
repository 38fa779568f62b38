//! `examples/consumer` is killed at random moments, while it takes as fast as it can.

use std::process::Stdio;
use std::time::Instant;

use redisson_queue::codec::Kryo5;
use test_support::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;

use super::setting;

const VALUES: usize = 500;

/// Says how many values the consumer has printed.
async fn run_and_kill(site: &Site, random: &mut fastrand::Rng) -> usize {
    let program = std::env::current_exe().unwrap().with_file_name("..").join("examples/consumer");
    let mut command = Command::new(program);
    command.env("REDIS_URL", site.url()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut consumer = command.spawn().expect("the example is not built: run scripts/test");
    let (mut output, mut printed) =
        (BufReader::new(consumer.stdout.take().unwrap()), String::new());
    soon(output.read_line(&mut printed)).await.unwrap();
    std::thread::sleep(std::time::Duration::from_micros(random.u64(..10_000)));
    consumer.kill().await.unwrap();
    output.read_to_string(&mut printed).await.unwrap();
    for (number, line) in printed.lines().enumerate() {
        assert_eq!(line, format!("reminder: \"{number}\""));
    }
    printed.lines().count()
}

#[tokio::test]
async fn a_kill_costs_no_value_but_the_one_that_had_been_returned() {
    let site = Site::passive().await;
    let queue = site.open::<String>("reminders", Kryo5::default());
    let mut random = fastrand::Rng::with_seed(setting("SOAK_SEED"));
    let (started, mut kills, mut doubled, mut unprinted, mut held) = (Instant::now(), 0, 0, 0, 0);
    while kills < 20 || started.elapsed().as_secs() < setting("SOAK_SECONDS") {
        site.exec("FLUSHALL");
        queue.put_many(numbered(VALUES)).await.unwrap();
        let printed = run_and_kill(&site, &mut random).await;
        // Redis has read all that the consumer wrote once only the test's two sockets are left.
        until(async || site.count("connected_clients") == 2).await;
        held += site.client.inspector().force_release("reminders").await.unwrap();

        let left = queue.to_vec().await.unwrap();
        let gone = VALUES - left.len();
        assert_eq!(left, numbered(VALUES)[gone..]);
        assert!(gone.abs_diff(printed) <= 1, "{printed} printed, {gone} gone from Redis");
        kills += 1;
        doubled += printed.saturating_sub(gone);
        unprinted += gone.saturating_sub(printed);
    }
    println!(
        "{kills} kills: {held} values came back from held lists, {doubled} were doubled, and \
         {unprinted} died between their take and the consumer's print"
    );
}
