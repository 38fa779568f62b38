//! Pops from the ready list. A pop is sent once, since its reply holds the only copy of its values.

use std::sync::{Arc, OnceLock};

use redis::Value;
use tokio::time::timeout;

use super::end::End;
use super::keyspace::Keyspace;
use super::scripts;
use crate::Result;
use crate::connection::{Fault, Link, Request, parse};

pub(crate) type Payloads = Vec<Vec<u8>>;

/// What a pop brought.
#[derive(Default)]
pub(crate) struct Popped {
    /// The value that was nearest the popped end comes first.
    pub values: Payloads,
    /// The pop found that the list has no more.
    pub emptied: bool,
}

/// Each method takes an `on_late`. If the method gives up on its reply, `on_late` is called afterwards
/// with the values that still come, or with `None` once it is clear that the reply is lost.
pub(crate) struct Pops {
    space: Arc<Keyspace>,
    /// For each end, a list that a blocking pop waits on too, so that we can end that pop.
    wake_keys: OnceLock<[String; 2]>,
}

impl Pops {
    pub(super) fn new(space: Arc<Keyspace>) -> Self {
        Self { space, wake_keys: OnceLock::new() }
    }

    /// Pops up to `most` values without blocking.
    pub(crate) async fn pop(
        &self,
        end: End,
        most: usize,
        on_late: impl Fn(Option<Payloads>) + Send + Sync + 'static,
    ) -> Result<Popped, Fault> {
        let read = |reply| {
            let (values, has_more): (Payloads, bool) = parse(reply)?;
            Ok(Popped { values, emptied: !has_more })
        };
        let request = self.space.room_script(&scripts::POP, &[&self.space.keys.ready], &[]);
        let request = salvaged(request.arg(end.word()).arg(most), read, on_late);
        self.finish(self.space.connection.attempt(&request).await, read).await
    }

    /// Blocks on `link` for one value, for the fallback interval at most, or until `interrupt` ends.
    pub(crate) async fn block(
        &self,
        link: &Link,
        end: End,
        interrupt: impl Future<Output = ()>,
        on_late: impl Fn(Option<Payloads>) + Send + Sync + 'static,
    ) -> Result<Popped, Fault> {
        let Keyspace { keys, connection, .. } = &*self.space;
        let settings = connection.settings();
        let wake_key = self.wake_key(end);
        // The wake key is the longer one, whatever the queue's name.
        let name_len = keys.ready.len();
        let read = move |reply| match parse::<Option<(Vec<u8>, Vec<u8>)>>(reply)? {
            Some((key, value)) if key.len() == name_len => {
                Ok(Popped { values: vec![value], emptied: false })
            }
            _ => Ok(Popped { values: Vec::new(), emptied: true }),
        };
        let wait = link.longest_block(settings.fallback_interval);
        let command = if end == End::Front { "BLPOP" } else { "BRPOP" };
        let request = self.space.command(command, &keys.ready).arg(wake_key).arg(wait.as_secs());
        let request = salvaged(request.blocking(wait), read, on_late);

        let interrupted_in_vain = async {
            interrupt.await;
            let wake = self.space.script(&scripts::WAKE, &[wake_key]).repeatable();
            let wake = timeout(settings.response_timeout, connection.call::<Value>(wake));
            let silence = link.silent_for(settings.response_timeout);
            let _ = Box::pin(futures::future::join(wake, silence)).await;
        };
        let reply = connection.attempt_until(link, &request, interrupted_in_vain).await;
        self.finish(reply, read).await
    }

    /// Blocks on `link` until the ready list has a value, for the fallback interval at most. It takes
    /// nothing: the first value is moved to where it stands already.
    pub(crate) async fn watch(&self, link: &Link) -> Result<(), Fault> {
        let Keyspace { keys, connection, .. } = &*self.space;
        let wait = link.longest_block(connection.settings().fallback_interval);
        let request = self.space.command("BLMOVE", &keys.ready).arg(&keys.ready);
        let request = request.arg("LEFT").arg("LEFT").arg(wait.as_secs()).blocking(wait);
        connection.attempt_on(link, &request, None).await.map(drop)
    }

    async fn finish(
        &self,
        reply: Result<Value, Fault>,
        read: impl Fn(Value) -> Result<Popped>,
    ) -> Result<Popped, Fault> {
        match reply {
            Ok(reply) => read(reply).map_err(|error| Fault::Refused(error.uncertain())),
            Err(Fault::Refused(error)) => Err(Fault::Refused(self.space.explain(error).await)),
            Err(fault) => Err(fault),
        }
    }

    fn wake_key(&self, end: End) -> &str {
        let both = self.wake_keys.get_or_init(|| {
            [End::Front, End::Back].map(|end| self.space.keys.wake(&self.space.client_id, end))
        });
        &both[end as usize]
    }
}

fn salvaged(
    request: Request,
    read: impl Fn(Value) -> Result<Popped> + Send + Sync + 'static,
    on_late: impl Fn(Option<Payloads>) + Send + Sync + 'static,
) -> Request {
    request.salvage(move |reply| {
        on_late(reply.and_then(|reply| read(reply).ok()).map(|popped| popped.values));
    })
}
