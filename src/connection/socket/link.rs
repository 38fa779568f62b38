//! One open socket to one server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::{Cmd, FromRedisValue, RedisResult, Value};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::driver::Driver;
use super::traffic::{GRACE, SilenceLimit, Traffic};
use crate::connection::fault::{self, Fault};
use crate::connection::{Address, parse};

/// What ends the use of a socket that still works.
#[derive(Clone)]
pub(crate) struct Lifetime {
    /// Shared by all sockets to one address, and cancelled when its server is a master no more.
    pub demoted: CancellationToken,
    /// When to replace the socket, because its credentials will expire.
    pub renew_at: Option<Instant>,
}

/// The socket closes with the last clone.
#[derive(Clone)]
pub(crate) struct Link(Arc<Open>);

struct Open {
    address: Address,
    connection: MultiplexedConnection,
    driver: Driver,
    traffic: Arc<Traffic>,
    lifetime: Lifetime,
    opened: Instant,
    retired: AtomicBool,
    role_checked: Mutex<Instant>,
    is_replica: AtomicBool,
}

impl Link {
    pub(super) fn new(
        address: Address,
        connection: MultiplexedConnection,
        driver: impl Future<Output = ()> + Send + 'static,
        traffic: Arc<Traffic>,
        lifetime: Lifetime,
    ) -> Self {
        Self(Arc::new(Open {
            address,
            connection,
            driver: Driver::start(driver),
            traffic,
            lifetime,
            opened: Instant::now(),
            retired: AtomicBool::new(false),
            role_checked: Mutex::new(Instant::now()),
            is_replica: AtomicBool::new(false),
        }))
    }

    pub(in crate::connection) fn address(&self) -> &Address {
        &self.0.address
    }

    pub(crate) fn age(&self) -> Duration {
        self.0.opened.elapsed()
    }

    pub(in crate::connection) fn demoted(&self) -> &CancellationToken {
        &self.0.lifetime.demoted
    }

    pub(crate) fn is_usable(&self) -> bool {
        !self.0.retired.load(Ordering::Relaxed)
            && self.0.driver.is_running()
            && !self.demoted().is_cancelled()
            && self.0.lifetime.renew_at.is_none_or(|renew_at| Instant::now() < renew_at)
    }

    /// Keeps new calls off the socket. Calls under way still get their replies.
    pub(in crate::connection) fn retire(&self) {
        self.0.retired.store(true, Ordering::Relaxed);
    }

    /// Whether the server said, on this socket, that it is a replica.
    pub(in crate::connection) fn is_replica(&self) -> bool {
        self.0.is_replica.load(Ordering::Relaxed)
    }

    pub(super) fn mark_as_replica(&self) {
        self.0.is_replica.store(true, Ordering::Relaxed);
    }

    pub(in crate::connection) fn role_check_is_due(&self, interval: Duration) -> bool {
        self.0.role_checked.lock().elapsed() >= interval
    }

    pub(in crate::connection) fn start_role_check(&self) {
        *self.0.role_checked.lock() = Instant::now();
    }

    /// How long a command may block: `wanted`, unless the socket is to be replaced sooner. The
    /// result is in whole seconds, since Redis 5 takes no others.
    pub(crate) fn longest_block(&self, wanted: Duration) -> Duration {
        let left = self.0.lifetime.renew_at.map_or(wanted, |renew_at| renew_at - Instant::now());
        Duration::from_secs(wanted.min(left).as_secs().max(1))
    }

    /// Whether bytes have just moved.
    pub(crate) fn is_busy(&self) -> bool {
        self.0.traffic.last().elapsed() < GRACE
    }

    /// Ends when no bytes have moved for `span`, counted from the first poll at the earliest.
    pub(crate) async fn silent_for(&self, span: Duration) {
        self.silence(SilenceLimit::of(span)).await;
    }

    pub(in crate::connection) async fn silence(&self, limit: SilenceLimit) {
        self.0.traffic.silence(limit).await;
    }

    /// Closes the socket, which is the one way to withdraw a blocked command that needs no rights.
    pub(crate) fn hang_up(self) {
        self.retire();
        self.0.driver.close();
    }

    /// Has the socket, when it closes, wait a moment for the server to read what was sent.
    pub(in crate::connection) fn note_last_commands(&self) {
        self.0.traffic.note_last_commands();
    }

    /// Writes the commands that have been sent, without waiting for the socket's task to get a turn.
    pub(in crate::connection) fn write_now(&self) {
        self.0.driver.write_now();
    }

    pub(in crate::connection) async fn send(&self, command: &Cmd) -> RedisResult<Value> {
        self.0.connection.clone().send_packed_command(command).await?.extract_error()
    }

    /// Sends `ASKING` first. It holds for one command, so nothing may come between the two.
    pub(in crate::connection) async fn send_asking(&self, command: &Cmd) -> RedisResult<Value> {
        let mut pair = redis::pipe();
        pair.cmd("ASKING").add_command(command.clone());
        let mut replies = self.0.connection.clone().send_packed_commands(&pair, 1, 1).await?;
        replies.pop().unwrap_or_default().extract_error()
    }

    /// Sends both in one write, and gives both replies. Only the first can fail the call.
    pub(in crate::connection) async fn send_pair(
        &self,
        first: &Cmd,
        second: &Cmd,
    ) -> RedisResult<Value> {
        let mut pair = redis::Pipeline::with_capacity(2);
        pair.add_command(first.clone()).add_command(second.clone());
        let mut replies = self.0.connection.clone().send_packed_commands(&pair, 0, 2).await?;
        if let Some(reply) = replies.first_mut() {
            *reply = std::mem::take(reply).extract_error()?;
        }
        Ok(Value::Array(replies))
    }

    /// Sends a command that asks about the deployment, such as `ROLE`, and parses the reply.
    pub(in crate::connection) async fn query<R: FromRedisValue>(
        &self,
        command: &Cmd,
        limit: SilenceLimit,
    ) -> Result<R, Fault> {
        const WHAT: &str = "the look-up of the master";
        let fault = tokio::select! {
            biased;
            reply = self.send(command) => match reply {
                Ok(reply) => return parse(reply).map_err(Fault::Refused),
                Err(error) => fault::classify(&error, WHAT, self.address()).0,
            },
            () = self.silence(limit) => fault::lost(WHAT, self.address(), "timed out"),
        };
        if matches!(fault, Fault::Lost(_)) {
            self.retire();
        }
        Err(fault)
    }
}
