//! Has a write wait until replicas have it.

use std::time::Duration;

use redis::Value;
use tokio::time::Instant;

use super::exchange::Exchange;
use super::fault::Fault;
use super::reply::parse;
use super::request::Request;
use super::sockets::Sockets;
use super::traffic::GRACE;
use crate::{Error, ErrorKind};

const REPLICA_WAIT: Duration = Duration::from_secs(1);

/// Sends `request` once, on a socket of its own: `WAIT` blocks its socket, and covers only what was
/// written on it.
pub(super) async fn attempt(
    sockets: &Sockets,
    request: &Request,
    replicas: usize,
    deadline: Option<Instant>,
) -> Result<Value, Fault> {
    let link = sockets.check_out(request.slot, deadline).await?;
    let send =
        |request| Exchange::new(sockets, request, deadline).on(&link, std::future::pending());
    let reply = send(request).await?;

    let left = deadline.map_or(REPLICA_WAIT, |deadline| deadline - Instant::now());
    let longest = left.clamp(GRACE / 2, REPLICA_WAIT);
    let wait = Request::command("WAIT", request.slot).arg(replicas).arg(longest.as_millis());
    let wait = wait.blocking(longest);
    let confirmed = match send(&wait).await {
        Ok(count) => parse::<usize>(count).unwrap_or(0),
        Err(Fault::Refused(error)) => return Err(Fault::Refused(error.uncertain())),
        Err(fault) => return Err(Fault::Lost(fault.into())),
    };
    sockets.check_in(link);
    if confirmed < replicas {
        let message =
            format_args!("the master has the write, but only {confirmed} of {replicas} replicas");
        return Err(Fault::Lost(Error::new(ErrorKind::NotReplicated, message)));
    }
    Ok(reply)
}
