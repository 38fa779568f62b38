//! A client's settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::handle::Client;
use crate::connection::{
    Address, Connection, DEFAULT_PORT, Provider, SENTINEL_PORT, Settings, apply_url,
};
use crate::lifecycle::Lifecycle;
use crate::store::{Catalog, Prefix, server};
use crate::tasks::TaskOptions;
use crate::{Credentials, Error, ErrorKind, Result};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// Settings for a [`Client`], from [`Client::builder`]: Java's `Config`.
///
/// A later call overrides an earlier one. No setter fails: [`connect`](Self::connect) reports a bad
/// argument.
///
/// # Examples
/// ```no_run
/// # async fn example() -> redisson_queue::Result<()> {
/// let client = redisson_queue::Client::builder()
///     .host("redis.example.com")
///     .password("secret")
///     .database(2)
///     .prefix("shop:")
///     .connect()
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ClientBuilder {
    settings: Settings,
    prefix: Prefix,
    options: TaskOptions,
    /// The first bad argument that a setter got, which `connect` reports.
    mistake: Option<Error>,
}

impl Client {
    /// Connects to the Redis at `url` with default settings. This is Java's `Redisson.create`.
    /// [`ClientBuilder::url`] lists the forms of URL.
    ///
    /// # Errors
    /// Errors and cancel safety are as for [`ClientBuilder::connect`].
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// let client = redisson_queue::Client::connect(&url).await?;
    /// assert!(client.health().await.connected);
    /// # Ok(()) }
    /// ```
    pub async fn connect(url: impl AsRef<str>) -> Result<Self> {
        Self::builder().url(url).connect().await
    }

    /// Returns a builder for a client, which starts from `127.0.0.1:6379` and default settings.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// use std::time::Duration;
    ///
    /// let builder = redisson_queue::Client::builder().url(&url).prefix("shop:");
    /// let client = builder.retry_timeout(Duration::from_secs(10)).connect().await?;
    /// assert!(client.health().await.connected);
    /// # Ok(()) }
    /// ```
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }
}

