//! A command that has its place on a socket, but may not have been written yet.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::connection::socket::link::Link;
use crate::lifecycle::Lifecycle;

/// Dropping this writes the command, and spawns a task that waits for the reply.
pub(crate) struct Queued {
    /// `None` once the command is written, or if no socket was open.
    link: Option<Link>,
    on_reply: Option<BoxFuture<'static, ()>>,
    lifecycle: Arc<Lifecycle>,
}

impl Queued {
    pub(in crate::connection) fn new(link: Option<Link>, lifecycle: Arc<Lifecycle>) -> Self {
        Self { link, on_reply: None, lifecycle }
    }

    /// Sets the future that waits for the command's reply, and deals with it.
    pub(crate) fn then(mut self, on_reply: impl Future<Output = ()> + Send + 'static) -> Self {
        self.on_reply = Some(on_reply.boxed());
        self
    }

    /// Writes the command in a runtime that is shutting down. No reply can be awaited there, so the
    /// socket waits a moment for Redis to read the command before it closes.
    pub(crate) fn write_before_exit(self) {
        self.link.iter().for_each(Link::note_last_commands);
    }

    /// Writes the command now, with all that has been queued on its socket since.
    pub(super) fn write(&mut self) {
        if let Some(link) = self.link.take() {
            link.write_now();
        }
    }

    /// Like dropping, but spawns no task if the reply has come. The runtime must not be shutting down.
    pub(super) fn finish(mut self) {
        self.write();
        self.on_reply.take_if(|on_reply| on_reply.now_or_never().is_some());
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.write();
        if let Some(on_reply) = self.on_reply.take() {
            self.lifecycle.spawn(on_reply);
        }
    }
}
