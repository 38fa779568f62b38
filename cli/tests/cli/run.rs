//! Runs the command.

use std::process::{Output, Stdio};

pub use test_support::http::free_port;
use test_support::{Site, http, signal, soon, until};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, Command};

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn of(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { code: output.status.code().unwrap_or(-1), out, err }
    }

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

/// The option for the schema of `com.shop.Order`.
pub const ORDER_SCHEMA: &str = "--schema ../examples/java_objects/order.schema";

/// `words` are split at spaces.
pub fn command(site: &Site, words: &str) -> Command {
    command_under("", site, words)
}

/// Runs the command by way of another program, such as `nohup`. `wrapper` may have arguments.
pub fn command_under(wrapper: &str, site: &Site, words: &str) -> Command {
    let program = env!("CARGO_BIN_EXE_redisson-queue");
    let mut words = wrapper.split_whitespace().chain([program]).chain(words.split(' '));
    let mut command = Command::new(words.next().unwrap());
    command.args(words).env("REDIS_URL", site.url()).env_remove("RUST_LOG").kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn start(site: &Site, words: &str) -> Child {
    command(site, words).spawn().unwrap()
}

pub async fn finish(child: Child) -> Outcome {
    Outcome::of(soon(child.wait_with_output()).await.unwrap())
}

pub async fn run(command: &mut Command) -> Outcome {
    finish(command.spawn().unwrap()).await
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

/// Like [`cli`], with a file as stdout.
pub async fn into_file(site: &Site, words: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = run(command(site, words).stdout(file.reopen().unwrap())).await;
    Outcome { out: std::fs::read_to_string(file).unwrap(), ..outcome }
}

/// Takes a child's stdout or stderr, to read it line by line.
pub fn lines<R: AsyncRead>(pipe: &mut Option<R>) -> Lines<BufReader<R>> {
    BufReader::new(pipe.take().unwrap()).lines()
}

pub async fn next(lines: &mut Lines<BufReader<impl AsyncRead + Unpin>>) -> String {
    soon(lines.next_line()).await.unwrap().expect("one more line")
}

pub fn objects(lines: &str) -> Vec<serde_json::Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The page that `--metrics` serves.
pub async fn metrics(port: u16) -> String {
    http::get(port, "/metrics").await.unwrap().body
}

/// The first page of metrics that has all these lines, each after `redisson_queue_`.
pub async fn metrics_with(port: u16, lines: &[&str]) -> String {
    let mut page = String::new();
    until(async || {
        page = metrics(port).await;
        lines.iter().all(|line| page.contains(&format!("\nredisson_queue_{line}\n")))
    })
    .await;
    page
}

/// The ids of a process's children.
#[cfg(target_os = "linux")]
pub fn children(parent: u32) -> Vec<u32> {
    let folders = std::fs::read_dir("/proc").unwrap().flatten();
    let ids = folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok());
    ids.filter(|id| process_file(*id, "status").contains(&format!("\nPPid:\t{parent}\n"))).collect()
}

/// A file of `/proc`, with spaces between its words. It is empty if the process is gone.
#[cfg(target_os = "linux")]
pub fn process_file(id: u32, name: &str) -> String {
    let bytes = std::fs::read(format!("/proc/{id}/{name}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).replace('\0', " ")
}

/// A program and its arguments that run another as process 1, if this system allows that.
#[cfg(target_os = "linux")]
pub async fn as_process_1() -> Option<&'static str> {
    const UNSHARE: &str = "unshare --user --map-root-user --pid --fork --kill-child";
    let trial = Command::new("sh").args(["-c", &format!("{UNSHARE} true")]).status().await;
    if !trial.unwrap().success() {
        eprintln!("skipped: this system does not allow a new PID namespace");
        return None;
    }
    Some(UNSHARE)
}
