//! One pub/sub socket for all of a client's queues. It exists only while someone listens.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;

use futures::future::join_all;
use futures::{Stream, StreamExt};
use parking_lot::Mutex;
use redis::aio::PubSubSink;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::fault::{self, Fault, Pauses};
use super::pool::sockets::Sockets;
use super::settings::Address;
use crate::{Error, Result};

pub(crate) trait Listener: Send + Sync {
    /// The channel has been subscribed to, perhaps anew, so messages may have been missed up to now.
    fn subscribed(&self);
    fn message(&self, payload: &[u8]);
}

pub(crate) struct Subscriber {
    sockets: Arc<Sockets>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// By channel. One can have several listeners, as when the queues `q` and `{q}` share it.
    listeners: HashMap<String, Vec<Arc<dyn Listener>>>,
    confirmed: HashSet<String>,
    /// Channels on which the two above may disagree.
    to_reconcile: HashSet<String>,
    running: bool,
}

/// Stops listening when dropped.
pub(crate) struct Subscription {
    subscriber: Arc<Subscriber>,
    channel: String,
    listener: Arc<dyn Listener>,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut state = self.subscriber.state.lock();
        let Some(listeners) = state.listeners.get_mut(&self.channel) else { return };
        if let Some(at) = listeners.iter().position(|other| Arc::ptr_eq(other, &self.listener)) {
            listeners.swap_remove(at);
        }
        if listeners.is_empty() {
            state.listeners.remove(&self.channel);
            state.to_reconcile.insert(std::mem::take(&mut self.channel));
            self.subscriber.changed.notify_one();
        }
    }
}

impl Subscription {
    pub(crate) fn is_confirmed(&self) -> bool {
        self.subscriber.state.lock().confirmed.contains(&self.channel)
    }
}

impl Subscriber {
    pub(super) fn new(sockets: Arc<Sockets>) -> Arc<Self> {
        Arc::new(Self { sockets, state: Mutex::default(), changed: Notify::new() })
    }

    pub(crate) fn listen(
        self: &Arc<Self>,
        channel: &str,
        listener: Arc<dyn Listener>,
    ) -> Subscription {
        let start = {
            let mut state = self.state.lock();
            state.listeners.entry(channel.to_owned()).or_default().push(Arc::clone(&listener));
            state.to_reconcile.insert(channel.to_owned());
            !std::mem::replace(&mut state.running, true)
        };
        self.changed.notify_one();
        if start {
            self.sockets.lifecycle.spawn_until_closing(Arc::clone(self).run());
        }
        Subscription { subscriber: Arc::clone(self), channel: channel.to_owned(), listener }
    }

    pub(crate) fn is_subscribed(&self) -> bool {
        let state = self.state.lock();
        !self.sockets.lifecycle.is_closing()
            && state.listeners.keys().all(|channel| state.confirmed.contains(channel))
    }

    async fn run(self: Arc<Self>) {
        let interval = self.sockets.dialer.settings.fallback_interval;
        let mut pauses = Pauses::new();
        let mut reported = false;
        loop {
            let started = Instant::now();
            let outcome = self.serve().await;
            {
                let mut state = self.state.lock();
                if !state.confirmed.is_empty() && started.elapsed() > interval {
                    pauses = Pauses::new();
                    reported = false;
                }
                state.confirmed.clear();
                state.to_reconcile = state.listeners.keys().cloned().collect();
                if state.listeners.is_empty() {
                    state.running = false;
                    return;
                }
            }
            if let Err(fault) = outcome {
                if !std::mem::replace(&mut reported, true) {
                    let error = Error::from(fault);
                    tracing::warn!(%error, "not subscribed to wake-ups; transfers run on a timer");
                }
                pauses.wait().await;
            }
        }
    }

