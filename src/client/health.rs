//! Whether a client is in working order.

use std::time::SystemTime;

use futures::future::join_all;

use super::state::ClientState;
use crate::store::server::{clock_skew, probe};
use crate::telemetry::Gauge;
use crate::{Result, clock};

/// Enough to tell the cause. An outage has one for every queue.
const MOST_PROBLEMS: usize = 20;

/// Whether a client is in working order, from [`Client::health`](crate::Client::health).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// Whether every master has just served a read. This is also false if the client is closed, if
    /// the login is refused, or if a Cluster or a server is up but will not serve.
    pub connected: bool,
    /// Whether every [transfer task](crate::DelayedQueue#the-transfer-task) of this client is
    /// subscribed to the pub/sub channel that announces new deadlines. If not, values that other
    /// clients offer can be late by the
    /// [fallback interval](crate::ClientBuilder::fallback_interval), or by 1 s if that is less.
    pub subscribed: bool,
    /// When a transfer task of this client last ran without an error, whether or not anything was
    /// due. `None` if none has yet.
    pub last_transfer: Option<SystemTime>,
    /// How far this host's clock is ahead of Redis's, in milliseconds; negative if it is behind. On
    /// a Cluster, this is the largest difference. `None` if no master told its time.
    pub clock_skew_millis: Option<i64>,
    /// What is going wrong at this moment, in words: a master that does not serve, new sockets that
    /// are refused, calls and background tasks that keep failing. It has 20 entries at most.
    pub problems: Vec<String>,
}

impl Health {
    /// Returns true if the client is [`connected`](Self::connected) and has no
    /// [`problems`](Self::problems).
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// assert!(client.health().await.is_healthy());
    /// client.close().await;
    /// assert!(!client.health().await.is_healthy());
    /// # Ok(()) }
    /// ```
    pub fn is_healthy(&self) -> bool {
        self.connected && self.problems.is_empty()
    }

    pub(super) async fn measure(client: &ClientState) -> Self {
        let connection = client.connection();
        let is_open = connection.lifecycle.ensure_open();
        let masters = if is_open.is_ok() { connection.topology.masters() } else { Vec::new() };
        let ask =
            async |master| tokio::join!(probe(connection, master), clock_skew(connection, master));
        let (probes, skews): (Vec<_>, Vec<_>) =
            join_all(masters.iter().map(ask)).await.into_iter().unzip();
        let failures = probes.into_iter().chain([is_open]).filter_map(Result::err);
        let mut problems: Vec<_> = failures.map(|error| error.to_string()).collect();
        let connected = problems.is_empty();
        let mut troubles = connection.troubles();
        troubles.retain(|trouble| !problems.contains(trouble));
        problems.extend(troubles);
        problems.truncate(MOST_PROBLEMS);

        let health = Self {
            connected,
            subscribed: connected && connection.subscriber.is_subscribed(),
            last_transfer: client.registry.last_transfer().map(clock::time),
            clock_skew_millis: skews.into_iter().flatten().max_by_key(|skew| skew.unsigned_abs()),
            problems,
        };
        Gauge::describe_all();
        Gauge::Connected.set_for_client(health.connected);
        Gauge::Healthy.set_for_client(health.is_healthy());
        health
    }
}
