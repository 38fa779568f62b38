//! What most tests and the API's examples start with: a private Redis, a client and a queue.

use std::borrow::Borrow;
use std::error::Error;

use futures::TryStreamExt;
use redisson_queue::codec::{Codec, StringCodec};
use redisson_queue::inspect::{Item, Problem, Severity, State, Stats};
use redisson_queue::testing::RedisServer;
use redisson_queue::{BlockingQueue, Client, ClientBuilder};

use crate::relay::Relay;
use crate::{HOUR, Raw, until};

pub type Queue = BlockingQueue<String>;

/// A private server, a client, and its queue `q` of strings.
pub struct Site {
    pub client: Client,
    pub queue: Queue,
    pub server: RedisServer,
}

impl Raw for Site {
    fn server(&self) -> &RedisServer {
        &self.server
    }
}

pub async fn open(builder: ClientBuilder) -> (Client, Queue) {
    let client = builder.connect().await.unwrap();
    let queue = client.blocking_queue("q", StringCodec).unwrap();
    (client, queue)
}

impl Site {
    /// The fallback timer is as good as off, so whatever is delivered shows that a wake-up worked.
    pub async fn start() -> Self {
        Self::with("", |builder| builder.fallback_interval(HOUR)).await
    }

    /// Nothing moves unless the test moves it.
    pub async fn passive() -> Self {
        Self::with("", |builder| builder.transfer(false)).await
    }

    /// A passive site whose queue has these values ready.
    pub async fn with_ready(values: impl IntoIterator<Item = impl Borrow<String>>) -> Self {
        let site = Self::passive().await;
        site.queue.put_many(values).await.unwrap();
        site
    }

    pub async fn with(config: &str, adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Self {
        let server = RedisServer::start_with(config).unwrap();
        let (client, queue) = open(adjust(Client::builder().url(server.url()))).await;
        Self { client, queue, server }
    }

    /// Any queue, through the site's client.
    pub fn open<T>(&self, name: &str, codec: impl Codec<T>) -> BlockingQueue<T> {
        self.client.blocking_queue(name, codec).unwrap()
    }

    pub async fn listed(&self, state: State) -> Vec<Item> {
        self.client.inspector().list("q", state).unwrap().try_collect().await.unwrap()
    }

    pub async fn dead_letters(&self) -> Vec<String> {
        let letters = self.listed(State::Dead).await;
        letters.into_iter().map(|letter| String::from_utf8(letter.payload).unwrap()).collect()
    }

    pub async fn stats(&self) -> Stats {
        self.client.inspector().stats("q").await.unwrap()
    }

    /// The doctor's findings on `q`, without those on the server.
    pub async fn problems(&self) -> Vec<(Problem, Severity)> {
        let findings = self.client.inspector().diagnose(&["q"]).await.unwrap();
        let of_queue = findings.iter().filter(|it| it.queue.is_some());
        of_queue.map(|it| (it.problem, it.severity)).collect()
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn builder(&self) -> ClientBuilder {
        Client::builder().url(self.url()).fallback_interval(HOUR)
    }

    /// Another client, which runs no transfer task.
    pub async fn producer(&self) -> Queue {
        open(self.builder().transfer(false)).await.1
    }

    /// Another client and its queue `q`, which reach the server through a relay.
    pub async fn relayed(
        &self,
        adjust: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> (Relay, Client, Queue) {
        let relay = Relay::to(self.server.port()).await;
        let (client, queue) = open(adjust(Client::builder().url(relay.url()))).await;
        (relay, client, queue)
    }

    /// Starts the transfer task, and waits until it has subscribed and made its run for that.
    pub async fn settle(&self) {
        drop(self.queue.delayed());
        until(async || self.subscribers() > 0 && self.client.health().await.subscribed).await;
        let mut last = None;
        until(async || {
            let now = self.client.health().await.last_transfer;
            std::mem::replace(&mut last, now) == now && now.is_some()
        })
        .await;
    }
}

/// Gives `body` a client of a private Redis. An example calls this in a line that its docs do not show.
#[tokio::main]
pub async fn example(body: impl AsyncFnOnce(Client) -> Result<(), Box<dyn Error>>) {
    let server = RedisServer::start().unwrap();
    body(Client::connect(server.url()).await.unwrap()).await.unwrap();
}
