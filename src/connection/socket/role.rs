//! Asks a server whether it is a replica, in whichever way it allows.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use redis::{Value, cmd};

use super::link::Link;
use super::traffic::SilenceLimit;
use crate::connection::{Fault, parse};

/// The commands that tell a server's role. No ACL can forbid `HELLO`, but Redis 5 lacks it, and a
/// proxy may refuse any of them.
const QUESTIONS: [(&str, Option<&str>); 3] =
    [("HELLO", Some("2")), ("ROLE", None), ("INFO", Some("replication"))];

/// Remembers which questions this deployment does not answer.
#[derive(Default)]
pub(crate) struct RoleCheck {
    /// The position of the first question that may work.
    next: AtomicUsize,
    has_worked: AtomicBool,
}

impl RoleCheck {
    /// Whether the server of `link` is a replica. False too if it does not tell.
    pub(crate) async fn is_replica(&self, link: &Link, limit: SilenceLimit) -> Result<bool, Fault> {
        let first = self.next.load(Ordering::Relaxed);
        for (position, (name, argument)) in QUESTIONS.iter().enumerate().skip(first) {
            let outcome = link.query(cmd(name).arg(argument), limit).await.map(role_in);
            match outcome {
                Ok(Some(role)) => {
                    self.has_worked.store(true, Ordering::Relaxed);
                    return Ok(role == "replica" || role == "slave");
                }
                // It is loading or busy, and will be asked again.
                Err(Fault::NotRun(_)) => return Ok(false),
                Err(Fault::Lost(error)) => {
                    // Some proxies hang up on a command that they do not know.
                    self.rule_out(position);
                    return Err(Fault::NotRun(error));
                }
                Ok(None) | Err(Fault::Refused(_)) => self.rule_out(position),
            }
        }
        Ok(false)
    }

    /// Stops asking the question at `position`, unless some question has worked before: a failure
    /// then says something of one socket, and not of the question.
    fn rule_out(&self, position: usize) {
        if self.is_unproven() {
            self.next.fetch_max(position + 1, Ordering::Relaxed);
        }
    }

    /// Whether a socket that broke in a check may have broken because of the question.
    pub(super) fn is_unproven(&self) -> bool {
        !self.has_worked.load(Ordering::Relaxed)
    }
}

fn role_in(reply: Value) -> Option<String> {
    let Value::Array(items) = reply else {
        return parse::<redis::InfoDict>(reply).ok()?.get("role");
    };
    // The reply to `ROLE` starts with the role, and that to `HELLO` has it after the word "role".
    let words: Vec<String> = items.into_iter().filter_map(|item| parse(item).ok()).collect();
    let position = words.iter().position(|word| word == "role").map_or(0, |name| name + 1);
    words.into_iter().nth(position).filter(|role| ["master", "slave", "replica"].contains(&&**role))
}
