//! Drives `compat.Peer`: a Java service with real Redisson.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::{java, soon};

pub struct Java {
    _process: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Java {
    /// The newest Redisson, with `StringCodec`.
    pub async fn start(url: &str) -> Self {
        Self::with(java::LATEST, url, "string").await
    }

    pub async fn with(version: &str, url: &str, codec: &str) -> Self {
        let mut command = Command::from(java::command(version, "compat.Peer"));
        command.args([url, codec]).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn().unwrap();
        let (input, output) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
        let mut java = Self { _process: process, input, output: BufReader::new(output).lines() };
        assert_eq!(java.reply().await, "ready");
        java
    }

    /// The words are a verb and its arguments, for the queue `q`.
    pub async fn call(&mut self, words: &str) -> String {
        self.call_on("q", words).await
    }

    pub async fn call_on(&mut self, queue: &str, words: &str) -> String {
        let mut words: Vec<_> = words.split(' ').collect();
        words.insert(1, queue);
        self.input.write_all((words.join("\t") + "\n").as_bytes()).await.unwrap();
        self.reply().await
    }

    pub async fn list(&mut self, words: &str) -> Vec<String> {
        self.call(words).await.split_terminator('\t').map(str::to_owned).collect()
    }

    async fn reply(&mut self) -> String {
        let reply = soon(self.output.next_line()).await.unwrap().expect("the JVM exited");
        assert!(!reply.starts_with("error: "), "{reply}");
        reply
    }
}
