//! A private Redis for your own tests. Needs the feature `testing`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// How many ports to try. Another process can take a free port before the server binds it.
const PORT_ATTEMPTS: usize = 10;

/// A `redis-server` or `valkey-server` process on a free loopback port, which by default saves
/// nothing to disk. Dropping this value kills the process.
///
/// The program is looked up in `PATH`, unless the environment variable `REDIS_SERVER` names
/// another. The methods that start or kill the server block the calling thread.
///
/// # Examples
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use redisson_queue::{Client, testing::RedisServer};
///
/// let server = RedisServer::start()?;
/// assert_eq!(server.url(), format!("redis://127.0.0.1:{}", server.port()));
/// assert_ne!(server.id(), std::process::id());
///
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
    /// Starts a server, and waits until it answers.
    ///
    /// # Errors
    /// - [`io::ErrorKind::NotFound`] if no server is installed. The message has the command that
    ///   installs one.
    /// - [`io::ErrorKind::Other`] if no port is free, or if the server exits or does not answer
    ///   within 30 s. The message then has the server's log.
    /// - Any I/O error from writing the server's temporary folder or spawning the process.
    ///
    /// # Examples
    /// ```
    /// use redisson_queue::testing::RedisServer;
    ///
    /// let (first, second) = (RedisServer::start()?, RedisServer::start()?);
    /// assert_ne!(first.port(), second.port());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn start() -> io::Result<Self> {
        Self::start_with("")
    }

    /// Like [`start`](Self::start), with `config` added to the server's `redis.conf`. If a line of
    /// `config` starts with the word `sentinel`, the server runs as a Sentinel.
    ///
    /// # Errors
    /// As for [`start`](Self::start). A line that the server rejects makes it exit, which gives
    /// [`io::ErrorKind::Other`].
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use redisson_queue::{Client, ErrorKind, testing::RedisServer};
    ///
    /// let server = RedisServer::start_with("requirepass secret")?;
    /// assert_eq!(Client::connect(server.url()).await.unwrap_err().kind(), ErrorKind::Denied);
    /// Client::connect(format!("redis://:secret@127.0.0.1:{}", server.port())).await?;
    /// # Ok(()) }
    /// ```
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
                Err(error)
                    if attempts < PORT_ATTEMPTS && error.kind() == io::ErrorKind::AddrInUse => {}
                outcome => return outcome.map(|()| server),
            }
        }
    }

    /// Returns the URL in the environment variable `REDIS_URL`, and no server. If that variable is
    /// unset or empty, starts a server and returns it with its URL. Keep that server for as long as
    /// you use the URL.
    ///
    /// # Errors
    /// As for [`start`](Self::start), if a server has to be started.
    ///
    /// # Examples
    /// ```no_run
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use redisson_queue::{Client, testing::RedisServer};
    ///
    /// // A plain `_` would drop the server at once.
    /// let (url, _server) = RedisServer::from_env_or_start()?;
    /// let client = Client::connect(url).await?;
    /// # Ok(()) }
    /// ```
    pub fn from_env_or_start() -> io::Result<(String, Option<Self>)> {
        match std::env::var("REDIS_URL") {
            Ok(url) if !url.is_empty() => Ok((url, None)),
            _ => Self::start().map(|server| (server.url(), Some(server))),
        }
    }

    /// The server's URL, `redis://127.0.0.1:PORT`. It has no password, even if the server needs
    /// one.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// The TCP port on which the server listens. A [`restart`](Self::restart) keeps the port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The server's process id, for sending signals. A [`restart`](Self::restart) changes the id.
    #[doc(hidden)] // For this project's tests and benchmark.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Kills the server as a crash would, with no chance to save, and waits until the process has
    /// ended. Does nothing if the server is already dead.
    ///
    /// # Examples
    /// ```
    /// let mut server = redisson_queue::testing::RedisServer::start()?;
    /// server.kill();
    /// assert!(std::net::TcpStream::connect(("127.0.0.1", server.port())).is_err());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// [Kills](Self::kill) the server, starts it again on the same port and with the same files,
    /// and waits until it answers. Data survives only if the server had saved it to disk.
    ///
    /// # Errors
    /// As for [`start`](Self::start). If another process has taken the port meanwhile, the server
    /// exits, which gives [`io::ErrorKind::Other`].
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use redisson_queue::{Client, codec::LongCodec, testing::RedisServer};
    ///
    /// let mut server = RedisServer::start_with("appendonly yes\nappendfsync always")?;
    /// let orders = Client::connect(server.url()).await?.blocking_queue("orders", LongCodec)?;
    /// orders.put(&7).await?;
    ///
    /// server.restart()?;
    /// assert_eq!(orders.to_vec().await?, [7]);
    /// # Ok(()) }
    /// ```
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
                let kind = if log.contains("in use") {
                    io::ErrorKind::AddrInUse
                } else {
                    io::ErrorKind::Other
                };
                return Err(io::Error::new(
                    kind,
                    format!("the Redis server did not start:\n{log}"),
                ));
            }
            // Check the log too: an answer could come from another process that has taken the port.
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

/// Picks a port below the range that the system gives to outgoing sockets, so that no such socket takes
/// the port during a restart. A Cluster node also uses the port 10,000 higher, which is below that
/// range too.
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