    /// Serves one socket, until it fails or nobody listens.
    async fn serve(&self) -> Result<(), Fault> {
        let sockets = &self.sockets;
        // A plain PUBLISH reaches every Cluster node, so any master will do.
        let masters = sockets.topology.masters();
        let slot = fastrand::choice(&masters).map_or(0, |master| master.slot);
        let address = sockets.owner(slot)?;
        let opening = sockets.dialer.pubsub(&address);
        let (pubsub, lifetime) = sockets.dial(Some(slot), &address, None, opening).await?;
        let (sink, messages) = pubsub.split();
        let renew_at = lifetime.renew_at.unwrap_or_else(Instant::now);
        tokio::select! {
            outcome = self.maintain(sink, &address) => outcome,
            Err(fault) = self.dispatch(messages, &address) => Err(fault),
            () = sockets.topology.moved(slot, &address) => Ok(()),
            () = lifetime.demoted.cancelled() => Ok(()),
            () = sleep_until(renew_at), if lifetime.renew_at.is_some() => Ok(()),
        }
    }

    async fn dispatch(
        &self,
        mut messages: impl Stream<Item = redis::Msg> + Unpin,
        address: &Address,
    ) -> Result<Infallible, Fault> {
        while let Some(message) = messages.next().await {
            let state = self.state.lock();
            for listener in state.listeners.get(message.get_channel_name()).into_iter().flatten() {
                listener.message(message.get_payload_bytes());
            }
        }
        Err(fault::lost("SUBSCRIBE", address, "the connection closed"))
    }

    /// Keeps the socket's subscriptions in step with the listeners, and pings it to see that it is
    /// alive.
    async fn maintain(&self, sink: PubSubSink, address: &Address) -> Result<(), Fault> {
        let settings = &self.sockets.dialer.settings;
        let silent = |_| fault::lost("SUBSCRIBE", address, "timed out");
        let mut next_check = std::pin::pin!(sleep(settings.fallback_interval));
        let mut refused = HashSet::new();
        let mut reported = false;
        loop {
            let channels = {
                let mut state = self.state.lock();
                if state.listeners.is_empty() {
                    return Ok(());
                }
                std::mem::take(&mut state.to_reconcile)
            };
            let changes = channels.iter().map(|channel| self.reconcile(sink.clone(), channel));
            let outcomes =
                timeout(settings.response_timeout, join_all(changes)).await.map_err(silent)?;
            for (channel, outcome) in channels.into_iter().zip(outcomes) {
                let Err(error) = outcome else { continue };
                let (Fault::Refused(error), _) = fault::classify(&error, "SUBSCRIBE", address)
                else {
                    return Err(fault::lost("SUBSCRIBE", address, error));
                };
                if !std::mem::replace(&mut reported, true) {
                    tracing::warn!(%error, "no wake-ups for a queue; its transfers run on a timer");
                }
                refused.insert(channel);
            }
            tokio::select! {
                () = self.changed.notified() => {}
                () = &mut next_check => {
                    // Any reply shows that the socket is alive, a refusal too.
                    let mut sink = sink.clone();
                    let ping = sink.ping::<redis::Value>();
                    let _ = timeout(settings.response_timeout, ping).await.map_err(silent)?;
                    self.state.lock().to_reconcile.extend(refused.drain());
                    next_check.set(sleep(settings.fallback_interval));
                }
            }
        }
    }

    /// Subscribes or unsubscribes, so that the socket agrees with the listeners.
    async fn reconcile(&self, mut sink: PubSubSink, channel: &str) -> redis::RedisResult<()> {
        let (is_wanted, is_confirmed) = {
            let mut state = self.state.lock();
            if state.listeners.contains_key(channel) {
                (true, state.confirmed.contains(channel))
            } else {
                (false, state.confirmed.remove(channel))
            }
        };
        if is_wanted && !is_confirmed {
            sink.subscribe(channel).await?;
            let mut state = self.state.lock();
            state.confirmed.insert(channel.to_owned());
            for listener in state.listeners.get(channel).into_iter().flatten() {
                listener.subscribed();
            }
        } else if is_confirmed && !is_wanted {
            sink.unsubscribe(channel).await?;
        }
        Ok(())
    }
}
