//! The private Redis, the peers' processes, and the data that rows start from.

use std::collections::btree_map::{BTreeMap, Entry};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use redis::aio::MultiplexedConnection;
use redis::{AsyncCommands, AsyncConnectionConfig, InfoDict};
use redisson_queue::codec::{Codec, Kryo5};
use redisson_queue::testing::RedisServer;
use redisson_queue::{Client, OrderList};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::peer::Side;
use crate::value::{self, Tally};

/// A JVM prints its own warnings to stdout, where they would be taken for an answer.
pub const JVM_WARNINGS_TO_STDERR: [&str; 2] = ["-Xlog:disable", "-Xlog:all=warning:stderr"];

pub struct Process {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

pub struct Stage {
    pub peers: BTreeMap<Side, Process>,
    pub server: RedisServer,
    replica: Option<RedisServer>,
    pub redis: MultiplexedConnection,
    classpath: String,
    rounds: usize,
}

impl Stage {
    pub async fn start(classpath: &str) -> Result<Self> {
        // A replication backlog that outlived its replica would slow the rows that follow.
        let server = RedisServer::start_with(
            "slowlog-log-slower-than 1000\nslowlog-max-len 100000\n\
             repl-diskless-sync-delay 0\nrepl-backlog-ttl 1",
        )?;
        let patient = AsyncConnectionConfig::new().set_response_timeout(None);
        let redis = redis::Client::open(server.url())?
            .get_multiplexed_async_connection_with_config(&patient)
            .await?;
        Ok(Self {
            peers: BTreeMap::new(),
            server,
            replica: None,
            redis,
            classpath: classpath.to_owned(),
            rounds: 0,
        })
    }

    pub async fn describe(&mut self) -> Result<String> {
        let version: String =
            self.info("server").await?.get("redis_version").context("no version")?;
        Ok(format!(
            "Redis {version}, Redisson 4.8.0, {} cores",
            std::thread::available_parallelism()?
        ))
    }

    pub async fn info(&mut self, section: &str) -> Result<InfoDict> {
        Ok(redis::cmd("INFO").arg(section).query_async(&mut self.redis).await?)
    }

    /// Empties Redis, and gives a queue name that no peer has open.
    pub async fn reset(&mut self) -> Result<String> {
        for side in self.peers.keys().copied().collect::<Vec<_>>() {
            self.ask(side, "close none").await?;
        }
        redis::cmd("FLUSHALL").exec_async(&mut self.redis).await?;
        self.rounds += 1;
        Ok(format!("q{}", self.rounds))
    }

