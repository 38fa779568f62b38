//! What most tests start with: a private Redis, a client and a queue.

use redisson_queue::codec::StringCodec;
use redisson_queue::inspect::{Problem, Severity};
use redisson_queue::testing::RedisServer;
use redisson_queue::{BlockingQueue, Client, ClientBuilder};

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

    pub async fn with(config: &str, adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Self {
        let server = RedisServer::start_with(config).unwrap();
        let (client, queue) = open(adjust(Client::builder().url(server.url()))).await;
        Self { client, queue, server }
    }

    pub async fn stats(&self) -> redisson_queue::inspect::Stats {
        self.client.inspector().stats("q").await.unwrap()
    }

    /// The doctor's findings on `q`, without those on the server.
    pub async fn problems(&self) -> Vec<(Problem, Severity)> {
        let findings = self.client.inspector().diagnose(&["q"]).await.unwrap();
        findings
            .iter()
            .filter(|it| it.queue.is_some())
            .map(|it| (it.problem, it.severity))
            .collect()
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
