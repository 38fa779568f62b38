//! Sorts a failed attempt by what may be done next.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use redis::RedisError;

use super::settings::Address;
use crate::{Error, ErrorKind};

/// Why one attempt failed, as far as that decides whether another is safe.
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

/// What a failure says of the socket and its server.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    Other,
    /// The socket is closed or silent.
    Broken,
    /// The server is a replica now.
    Demoted,
    /// The slot is migrating, and this node has the keys.
    Importing(Address),
    /// The server cannot serve at the moment.
    NotYet,
    /// The server has forgotten this socket's login.
    LoggedOut,
}

const DEMOTED: [&str; 4] = ["READONLY", "UNBLOCKED", "MASTERDOWN", "REDIRECT"];
const NOT_YET: [&str; 6] = ["TRYAGAIN", "CLUSTERDOWN", "LOADING", "BUSY", "NOREPLICAS", "MISCONF"];

/// Sorts the `error` that `command` has met at `address`.
pub(super) fn classify(error: &RedisError, command: &str, address: &Address) -> (Fault, Cause) {
    let Some(code) = error.code() else {
        return (lost(command, address, error), Cause::Broken);
    };
    let detail = without_arguments(error.detail().unwrap_or_default());
    // Before Redis 7, an error inside a script is wrapped in a plain ERR.
    let is =
        |word: &str| code == word || (code == "ERR" && detail.split([' ', '-']).any(|w| w == word));
    let failed =
        |kind| Error::new(kind, format_args!("{address} refused {command}: {code} {detail}"));
    let not_run = |cause| (Fault::NotRun(failed(ErrorKind::Unavailable)), cause);
    let refused = |error| (Fault::Refused(error), Cause::Other);

    if is("MOVED") {
        let hint = "a Cluster is followed only if the user may run CLUSTER SLOTS, and the client \
            is not set to a single server";
        (Fault::NotRun(failed(ErrorKind::Unavailable).explained(hint)), Cause::Other)
    } else if is("ASK") {
        not_run(importer(detail, address).map_or(Cause::NotYet, Cause::Importing))
    } else if DEMOTED.into_iter().any(is) || detail.contains("WAIT cannot be used with") {
        not_run(Cause::Demoted)
    } else if NOT_YET.into_iter().any(is) {
        not_run(Cause::NotYet)
    } else if is("NOAUTH") {
        (Fault::Refused(failed(ErrorKind::Denied).explained("give a password")), Cause::LoggedOut)
    } else if is("NOPERM") || detail.contains("user executing the script") || is("ACL") {
        refused(failed(ErrorKind::Denied).by_acl())
    } else if is("WRONGTYPE") {
        refused(failed(ErrorKind::WrongType))
    } else if is("OOM") {
        refused(failed(ErrorKind::OutOfMemory))
    } else {
        refused(failed(ErrorKind::Server))
    }
}

/// Reads the `SLOT HOST:PORT` of a redirection.
fn importer(detail: &str, source: &Address) -> Option<Address> {
    let (host, port) = detail.split_once(' ')?.1.rsplit_once(':')?;
    Some(source.announced(host, port.parse().ok()?))
}

pub(super) fn replica(address: &Address) -> Fault {
    Fault::NotRun(Error::new(ErrorKind::Unavailable, format_args!("{address} is a replica")))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn sort(reply: &str) -> (Fault, Cause) {
        let value = redis::parse_redis_value(format!("-{reply}\r\n").as_bytes());
        let error = value.and_then(redis::Value::extract_error).unwrap_err();
        classify(&error, "EVALSHA", &Address::Tcp("here".into(), 1))
    }

    #[test]
    fn a_refusal_that_may_pass_counts_as_not_run() {
        for (reply, expected) in [
            ("LOADING Redis is loading", Cause::NotYet),
            ("MISCONF Errors writing", Cause::NotYet),
            ("MOVED 7 there:2", Cause::Other),
            ("ASK 7 there:2", Cause::Importing(Address::Tcp("there".into(), 2))),
            ("ASK 7 :2", Cause::Importing(Address::Tcp("here".into(), 2))),
            ("READONLY You can't write", Cause::Demoted),
            ("ERR Error running script: @user_script:9: -READONLY You can't write", Cause::Demoted),
        ] {
            let (fault, cause) = sort(reply);
            assert!(matches!(fault, Fault::NotRun(_)), "{reply}");
            assert_eq!(cause, expected, "{reply}");
        }
    }

    #[test]
    fn a_lasting_refusal_gets_the_kind_of_its_cause() {
        for (reply, kind) in [
            ("NOAUTH Authentication required.", ErrorKind::Denied),
            ("NOPERM this user has no permissions", ErrorKind::Denied),
            ("ERR The user executing the script can't run this command", ErrorKind::Denied),
            ("WRONGTYPE Operation against a key", ErrorKind::WrongType),
            ("OOM command not allowed", ErrorKind::OutOfMemory),
            ("ERR unknown command 'x', with args beginning with: 'BUSY'", ErrorKind::Server),
        ] {
            let (Fault::Refused(error), _) = sort(reply) else { panic!("{reply}") };
            assert_eq!(error.kind(), kind, "{reply}");
            assert!(!error.to_string().contains("with args"));
        }
    }

    #[test]
    fn a_broken_socket_means_that_the_command_may_have_run() {
        let error = std::io::Error::from(std::io::ErrorKind::BrokenPipe).into();
        let sorted = classify(&error, "BLPOP", &Address::Tcp("here".into(), 1));
        assert!(matches!(sorted, (Fault::Lost(_), Cause::Broken)));
    }
}
