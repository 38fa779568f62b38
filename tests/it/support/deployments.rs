//! Real replicas, Sentinels and Clusters.

use redisson_queue::testing::RedisServer;

use super::{Raw, until};

const QUICK_SYNC: &str = "repl-diskless-sync-delay 0";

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
        replica.count("master_port") == usize::from(master.port())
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

/// Two replicas, so that one is left to confirm writes while a master is frozen.
pub struct Sentinel {
    pub servers: [RedisServer; 3],
    pub sentinel: RedisServer,
}

impl Sentinel {
    pub async fn start() -> Self {
        let [master, replica] = pair().await;
        let servers = [master, replica, RedisServer::start_with(QUICK_SYNC).unwrap()];
        follow(&servers[2], &servers[0]).await;
        let config = format!(
            "sentinel monitor main 127.0.0.1 {} 1\n\
             sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 3000",
            servers[0].port()
        );
        let this = Self { sentinel: RedisServer::start_with(&config).unwrap(), servers };
        this.until_ready_to_fail_over().await;
        this
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://127.0.0.1:{}/main", self.sentinel.port())
    }

    /// The position in `servers` of the one that the Sentinel names.
    pub fn master(&self) -> usize {
        let (_, port): (String, u16) = self.sentinel.get("SENTINEL get-master-addr-by-name main");
        self.servers.iter().position(|server| server.port() == port).unwrap()
    }

    pub async fn until_ready_to_fail_over(&self) {
        until(async || {
            let replicas: Vec<std::collections::HashMap<String, String>> =
                self.sentinel.get("SENTINEL slaves main");
            replicas
                .iter()
                .filter(|it| it["flags"] == "slave" && it["master-link-status"] == "ok")
                .count()
                == 2
        })
        .await;
    }
}

/// Three masters: the fewest that can vote on a failover.
pub struct Cluster {
    pub nodes: Vec<RedisServer>,
}

impl Cluster {
    pub async fn start() -> Self {
        let mut cluster = Self { nodes: Vec::new() };
        for (epoch, slots) in [0..5000, 5000..11_000, 11_000..16_384].into_iter().enumerate() {
            let node = Self::node();
            node.run("CLUSTER SET-CONFIG-EPOCH", epoch + 1);
            node.run("CLUSTER ADDSLOTS", slots.collect::<Vec<u16>>());
            cluster.join(node);
        }
        cluster.until_agreed().await;
        cluster
    }

    /// The barrier keeps Redis from handing a spare replica to a master that has none.
    fn node() -> RedisServer {
        RedisServer::start_with(&format!(
            "cluster-enabled yes\ncluster-node-timeout 2000\ncluster-migration-barrier 9\n{QUICK_SYNC}"
        ))
        .unwrap()
    }

    fn join(&mut self, node: RedisServer) {
        self.nodes.iter().for_each(|other| other.run("CLUSTER MEET 127.0.0.1", node.port()));
        self.nodes.push(node);
    }

    async fn until_agreed(&self) {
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

    /// The position of the node that serves `key`.
    pub fn owner(&self, key: &str) -> usize {
        self.nodes.iter().position(|node| node.try_query::<u8>("EXISTS", key).is_ok()).unwrap()
    }

    /// Returns the new node's position.
    pub async fn add_replica(&mut self, master: usize) -> usize {
        self.join(Self::node());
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
        let (source, target) = (&self.nodes[self.owner(key)], &self.nodes[to]);
        let slot: u16 = source.query("CLUSTER KEYSLOT", key);
        let [source_id, target_id] =
            [source, target].map(|node| node.get::<String>("CLUSTER MYID"));
        target.run("CLUSTER SETSLOT", (slot, "IMPORTING", &source_id));
        source.run("CLUSTER SETSLOT", (slot, "MIGRATING", &target_id));
        while let Some(key) = source.query::<Vec<String>>("CLUSTER GETKEYSINSLOT", (slot, 1)).pop()
        {
            source.run("MIGRATE 127.0.0.1", (target.port(), key, 0, 10_000));
        }
        for node in [target, source].into_iter().chain(&self.nodes) {
            node.run("CLUSTER SETSLOT", (slot, "NODE", &target_id));
        }
    }
}
