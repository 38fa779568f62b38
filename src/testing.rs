//! A private Redis for your own tests.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// Another process can take a free port before the server does.
const PORT_ATTEMPTS: usize = 10;

/// A `redis-server` or `valkey-server` on a free loopback port, with nothing saved to disk. It is
/// killed when this is dropped. The variable `REDIS_SERVER` picks another binary.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use redisson_queue::{Client, testing::RedisServer};
///
/// let server = RedisServer::start()?;
/// let client = Client::connect(server.url()).await?;
/// assert!(client.health().await.connected);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct RedisServer {
    process: Child,
    port: u16,
    dir: tempfile::TempDir,
    is_sentinel: bool,
}

impl RedisServer {
    /// Starts one, and waits until it answers.
    ///
    /// # Errors
    /// If none is installed, with the command that installs one; or with its log if it exits.
    pub fn start() -> io::Result<Self> {
        Self::start_with("")
    }

    /// Starts one with more lines of `redis.conf`, such as `requirepass secret`. With a `sentinel`
    /// line, it is a Sentinel.
    pub fn start_with(config: &str) -> io::Result<Self> {
        let is_sentinel = config.lines().any(|line| line.starts_with("sentinel "));
        let saving = if is_sentinel { "" } else { "save \"\"" };
        let mut attempts = 0;
        loop {
            let (dir, port) = (tempfile::tempdir()?, free_port()?);
            fs::write(
                dir.path().join("redis.conf"),
                format!("bind 127.0.0.1\nport {port}\n{saving}\n{config}\n"),
            )?;
            let mut server =
                Self { process: spawn(dir.path(), is_sentinel)?, port, dir, is_sentinel };
            attempts += 1;
            match server.wait_until_up() {
                Err(error) if attempts < PORT_ATTEMPTS && error.to_string().contains("in use") => {}
                outcome => return outcome.map(|()| server),
            }
        }
    }

    /// The URL in the variable `REDIS_URL` or, without it, that of a new server to keep alive.
    pub fn from_env_or_start() -> io::Result<(String, Option<Self>)> {
        match std::env::var("REDIS_URL") {
            Ok(url) if !url.is_empty() => Ok((url, None)),
            _ => Self::start().map(|server| (server.url(), Some(server))),
        }
    }

    /// `redis://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Its process id, for sending it signals.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Kills it, as a crash would.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Kills it, and starts it again on the same port and with the same files.
    pub fn restart(&mut self) -> io::Result<()> {
        self.kill();
        self.process = spawn(self.dir.path(), self.is_sentinel)?;
        self.wait_until_up()
    }

    fn wait_until_up(&mut self) -> io::Result<()> {
        let started = Instant::now();
        loop {
            let log = fs::read_to_string(self.dir.path().join("log")).unwrap_or_default();
            if self.process.try_wait()?.is_some() || started.elapsed() > START_TIMEOUT {
                let log = fs::read_to_string(self.dir.path().join("log"))?;
                return Err(io::Error::other(format!("the Redis server did not start:\n{log}")));
            }
            // An answer alone could come from whoever took the port.
            let listening = log.contains("Ready to accept") || log.contains("+monitor");
            if listening && self.answers().is_ok() {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn answers(&self) -> io::Result<()> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_read_timeout(Some(START_TIMEOUT))?;
        stream.write_all(b"PING\r\n")?;
        stream.read_exact(&mut [0])
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Stays below the ports that outgoing sockets get, so that it is still free at a restart, and so
/// does the Cluster port 10,000 above it.
fn free_port() -> io::Result<u16> {
    let bind = |_| TcpListener::bind((Ipv4Addr::LOCALHOST, fastrand::u16(12_000..22_000))).ok();
    (0..100)
        .find_map(bind)
        .ok_or_else(|| io::Error::other("no free port"))?
        .local_addr()
        .map(|at| at.port())
}

fn spawn(dir: &Path, is_sentinel: bool) -> io::Result<Child> {
    let names = match std::env::var_os("REDIS_SERVER") {
        Some(chosen) => vec![PathBuf::from(chosen)],
        None => vec!["redis-server".into(), "valkey-server".into()],
    };
    let binary = names.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
        let message = format!(
            "{names:?} not found: run `apt-get install redis-server` or `brew install redis`"
        );
        io::Error::new(io::ErrorKind::NotFound, message)
    })?;
    let log = File::create(dir.join("log"))?;
    let mut command = Command::new(binary);
    command.arg(dir.join("redis.conf")).args(is_sentinel.then_some("--sentinel")).current_dir(dir);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
}
