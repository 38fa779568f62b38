//! Every kind of fault under load, in a seeded order, with values of 100 bytes to 8 MiB.
//!
//! As part of the suite, each deployment gets each of its faults once. `scripts/soak` goes on for
//! minutes. All traffic passes relays, between the servers too.

mod kills;
mod tenants;

use std::fmt::Debug;
use std::time::{Duration, Instant};

use test_support::deployments::until_in_sync;
use test_support::*;

use self::tenants::Tenants;
use crate::faults::failover::{fail_over, untimed};
use crate::faults::server::{DURABLE, impatient, make_busy};

const LARGEST: usize = 8 << 20;
const DIRECTIONS: [Direction; 2] = [Direction::ToServer, Direction::ToClient];

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(0, |text| text.parse().unwrap())
}

fn resident_kb() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.unwrap_or("unknown").trim().to_owned()
}

struct Soak<'a> {
    name: &'a str,
    builder: ClientBuilder,
    takers: Takers,
    /// Those that clients pass.
    relays: Vec<&'a Relay>,
    /// Masters that the queues can move to, and that stay masters once the queues have left.
    other_masters: usize,
}

impl Soak<'_> {
    async fn run<K: Copy + Debug>(
        self,
        kinds: &[K],
        mut inflict: impl AsyncFnMut(K, &mut fastrand::Rng, &Load),
    ) -> Tally {
        let tenants = Tenants::start(self.builder.clone()).await;
        let load = Load::with(self.builder, self.takers).await;
        let mut random = fastrand::Rng::with_seed(setting("SOAK_SEED"));
        let sockets = || self.relays.iter().map(|relay| relay.open_flows()).sum::<usize>();
        let usage = || {
            format!("{} tasks, {} sockets, {} resident", alive_tasks(), sockets(), resident_kb())
        };
        let (before, tasks_before, sockets_before) = (usage(), alive_tasks(), sockets());

        let (started, mut faults) = (Instant::now(), 0);
        while faults == 0 || started.elapsed().as_secs() < setting("SOAK_SECONDS") {
            let mut round = kinds.to_vec();
            random.shuffle(&mut round);
            for kind in round {
                if setting("SOAK_SECONDS") == 0 {
                    println!("{}: {kind:?} after {:?}", self.name, started.elapsed());
                }
                load.offer_large(if faults == 0 { LARGEST } else { LARGEST >> random.u8(..6) })
                    .await;
                // The fault meets it on its way in, or on its way out.
                tokio::time::sleep(ms(random.u64(..300))).await;
                inflict(kind, &mut random, &load).await;
                tokio::join!(load.until_flowing(), tenants.until_flowing());
                faults += 1;
            }
        }
        // Each client may keep a few idle sockets. To each other master that it has used, it keeps
        // the shared socket and one to block on. Each socket has a task.
        let spare = 8 + 2 * (load.clients.len() + tenants.clients.len()) * self.other_masters;
        let has_settled =
            || alive_tasks() <= tasks_before + spare && sockets() <= sockets_before + spare;
        until(async || has_settled()).await;
        let after = usage();
        let (tally, of_tenants) = tokio::join!(load.finish(), tenants.finish());
        let Tally { offered, doubled } = tally;
        println!(
            "{}: {faults} faults, {offered} values each for worker and takers, {doubled} doubled, \
             none lost; {of_tenants}; from {before} to {after}",
            self.name
        );
        tally
    }
}

/// The largest value takes longer than the response timeout, each way.
async fn slow_down(relay: &Relay, load: &Load) {
    relay.set_bandwidth(50_000_000);
    relay.set_latency(ms(20));
    load.offer_large(LARGEST).await;
    load.until_flowing().await;
    relay.set_bandwidth(None);
    relay.set_latency(NOW);
}

async fn partition_briefly(relay: &Relay, direction: Direction, random: &mut fastrand::Rng) {
    relay.partition(direction);
    tokio::time::sleep(ms(random.u64(1200..2500))).await;
    relay.heal();
}

