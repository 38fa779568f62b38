//! A stop signal to every process of the service, as systemd sends it, beside one to `work` alone.

use rustix::process::{Pid, Signal, kill_process};
use test_support::*;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::jobs::{until_stats, work};
use crate::run::*;

/// Exits with 0 on SIGTERM, with its work undone, and on SIGUSR1, which stands for work that is done.
const TRAPS: &str = "trap 'exit 0' TERM USR1";

/// `work`, while its command handles the only value.
struct Service {
    site: Site,
    child: Child,
    worker: u32,
    guard: u32,
    command: u32,
}

impl Service {
    async fn start(first_step: &str) -> Self {
        let site = Site::passive().await;
        site.exec("RPUSH q a");
        let script = format!(
            "{first_step}; {TRAPS}; echo $$
             for i in $(seq 2000); do sleep 0.02; done"
        );
        let mut child = work(&site, "--max-attempts 1", &script);
        let mut out = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let command = next(&mut out).await.parse().unwrap();
        let worker = child.id().unwrap();
        let guard = children(worker).into_iter().find(|id| *id != command).unwrap();
        until(async || catches_sigterm(guard)).await;
        Self { site, child, worker, guard, command }
    }

    async fn end_command(&self, signal: Signal) {
        send(self.command, signal);
        until(async || {
            let status = process_file(self.command, "status");
            status.is_empty() || status.contains("zombie")
        })
        .await;
    }

    async fn until_stopping(&mut self) {
        let mut log = BufReader::new(self.child.stderr.as_mut().unwrap()).lines();
        while !next(&mut log).await.contains("shutting down") {}
    }

    /// What the queue has once the worker has ended. A value that used its attempt would be dead.
    async fn ready_at_the_end(self) -> Vec<String> {
        finish(self.child).await.ok();
        assert_eq!((self.site.stats().await.in_flight, self.site.stats().await.dead), (0, 0));
        self.site.queue.to_vec().await.unwrap()
    }
}

fn send(id: u32, signal: Signal) {
    kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
}

fn catches_sigterm(id: u32) -> bool {
    let status = process_file(id, "status");
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() & (1 << (Signal::TERM.as_raw() - 1)) != 0
}

#[tokio::test]
async fn a_command_that_is_signalled_with_the_worker_is_released_though_it_exits_with_0() {
    let service = Service::start("true").await;
    for id in [service.worker, service.guard, service.command] {
        send(id, Signal::TERM);
    }
    assert_eq!(service.ready_at_the_end().await, ["a"]);
}

#[tokio::test]
async fn it_is_released_if_the_guard_is_signalled_only_after_the_command_has_ended() {
    let service = Service::start("true").await;
    send(service.worker, Signal::TERM);
    service.end_command(Signal::TERM).await;
    send(service.guard, Signal::TERM);
    assert_eq!(service.ready_at_the_end().await, ["a"]);
}

#[tokio::test]
async fn it_is_released_if_the_command_has_ended_before_any_other_process_is_signalled() {
    // A success is held back in proportion to the time that the command has run.
    let service = Service::start("sleep 2").await;
    service.end_command(Signal::TERM).await;
    send(service.worker, Signal::TERM);
    send(service.guard, Signal::TERM);
    assert_eq!(service.ready_at_the_end().await, ["a"]);
}

#[tokio::test]
async fn it_is_released_at_shutdown_if_no_guard_can_say_that_it_was_not_signalled() {
    let mut service = Service::start("true").await;
    send(service.guard, Signal::KILL);
    send(service.worker, Signal::TERM);
    service.until_stopping().await;
    service.end_command(Signal::TERM).await;
    assert_eq!(service.ready_at_the_end().await, ["a"]);
}

#[tokio::test]
async fn a_signal_to_the_worker_alone_lets_the_command_finish_and_be_acked() {
    let mut service = Service::start("true").await;
    send(service.worker, Signal::TERM);
    service.until_stopping().await;
    service.end_command(Signal::USR1).await;
    assert_eq!(service.ready_at_the_end().await, [""; 0]);
}

#[tokio::test]
async fn after_a_signal_to_its_children_alone_the_worker_runs_the_value_again_and_goes_on() {
    let mut service = Service::start("true").await;
    send(service.guard, Signal::TERM);
    service.end_command(Signal::TERM).await;
    let mut out = BufReader::new(service.child.stdout.as_mut().unwrap()).lines();
    service.command = next(&mut out).await.parse().unwrap();
    service.end_command(Signal::USR1).await;
    until_stats(&service.site, 0, 0).await;
}
