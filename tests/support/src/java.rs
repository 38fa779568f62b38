//! Starts the programs in `compat/` on a chosen Redisson, and drives `compat.Peer`, a Java service.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::{checkout, output_of, soon};

pub const VERSIONS: [&str; 4] = ["3.17.7", "3.21.3", "3.52.0", LATEST];
/// The newest Redisson, and one that still writes the old entry layout.
pub const LATEST: &str = "4.8.0";
pub const OLD_LAYOUT: &str = VERSIONS[0];

/// Builds `compat/` if it is stale. The first element is the folder of its classes.
pub fn classpath(version: &str) -> String {
    static BUILT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(|e| e.into_inner());
    let build = || {
        let mut script = Command::new(checkout::path("compat/classpath"));
        output_of(script.arg(version)).trim().to_owned()
    };
    built.entry(version.to_owned()).or_insert_with(build).clone()
}

/// A JVM tuned to start quickly. The caller adds what it is to run.
pub fn jvm() -> Command {
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]);
    // A JVM prints its own warnings to stdout, where they would be taken for an answer.
    java.args(["-Xlog:disable", "-Xlog:all=warning:stderr"]);
    java
}

/// A JVM that runs a class of `compat/`.
pub fn command(version: &str, main_class: &str) -> Command {
    let mut java = jvm();
    java.args(["-cp", &classpath(version), main_class]);
    java
}

/// A running Java program that answers each line of its stdin with a line. Dropping it kills the JVM.
pub struct JavaProcess {
    child: Child,
    /// Shared with the thread that reads for [`Self::line_async`].
    output: Arc<Mutex<BufReader<ChildStdout>>>,
}

impl JavaProcess {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, output: Arc::new(Mutex::new(output)) }
    }

    /// Fails the test if Java throws an exception.
    #[track_caller]
    pub fn ask(&mut self, request: &str) -> String {
        let answer = self.try_ask(request);
        assert!(!answer.starts_with("error"), "{request:.300}: {answer}");
        answer
    }

    /// An exception is an answer that starts with `error`.
    #[track_caller]
    pub fn try_ask(&mut self, request: &str) -> String {
        self.send(request);
        let Some(answer) = read_line(&self.output) else {
            panic!("the JVM exited at {request:.300}")
        };
        answer.trim_end().to_owned()
    }

    pub fn send(&mut self, request: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    /// Blocks until Java has printed a line.
    pub fn line(&mut self) -> String {
        read_line(&self.output).expect("the JVM exited")
    }

    /// Like [`Self::line`], but the test's other futures go on meanwhile.
    pub async fn line_async(&mut self) -> String {
        let output = self.output.clone();
        let reading = tokio::task::spawn_blocking(move || read_line(&output));
        soon(reading).await.unwrap().expect("the JVM exited")
    }
}

impl Drop for JavaProcess {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn read_line(output: &Mutex<BufReader<ChildStdout>>) -> Option<String> {
    (&mut *output.lock().unwrap()).lines().next().map(Result::unwrap)
}

pub struct Peer(JavaProcess);

impl Peer {
    /// The newest Redisson, with `StringCodec`.
    pub async fn start(url: &str) -> Self {
        Self::with(LATEST, url, "string").await
    }

    pub async fn with(version: &str, url: &str, codec: &str) -> Self {
        let mut command = command(version, "compat.Peer");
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
