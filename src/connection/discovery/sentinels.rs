//! Asks Sentinels for the master, as Redis's Sentinel client spec describes.
//!
//! The spec stays with the first Sentinel that answers. One that is cut off from the others answers
//! too, with an old master that still calls itself one. So here they take turns, and the answer
//! with the highest config epoch wins, as it does among the Sentinels themselves.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use redis::cmd;
use tokio::time::{Instant, timeout};

use super::{KeptLinks, combine};
use crate::connection::socket::dialer::Dialer;
use crate::connection::socket::first_success::{NEXT_AFTER, first_success};
use crate::connection::socket::traffic::SilenceLimit;
use crate::connection::{Address, Fault, Link, Login, Provider, Settings};
use crate::{Error, ErrorKind, Result};

/// How often Sentinels are asked for their peers.
const PEERS_INTERVAL: Duration = Duration::from_secs(5);
/// How long the answer of a Sentinel that has gone silent still counts, once calls fail.
const REPORT_LIFETIME: Duration = Duration::from_secs(10);
/// How long a discovered Sentinel may be silent before it is forgotten.
const PEER_LIFETIME: Duration = Duration::from_secs(600);

type Fields = HashMap<String, String>;

pub(super) struct Sentinels {
    dialer: Arc<Dialer>,
    name: String,
    /// The next one to ask comes first.
    known: Vec<Sentinel>,
    links: KeptLinks,
    master: Option<Address>,
    peers_listed: Option<Instant>,
}

struct Sentinel {
    address: Address,
    /// When it last answered, or else when we learnt of it.
    heard: Instant,
    report: Option<Report>,
}

/// Which server one Sentinel takes for the master.
struct Report {
    master: Address,
    /// The config epoch, which each failover raises.
    epoch: u64,
}

struct Answer {
    sentinel: Address,
    report: Report,
    peers: Vec<Address>,
}

impl Sentinels {
    pub(super) fn new(dialer: Arc<Dialer>, name: String) -> Self {
        let given = dialer.settings.addresses.clone();
        let links = KeptLinks::default();
        let mut this =
            Self { dialer, name, known: Vec::new(), links, master: None, peers_listed: None };
        this.learn_of(given);
        this
    }

    pub(super) async fn discover(&mut self, calls_fail: bool) -> Result<Address> {
        let is_first = self.master.is_none();
        let known_before = self.known.len();
        self.poll(calls_fail || is_first).await?;
        if is_first && self.known.len() > known_before {
            // Ask the new Sentinels too, since those that the user gave may all be out of date.
            self.poll(true).await?;
        }

        let given = &self.dialer.settings.addresses;
        self.known.retain(|it| it.heard.elapsed() < PEER_LIFETIME || given.contains(&it.address));
        self.links.retain(|address| self.known.iter().any(|it| it.address == *address));
        for sentinel in &mut self.known {
            // Epochs start again when Sentinels are replaced, so a high one must not count for ever.
            sentinel.report.take_if(|_| calls_fail && sentinel.heard.elapsed() > REPORT_LIFETIME);
        }
        let master = self.choose(calls_fail).await.ok_or_else(|| combine(Vec::new()))?;
        Ok(self.master.insert(master).clone())
    }

    /// Notes the answers of all Sentinels if `everyone` is true, or else of the next that gives one.
    async fn poll(&mut self, everyone: bool) -> Result<()> {
        let with_peers = self.dialer.settings.discover_sentinels
            && self.peers_listed.is_none_or(|at| at.elapsed() > PEERS_INTERVAL);
        let ask_all = || async {
            let asks: Vec<_> =
                self.known.iter().map(|it| self.ask(&it.address, with_peers)).collect();
            match everyone {
                true => all_prompt_answers(asks).await,
                false => first_success(asks).await.map(|answer| vec![answer]),
            }
        };
        let Settings { credentials, sentinel_login, .. } = &self.dialer.settings;
        let provider = credentials.as_ref().filter(|_| sentinel_login.password.is_none());
        let reused = provider.and_then(Provider::current);
        let mut answers = ask_all().await;
        // One Sentinel may just have another password. Ours is in doubt only if none lets us in.
        if let (Err(errors), Some(reused)) = (&answers, reused)
            && errors.iter().any(|error| error.kind() == ErrorKind::Denied)
        {
            reused.mark_refused();
            answers = ask_all().await;
        }
        let answers = answers.map_err(|errors| match combine(errors) {
            error if error.kind() == ErrorKind::Unavailable => {
                error.explained("no Sentinel answers")
            }
            error => error,
        })?;
        if with_peers {
            self.peers_listed = Some(Instant::now());
        }
        for Answer { sentinel, report, peers } in answers {
            if let Some(known) = self.known.iter_mut().find(|it| it.address == sentinel) {
                known.heard = Instant::now();
                known.report = Some(report);
            }
            self.learn_of(peers);
        }
        self.known.rotate_left(1);
        Ok(())
    }

