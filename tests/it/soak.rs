//! Random faults under load. `scripts/soak` runs these for minutes; otherwise each does one round.

use std::time::{Duration, Instant};

use redisson_queue::testing::RedisServer;

use crate::failover::{fail_over, untimed};
use crate::faults::{DURABLE, impatient, make_busy};
use crate::support::deployments::{Cluster, Sentinel, until_in_sync};
use crate::support::load::Load;
use crate::support::relay::Relay;
use crate::support::*;

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(0, |text| text.parse().unwrap())
}

fn open_files() -> usize {
    std::fs::read_dir("/dev/fd").unwrap().count()
}

fn resident_kb() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap_or("unknown")
        .trim()
        .to_owned()
}

/// Returns how many values had two first attempts.
async fn soak(
    name: &str,
    load: Load,
    mut fault: impl AsyncFnMut(&mut fastrand::Rng, &Load),
) -> usize {
    let mut random = fastrand::Rng::with_seed(setting("SOAK_SEED"));
    let (started, tasks, mut faults) = (Instant::now(), alive_tasks(), 0);
    let usage =
        || format!("{} tasks, {} files, {} resident", alive_tasks(), open_files(), resident_kb());
    let (before, files) = (usage(), open_files());
    while faults == 0 || started.elapsed().as_secs() < setting("SOAK_SECONDS") {
        fault(&mut random, &load).await;
        load.until_flowing().await;
        faults += 1;
    }
    // The relay has a task for each flow, and each client may keep a few idle sockets.
    until(async || alive_tasks() <= tasks + 12).await;
    // Other tests open files too, unless this is a real soak.
    until(async || setting("SOAK_SECONDS") == 0 || open_files() <= files + 24).await;
    let after = usage();
    let (offered, doubled) = load.finish().await;
    println!(
        "{name}: {faults} faults, {offered} values, none lost, {doubled} doubled; from {before} to {after}"
    );
    doubled
}

#[tokio::test(flavor = "multi_thread")]
async fn one_server_under_random_faults_loses_and_doubles_nothing() {
    let mut server = RedisServer::start_with(DURABLE).unwrap();
    let relay = Relay::to(server.port()).await;
    let load = Load::start(impatient(relay.url())).await;
    let fault = async |random: &mut fastrand::Rng, _: &Load| match random.u8(..8) {
        0 => server.exec("SCRIPT FLUSH"),
        1 => server.exec("CLIENT KILL TYPE normal"),
        2 => server.exec("CLIENT KILL TYPE pubsub"),
        3 => server.restart().unwrap(),
        4 => make_busy(&server).await,
        5 => relay.silence_open_flows(),
        6 => relay.drop_replies_to(random.choice(["receipt", "jobs", "junk"]).unwrap(), 3),
        _ => {
            server.signal("STOP");
            tokio::time::sleep(ms(random.u64(..2500))).await;
            server.signal("CONT");
        }
    };
    assert_eq!(soak("single", load, fault).await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn sentinel_under_random_faults_loses_nothing() {
    let sentinel = Sentinel::start().await;
    let load = Load::start(untimed(sentinel.url()).min_replicas(1)).await;
    let mut slowest = Duration::ZERO;
    let fault = async |random: &mut fastrand::Rng, load: &Load| match random.u8(..4) {
        0 => sentinel.servers[sentinel.master()].exec("CLIENT KILL TYPE normal"),
        1 => sentinel.sentinel.exec("CLIENT KILL TYPE normal"),
        _ => slowest = slowest.max(fail_over(&sentinel, load).await),
    };
    soak("Sentinel", load, fault).await;
    report_recovery("Sentinel", slowest);
}

/// Time is judged only in a real soak, which has the machine to itself.
fn report_recovery(name: &str, slowest: Duration) {
    println!("{name}: the slowest recovery after a promotion took {slowest:?}");
    assert!(setting("SOAK_SECONDS") == 0 || slowest < Duration::from_secs(3));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_whose_masters_freeze_loses_nothing() {
    let mut cluster = Cluster::start().await;
    let shard = [2, cluster.add_replica(2).await, cluster.add_replica(2).await];
    let load = Load::start(untimed(cluster.url()).min_replicas(1)).await;
    let (mut master, mut slowest) = (2, Duration::ZERO);
    let fault = async |_: &mut fastrand::Rng, load: &Load| {
        let old = master;
        // A replica that has just loaded a snapshot gets no writes for up to a second, and Redis
        // may still promote it. So each has to show a write from after its snapshot.
        for _ in 0..2 {
            load.until_flowing().await;
            for replica in shard.into_iter().filter(|node| *node != old) {
                until_in_sync(&cluster.nodes[replica], &cluster.nodes[old]).await;
            }
        }
        cluster.nodes[old].signal("STOP");
        let promoted = || {
            shard
                .into_iter()
                .find(|&node| node != old && cluster.nodes[node].info("role") == "master")
        };
        until(async || promoted().is_some()).await;
        let since = Instant::now();
        load.until_flowing().await;
        slowest = slowest.max(since.elapsed());
        master = promoted().unwrap();
        cluster.nodes[old].signal("CONT");
    };
    soak("Cluster failover", load, fault).await;
    report_recovery("Cluster failover", slowest);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_under_random_faults_loses_and_doubles_nothing() {
    let cluster = Cluster::start().await;
    let load = Load::start(untimed(cluster.url())).await;
    let fault = async |random: &mut fastrand::Rng, _: &Load| match random.u8(..4) {
        0 => cluster.nodes[random.usize(..3)].exec("CLIENT KILL TYPE normal"),
        1 => cluster.nodes[cluster.owner("q")].exec("SCRIPT FLUSH"),
        _ => cluster.migrate("q", (cluster.owner("q") + random.usize(1..3)) % 3),
    };
    assert_eq!(soak("Cluster", load, fault).await, 0);
}
