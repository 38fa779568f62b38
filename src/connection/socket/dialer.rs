//! Opens sockets and logs in. We open them ourselves, so as to see their traffic and their end.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use redis::aio::{MultiplexedConnection, PubSub};
use redis::{AsyncConnectionConfig, RedisConnectionInfo, RedisError, RedisResult};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::first_success::first_success;
use super::link::{Lifetime, Link};
use super::role::RoleCheck;
use super::traffic::{SilenceLimit, TrackedSocket, Traffic};
use crate::connection::fault::{self, Fault};
use crate::connection::login::current_login::{CurrentLogin, SocketLogin};
use crate::connection::settings::{Address, Login, Settings};
use crate::lifecycle::{Lifecycle, REMEMBERED, Troubles};
use crate::{Error, ErrorKind, Result};

/// The idle time before a TCP keepalive, which is under the idle limits of common load balancers.
const KEEPALIVE: Duration = Duration::from_secs(30);
/// The most unsent bytes to leave with the kernel. With megabytes there, a slow link would look
/// silent long before a large request has left.
#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 128 << 10;
/// How long a server that turned a socket away is left alone.
const HOLD_OFF: Duration = Duration::from_secs(1);

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

type Opened = (Box<dyn Socket>, Arc<Traffic>);

pub(crate) struct Dialer {
    pub settings: Settings,
    pub roles: RoleCheck,
    pub troubles: Troubles,
    /// Cancelled when `close` has run out of time. Each [`Lifetime::demoted`] of a master is its child.
    abandoned: CancellationToken,
    current_login: CurrentLogin,
    servers: Mutex<HashMap<Address, Server>>,
    #[cfg(feature = "tls")]
    tls: Option<crate::connection::tls::Connector>,
}

/// What all sockets to one address have in common.
struct Server {
    demoted: CancellationToken,
    last_failure: Option<(Instant, Failure)>,
}

#[derive(Clone)]
struct Failure {
    fault: Fault,
    /// Dialling again at once would only add to the load of the server, or of the provider.
    hold_off: bool,
}

impl Failure {
    fn is_denied(&self) -> bool {
        matches!(&self.fault, Fault::Refused(error) if error.kind() == ErrorKind::Denied)
    }
}

impl Dialer {
    pub(crate) fn new(settings: Settings, lifecycle: &Lifecycle) -> Result<Self> {
        Ok(Self {
            #[cfg(feature = "tls")]
            tls: (settings.tls.as_ref())
                .map(|tls| crate::connection::tls::Connector::new(tls, &settings.addresses))
                .transpose()?,
            settings,
            roles: RoleCheck::default(),
            troubles: lifecycle.troubles.clone(),
            abandoned: lifecycle.abandoned.clone(),
            current_login: CurrentLogin::default(),
            servers: Mutex::default(),
        })
    }

    /// A socket to a server that should be a master, outside a Cluster.
    pub(crate) async fn master(&self, address: &Address) -> Result<Link, Fault> {
        loop {
            let link = self.server(address).await?;
            let limit = SilenceLimit::of(self.settings.connect_timeout);
            match self.roles.is_replica(&link, limit).await {
                Ok(false) => return Ok(link),
                // Whoever names one replica may well want to read from it.
                Ok(true) if self.settings.names_one_server() => {
                    link.mark_as_replica();
                    return Ok(link);
                }
                Ok(true) => return Err(fault::replica(address)),
                Err(_) if self.roles.is_unproven() => {}
                Err(fault) => return Err(fault),
            }
        }
    }

    /// A socket to a server in any role.
    pub(crate) async fn server(&self, address: &Address) -> Result<Link, Fault> {
        let open = async |login: Login, lifetime| {
            self.link(address, &login, self.settings.database, lifetime).await
        };
        self.log_in(address, open).await
    }

    pub(crate) async fn pubsub(&self, address: &Address) -> Result<(PubSub, Lifetime), Fault> {
        let open = async |login: Login, lifetime| {
            let hello = hello(&login, 0);
            let greet = |(socket, _): Opened| async {
                let mut pubsub = PubSub::new(&hello, socket).await?;
                is_awake(pubsub.ping().await).map(|()| pubsub)
            };
            Ok((self.open(address, greet).await?, lifetime))
        };
        self.log_in(address, open).await
    }

    pub(crate) async fn sentinel(&self, address: &Address, login: &Login) -> Result<Link, Fault> {
        let lifetime = Lifetime { demoted: CancellationToken::new(), renew_at: None };
        self.link(address, login, 0, lifetime).await.map_err(|failure| failure.fault)
    }

    /// The login for a master, as it is now.
    pub(crate) async fn socket_login(&self) -> Result<SocketLogin> {
        self.current_login.for_new_socket(&self.settings, &self.troubles).await
    }

