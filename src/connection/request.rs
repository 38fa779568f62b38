//! A command, with what the connection must know to route and repeat it. [`parse`] reads its reply.

use std::sync::Arc;
use std::time::Duration;

use redis::{Arg, Cmd, FromRedisValue, RedisResult, ToRedisArgs, Value};
use tokio::time::Instant;

use super::socket::link::Link;
use crate::{Error, ErrorKind, Result};

pub(crate) struct Script {
    /// What error messages call it.
    name: &'static str,
    source: String,
    hash: String,
}

impl Script {
    pub(crate) fn new(name: &'static str, source: String) -> Self {
        Self { name, hash: sha1_smol::Sha1::from(&source).digest().to_string(), source }
    }
}

type OnLateReply = Arc<dyn Fn(Option<Value>) + Send + Sync>;

#[derive(Clone)]
#[must_use]
pub(crate) struct Request {
    pub(super) name: &'static str,
    command: Arc<Cmd>,
    script: Option<&'static Script>,
    follow_up: Option<Arc<Cmd>>,
    pub(super) slot: u16,
    pub(super) repeatable: bool,
    pub(super) on_late_reply: Option<OnLateReply>,
    pub(super) blocks_for: Duration,
    pub(super) since: Option<Instant>,
    pub(super) deadline: Option<Instant>,
}

impl Request {
    pub(crate) fn command(name: &'static str, slot: u16) -> Self {
        // Most commands fit, and growing costs a single take a few percent.
        let mut command = Cmd::with_capacity(8, 192);
        command.arg(name);
        Self {
            name,
            command: Arc::new(command),
            script: None,
            follow_up: None,
            slot,
            repeatable: false,
            on_late_reply: None,
            blocks_for: Duration::ZERO,
            since: None,
            deadline: None,
        }
    }

    pub(crate) fn script(script: &'static Script, slot: u16, keys: &[&str]) -> Self {
        let request = Self::command("EVALSHA", slot).arg(&script.hash).arg(keys.len()).arg(keys);
        Self { name: script.name, script: Some(script), ..request }
    }

    pub(crate) fn arg(mut self, arg: impl ToRedisArgs) -> Self {
        Arc::make_mut(&mut self.command).arg(arg);
        self
    }

    /// Makes room for more arguments, which spares a large batch its reallocations.
    pub(crate) fn reserve(mut self, count: usize, bytes: usize) -> Self {
        let count = args(&self.command).count() + count;
        let mut command = Cmd::with_capacity(count, self.size() + bytes);
        args(&self.command).fold(&mut command, Cmd::arg);
        self.command = Arc::new(command);
        self
    }

    /// Has the server run `next` as soon as this plain command has ended, with no round trip between.
    /// The reply is the pair of both. It cannot follow a slot that migrates.
    pub(crate) fn followed_by(mut self, next: Self) -> Self {
        self.follow_up = Some(next.command);
        self
    }

    /// Sends the script itself, where there may be no time to learn that Redis lacks it.
    pub(crate) fn with_source(mut self) -> Self {
        if let Some(script) = self.script.take() {
            self.command = with_source_as("EVAL", &self.command, script);
        }
        self
    }

    /// Sends the script itself with `EVAL_RO`, which a user who may not write can run.
    pub(crate) fn read_only(mut self) -> Self {
        if let Some(script) = self.script.take() {
            self.command = with_source_as("EVAL_RO", &self.command, script);
        }
        self
    }

    /// Running it twice does no harm, so it is sent again when its reply is lost.
    pub(crate) fn repeatable(mut self) -> Self {
        self.repeatable = true;
        self
    }

    /// The server may hold its reply back for this long, which is no silence.
    pub(crate) fn blocking(mut self, longest: Duration) -> Self {
        self.blocks_for = longest;
        self
    }

    /// Counts the retry timeout from this instant, for a call that has waited already.
    pub(crate) fn since(mut self, start: Instant) -> Self {
        self.since = Some(start);
        self
    }

    /// Gives up at this instant, if that is before the end of the retry timeout.
    pub(crate) fn until(mut self, deadline: Option<Instant>) -> Self {
        self.deadline = deadline;
        self
    }

    /// Takes a reply that comes after the caller has stopped waiting for it, or `None` once it is
    /// clear that none will come.
    pub(crate) fn on_late_reply(
        mut self,
        take: impl Fn(Option<Value>) + Send + Sync + 'static,
    ) -> Self {
        self.on_late_reply = Some(Arc::new(take));
        self
    }

    pub(super) fn size(&self) -> usize {
        args(&self.command).map(<[u8]>::len).sum()
    }

    /// With `asking`, the node is one that imports the slot.
    pub(super) fn send(
        &self,
        link: &Link,
        asking: bool,
    ) -> impl Future<Output = RedisResult<Value>> + use<> {
        let (link, mut command, mut script) =
            (link.clone(), Arc::clone(&self.command), self.script);
        let follow_up = self.follow_up.clone();
        async move {
            if let Some(next) = follow_up {
                return link.send_pair(&command, &next).await;
            }
            loop {
                let reply = match asking {
                    true => Box::pin(link.send_asking(&command)).await,
                    false => link.send(&command).await,
                };
                match (reply, script.take()) {
                    // EVAL also caches the script, and needs no node but this one.
                    (Err(error), Some(script)) if error.code() == Some("NOSCRIPT") => {
                        command = with_source_as("EVAL", &command, script);
                    }
                    (reply, _) => return reply,
                }
            }
        }
    }
}

pub(crate) fn parse<R: FromRedisValue>(reply: Value) -> Result<R> {
    // The parser's own message would quote the reply, payloads and all.
    R::from_redis_value(reply)
        .map_err(|_| Error::new(ErrorKind::Server, "Redis gave a reply of an unexpected shape"))
}

/// The same call under the command `name`, with the script's source in place of its hash.
fn with_source_as(name: &str, evalsha: &Cmd, script: &Script) -> Arc<Cmd> {
    let mut eval = redis::cmd(name);
    args(evalsha).skip(2).fold(eval.arg(&script.source), Cmd::arg);
    Arc::new(eval)
}

fn args(command: &Cmd) -> impl Iterator<Item = &[u8]> {
    command.args_iter().filter_map(|arg| match arg {
        Arg::Simple(bytes) => Some(bytes),
        _ => None,
    })
}
