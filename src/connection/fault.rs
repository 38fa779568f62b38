//! Sorts a failed attempt by what may be done next.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use redis::RedisError;

use super::settings::Address;
use crate::{Error, ErrorKind};

#[derive(Clone)]
pub(crate) enum Fault {
    /// The command did not run, and may work soon.
    NotRun(Error),
    /// The command was sent and no reply came.
    Lost(Error),
    /// Trying again will not help.
    Refused(Error),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let (Fault::NotRun(error) | Fault::Lost(error) | Fault::Refused(error)) = fault;
        error
    }
}

/// Replies that say that another server is the master now.
const ELSEWHERE: [&str; 5] = ["MOVED", "READONLY", "UNBLOCKED", "MASTERDOWN", "REDIRECT"];
const ELSEWHERE_IN_WORDS: [&str; 2] = ["WAIT cannot be used with", "max number of clients"];
/// `ASK` is waited out: Redis runs no call with several keys until their slot has finished moving.
const NOT_YET: [&str; 6] = ["ASK", "TRYAGAIN", "CLUSTERDOWN", "LOADING", "BUSY", "NOREPLICAS"];

/// Also says whether the master has to be looked for again.
pub(super) fn classify(error: &RedisError, command: &str, address: &Address) -> (Fault, bool) {
    let Some(code) = error.code() else {
        return (lost(command, address, error), true);
    };
    let detail = without_arguments(error.detail().unwrap_or_default());
    // Before Redis 7, an error inside a script is wrapped in a plain ERR.
    let is =
        |word: &str| code == word || (code == "ERR" && detail.split([' ', '-']).any(|w| w == word));
    let failed =
        |kind| Error::new(kind, format_args!("{address} refused {command}: {code} {detail}"));

    let elsewhere = ELSEWHERE.into_iter().any(is)
        || ELSEWHERE_IN_WORDS.iter().any(|words| detail.contains(words));
    let fault = if is("MOVED") {
        let hint = "a Cluster is followed only if the user may run CLUSTER SLOTS";
        Fault::NotRun(failed(ErrorKind::Unavailable).explained(hint))
    } else if elsewhere || NOT_YET.into_iter().any(is) {
        Fault::NotRun(failed(ErrorKind::Unavailable))
    } else if is("NOAUTH") {
        Fault::Refused(failed(ErrorKind::Denied).explained("give a password"))
    } else if is("NOPERM") || detail.contains("user executing the script") || is("ACL") {
        Fault::Refused(failed(ErrorKind::Denied))
    } else if is("WRONGTYPE") {
        Fault::Refused(failed(ErrorKind::WrongType))
    } else if is("OOM") {
        Fault::Refused(failed(ErrorKind::OutOfMemory))
    } else {
        Fault::Refused(failed(ErrorKind::Server))
    };
    (fault, elsewhere)
}

pub(super) fn lost(command: &str, address: &Address, why: impl std::fmt::Display) -> Fault {
    let message = format_args!("no reply to {command} from {address}: {why}");
    Fault::Lost(Error::new(ErrorKind::Unavailable, message))
}

/// Redis quotes the arguments of a command that it does not know.
pub(super) fn without_arguments(text: &str) -> &str {
    text.split(", with args").next().unwrap_or(text)
}

/// Pauses between attempts. The longest is short, so that recovery follows a failover closely.
pub(crate) struct Pauses(ExponentialBackoff);

impl Pauses {
    const LONGEST: Duration = Duration::from_millis(250);

    pub(crate) fn new() -> Self {
        let builder = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(5))
            .with_max_delay(Self::LONGEST)
            .with_jitter()
            .without_max_times();
        Self(builder.build())
    }

    pub(crate) fn wait(&mut self) -> tokio::time::Sleep {
        tokio::time::sleep(self.0.next().unwrap_or(Self::LONGEST))
    }
}
