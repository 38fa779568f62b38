//! `work`, `dead` and `release`.

use test_support::*;
use tokio::process::Child;

use crate::run::*;

pub fn work(site: &Site, options: &str, script: &str) -> Child {
    let mut command = command(site, "work q --codec string");
    command.args(options.split_whitespace()).args(["--", "sh", "-c", script]).spawn().unwrap()
}

pub async fn until_stats(site: &Site, in_flight: usize, dead: usize) {
    until(async || {
        let stats = site.stats().await;
        (stats.ready, stats.in_flight, stats.dead) == (0, in_flight, dead)
    })
    .await;
}

#[tokio::test]
async fn a_command_gets_each_value_as_text_and_its_failures_become_dead_letters() {
    let site = Site::passive().await;
    site.queue.put_many(["$(echo no); fine", "bad"].map(s)).await.unwrap();
    site.run("RPUSH q", &b"\xff"[..]);
    let script = r#"read -r value; echo "$value $REDISSON_QUEUE_ATTEMPT"; [ "$value" != bad ]"#;
    let worker = work(&site, "--max-attempts 2 --backoff 10ms", script);
    until_stats(&site, 0, 2).await;
    assert_eq!(terminate(worker).await.ok(), "$(echo no); fine 1\nbad 1\nbad 2\n");

    let dead = objects(&cli(&site, "list q --state dead --json --codec string").await.ok());
    let bad = dead.iter().find(|letter| letter["value"] == "bad").unwrap();
    assert!(bad["attempts"] == 2 && bad["last_error"].as_str().unwrap().contains("exit status: 1"));
    assert!(dead.iter().any(|letter| letter["bytes"] == "ff"));
    assert_eq!(
        cli(&site, &format!("dead q retry --id {}", bad["id"].as_str().unwrap())).await.ok(),
        "retried 1\n"
    );
    assert_eq!(cli(&site, "dead q purge").await.ok(), "purged 1\n");
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_command_that_does_not_exist_touches_no_value() {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    cli(&site, "work q -- no-such-program").await.fails(1, "no-such-program");
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_signal_lets_running_commands_finish_and_a_second_releases_the_rest() {
    let site = Site::passive().await;
    site.exec("RPUSH q finishes hangs");
    let dir = tempfile::tempdir().unwrap();
    let script = format!(
        "read value; echo; until [ -e {}/$value ]; do sleep 0.01; done",
        dir.path().display()
    );
    let mut worker = work(&site, "--concurrency 2 --shutdown-timeout 1h", &script);
    let mut started = lines(&mut worker.stdout);
    let mut log = lines(&mut worker.stderr);
    for _ in 0..2 {
        soon(started.next_line()).await.unwrap();
    }
    signal(worker.id().unwrap(), "INT");
    while !next(&mut log).await.contains("shutting down") {}
    std::fs::write(dir.path().join("finishes"), "").unwrap();
    until_stats(&site, 1, 0).await;

    terminate(worker).await.ok();
    assert_eq!(
        (site.lasting_keys(), site.queue.to_vec().await.unwrap()),
        (vec![s("q")], vec![s("hangs")])
    );
    assert_eq!(soon(started.next_line()).await.unwrap(), None, "the command is gone too");
}

#[tokio::test]
async fn what_a_killed_worker_held_is_redelivered_or_released() {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    // Each command kills its own worker in mid-handler.
    let script = "echo $REDISSON_QUEUE_ATTEMPT; kill -KILL $PPID";
    assert_eq!(finish(work(&site, "--lease 200ms", script)).await.out, "1\n");
    assert_eq!(finish(work(&site, "--lease 1h", script)).await.out, "2\n");
    assert_eq!(cli(&site, "release q --force").await.ok(), "released 1\n");
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_worker_serves_its_counts_as_metrics() {
    let (site, port) = (Site::passive().await, free_port());
    site.exec("RPUSH q good bad");
    let worker =
        work(&site, &format!("--max-attempts 1 --metrics {port}"), "read v; [ $v = good ]");
    until_stats(&site, 0, 1).await;
    let counts =
        ["acked_total{queue=\"q\"} 1", "buried_total{queue=\"q\"} 1", "dead{queue=\"q\"} 1"];
    metrics_with(port, &counts).await;
    terminate(worker).await.ok();
}

/// Here because this package has `anyhow`.
#[test]
fn a_failure_keeps_every_cause_of_an_anyhow_error() {
    use redisson_queue::worker::Failure;

    let error = || anyhow::anyhow!("refused").context("cannot call").context("cannot cancel");
    for failure in [Failure::from(error()), Failure::permanent(error())] {
        assert_eq!(failure.to_string(), "cannot cancel: cannot call: refused");
    }
}
