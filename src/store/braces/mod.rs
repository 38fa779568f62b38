//! Tells the queues `q` and `{q}` apart. They share their pending entries, so a name that comes from a
//! scan does not say which ready list the consumers read. `prove_name.lua` finds that out.

use std::sync::Arc;

use super::context::Context;
use super::keys::stored_name_key;
use crate::connection::{Connection, Request, slot};
use crate::{Error, ErrorKind, Result};

/// How long Redis remembers which spelling is in use. Whoever knows says it again every day.
const REMEMBERED_MILLIS: u64 = 7 * 24 * 3600 * 1000;

/// What is known of the name under which a queue was opened.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Proof {
    /// The user has given it.
    Given,
    /// It is a guess, and Redis has not been asked.
    Unasked,
    /// It is a guess, and no value depends on it.
    Unknown,
    /// It is a guess, and values wait in its list.
    Stranded,
    /// The guess was right.
    Right,
    /// The consumers read the list with the braces.
    Braced,
}

impl Proof {
    pub(crate) fn is_settled(self) -> bool {
        matches!(self, Self::Given | Self::Right | Self::Braced)
    }
}

script! {
    ProveName<'a> runs prove_name.lua
    shared [preflight]
    keys [ready, stored_name, trial]
    given_keys [braced]
    args { lifetime: u64, verb: &'a str }
}

pub(crate) struct Braces(pub(super) Arc<Context>);

impl Braces {
    pub(crate) fn proof(&self) -> Proof {
        *self.0.proof.lock()
    }

    /// Stores the name that the user has given, for those who have to guess.
    pub(crate) async fn record(&self) -> Result<()> {
        let keys = &self.0.keys;
        if keys.other_spelling.is_some() {
            let request = self.0.command("SET", &keys.stored_name).arg(&keys.ready);
            self.0.connection.attempt(&request.arg("PX").arg(REMEMBERED_MILLIS)).await?;
        }
        Ok(())
    }

    /// To be called before values are made ready, so that they go to the right list if that is known.
    pub(crate) async fn look(&self) -> Result<()> {
        if self.proof() == Proof::Unasked {
            Box::pin(self.run("look")).await?;
        }
        Ok(())
    }

    /// Tries a value that waits on the other spelling. If the caller `has_pushed` values and none
    /// waits, a consumer has shown the guess to be right.
    pub(crate) async fn prove(&self, has_pushed: bool) -> Result<Proof> {
        if self.proof().is_settled() {
            return Ok(self.proof());
        }
        let (this, verb) =
            (Self(Arc::clone(&self.0)), if has_pushed { "try, has pushed" } else { "try" });
        // In a task, so that neither a caller who leaves nor `close` strands the value that is tried.
        let trial = self.0.connection.lifecycle.spawn(async move { this.run(verb).await });
        trial.await.unwrap_or_else(|_| Err(Error::closed()))
    }

    /// The other spelling's ready list and its length, if it has values.
    pub(crate) async fn filled_other(&self) -> Result<Option<(&str, usize)>> {
        let Some(other) = &self.0.keys.other_spelling else { return Ok(None) };
        if !is_list(&self.0.connection, other).await? {
            return Ok(None);
        }
        let length = self.0.call(self.0.query("LLEN", other)).await?;
        Ok((length > 0).then_some((other, length)))
    }

    async fn run(&self, verb: &str) -> Result<Proof> {
        let keys = &self.0.keys;
        let Some(braced) = keys.other_spelling.as_ref().filter(|_| !self.proof().is_settled())
        else {
            return Ok(self.proof());
        };
        let proof = loop {
            let request = ProveName { braced, lifetime: REMEMBERED_MILLIS, verb }.request(keys);
            // A trial is ended even if the client is closing.
            match self.0.connection.call::<String>(request.repeatable()).await.as_deref() {
                Ok("again") => {}
                Ok("bare") => break Proof::Right,
                Ok("braced") => break Proof::Braced,
                Ok("stranded") => break Proof::Stranded,
                Ok(_) => break Proof::Unknown,
                // The other spelling is no list, or none that this user may fill.
                Err(error) if error.is_forbidden() || error.kind() == ErrorKind::WrongType => {
                    break Proof::Right;
                }
                Err(error) => return Err(error.clone()),
            }
        };
        if proof == Proof::Braced {
            tracing::info!(queue = self.0.name, list = braced, "the queue's name has braces");
        }
        *self.0.proof.lock() = proof;
        Ok(proof)
    }
}

impl Context {
    /// The ready list that values go to when they are due.
    pub(super) fn destination(&self) -> &str {
        let is_braced = *self.proof.lock() == Proof::Braced;
        self.keys.other_spelling.as_deref().filter(|_| is_braced).unwrap_or(&self.keys.ready)
    }
}

pub(crate) async fn is_list(connection: &Connection, key: &str) -> Result<bool> {
    let request = Request::command("TYPE", slot(key)).arg(key).repeatable();
    match connection.call::<String>(request).await {
        // An ACL may well not cover a name that is only a guess.
        Err(error) if error.kind() == ErrorKind::Denied => Ok(false),
        found => Ok(found? == "list"),
    }
}

/// Whether the queue `bare` is really named `braced`, if there is evidence without a trial.
pub(crate) async fn is_braced(
    connection: &Connection,
    bare: &str,
    braced: &str,
) -> Result<Option<bool>> {
    let key = stored_name_key(braced);
    let request = Request::command("GET", slot(&key)).arg(key).repeatable();
    Ok(match connection.call::<Option<Vec<u8>>>(request).await {
        Ok(Some(name)) => Some(name == braced.as_bytes()),
        Err(error) if !error.is_forbidden() => return Err(error),
        _ if is_list(connection, bare).await? => Some(false),
        _ => is_list(connection, braced).await?.then_some(true),
    })
}
