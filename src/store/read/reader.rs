//! Chooses how a read is sent, by what the user's ACL and the server allow.

use redis::FromRedisValue;

use crate::connection::Request;
use crate::store::context::Context;
use crate::{ErrorKind, Result};

/// The form in which reads are sent. A walk keeps one, so that it meets each refusal only once.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::store) enum Reader {
    /// `EVALSHA`, which needs the right to write to its keys, whatever the script does.
    #[default]
    Script,
    /// `EVAL_RO`, which needs Redis 7, and sends the whole source each time.
    ReadOnlyScript,
    /// Plain commands, which neither read at one instant nor stop at a large value.
    Commands,
}

impl Reader {
    /// Runs `script`, which must change nothing. If it may not be run, this calls `by_commands`.
    pub(in crate::store) async fn read<R: FromRedisValue, F: Future<Output = Result<R>>>(
        &mut self,
        queue: &Context,
        script: Request,
        by_commands: impl FnOnce() -> F,
    ) -> Result<R> {
        let script = script.repeatable();
        if *self == Self::Script {
            match queue.call(script.clone()).await {
                Err(error) if error.kind() == ErrorKind::Denied => *self = Self::ReadOnlyScript,
                outcome => return outcome,
            }
        }
        if *self == Self::ReadOnlyScript {
            match queue.call(script.read_only()).await {
                // `Server` is the error of a Redis that does not know the command.
                Err(error) if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Server) => {}
                outcome => return outcome,
            }
        }
        *self = Self::Commands;
        // Boxed, so that this rare path does not enlarge every caller's future.
        Box::pin(by_commands()).await
    }
}