#[tokio::test(flavor = "multi_thread")]
async fn one_server_under_every_fault_loses_and_doubles_nothing() {
    #[derive(Clone, Copy, Debug)]
    enum Fault {
        Command(&'static str),
        Restart,
        Busy,
        Freeze,
        Silence,
        DropRepliesTo(&'static str),
        Partition(Direction),
        SlowLink,
    }
    use Fault::*;

    let mut server = RedisServer::start_with(DURABLE).unwrap();
    let relay = Relay::to(server.port()).await;
    let kinds = [
        &["SCRIPT FLUSH", "CLIENT KILL TYPE normal", "CLIENT KILL TYPE pubsub"].map(Command)[..],
        &["receipt", "jobs", "junk", "front"].map(DropRepliesTo),
        &DIRECTIONS.map(Partition),
        &[Restart, Busy, Freeze, Silence, SlowLink],
    ];
    let inflict = async |kind, random: &mut fastrand::Rng, load: &Load| match kind {
        Command(words) => server.exec(words),
        Restart => server.restart().unwrap(),
        Busy => make_busy(&server).await,
        Freeze => {
            server.signal("STOP");
            tokio::time::sleep(ms(random.u64(1200..2500))).await;
            server.signal("CONT");
        }
        Silence => relay.silence_open_flows(),
        DropRepliesTo(marker) => {
            relay.drop_replies_to(marker, 3);
            until(async || relay.replies_left_to_drop() == 0).await;
        }
        Partition(direction) => partition_briefly(&relay, direction, random).await,
        SlowLink => slow_down(&relay, load).await,
    };
    let builder = impatient(relay.url());
    let soak = Soak {
        name: "single",
        builder,
        takers: Takers::Restless,
        relays: vec![&relay],
        other_masters: 0,
    };
    assert_eq!(soak.run(&kinds.concat(), inflict).await.doubled, 0);
}

/// A real soak has the machine to itself. Without noticing the promotion, it would take an hour.
fn judge_recovery(name: &str, slowest: Duration) {
    println!("{name}: the slowest recovery after a promotion took {slowest:?}");
    assert!(slowest < Duration::from_secs(if setting("SOAK_SECONDS") == 0 { 10 } else { 3 }));
}

/// A replica that has just loaded a snapshot gets no writes for up to a second, and may be promoted
/// all the same. So each has to show a write from after its snapshot.
async fn until_replicas_follow(master: &RedisServer, replicas: &[&RedisServer], load: &Load) {
    for _ in 0..2 {
        load.until_flowing().await;
        for replica in replicas {
            until_in_sync(replica, master).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sentinel_under_every_fault_loses_nothing() {
    #[derive(Clone, Copy, Debug)]
    enum Fault {
        KillClients,
        KillSentinelsClients,
        Freeze,
        Partition(Direction),
    }
    use Fault::*;

    let sentinel = Sentinel::behind_relays().await;
    let mut slowest = Duration::ZERO;
    let inflict = async |kind, _: &mut fastrand::Rng, load: &Load| {
        let (master, relay) =
            (&sentinel.servers[sentinel.master()], &sentinel.relays[sentinel.master()]);
        let direction = match kind {
            KillClients => return master.exec("CLIENT KILL TYPE normal"),
            KillSentinelsClients => return sentinel.sentinel.exec("CLIENT KILL TYPE normal"),
            Freeze => Direction::ToClient,
            Partition(direction) => direction,
        };
        let strike = || {
            relay.partition(direction);
            if matches!(kind, Freeze) {
                master.signal("STOP");
            }
        };
        let lift = || {
            master.signal("CONT");
            relay.heal();
        };
        slowest = slowest.max(fail_over(&sentinel, load, strike, lift).await);
        let master = &sentinel.servers[sentinel.master()];
        let replicas: Vec<_> =
            sentinel.servers.iter().filter(|it| it.id() != master.id()).collect();
        until_replicas_follow(master, &replicas, load).await;
    };
    let kinds = [&[KillClients, KillSentinelsClients, Freeze][..], &DIRECTIONS.map(Partition)];
    let soak = Soak {
        name: "Sentinel",
        builder: untimed(sentinel.url()).min_replicas(1),
        takers: Takers::Patient,
        relays: sentinel.relays.iter().collect(),
        other_masters: 0,
    };
    soak.run(&kinds.concat(), inflict).await;
    judge_recovery("Sentinel", slowest);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_whose_masters_freeze_or_are_cut_off_loses_nothing() {
    #[derive(Clone, Copy, Debug)]
    enum Fault {
        Freeze,
        CutOff,
    }

    let mut cluster = Cluster::behind_relays().await;
    let shard = [2, cluster.add_replica(2).await, cluster.add_replica(2).await];
    let (mut master, mut slowest) = (2, Duration::ZERO);
    let inflict = async |kind, _: &mut fastrand::Rng, load: &Load| {
        let old = master;
        let others = || shard.into_iter().filter(|node| *node != old);
        let replicas: Vec<_> = others().map(|node| &cluster.nodes[node]).collect();
        until_replicas_follow(&cluster.nodes[old], &replicas, load).await;
        cluster.until_agreed().await;
        match kind {
            Fault::Freeze => {
                cluster.wires[old].data.partition(Direction::ToClient);
                cluster.nodes[old].signal("STOP");
            }
            Fault::CutOff => cluster.cut_off(old),
        }
        let promoted = || others().find(|&node| cluster.nodes[node].info("role") == "master");
        until(async || promoted().is_some()).await;
        let since = Instant::now();
        load.until_flowing().await;
        slowest = slowest.max(since.elapsed());
        master = promoted().unwrap();
        cluster.nodes[old].signal("CONT");
        cluster.heal();
    };
    let soak = Soak {
        name: "Cluster failover",
        builder: untimed(cluster.wires[2].data.url()).min_replicas(1),
        takers: Takers::Patient,
        relays: cluster.wires.iter().map(|wires| &wires.data).collect(),
        other_masters: 0,
    };
    soak.run(&[Fault::Freeze, Fault::CutOff], inflict).await;
    judge_recovery("Cluster failover", slowest);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cluster_under_every_other_fault_loses_and_doubles_nothing() {
    #[derive(Clone, Copy, Debug)]
    enum Fault {
        Command(&'static str),
        Migrate { nodes_on: usize },
        Partition(Direction),
        SlowLink,
    }
    use Fault::*;

    let cluster = Cluster::behind_relays().await;
    let inflict = async |kind, random: &mut fastrand::Rng, load: &Load| {
        let owner = cluster.owner("q");
        let relay = &cluster.wires[owner].data;
        match kind {
            Command(words) => cluster.nodes[owner].exec(words),
            Migrate { nodes_on } => cluster.migrate("q", (owner + nodes_on) % 3),
            Partition(direction) => partition_briefly(relay, direction, random).await,
            SlowLink => slow_down(relay, load).await,
        }
    };
    let kinds = [
        &["SCRIPT FLUSH", "CLIENT KILL TYPE normal"].map(Command)[..],
        &[1, 2].map(|nodes_on| Migrate { nodes_on }),
        &DIRECTIONS.map(Partition),
        &[SlowLink],
    ];
    let soak = Soak {
        name: "Cluster",
        builder: impatient(cluster.wires[0].data.url()),
        takers: Takers::Restless,
        relays: cluster.wires.iter().map(|wires| &wires.data).collect(),
        other_masters: 2,
    };
    assert_eq!(soak.run(&kinds.concat(), inflict).await.doubled, 0);
}