    fn learn_of(&mut self, addresses: Vec<Address>) {
        for address in addresses {
            if self.known.iter().all(|known| known.address != address) {
                self.known.push(Sentinel { address, heard: Instant::now(), report: None });
            }
        }
    }

    /// The master of the highest epoch. Among several, one that says that it is a master.
    async fn choose(&self, calls_fail: bool) -> Option<Address> {
        let reports = self.known.iter().filter_map(|it| it.report.as_ref());
        let epoch = reports.clone().map(|report| report.epoch).max()?;
        let mut named: Vec<_> =
            reports.filter(|it| it.epoch == epoch).map(|it| &it.master).collect();
        let is_current = |address: &Address| self.master.as_ref() == Some(address);
        named.sort_by_key(|address| (!is_current(address), *address));
        named.dedup();
        let first = *named.first()?;
        if named.len() == 1 || (is_current(first) && !calls_fail) {
            return Some(first.clone());
        }
        let probe = |address| self.dialer.master(address).map(move |link| link.map(|_| address));
        let probes: Vec<_> = named.into_iter().map(probe).collect();
        let confirmed = timeout(self.dialer.settings.connect_timeout, first_success(probes)).await;
        Some(confirmed.ok().and_then(Result::ok).unwrap_or(first).clone())
    }

    async fn ask(&self, sentinel: &Address, with_peers: bool) -> Result<Answer> {
        let link = match self.links.take(sentinel) {
            Some(link) => link,
            None => self.log_in(sentinel).await?,
        };
        // A failover sets the epoch before the address, so in this order no old address gets a
        // new epoch. An ACL may allow the address alone.
        let state: Fields = self.query(&link, "master").await.or_else(unless_lost)?;
        let master: Option<(String, u16)> = self.query(&link, "get-master-addr-by-name").await?;
        let peers: Vec<Fields> = match with_peers {
            true => self.query(&link, "sentinels").await.or_else(unless_lost)?,
            false => Vec::new(),
        };
        self.links.put(link);

        let name = &self.name;
        let (host, port) = master.ok_or_else(|| {
            Error::invalid(format_args!(
                "the Sentinel at {sentinel} knows no master named {name:?}"
            ))
        })?;
        let epoch = state.get("config-epoch").and_then(|epoch| epoch.parse().ok()).unwrap_or(0);
        Ok(Answer {
            sentinel: sentinel.clone(),
            report: Report { master: Address::Tcp(host, port), epoch },
            peers: peers.iter().filter_map(live_peer).collect(),
        })
    }

    async fn query<R: redis::FromRedisValue>(&self, link: &Link, what: &str) -> Result<R, Fault> {
        let limit = SilenceLimit::of(self.dialer.settings.response_timeout);
        link.query(cmd("SENTINEL").arg(what).arg(&self.name), limit).await
    }

    /// Tries the logins that Redisson would get in with.
    async fn log_in(&self, sentinel: &Address) -> Result<Link> {
        let own = &self.dialer.settings.sentinel_login;
        let refusal = match self.try_login(sentinel, own).await {
            Err(error) if error.kind() == ErrorKind::Denied => error,
            outcome => return outcome,
        };
        let logins = if own.password.is_some() {
            vec![Login::default()]
        } else {
            let login = self.dialer.socket_login().await?.login;
            vec![login.clone(), Login { username: None, ..login }]
        };
        for login in logins {
            match self.try_login(sentinel, &login).await {
                Err(error) if error.kind() == ErrorKind::Denied => {}
                outcome => return outcome,
            }
        }
        Err(refusal)
    }

    /// Logs in and asks a question, since a Sentinel's default user may get in and not be allowed
    /// to ask.
    async fn try_login(&self, sentinel: &Address, login: &Login) -> Result<Link> {
        let link = self.dialer.sentinel(sentinel, login).await?;
        self.query::<redis::Value>(&link, "get-master-addr-by-name").await?;
        Ok(link)
    }
}

/// Waits for one answer, and a moment longer for the others.
async fn all_prompt_answers(
    asks: Vec<impl Future<Output = Result<Answer>>>,
) -> Result<Vec<Answer>, Vec<Error>> {
    let mut asking: FuturesUnordered<_> = asks.into_iter().collect();
    let (mut answers, mut errors) = (Vec::new(), Vec::new());
    while answers.is_empty() {
        match asking.next().await {
            Some(Ok(answer)) => answers.push(answer),
            Some(Err(error)) => errors.push(error),
            None => return Err(errors),
        }
    }
    let others = async {
        while let Some(outcome) = asking.next().await {
            answers.extend(outcome);
        }
    };
    let _ = timeout(NEXT_AFTER, others).await;
    Ok(answers)
}

fn unless_lost<R: Default>(fault: Fault) -> Result<R, Fault> {
    if matches!(fault, Fault::Lost(_)) { Err(fault) } else { Ok(R::default()) }
}

fn live_peer(fields: &Fields) -> Option<Address> {
    let address = Address::Tcp(fields.get("ip")?.clone(), fields.get("port")?.parse().ok()?);
    (!fields.get("flags")?.contains("down")).then_some(address)
}
