//! Has a write wait until replicas have it, and finds out whether a master has any.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use redis::Value;
use tokio::time::Instant;

use super::exchange::Exchange;
use super::pool::sockets::Sockets;
use super::{Address, Fault, GRACE, Request, parse};
use crate::{Error, ErrorKind};

/// The longest that one `WAIT` blocks.
const REPLICA_WAIT: Duration = Duration::from_secs(1);
/// How long a master's word on its replicas is trusted.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// How long writes go on waiting for a replica that has left. It may have left to become the master,
/// which we then have this long to hear of.
const AFTER_LEAVING: Duration = Duration::from_secs(3);
/// So many closed sockets in answer to a question are put down to the network, and more to a proxy.
const HANG_UPS: usize = 4;
/// The commands that tell whether a master has a replica. An ACL or a proxy may refuse either.
const QUESTIONS: [(&str, Option<&str>); 2] = [("ROLE", None), ("INFO", Some("replication"))];

/// What the masters have said of their replicas.
#[derive(Default)]
pub(super) struct Replicas {
    masters: Mutex<HashMap<Address, Seen>>,
    /// The position of the first question that may work. Past the last, nothing is waited for.
    next_question: AtomicUsize,
    /// How often that question has been hung up on, before any was answered.
    hang_ups: AtomicUsize,
}

#[derive(Clone, Copy)]
struct Seen {
    asked: Instant,
    /// When the master last said that a replica was online.
    online: Option<Instant>,
}

impl Replicas {
    /// Sends `request` once. With no number of `replicas`, it waits for one if the master has one.
    pub(super) async fn attempt(
        &self,
        sockets: &Sockets,
        request: &Request,
        replicas: Option<usize>,
        deadline: Option<Instant>,
    ) -> Result<Value, Fault> {
        let wanted = match replicas {
            Some(count) => count,
            None => self.has_replica(sockets, request.slot, deadline).await?.into(),
        };
        if wanted == 0 {
            return Exchange::new(sockets, request, deadline).on_shared_socket().await;
        }
        let (reply, confirmed) =
            Box::pin(send_and_wait(sockets, request, wanted, deadline)).await?;
        match confirmed {
            Ok(count) if count >= wanted => Ok(reply),
            Ok(count) => {
                let message =
                    format_args!("the master has the write, but only {count} of {wanted} replicas");
                Err(Fault::Lost(Error::new(ErrorKind::NotReplicated, message)))
            }
            Err(error) if replicas.is_none() && error.is_forbidden() => {
                tracing::warn!(%error, "writes do not wait for replicas, so a failover can lose them");
                self.next_question.store(QUESTIONS.len(), Ordering::Relaxed);
                Ok(reply)
            }
            Err(error) => Err(Fault::Refused(error.uncertain())),
        }
    }

    async fn has_replica(
        &self,
        sockets: &Sockets,
        slot: u16,
        deadline: Option<Instant>,
    ) -> Result<bool, Fault> {
        if self.next_question.load(Ordering::Relaxed) >= QUESTIONS.len() {
            return Ok(false);
        }
        let address = sockets.owner(slot)?;
        let known = self.masters.lock().get(&address).copied();
        let seen = match known {
            Some(seen) if seen.asked.elapsed() < FRESH_FOR => seen,
            _ => {
                let is_online = Box::pin(self.ask(sockets, slot, deadline)).await?;
                let asked = Instant::now();
                let online = if is_online { Some(asked) } else { known.and_then(|it| it.online) };
                let masters = sockets.topology.snapshot();
                let mut all = self.masters.lock();
                all.retain(|address, _| masters.includes(address));
                *all.entry(address).insert_entry(Seen { asked, online }).get()
            }
        };
        // Well within the retry timeout, so that a replica which is gone for good fails no call.
        let limit = AFTER_LEAVING.min(sockets.dialer.settings.retry_timeout / 2);
        Ok(seen.online.is_some_and(|at| at == seen.asked || at.elapsed() < limit))
    }

    async fn ask(
        &self,
        sockets: &Sockets,
        slot: u16,
        deadline: Option<Instant>,
    ) -> Result<bool, Fault> {
        let first = self.next_question.load(Ordering::Relaxed);
        for (position, (name, argument)) in QUESTIONS.into_iter().enumerate().skip(first) {
            let request = Request::command(name, slot).arg(argument);
            let sent = Instant::now();
            match Exchange::new(sockets, &request, deadline).on_shared_socket().await {
                Ok(reply) => return Ok(names_online_replica(reply)),
                Err(Fault::Refused(error)) if error.is_forbidden() => {}
                Err(Fault::Lost(_)) if sent.elapsed() < GRACE / 2 && self.is_always_hung_up() => {}
                Err(Fault::Lost(error)) => return Err(Fault::NotRun(error)),
                Err(fault) => return Err(fault),
            }
            self.next_question.fetch_max(position + 1, Ordering::Relaxed);
            self.hang_ups.store(0, Ordering::Relaxed);
        }
        tracing::warn!(
            "Redis refuses ROLE and INFO, so writes do not wait for its replicas, if it has any; \
             allow ROLE, or set min_replicas"
        );
        Ok(false)
    }

    /// Counts a question that was answered by closing the socket, and says whether to give the
    /// question up. Some proxies answer so to every command that they do not know.
    fn is_always_hung_up(&self) -> bool {
        self.masters.lock().is_empty() && self.hang_ups.fetch_add(1, Ordering::Relaxed) >= HANG_UPS
    }
}

/// `ROLE` lists the replicas that are online. `INFO` lists all, each with its state.
fn names_online_replica(reply: Value) -> bool {
    match reply {
        Value::Array(items) => matches!(items.get(2), Some(Value::Array(all)) if !all.is_empty()),
        text => parse::<String>(text).is_ok_and(|text| text.contains("state=online")),
    }
}

/// Gives the reply, and how many replicas have confirmed it or why `WAIT` was refused. It needs a
/// socket of its own: `WAIT` blocks its socket, and covers only what was written on it.
async fn send_and_wait(
    sockets: &Sockets,
    request: &Request,
    replicas: usize,
    deadline: Option<Instant>,
) -> Result<(Value, Result<usize, Error>), Fault> {
    let mut exchange = Exchange::new(sockets, request, deadline);
    let (reply, link) = exchange.on_own_socket().await?;

    let left = deadline.map_or(REPLICA_WAIT, |deadline| deadline - Instant::now());
    let longest = left.clamp(GRACE / 2, REPLICA_WAIT);
    let wait = Request::command("WAIT", request.slot).arg(replicas).arg(longest.as_millis());
    let wait = wait.blocking(longest);
    let confirmed = match exchange.next(&wait).on(&link, std::future::pending()).await {
        Ok(count) => Ok(parse(count).unwrap_or(0)),
        Err(Fault::Refused(error)) => Err(error),
        Err(fault) => return Err(Fault::Lost(fault.into())),
    };
    sockets.check_in(link);
    Ok((reply, confirmed))
}