    /// Why new sockets to `address` fail, if they have just done so.
    pub(crate) fn recent_failure(&self, address: &Address) -> Option<Error> {
        let (when, failure) = self.servers.lock().get(address)?.last_failure.clone()?;
        (when.elapsed() < REMEMBERED).then(|| failure.fault.into())
    }

    pub(crate) fn forget_all_but(&self, is_kept: impl Fn(&Address) -> bool) {
        self.servers.lock().retain(|address, _| is_kept(address));
    }

    /// Runs `open` with the current login, and once more with a new one if a reused login is
    /// refused. A failure is remembered for `address`.
    async fn log_in<C, F: Future<Output = Result<C, Failure>>>(
        &self,
        address: &Address,
        open: impl Fn(Login, Lifetime) -> F,
    ) -> Result<C, Fault> {
        let demoted = self.admit(address)?;
        let mut may_retry = true;
        let outcome = loop {
            let current = match self.socket_login().await {
                Ok(current) => current,
                Err(error) => break Err(Failure { fault: Fault::Refused(error), hold_off: true }),
            };
            let lifetime = Lifetime { demoted: demoted.clone(), renew_at: current.renew_at };
            let outcome = open(current.login.clone(), lifetime).await;
            if outcome.is_ok() {
                current.mark_accepted();
            }
            if !outcome.as_ref().is_err_and(Failure::is_denied) {
                break outcome;
            }
            current.mark_refused();
            if !(current.is_reused && std::mem::take(&mut may_retry)) {
                break outcome;
            }
        };
        let outcome = outcome.map_err(|failure| match failure.fault {
            // The provider may have better credentials in a moment, so this is worth another try.
            Fault::Refused(error)
                if error.kind() == ErrorKind::Denied && self.settings.credentials.is_some() =>
            {
                Failure { fault: Fault::NotRun(error.passing()), hold_off: true }
            }
            _ => failure,
        });
        if let Some(server) = self.servers.lock().get_mut(address) {
            server.last_failure = outcome.as_ref().err().map(|it| (Instant::now(), it.clone()));
        }
        outcome.map_err(|failure| failure.fault)
    }

    /// Fails for [`HOLD_OFF`] after `address` has turned a socket away. Otherwise gives the
    /// [`Lifetime::demoted`] of a new socket to it.
    fn admit(&self, address: &Address) -> Result<CancellationToken, Fault> {
        let mut servers = self.servers.lock();
        let server = servers.entry(address.clone()).or_insert_with(|| Server {
            demoted: self.abandoned.child_token(),
            last_failure: None,
        });
        if let Some((when, failure)) = &server.last_failure
            && failure.hold_off
            && when.elapsed() < HOLD_OFF
        {
            return Err(failure.fault.clone());
        }
        if server.demoted.is_cancelled() {
            server.demoted = self.abandoned.child_token();
        }
        Ok(server.demoted.clone())
    }

    async fn link(
        &self,
        address: &Address,
        login: &Login,
        database: u32,
        lifetime: Lifetime,
    ) -> Result<Link, Failure> {
        let hello = hello(login, database);
        self.open(address, |opened| greet(opened, address, &hello, lifetime.clone())).await
    }

    async fn open<C, F: Future<Output = RedisResult<C>>>(
        &self,
        address: &Address,
        greet: impl Fn(Opened) -> F,
    ) -> Result<C, Failure> {
        let attempt = async {
            match address {
                Address::Tcp(host, port) => {
                    let resolved = lookup_host((host.as_str(), *port)).await?.collect();
                    self.open_any(host, resolved, greet).await
                }
                #[cfg(unix)]
                Address::Unix(path) => {
                    let (socket, traffic) =
                        TrackedSocket::new(tokio::net::UnixStream::connect(path).await?);
                    greet((Box::new(socket), traffic)).await
                }
                #[cfg(not(unix))]
                Address::Unix(_) => Err(io::Error::from(io::ErrorKind::Unsupported).into()),
            }
        };
        let timed_out = |_| Err(io::Error::from(io::ErrorKind::TimedOut).into());
        let outcome = timeout(self.settings.connect_timeout, attempt).await;
        outcome.unwrap_or_else(timed_out).map_err(|error| refusal(address, &error))
    }

    /// Opens a socket to the first of a host's addresses that answers `greet`. To be accepted is
    /// not enough, since a frozen server still accepts sockets.
    async fn open_any<C, F: Future<Output = RedisResult<C>>>(
        &self,
        host: &str,
        resolved: Vec<SocketAddr>,
        greet: impl Fn(Opened) -> F,
    ) -> RedisResult<C> {
        let greet = &greet;
        let attempt = |target| async move { greet(self.tcp(host, target).await?).await };
        let attempts: Vec<_> = resolved.into_iter().map(attempt).collect();
        first_success(attempts).await.map_err(|errors| {
            // A server's refusal tells more than an address at which nothing listens.
            let telling = errors.into_iter().min_by_key(RedisError::is_io_error);
            telling.unwrap_or_else(|| io::Error::other("the name has no address").into())
        })
    }

