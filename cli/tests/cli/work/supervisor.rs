//! `work` as a supervisor of processes: signals, timeouts, orphans and commands that cannot start.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use redisson_queue::inspect::State;
use test_support::*;
use tokio::io::{AsyncRead, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use super::jobs::{until_stats, work};
use crate::run::*;

/// Keeps a shell alive and ready for its traps, but not for ever if a test fails.
const IDLE: &str = "for i in $(seq 2000); do sleep 0.05; done";

async fn until_line_with(lines: &mut Lines<BufReader<impl AsyncRead + Unpin>>, words: &str) {
    let found = async { while !next(lines).await.contains(words) {} };
    tokio::time::timeout(ms(20_000), found).await.expect(words);
}

/// The pipe closes only when every process that inherited it has ended.
async fn assert_all_ended(mut out: Lines<BufReader<ChildStdout>>) {
    let end = tokio::time::timeout(ms(10_000), out.next_line()).await;
    assert_eq!(end.expect("a process is still running").unwrap(), None);
}

/// A site whose queue holds one value.
async fn site() -> Site {
    let site = Site::passive().await;
    site.exec("RPUSH q a");
    site
}

/// Only a value that has used no attempt goes back to the ready list.
#[track_caller]
fn assert_no_attempt_used(site: &Site) {
    assert_eq!((site.lasting_keys(), site.get::<usize>("LLEN q")), (vec![s("q")], 1));
}

/// Starts `work` by way of another program, such as `nohup`.
fn work_under(wrapper: &str, site: &Site, script: &str) -> Child {
    let mut command = command_under(wrapper, site, "work q --codec string -- sh -c");
    command.arg(script).stdin(Stdio::null()).spawn().unwrap()
}

fn install(path: &Path, script: &str) {
    let draft = path.with_extension("draft");
    std::fs::write(&draft, script).unwrap();
    std::fs::set_permissions(&draft, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::rename(draft, path).unwrap();
}

#[tokio::test]
async fn a_command_that_cannot_start_uses_no_attempt_and_its_cause_is_named() {
    let site = Site::passive().await;
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("handler");
    let good = "#!/bin/sh\necho attempt $REDISSON_QUEUE_ATTEMPT\n";
    install(&path, good);
    let words = format!("work q --codec string --max-attempts 1 -- {}", path.display());
    let mut worker = start(&site, &words);
    let (mut out, mut log) = (lines(&mut worker.stdout), lines(&mut worker.stderr));
    until_line_with(&mut log, "working").await;

    std::fs::remove_file(&path).unwrap();
    site.exec("RPUSH q a");
    until_line_with(&mut log, "no such executable").await;
    for (script, cause) in [
        ("#!/bin/sh\r\necho\r\n", "CRLF"),
        ("#!/usr/bin/env no-such-shell\n", "interpreter 'no-such-shell'"),
        ("#!/usr/bin/env sh\r\necho\r\n", "CRLF"),
    ] {
        install(&path, script);
        until_line_with(&mut log, cause).await;
    }
    install(&path, good);
    assert_eq!(next(&mut out).await, "attempt 1");
    until_stats(&site, 0, 0).await;
    terminate(worker).await.ok();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_worker_that_is_out_of_descriptors_uses_no_attempt() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    let site = Site::passive().await;
    let mut worker = work(&site, "--max-attempts 1", "echo attempt $REDISSON_QUEUE_ATTEMPT");
    let (mut out, mut log) = (lines(&mut worker.stdout), lines(&mut worker.stderr));
    until(async || site.count("blocked_clients") == 1).await;
    let (id, usual) = (Pid::from_raw(worker.id().unwrap() as i32), getrlimit(Resource::Nofile));
    prlimit(id, Resource::Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    site.exec("RPUSH q a");
    until_line_with(&mut log, "Too many open files").await;
    prlimit(id, Resource::Nofile, usual).unwrap();
    until_stats(&site, 0, 0).await;
    assert_eq!(next(&mut out).await, "attempt 1");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn sighup_and_sigquit_stop_the_worker_cleanly() {
    for name in ["HUP", "QUIT"] {
        // A handled SIGHUP is not inherited as ignored, even if the tests run under `nohup`.
        let _handled = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup());
        let site = site().await;
        let mut worker = work(&site, "--shutdown-timeout 0", "echo started; sleep 60");
        let mut out = lines(&mut worker.stdout);
        next(&mut out).await;
        signal(worker.id().unwrap(), name);
        assert!(soon(worker.wait()).await.unwrap().success(), "{name}");
        assert_all_ended(out).await;
        assert_no_attempt_used(&site);
    }
}

#[tokio::test]
async fn under_nohup_sighup_is_ignored() {
    let site = site().await;
    let mut worker = work_under("nohup", &site, "cat");
    let mut out = lines(&mut worker.stdout);
    assert_eq!(next(&mut out).await, "a");
    signal(worker.id().unwrap(), "HUP");
    for value in ["b", "c"] {
        site.run("RPUSH q", value);
        assert_eq!(next(&mut out).await, value);
    }
    terminate(worker).await.ok();
}

#[tokio::test]
async fn stopping_worker_and_command_together_uses_no_attempt_in_either_order() {
    for script in [
        "kill -TERM $PPID; sleep 0.1; kill -TERM $$",
        "kill -TERM $PPID; exit 1",
        // The child that signals the worker late has to outlive the command.
        "trap '' TERM; (sleep 0.1; kill -TERM $PPID) & trap - TERM; kill -TERM $$",
        "trap '' TERM; (sleep 0.1; kill -TERM $PPID) & exit 143",
    ] {
        let site = site().await;
        finish(work(&site, "--max-attempts 1", script)).await.ok();
        assert_no_attempt_used(&site);
    }
}

#[tokio::test]
async fn one_stop_that_arrives_as_two_signals_lets_the_command_finish() {
    let site = site().await;
    // `timeout` signals its child and then its whole group, and systemd can add a SIGHUP.
    let script = "kill -TERM $PPID; sleep 0.01; kill -TERM $PPID; sleep 0.5; echo finished";
    assert_eq!(finish(work(&site, "", script)).await.ok(), "finished\n");
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn a_timeout_sends_sigterm_then_sigkill_and_the_retry_waits_for_the_last_child() {
    let site = site().await;
    // The command obeys SIGTERM, with a misleading exit code. Its child only says that it heard it.
    let script = format!(
        "echo attempt $REDISSON_QUEUE_ATTEMPT; [ $REDISSON_QUEUE_ATTEMPT = 2 ] && exit
         (trap 'echo heard; while echo alive; do sleep 0.02; done' TERM; {IDLE}) &
         trap 'exit 0' TERM; {IDLE}"
    );
    let worker = work(&site, "--timeout 1s --backoff 0 --concurrency 2 --lease 1500ms", &script);
    until_stats(&site, 0, 0).await;
    let out = terminate(worker).await.ok();
    let mut events: Vec<_> = out.lines().collect();
    events.dedup();
    assert_eq!(events, ["attempt 1", "heard", "alive", "attempt 2"]);
}

#[tokio::test]
async fn the_children_of_a_failed_command_are_stopped_before_its_retry() {
    let site = site().await;
    let mut worker = work(&site, "--max-attempts 1", "sleep 60 & exit 3");
    let out = lines(&mut worker.stdout);
    until_stats(&site, 0, 1).await;
    signal(worker.id().unwrap(), "TERM");
    assert_all_ended(out).await;
    assert_has(site.listed(State::Dead).await.remove(0).last_error.unwrap(), &["status: 3"]);
}

#[tokio::test]
async fn the_shutdown_timeout_sends_sigterm_and_uses_no_attempt() {
    let site = site().await;
    let script = format!("trap 'echo heard; exit 0' TERM; kill -TERM $PPID; {IDLE}");
    assert_eq!(finish(work(&site, "--shutdown-timeout 50ms", &script)).await.ok(), "heard\n");
    assert_no_attempt_used(&site);
}

#[tokio::test]
async fn kill_after_sets_the_time_between_sigterm_and_sigkill() {
    let site = site().await;
    // Longer than the default.
    let script = format!("trap 'sleep 3; echo cleaned up; exit' TERM; kill -TERM $PPID; {IDLE}");
    let worker = work(&site, "--shutdown-timeout 0 --kill-after 1h", &script);
    assert_eq!(finish(worker).await.ok(), "cleaned up\n");
    assert_no_attempt_used(&site);
}

#[tokio::test]
async fn a_lost_lease_sends_sigterm_and_nothing_is_claimed_until_the_command_has_ended() {
    let site = site().await;
    let script = format!(
        "read value; echo $value; [ $value = b ] && exit
         trap 'echo heard; sleep 0.5; echo ended; exit' TERM; {IDLE}"
    );
    let mut worker = work(&site, "--lease 1500ms --concurrency 2", &script);
    let mut out = lines(&mut worker.stdout);
    assert_eq!(next(&mut out).await, "a");
    site.exec("DEL redisson_delay_queue_rs1:jobs:{q}");
    until_line_with(&mut out, "heard").await;
    site.exec("RPUSH q b");
    assert_eq!([next(&mut out).await, next(&mut out).await], ["ended", "b"]);
    terminate(worker).await.ok();
}

#[tokio::test]
async fn killing_the_worker_kills_its_commands_and_their_children() {
    let site = site().await;
    // A command gets its input only once the worker has told its guard of it.
    let mut worker = work(&site, "", "read value; trap '' TERM; sleep 60 & echo started; wait");
    let mut out = lines(&mut worker.stdout);
    next(&mut out).await;
    worker.kill().await.unwrap();
    assert_all_ended(out).await;
}

#[tokio::test]
async fn sigterm_ends_the_worker_in_time_while_redis_is_down() {
    let mut site = site().await;
    let mut worker = work(&site, "--shutdown-timeout 100ms", "echo started; sleep 60");
    next(&mut lines(&mut worker.stdout)).await;
    site.server.kill();
    let started = Instant::now();
    let outcome = terminate(worker).await;
    assert!(outcome.err.contains("not settled") && outcome.err.contains("count=1"), "{outcome:?}");
    assert!(started.elapsed() < ms(10_000), "{:?}", started.elapsed());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn as_process_1_the_worker_reaps_orphans_and_obeys_sigterm() {
    let Some(unshare) = as_process_1().await else { return };
    let site = site().await;
    // `kill -0` finds a process until it has been reaped.
    let script = "orphan=$(sleep 0.05 >/dev/null & echo $!)
                  while kill -0 $orphan 2>/dev/null; do sleep 0.02; done
                  echo reaped; kill -TERM 1";
    let mut worker = work_under(unshare, &site, script);
    until_line_with(&mut lines(&mut worker.stdout), "reaped").await;
    finish(worker).await.ok();
    assert_eq!(site.lasting_keys(), [""; 0]);
}
