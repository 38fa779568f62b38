//! One socket to one server. We open it ourselves, so as to know when it has closed.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use redis::aio::{MultiplexedConnection, PubSub};
use redis::{AsyncConnectionConfig, Cmd, RedisConnectionInfo, RedisError, RedisResult, Value};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_util::task::AbortOnDropHandle;

use super::fault::{self, Fault};
use super::settings::{Address, Login, Settings};
use crate::{Error, ErrorKind, Result};

/// Under the idle limits of common load balancers.
const KEEPALIVE: Duration = Duration::from_secs(30);

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

/// The socket closes with the last clone.
#[derive(Clone)]
pub(crate) struct Link(Arc<Open>);

struct Open {
    address: Address,
    connection: MultiplexedConnection,
    driver: AbortOnDropHandle<()>,
    retired: AtomicBool,
}

impl Link {
    pub(super) fn address(&self) -> &Address {
        &self.0.address
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.0.retired.load(Ordering::Relaxed) && !self.0.driver.is_finished()
    }

    /// Keeps new calls off it. Calls under way still get their replies.
    pub(super) fn retire(&self) {
        self.0.retired.store(true, Ordering::Relaxed);
    }

    /// Closes the socket, which is the one way to withdraw a blocked command that needs no rights.
    pub(crate) async fn hang_up(self) {
        self.0.driver.abort();
        while !self.0.driver.is_finished() {
            tokio::task::yield_now().await;
        }
    }

    pub(super) async fn send(&self, command: &Cmd) -> RedisResult<Value> {
        self.0.connection.clone().send_packed_command(command).await?.extract_error()
    }
}

pub(super) struct Dialer {
    pub settings: Settings,
    #[cfg(feature = "tls")]
    tls: Option<super::tls::Connector>,
}

impl Dialer {
    pub(super) fn new(settings: Settings) -> Result<Self> {
        Ok(Self {
            #[cfg(feature = "tls")]
            tls: settings
                .tls
                .as_ref()
                .map(|tls| super::tls::Connector::new(tls, &settings.addresses))
                .transpose()?,
            settings,
        })
    }

    pub(super) async fn server(&self, address: &Address) -> Result<Link, Fault> {
        self.link(address, &self.settings.login, self.settings.database).await
    }

    pub(super) async fn link(
        &self,
        address: &Address,
        login: &Login,
        db: u32,
    ) -> Result<Link, Fault> {
        let hello = hello(login, db);
        // The crate's own limit would throw away the reply to a blocking pop.
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let greet = async |socket| {
            let (connection, driver) =
                MultiplexedConnection::new_with_config(&hello, socket, config).await?;
            let driver = AbortOnDropHandle::new(tokio::spawn(driver));
            // A frozen server still accepts sockets, and would run their pops after we have hung up.
            // Any reply shows that it is awake, a refusal too.
            connection.clone().send_packed_command(&redis::cmd("PING")).await?;
            let (address, retired) = (address.clone(), AtomicBool::new(false));
            Ok(Link(Arc::new(Open { address, connection, driver, retired })))
        };
        self.open(address, greet).await
    }

    pub(super) async fn pubsub(&self, address: &Address) -> Result<PubSub, Fault> {
        let hello = hello(&self.settings.login, 0);
        self.open(address, |socket| PubSub::new(&hello, socket)).await
    }

    async fn open<C, F: Future<Output = RedisResult<C>>>(
        &self,
        address: &Address,
        greet: impl FnOnce(Box<dyn Socket>) -> F,
    ) -> Result<C, Fault> {
        let attempt = async { greet(self.socket(address).await?).await };
        let timed_out = |_| Err(io::Error::from(io::ErrorKind::TimedOut).into());
        let outcome = tokio::time::timeout(self.settings.connect_timeout, attempt).await;
        outcome.unwrap_or_else(timed_out).map_err(|error| refusal(address, &error))
    }

    async fn socket(&self, address: &Address) -> io::Result<Box<dyn Socket>> {
        match address {
            Address::Tcp(host, port) => {
                let stream = TcpStream::connect((host.as_str(), *port)).await?;
                stream.set_nodelay(true)?;
                let keepalive = socket2::TcpKeepalive::new().with_time(KEEPALIVE);
                socket2::SockRef::from(&stream).set_tcp_keepalive(&keepalive)?;
                #[cfg(feature = "tls")]
                if let Some(tls) = &self.tls {
                    return Ok(Box::new(tls.handshake(host, stream).await?));
                }
                Ok(Box::new(stream))
            }
            #[cfg(unix)]
            Address::Unix(path) => Ok(Box::new(tokio::net::UnixStream::connect(path).await?)),
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

fn hello(login: &Login, database: u32) -> RedisConnectionInfo {
    let mut hello = RedisConnectionInfo::default().set_skip_set_lib_name().set_db(database.into());
    if let Some(username) = &login.username {
        // A user without a password still has to log in, and any password will do.
        hello = hello.set_username(username).set_password("");
    }
    match &login.password {
        Some(password) => hello.set_password(password),
        None => hello,
    }
}

fn refusal(address: &Address, error: &RedisError) -> Fault {
    let text = error.to_string();
    let failed =
        |kind, why: &str| Error::new(kind, format_args!("cannot connect to {address}: {why}"));
    if text.contains("max number of clients") {
        Fault::NotRun(failed(ErrorKind::Unavailable, "the server has reached maxclients"))
    } else if error.kind() == redis::ErrorKind::AuthenticationFailed {
        // The server's own words may repeat the password.
        let why = if text.contains("without any password") || text.contains("no password is set") {
            "a password was given, but the server has none"
        } else {
            "authentication failed: wrong user name or password"
        };
        Fault::Refused(failed(ErrorKind::Denied, why))
    } else if text.contains("Authentication required") {
        Fault::Refused(failed(ErrorKind::Denied, "authentication failed: a password is required"))
    } else if text.contains("switch database") && !text.contains("busy") {
        Fault::Refused(failed(ErrorKind::InvalidInput, fault::without_arguments(&text)))
    } else {
        Fault::NotRun(failed(ErrorKind::Unavailable, fault::without_arguments(&text)))
    }
}
