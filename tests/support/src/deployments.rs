//! Real replicas, Sentinels and Clusters.

use redisson_queue::testing::RedisServer;

use crate::relay::{Direction, Relay};
use crate::{Raw, block_until, until};

pub const QUICK_SYNC: &str = "repl-diskless-sync-delay 0";

pub fn joined(servers: &[RedisServer]) -> String {
    servers
        .iter()
        .map(|server| format!("127.0.0.1:{}", server.port()))
        .collect::<Vec<_>>()
        .join(",")
}

pub async fn follow(replica: &RedisServer, master: &RedisServer) {
    replica.run("REPLICAOF 127.0.0.1", master.port());
    until_in_sync(replica, master).await;
}

/// Waits until the replica has all that the master has now.
pub async fn until_in_sync(replica: &RedisServer, master: &RedisServer) {
    let offset = master.count("master_repl_offset");
    until(async || {
        replica.info("master_replid") == master.info("master_replid")
            && replica.info("master_link_status") == "up"
            && replica.count("slave_repl_offset") >= offset
    })
    .await;
}

/// A master and its replica.
pub async fn pair() -> [RedisServer; 2] {
    let servers = [(); 2].map(|()| RedisServer::start_with(QUICK_SYNC).unwrap());
    follow(&servers[1], &servers[0]).await;
    servers
}

/// A Sentinel that watches the master `main` at `port`.
pub fn sentinel_for(port: u16, quorum: usize, more_config: &str) -> RedisServer {
    RedisServer::start_with(&format!(
        "sentinel monitor main 127.0.0.1 {port} {quorum}\n\
         sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 3000\n{more_config}"
    ))
    .unwrap()
}

/// The port of the master that a Sentinel names.
pub fn named_by(sentinel: &RedisServer) -> u16 {
    sentinel.get::<(String, u16)>("SENTINEL get-master-addr-by-name main").1
}

pub async fn until_replicas_are_known(sentinel: &RedisServer, count: usize) {
    until(async || {
        let replicas: Vec<std::collections::HashMap<String, String>> =
            sentinel.get("SENTINEL slaves main");
        let fit = replicas.iter().filter(|it| it["flags"] == "slave");
        fit.filter(|it| it["master-link-status"] == "ok").count() == count
    })
    .await;
}

/// Two replicas, so that one is left to confirm writes while a master is frozen.
pub struct Sentinel {
    pub servers: [RedisServer; 3],
    pub sentinel: RedisServer,
    /// If there are any, all traffic to each server passes one: replication and the Sentinel's too.
    pub relays: Vec<Relay>,
}

impl Sentinel {
    pub async fn start() -> Self {
        Self::start_with(Vec::new()).await
    }

    pub async fn behind_relays() -> Self {
        Self::start_with(vec![Relay::to(0).await, Relay::to(0).await, Relay::to(0).await]).await
    }

    async fn start_with(relays: Vec<Relay>) -> Self {
        let servers = [(); 3].map(|()| RedisServer::start_with(QUICK_SYNC).unwrap());
        for (relay, server) in relays.iter().zip(&servers) {
            relay.retarget(server.port());
            server.run("CONFIG SET replica-announce-port", relay.port());
        }
        let master_port = relays.first().map_or(servers[0].port(), Relay::port);
        for replica in &servers[1..] {
            replica.run("REPLICAOF 127.0.0.1", master_port);
            until_in_sync(replica, &servers[0]).await;
        }
        let this = Self { sentinel: sentinel_for(master_port, 1, ""), servers, relays };
        this.until_ready_to_fail_over().await;
        this
    }

    /// Where others reach the server at this position.
    pub fn port(&self, server: usize) -> u16 {
        self.relays.get(server).map_or(self.servers[server].port(), Relay::port)
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://127.0.0.1:{}/main", self.sentinel.port())
    }

    /// The position in `servers` of the one that the Sentinel names.
    pub fn master(&self) -> usize {
        let port = named_by(&self.sentinel);
        (0..3).find(|&server| self.port(server) == port).unwrap()
    }

    pub async fn until_ready_to_fail_over(&self) {
        until_replicas_are_known(&self.sentinel, 2).await;
    }
}

/// The relays in front of a Cluster node's two ports.
pub struct Wires {
    /// For clients and replicas.
    pub data: Relay,
    pub bus: Relay,
}

/// Three masters: the fewest that can vote on a failover.
pub struct Cluster {
    pub nodes: Vec<RedisServer>,
    /// One for each node, or none.
    pub wires: Vec<Wires>,
}

impl Cluster {
    pub async fn start() -> Self {
        Self::start_with(false).await
    }

    pub async fn behind_relays() -> Self {
        Self::start_with(true).await
    }

    async fn start_with(relays: bool) -> Self {
        let mut cluster = Self { nodes: Vec::new(), wires: Vec::new() };
        for (epoch, slots) in [0..5000, 5000..11_000, 11_000..16_384].into_iter().enumerate() {
            let node = cluster.node(relays).await;
            node.run("CLUSTER SET-CONFIG-EPOCH", epoch + 1);
            node.run("CLUSTER ADDSLOTS", slots.collect::<Vec<u16>>());
            cluster.join(node);
        }
        cluster.until_agreed().await;
        cluster
    }

