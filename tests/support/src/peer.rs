//! Drives `compat.Peer`: a Java service with real Redisson.

use crate::java::{self, JavaProcess};

pub struct Peer(JavaProcess);

impl Peer {
    /// The newest Redisson, with `StringCodec`.
    pub async fn start(url: &str) -> Self {
        Self::with(java::LATEST, url, "string").await
    }

    pub async fn with(version: &str, url: &str, codec: &str) -> Self {
        let mut command = java::command(version, "compat.Peer");
        let mut peer = Self(JavaProcess::start(command.args([url, codec])));
        assert_eq!(peer.reply().await, "ready");
        peer
    }

    /// The words are a verb and its arguments, for the queue `q`.
    pub async fn call(&mut self, words: &str) -> String {
        self.call_on("q", words).await
    }

    pub async fn call_on(&mut self, queue: &str, words: &str) -> String {
        let mut words: Vec<_> = words.split(' ').collect();
        words.insert(1, queue);
        self.0.send(&words.join("\t"));
        self.reply().await
    }

    pub async fn list(&mut self, words: &str) -> Vec<String> {
        self.call(words).await.split_terminator('\t').map(str::to_owned).collect()
    }

    async fn reply(&mut self) -> String {
        let reply = self.0.line_async().await;
        assert!(!reply.starts_with("error: "), "{reply}");
        reply
    }
}