    /// Gives the server a replica, or takes it away.
    pub async fn set_replica(&mut self, wanted: bool) -> Result<()> {
        if wanted == self.replica.is_some() {
            return Ok(());
        }
        let config = format!("replicaof 127.0.0.1 {}", self.server.port());
        self.replica = wanted.then(|| RedisServer::start_with(&config)).transpose()?;
        let is_online =
            |info: InfoDict| info.get::<String>("slave0").is_some_and(|it| it.contains("online"));
        while is_online(self.info("replication").await?) != wanted {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        // Our client takes up to 4 s to act on the change.
        tokio::time::sleep(Duration::from_secs(5)).await;
        Ok(())
    }

    /// Starts a peer unless it is running, and says whether it did.
    pub fn launch(&mut self, side: Side) -> Result<bool> {
        let Entry::Vacant(slot) = self.peers.entry(side) else { return Ok(false) };
        let mut command = Command::new(if side == Side::Redisson {
            "java".into()
        } else {
            std::env::current_exe()?
        });
        match side {
            Side::Redisson => {
                command.args(JVM_WARNINGS_TO_STDERR).args(["-cp", &self.classpath, "compat.Bench"])
            }
            _ => command.args(["--peer", &format!("{side:?}").to_lowercase(), "--url"]),
        };
        command
            .arg(self.server.url())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let mut child = command.spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        slot.insert(Process { child, input, output: BufReader::new(output).lines() });
        Ok(true)
    }

    pub async fn ask(&mut self, side: Side, line: &str) -> Result<Vec<f64>> {
        let peer = self.peers.get_mut(&side).context("no such peer")?;
        peer.input.write_all(format!("{line}\n").as_bytes()).await?;
        let reply =
            peer.output.next_line().await?.with_context(|| format!("{side} failed at: {line}"))?;
        Ok(reply.split(' ').map(str::parse).collect::<Result<_, _>>()?)
    }

    /// In MB, where the system tells.
    pub fn peak_memory(&self) -> Vec<(Side, f64)> {
        let peak = |process: &Process| {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", process.child.id()?)).ok()?;
            let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
            line.split_whitespace().nth(1)?.parse::<f64>().ok()
        };
        self.peers
            .iter()
            .filter_map(|(side, process)| Some((*side, peak(process)? * 1024.0 / 1e6)))
            .collect()
    }

    /// Stores `(number, deadline)`s as Redisson 4.8.0 would, with random ids, but faster.
    pub async fn fill_pending(
        &mut self,
        queue: &str,
        entries: &[(usize, u64)],
        size: usize,
    ) -> Result<()> {
        self.fill_pending_with(queue, entries, size, |number, due| value::make(number, due, size))
            .await
    }

    /// `value_of` makes a value of about `size` bytes from an entry's number and deadline.
    pub async fn fill_pending_with(
        &mut self,
        queue: &str,
        entries: &[(usize, u64)],
        size: usize,
        value_of: impl Fn(usize, u64) -> String,
    ) -> Result<()> {
        for chunk in entries.chunks(chunk_len(size)) {
            let mut scored = Vec::new();
            for &(number, due) in chunk {
                let payload = Kryo5::default().encode(&value_of(number, due))?;
                let (id, length) =
                    (fastrand::u64(..).to_le_bytes(), (payload.len() as u64).to_le_bytes());
                scored.push((due, [&[8][..], &id, &length, &payload].concat()));
            }
            let members: Vec<_> = scored.iter().map(|(_, member)| member).collect();
            let mut both = redis::pipe();
            both.zadd_multiple(pending_key(queue), &scored).rpush(order_key(queue), members);
            both.exec_async(&mut self.redis).await?;
        }
        Ok(())
    }

    pub async fn set_mode(&mut self, queue: &str, mode: OrderList) -> Result<()> {
        let client = Client::connect(self.server.url()).await?;
        client.inspector().set_order_list(queue, mode).await?;
        // A dropped list is freed in the background, which is not part of any row.
        while self.info("memory").await?.get::<usize>("lazyfree_pending_objects") > Some(0) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }

    pub async fn fill_ready(&mut self, queue: &str, count: usize, size: usize) -> Result<()> {
        for first in (0..count).step_by(chunk_len(size)) {
            let numbers = first..count.min(first + chunk_len(size));
            let payloads =
                numbers.map(|number| Kryo5::default().encode(&value::make(number, 0, size)));
            let () = self.redis.rpush(queue, payloads.collect::<Result<Vec<_>, _>>()?).await?;
        }
        Ok(())
    }

    /// Deals the numbers below `count` out to the queues `GROUP:0` and so on.
    pub async fn fill_group(&mut self, group: &str, queues: usize, count: usize) -> Result<()> {
        for queue in 0..queues {
            let values = (queue..count).step_by(queues).map(|it| value::make(it, 0, value::SIZE));
            let payloads: Result<Vec<_>, _> =
                values.map(|it| Kryo5::default().encode(&it)).collect();
            let () = self.redis.rpush(format!("{group}:{queue}"), payloads?).await?;
        }
        Ok(())
    }

    /// Checks that the ready lists hold each number below `count` once, and empties them.
    pub async fn verify_ready(&mut self, queues: &[String], count: usize) -> Result<()> {
        let mut tally = Tally::new(count);
        for queue in queues {
            while let Some(batch) = self
                .redis
                .lpop::<_, Option<Vec<Vec<u8>>>>(queue, std::num::NonZero::new(1000))
                .await?
            {
                for payload in batch {
                    tally.add(&Codec::<String>::decode(&Kryo5::default(), &payload)?)?;
                }
            }
        }
        ensure!(tally.left == 0, "{} values never arrived", tally.left);
        Ok(())
    }
}

/// The numbers and deadlines of a backlog that is in order, and not due for an hour.
pub fn distant(count: usize) -> Vec<(usize, u64)> {
    let due = value::now_millis() + 3_600_000;
    (0..count).map(|number| (usize::MAX - number, due + number as u64)).collect()
}

fn chunk_len(size: usize) -> usize {
    (500_000 / size).max(1)
}

pub fn pending_key(queue: &str) -> String {
    format!("redisson_delay_queue_timeout:{{{queue}}}")
}

pub fn order_key(queue: &str) -> String {
    format!("redisson_delay_queue:{{{queue}}}")
}