impl ClientBuilder {
    /// Takes the address, and the login and database if it has them, from a URL.
    ///
    /// | Deployment | URL |
    /// |---|---|
    /// | one server, or any node of a Cluster | `redis://[[user]:password@]host[:port][/db]` |
    /// | Cluster nodes, or a master among replicas | `redis://host:port,host:port` |
    /// | Sentinel | `redis+sentinel://host:port,host:port/NAME[/db][?sentinel_password=...]` |
    /// | Unix socket | `redis+unix:///path[?db=1]` |
    ///
    /// `rediss` in place of `redis` turns TLS on, and `valkey` is the same as `redis`.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        self.try_to(|settings| apply_url(settings, url.as_ref()))
    }

    /// The host name or IP address of one server, in place of any Sentinels. Default: `127.0.0.1`.
    pub fn host(mut self, host: impl Into<String>) -> Self {
        let is_sentinel = self.settings.master_name.is_some();
        let port = if is_sentinel { DEFAULT_PORT } else { self.first_tcp().1 };
        self.settings.addresses = vec![Address::Tcp(host.into(), port)];
        self.settings.master_name = None;
        self
    }

    /// The port of one server. Default: 6379.
    pub fn port(mut self, port: u16) -> Self {
        self.settings.addresses = vec![Address::Tcp(self.first_tcp().0.to_owned(), port)];
        self
    }

    /// Several `host:port`s: nodes of a Cluster, or servers of which one is the master.
    pub fn addresses(self, addresses: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.set_addresses(None, addresses, DEFAULT_PORT)
    }

    /// The `host:port`s of Sentinels, and the name under which they know the master.
    pub fn sentinels(
        self,
        master_name: impl Into<String>,
        addresses: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        self.set_addresses(Some(master_name.into()), addresses, SENTINEL_PORT)
    }

    /// Whether to use only the one address that was given, even if that server is a node of a
    /// Cluster. Only the queues in that node's slots work then. Default: false.
    ///
    /// Set this for a Cluster node behind a tunnel. Otherwise the client first tries the addresses that
    /// the node announces, and uses the node alone only when those have failed. With Sentinels or
    /// several addresses, the setting has no effect.
    pub fn single_server(mut self, single: bool) -> Self {
        self.settings.single_server = single;
        self
    }

    /// The database number. Default: 0.
    pub fn database(mut self, database: u32) -> Self {
        self.settings.database = database;
        self
    }

    /// The ACL user to log in as. Without one, the client is Redis's `default` user.
    pub fn username(mut self, username: impl Into<String>) -> Self {
        self.settings.login.username = Some(username.into());
        self
    }

    /// The password to log in with. It replaces an earlier
    /// [`credentials_provider`](Self::credentials_provider).
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.settings.login.password = Some(password.into());
        self.settings.credentials = None;
        self
    }

    /// Gets the password from an async function, for passwords that are rotated and tokens that
    /// expire. The function's password wins over one in a URL or a config file.
    ///
    /// - All sockets log in with the same credentials. The client calls the function again when Redis
    ///   refuses them, or when they near their [expiry](Credentials::expires_at).
    /// - The function has the [retry timeout](Self::retry_timeout) to answer.
    /// - While the function fails, the client uses the last credentials until they expire. The
    ///   function's error is logged, so keep secrets out of its text.
    /// - If Redis refuses the new credentials too, the client keeps trying, as in an outage.
    ///
    /// # Examples
    /// ```no_run
    /// # async fn example() -> redisson_queue::Result<()> {
    /// use redisson_queue::{Client, Credentials};
    ///
    /// let read = async || {
    ///     let text = tokio::fs::read_to_string("/run/secrets/redis").await;
    ///     text.map(|password| Credentials::new(password.trim_end()))
    /// };
    /// let client = Client::builder().username("orders").credentials_provider(read).connect().await?;
    /// # Ok(()) }
    /// ```
    pub fn credentials_provider<F, E>(
        mut self,
        provide: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Credentials, E>> + Send + 'static,
        E: fmt::Display,
    {
        self.settings.credentials = Some(Provider::new(provide));
        self
    }

    /// The ACL user on the Sentinels.
    pub fn sentinel_username(mut self, username: impl Into<String>) -> Self {
        self.settings.sentinel_login.username = Some(username.into());
        self
    }

    /// The password of the Sentinels. By default, a Sentinel that asks for a password gets the
    /// master's password.
    pub fn sentinel_password(mut self, password: impl Into<String>) -> Self {
        self.settings.sentinel_login.password = Some(password.into());
        self
    }

    /// Turns TLS on, for Sentinels too.
    #[cfg(feature = "tls")]
    pub fn tls(mut self, tls: crate::Tls) -> Self {
        self.settings.tls = Some(tls);
        self
    }

    /// Text to put before every queue name, as a prefixing `NameMapper` does in Redisson.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = Prefix { text: prefix.into(), unless_present: false };
        self
    }

    /// How long opening one socket may take. Default: 5 s.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.settings.connect_timeout = timeout;
        self
    }

    /// How long the client waits for a reply on a silent socket, before it gives that socket up. A
    /// request or reply whose bytes are moving may take any time. Default: 5 s.
    pub fn response_timeout(mut self, timeout: Duration) -> Self {
        self.settings.response_timeout = timeout;
        self
    }

    /// How long a call keeps trying while Redis is away, before it fails with
    /// [`Unavailable`](ErrorKind::Unavailable). Zero means one attempt. Default: 30 s.
    ///
    /// A call gives up soon after this time: as soon as its socket has been silent for half a second.
    /// For a request over 64 KiB, the silence may last for the
    /// [response timeout](Self::response_timeout).
    ///
    /// A take without a timeout, a worker and a transfer task never stop trying.
    pub fn retry_timeout(mut self, timeout: Duration) -> Self {
        self.settings.retry_timeout = timeout;
        self
    }

    /// How often the client asks Redis even though nothing has woken it. This applies to a sleeping
    /// [transfer task](crate::DelayedQueue#the-transfer-task), to a blocked consumer and to the
    /// pub/sub socket. If the pub/sub message that announces a deadline is lost, the value is late
    /// by this much at most. Default: 5 s.
    pub fn fallback_interval(mut self, interval: Duration) -> Self {
        self.settings.fallback_interval = interval;
        self
    }

    /// Whether this client runs the [transfer task](crate::DelayedQueue#the-transfer-task) of the
    /// queues that it uses, which moves due values to the ready list. Default: true.
    ///
    /// Turn this off only if another process is sure to run those tasks: without one, no delayed
    /// value is delivered. Prefer a Rust process, since Redisson's task can sleep through a deadline.
    pub fn transfer(mut self, enabled: bool) -> Self {
        self.options.transfer = enabled;
        self
    }

    /// Makes each offer, put and lock wait until this many replicas have confirmed it. If they do not
    /// within the [retry timeout](Self::retry_timeout), the call fails with
    /// [`NotReplicated`](ErrorKind::NotReplicated). Zero never waits.
    ///
    /// By default these calls wait for one replica if the master has one online, and otherwise do not wait.
    pub fn min_replicas(mut self, replicas: usize) -> Self {
        self.options.min_replicas = Some(replicas);
        self
    }

    /// Whether takes and polls pop as Java's do, with `BLPOP`, and keep no copy in Redis. Default: false.
    ///
    /// Set this if you would rather lose a value than get it twice. The value is then lost if Redis's
    /// reply is lost, or if the process dies before the call has returned. By default, the value goes
    /// back to the queue in both cases.
    pub fn at_most_once(mut self, at_most_once: bool) -> Self {
        self.options.at_most_once = at_most_once;
        self
    }

    /// Whether each offer and put has to fit the values that its queue already has. Default: true.
    ///
    /// Turn this off only while a queue is meant to change its format. The check protects Java's
    /// consumers: Java pops a value before it decodes it, and so loses a value that it cannot read.
    ///
    /// - A value in another codec, of another kind or with a stale schema fails with
    ///   [`Encode`](ErrorKind::Encode).
    /// - A value that differs only in `useReferences`, or in the form of a `UUID`, is rewritten to match
    ///   the queue.
    /// - If the queue has no values and no known format, any value is accepted.
    pub fn guard_writes(mut self, enabled: bool) -> Self {
        self.options.guard_writes = enabled;
        self
    }

    /// How many bytes of offers and puts may wait in memory to be written, over all queues, up to
    /// 4 GiB. Default: 64 MiB.
    ///
    /// When the buffer is full, a call waits for room, and writes nothing if its future is dropped
    /// meanwhile. A queue that has no write under way may start a write even then, so that one dead
    /// master does not stop the writes to the others.
    pub fn write_buffer(mut self, bytes: usize) -> Self {
        let most = u32::try_from(tokio::sync::Semaphore::MAX_PERMITS).unwrap_or(u32::MAX);
        self.options.write_buffer = u32::try_from(bytes).unwrap_or(most).clamp(1, most);
        self
    }

    /// Connects to Redis with these settings. Each address is tried once, so that a wrong address
    /// fails at once. The client's background tasks will run on the current Tokio runtime.
    ///
    /// # Errors
    /// - [`InvalidInput`](ErrorKind::InvalidInput) for a bad URL, address or TLS file; for a
    ///   database or a Sentinel master that does not exist; for a timeout or fallback interval
    ///   above 24 hours; or if one of those, other than the retry timeout, is zero.
    /// - [`Unavailable`](ErrorKind::Unavailable) if no server answers.
    /// - [`Denied`](ErrorKind::Denied) if the user name or password is wrong or missing, or if the
    ///   [`credentials_provider`](Self::credentials_provider) fails.
    ///
    /// # Cancel safety
    /// Cancel safe: connecting changes no data in Redis.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// use std::time::Duration;
    /// use redisson_queue::{Client, ErrorKind};
    ///
    /// let builder = Client::builder().url(&url);
    /// assert!(builder.clone().connect().await.is_ok());
    /// let error = builder.connect_timeout(Duration::ZERO).connect().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::InvalidInput);
    /// # Ok(()) }
    /// ```
    pub async fn connect(self) -> Result<Client> {
        self.check()?;
        let connection = Connection::open(self.settings, Arc::new(Lifecycle::new())).await?;
        let catalog = Catalog::new(Arc::new(connection), self.prefix);
        check_first_master(&catalog).await?;
        Ok(Client::new(catalog, self.options))
    }

    /// Makes the client at once, and connects in the background, so that a service can start before
    /// Redis is up. The client's background tasks will run on the current Tokio runtime.
    ///
    /// Until Redis has been reached, the client behaves as in an outage: takes and workers wait, and
    /// other calls keep trying for the [retry timeout](Self::retry_timeout). So look for a wrong address
    /// or password in [`Client::health`]; this call does not report them.
    ///
    /// A Cluster cannot hold a queue whose name has empty or unbalanced braces. If you open such a queue
    /// before the client has reached the Cluster, opening succeeds, and the queue's calls fail.
    ///
    /// # Errors
    /// [`InvalidInput`](ErrorKind::InvalidInput) for a bad URL, address, TLS file or timeout, as
    /// for [`connect`](Self::connect), and if this is called outside a Tokio runtime.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let mut server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// server.kill();
    /// let client = redisson_queue::Client::builder().url(&url).connect_lazy()?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// assert!(!client.health().await.connected);
    ///
    /// server.restart()?;
    /// orders.put(&7).await?;
    /// # Ok(()) }
    /// ```
    pub fn connect_lazy(self) -> Result<Client> {
        self.check()?;
        if tokio::runtime::Handle::try_current().is_err() {
            return Err(Error::invalid("a client has to be made inside a Tokio runtime"));
        }
        let connection = Connection::open_lazily(self.settings, Arc::new(Lifecycle::new()))?;
        Ok(Client::new(Catalog::new(Arc::new(connection), self.prefix), self.options))
    }

    fn check(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        let settings = &self.settings;
        let spans =
            [settings.connect_timeout, settings.response_timeout, settings.fallback_interval];
        if spans.contains(&Duration::ZERO) {
            return Err(Error::invalid("a timeout or the fallback interval is zero"));
        }
        if spans.into_iter().chain([settings.retry_timeout]).any(|span| span > LONGEST_TIMEOUT) {
            return Err(Error::invalid("a timeout or the fallback interval is above 24 hours"));
        }
        Ok(())
    }

    /// Starts from what a config file says.
    #[cfg(feature = "config")]
    pub(crate) fn with(settings: Settings, prefix: Prefix) -> Self {
        Self { settings, prefix, ..Self::default() }
    }

    fn first_tcp(&self) -> (&str, u16) {
        match self.settings.addresses.first() {
            Some(Address::Tcp(host, port)) => (host, *port),
            _ => ("127.0.0.1", DEFAULT_PORT),
        }
    }

    fn set_addresses(
        self,
        master_name: Option<String>,
        addresses: impl IntoIterator<Item = impl AsRef<str>>,
        port: u16,
    ) -> Self {
        self.try_to(|settings| {
            let parsed =
                addresses.into_iter().map(|text| Address::parse(text.as_ref().trim(), port));
            settings.addresses = parsed.collect::<Result<_>>()?;
            settings.master_name = master_name;
            Ok(())
        })
    }

    /// Applies `change`, and keeps its error for `connect`, since setters do not fail.
    fn try_to(mut self, change: impl FnOnce(&mut Settings) -> Result<()>) -> Self {
        let outcome = change(&mut self.settings);
        self.mistake = self.mistake.or(outcome.err());
        self
    }
}

/// Makes the first call to a master, so that `connect` reports a bad login or address. The call also
/// reads Redis's clock.
async fn check_first_master(catalog: &Catalog) -> Result<()> {
    let connection = &catalog.connection;
    let masters = connection.topology.masters();
    let Some(master) = masters.first() else { return Ok(()) };
    match server::clock_skew(catalog, master).await {
        // An ACL or a proxy may refuse TIME, which no queue needs.
        Err(error) if error.is_forbidden() => Ok(()),
        // One master that is down does not keep the client from using the others.
        Err(error)
            if error.kind() == ErrorKind::Unavailable && connection.topology.is_cluster() =>
        {
            Ok(())
        }
        outcome => outcome.map(drop),
    }
}