    #[cfg_attr(not(feature = "tls"), allow(unused_variables, reason = "only TLS needs the name"))]
    async fn tcp(&self, host: &str, target: SocketAddr) -> io::Result<Opened> {
        let stream = TcpStream::connect(target).await?;
        stream.set_nodelay(true)?;
        let options = socket2::SockRef::from(&stream);
        options.set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(KEEPALIVE))?;
        // Some sandboxes lack the option.
        #[cfg(target_os = "linux")]
        let _ = options.set_tcp_notsent_lowat(UNSENT_BYTES);
        let (socket, traffic) = TrackedSocket::new(stream);
        #[cfg(feature = "tls")]
        if let Some(tls) = &self.tls {
            return Ok((Box::new(tls.handshake(host, socket).await?), traffic));
        }
        Ok((Box::new(socket), traffic))
    }
}

async fn greet(
    (socket, traffic): Opened,
    address: &Address,
    hello: &RedisConnectionInfo,
    lifetime: Lifetime,
) -> RedisResult<Link> {
    // The `redis` crate's own timeout would throw away the reply to a blocking pop.
    let config = AsyncConnectionConfig::new().set_response_timeout(None);
    let (connection, driver) =
        MultiplexedConnection::new_with_config(hello, socket, config).await?;
    let link = Link::new(address.clone(), connection, driver, traffic, lifetime);
    is_awake(link.send(&redis::cmd("PING")).await).map(|()| link)
}

/// A frozen server still accepts sockets, and would run their pops after we have hung up. Any reply
/// to `PING` shows that it is awake, except one that refuses the socket itself.
fn is_awake(pong: RedisResult<redis::Value>) -> RedisResult<()> {
    match pong {
        Err(error) if matches!(error.code(), None | Some("NOAUTH")) || is_full(&error) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

fn is_full(error: &RedisError) -> bool {
    error.to_string().contains("max number of clients")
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

fn refusal(address: &Address, error: &RedisError) -> Failure {
    let text = error.to_string();
    let failed =
        |kind, why: &str| Error::new(kind, format_args!("cannot connect to {address}: {why}"));
    // A full server sends its reason and hangs up, and the reason can be lost in that.
    let hung_up = error.is_connection_dropped() && !error.is_connection_refusal();
    let fault = if is_full(error) {
        Fault::NotRun(failed(ErrorKind::Unavailable, "the server has reached maxclients"))
    } else if error.kind() == redis::ErrorKind::AuthenticationFailed {
        // The server's own words may repeat the password.
        let why = if text.contains("without any password") || text.contains("no password is set") {
            "a password was given, but the server has none"
        } else {
            "authentication failed: wrong user name or password"
        };
        Fault::Refused(failed(ErrorKind::Denied, why))
    } else if text.contains("Authentication required") || error.code() == Some("NOAUTH") {
        Fault::Refused(failed(ErrorKind::Denied, "authentication failed: a password is required"))
    } else if text.contains("switch database") && !text.contains("busy") {
        Fault::Refused(failed(ErrorKind::InvalidInput, fault::without_arguments(&text)))
    } else if hung_up {
        let hint = "a server hangs up at maxclients, or if it wants TLS or a client certificate";
        Fault::NotRun(failed(ErrorKind::Unavailable, &text).explained(hint))
    } else {
        Fault::NotRun(failed(ErrorKind::Unavailable, fault::without_arguments(&text)))
    };
    Failure { fault, hold_off: hung_up || is_full(error) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::RedisServer;

    #[tokio::test]
    async fn the_second_address_of_a_name_is_tried_while_the_first_is_frozen() {
        let servers = [(); 2].map(|()| RedisServer::start().unwrap());
        let freeze = format!("kill -STOP {}", servers[0].id());
        assert!(std::process::Command::new("sh").args(["-c", &freeze]).status().unwrap().success());

        let dialer = Dialer::new(Settings::default(), &Lifecycle::new()).unwrap();
        let resolved = servers.iter().map(|it| ([127, 0, 0, 1], it.port()).into()).collect();
        let (address, hello) = (Address::Tcp("redis".into(), 0), hello(&Login::default(), 0));
        let lifetime = Lifetime { demoted: CancellationToken::new(), renew_at: None };
        let opening =
            dialer.open_any("redis", resolved, |it| greet(it, &address, &hello, lifetime.clone()));
        let link = timeout(Duration::from_secs(30), opening).await.unwrap().unwrap();

        let info: redis::InfoDict =
            crate::connection::parse(link.send(&redis::cmd("INFO")).await.unwrap()).unwrap();
        assert_eq!(info.get("tcp_port"), Some(servers[1].port()));
    }
}
