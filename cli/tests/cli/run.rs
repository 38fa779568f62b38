//! Runs the command.

use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

pub use crate::support::http::free_port;
use crate::support::{Site, http, java, signal, soon};

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Outcome {
    /// Its stdout, given that it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) -> String {
        assert!(self.code == code && self.err.contains(cause), "{self:?}");
        self.out
    }
}

/// `words` are split at spaces.
pub fn command(site: &Site, words: &str) -> Command {
    command_of(env!("CARGO_BIN_EXE_redisson-queue"), site, words)
}

pub fn command_of(program: &str, site: &Site, words: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(words.split(' '))
        .env("REDIS_URL", site.url())
        .env_remove("RUST_LOG")
        .kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn start(site: &Site, words: &str) -> Child {
    command(site, words).spawn().unwrap()
}

pub async fn finish(child: Child) -> Outcome {
    let output = soon(child.wait_with_output()).await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        code: output.status.code().unwrap_or(-1),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

pub async fn terminate(child: Child) -> Outcome {
    signal(child.id().unwrap(), "TERM");
    finish(child).await
}

pub async fn cli(site: &Site, words: &str) -> Outcome {
    piped(site, words, "").await
}

pub async fn piped(site: &Site, words: &str, input: impl AsRef<[u8]>) -> Outcome {
    let mut child = start(site, words);
    let mut stdin = child.stdin.take().unwrap();
    tokio::join!(finish(child), async move { stdin.write_all(input.as_ref()).await }).0
}

pub fn objects(lines: &str) -> Vec<serde_json::Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The page that `--metrics` serves.
pub async fn metrics(port: u16) -> String {
    http::get(port, "/metrics").await.unwrap().body
}

/// The command of release 0.1.0.
pub fn first_release() -> String {
    let built = std::process::Command::new(java::compat_dir().join("released")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    String::from_utf8(built.stdout).unwrap().trim().to_owned()
}
