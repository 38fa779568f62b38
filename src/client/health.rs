//! Whether a client is in working order.

use std::time::SystemTime;

use futures::future::{join, join_all};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::state::{ClientState, MasterCheck};
use crate::store::server::{clock_skew, probe};
use crate::telemetry::Gauge;
use crate::{Result, clock};

/// In an outage every queue reports a problem, and a few are enough to show the cause.
const MOST_PROBLEMS: usize = 20;

/// Whether a client is in working order, from [`Client::health`](crate::Client::health) or
/// [`Monitor::health`](crate::Monitor::health).
///
/// It serialises as `healthy`, `connected`, `subscribed`, `last_transfer_ms` (since 1970),
/// `clock_skew_ms` and `problems`.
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
    /// # test_support::example(async |client| {
    /// assert!(client.health().await.is_healthy());
    /// client.close().await;
    /// assert!(!client.health().await.is_healthy());
    /// # Ok(()) });
    /// ```
    pub fn is_healthy(&self) -> bool {
        self.connected && self.problems.is_empty()
    }

    /// Makes a report from a check of the masters, and from the failures that the client's tasks have.
    pub(super) fn from_check(client: &ClientState, check: MasterCheck) -> Self {
        let connection = client.connection();
        let mut problems = check.failures;
        problems.extend(connection.lifecycle.ensure_open().err().map(|error| error.to_string()));
        let connected = problems.is_empty();
        let mut troubles = connection.troubles();
        troubles.retain(|trouble| !problems.contains(trouble));
        problems.extend(troubles);
        problems.truncate(MOST_PROBLEMS);
        Self {
            connected,
            subscribed: connected && connection.subscriber.is_subscribed(),
            last_transfer: client.registry.last_transfer().map(clock::time),
            clock_skew_millis: check.clock_skew_millis,
            problems,
        }
    }

    pub(super) fn set_gauges(&self) {
        Gauge::describe_all();
        Gauge::Connected.set_for_client(self.connected);
        Gauge::Healthy.set_for_client(self.is_healthy());
    }
}

/// Sends a read to every master, unless the client is closed.
pub(super) async fn check(client: &ClientState) -> MasterCheck {
    let connection = client.connection();
    let is_open = !connection.lifecycle.is_closing();
    let is_found = connection.topology.ensure_found();
    let masters = if is_open { connection.topology.masters() } else { Vec::new() };
    let ask = |master| join(probe(connection, master), clock_skew(&client.catalog, master));
    let (probes, skews): (Vec<_>, Vec<_>) =
        join_all(masters.iter().map(ask)).await.into_iter().unzip();
    let failures = probes.into_iter().chain([is_found]).filter_map(Result::err);
    MasterCheck {
        failures: failures.map(|error| error.to_string()).collect(),
        clock_skew_millis: skews.into_iter().flatten().max_by_key(|skew| skew.unsigned_abs()),
    }
}

impl Serialize for Health {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let last_transfer = self.last_transfer.and_then(|time| clock::deadline_at(time).ok());
        let mut fields = serializer.serialize_struct("Health", 6)?;
        fields.serialize_field("healthy", &self.is_healthy())?;
        fields.serialize_field("connected", &self.connected)?;
        fields.serialize_field("subscribed", &self.subscribed)?;
        fields.serialize_field("last_transfer_ms", &last_transfer)?;
        fields.serialize_field("clock_skew_ms", &self.clock_skew_millis)?;
        fields.serialize_field("problems", &self.problems)?;
        fields.end()
    }
}