    async fn node(&mut self, relays: bool) -> RedisServer {
        // The barrier keeps Redis from handing a spare replica to a master that has none.
        let config = format!(
            "cluster-enabled yes\ncluster-node-timeout 2000\ncluster-migration-barrier 9\n{QUICK_SYNC}"
        );
        if !relays {
            return RedisServer::start_with(&config).unwrap();
        }
        let (data, bus) = (Relay::to(0).await, Relay::to(0).await);
        let node = RedisServer::start_with(&format!(
            "{config}\ncluster-announce-ip 127.0.0.1\ncluster-announce-port {}\ncluster-announce-bus-port {}",
            data.port(),
            bus.port()
        ))
        .unwrap();
        data.retarget(node.port());
        bus.retarget(node.port() + 10_000);
        self.wires.push(Wires { data, bus });
        node
    }

    /// Parts a node from the other nodes. Clients still reach it.
    pub fn cut_off(&self, node: usize) {
        let id: String = self.nodes[node].get("CLUSTER MYID");
        self.wires.iter().for_each(|wires| wires.bus.partition_from(&id));
        self.wires[node].bus.partition(Direction::ToServer);
    }

    pub fn heal(&self) {
        self.wires.iter().flat_map(|wires| [&wires.data, &wires.bus]).for_each(Relay::heal);
    }

    fn join(&mut self, node: RedisServer) {
        let ports = match self.wires.last() {
            Some(wires) => (wires.data.port(), wires.bus.port()),
            None => (node.port(), node.port() + 10_000),
        };
        self.nodes.iter().for_each(|other| other.run("CLUSTER MEET 127.0.0.1", ports));
        self.nodes.push(node);
    }

    pub async fn until_agreed(&self) {
        let agrees = |node: &RedisServer| {
            let nodes: String = node.get("CLUSTER NODES");
            let all_known =
                nodes.lines().count() == self.nodes.len() && !nodes.contains("handshake");
            all_known && node.get::<String>("CLUSTER INFO").contains("cluster_state:ok")
        };
        until(async || self.nodes.iter().all(agrees)).await;
    }

    pub fn url(&self) -> String {
        self.nodes[0].url()
    }

    pub fn java_url(&self) -> String {
        format!("redis+cluster://{}", joined(&self.nodes))
    }

    /// The position of the node that serves `key`. It waits while none does.
    pub fn owner(&self, key: &str) -> usize {
        let mut owner = None;
        block_until(|| {
            owner = self.nodes.iter().position(|node| node.try_query::<u8>("EXISTS", key).is_ok());
            owner.is_some()
        });
        owner.unwrap()
    }

    /// Returns the new node's position.
    pub async fn add_replica(&mut self, master: usize) -> usize {
        let node = self.node(!self.wires.is_empty()).await;
        self.join(node);
        self.until_agreed().await;
        let replica = self.nodes.last().unwrap();
        replica.run("CLUSTER REPLICATE", self.nodes[master].get::<String>("CLUSTER MYID"));
        until_in_sync(replica, &self.nodes[master]).await;
        until(async || {
            self.nodes.iter().all(|node| node.get::<String>("CLUSTER NODES").contains("slave"))
        })
        .await;
        self.nodes.len() - 1
    }

    /// Moves the slot of `key` a key at a time, as `redis-cli --cluster reshard` does.
    pub fn migrate(&self, key: &str, to: usize) {
        let slot = self.move_keys(key, self.owner(key), to);
        self.assign(slot, to);
    }

    /// Leaves the slot in mid-migration, with all its keys on the target, and returns it.
    pub fn move_keys(&self, key: &str, from: usize, to: usize) -> u16 {
        let (source, target) = (&self.nodes[from], &self.nodes[to]);
        let slot: u16 = source.query("CLUSTER KEYSLOT", key);
        let [source_id, target_id] =
            [source, target].map(|node| node.get::<String>("CLUSTER MYID"));
        target.run("CLUSTER SETSLOT", (slot, "IMPORTING", &source_id));
        source.run("CLUSTER SETSLOT", (slot, "MIGRATING", &target_id));
        while let Some(key) = source.query::<Vec<String>>("CLUSTER GETKEYSINSLOT", (slot, 1)).pop()
        {
            // On a busy machine, either node may take the Cluster for down for a while.
            block_until(|| {
                match source.try_query::<()>("MIGRATE 127.0.0.1", (target.port(), &key, 0, 10_000))
                {
                    Ok(()) => true,
                    Err(error) if is_cluster_down(&error) => false,
                    Err(error) => panic!("cannot migrate {key}: {error}"),
                }
            });
        }
        slot
    }

    pub fn assign(&self, slot: u16, to: usize) {
        let target_id: String = self.nodes[to].get("CLUSTER MYID");
        for node in [&self.nodes[to]].into_iter().chain(&self.nodes) {
            node.run("CLUSTER SETSLOT", (slot, "NODE", &target_id));
        }
    }
}

/// `MIGRATE` gives its target's refusal inside an error of its own.
fn is_cluster_down(error: &redis::RedisError) -> bool {
    error.code() == Some("CLUSTERDOWN") || error.to_string().contains("CLUSTERDOWN")
}
