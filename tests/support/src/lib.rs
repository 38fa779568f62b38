//! What the tests of the library and of the command share.
#![allow(
    missing_docs,
    missing_debug_implementations,
    clippy::missing_errors_doc,
    clippy::new_without_default,
    reason = "these items are public only so that tests can reach them"
)]

pub mod deployments;
pub mod http;
pub mod java;
pub mod peer;
pub mod relay;
pub mod tls;

use std::collections::BTreeSet;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use redis::{FromRedisValue, ToRedisArgs};
use redisson_queue::codec::StringCodec;
use redisson_queue::inspect::{Problem, Severity};
use redisson_queue::testing::RedisServer;
use redisson_queue::{BlockingQueue, Client, ClientBuilder};

/// Longer than anything takes on a busy machine. It only ends a test that hangs: a stated timeout
/// is checked with [`within`].
pub const PATIENCE: Duration = Duration::from_secs(45);
/// What a busy machine may add to a stated bound.
pub const SLACK: Duration = Duration::from_secs(2);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const NOW: Duration = Duration::ZERO;

pub const PENDING: &str = "redisson_delay_queue_timeout:{q}";
pub const ORDER: &str = "redisson_delay_queue:{q}";
pub const CHANNEL: &str = "redisson_delay_queue_channel:{q}";

pub type Queue = BlockingQueue<String>;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn s(text: impl ToString) -> String {
    text.to_string()
}

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

pub fn now_ms() -> u64 {
    epoch_ms(SystemTime::now())
}

pub fn at(epoch_millis: u64) -> SystemTime {
    UNIX_EPOCH + ms(epoch_millis)
}

pub fn numbered(count: usize) -> Vec<String> {
    (0..count).map(s).collect()
}

#[track_caller]
pub fn until(mut condition: impl AsyncFnMut() -> bool) -> impl Future<Output = ()> {
    let (caller, started) = (std::panic::Location::caller(), Instant::now());
    async move {
        while !condition().await {
            assert!(started.elapsed() < PATIENCE, "the condition at {caller} never held");
            tokio::time::sleep(ms(10)).await;
        }
    }
}

#[track_caller]
pub fn soon<T>(future: impl Future<Output = T>) -> impl Future<Output = T> {
    let caller = std::panic::Location::caller();
    async move {
        tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("stuck at {caller}"))
    }
}

/// Fails if `future` overruns `bound` by more than the [`SLACK`].
#[track_caller]
pub fn within<T>(bound: Duration, future: impl Future<Output = T>) -> impl Future<Output = T> {
    let caller = std::panic::Location::caller();
    async move {
        let outcome = tokio::time::timeout(bound + SLACK, future).await;
        outcome.unwrap_or_else(|_| panic!("the bound of {bound:?} at {caller} was overrun"))
    }
}

pub async fn take_exactly(queue: &Queue, count: usize) -> Vec<String> {
    let mut taken = Vec::new();
    while taken.len() < count {
        let batch = queue.poll_many(count - taken.len(), PATIENCE).await.unwrap();
        assert!(!batch.is_empty(), "only {} of {count} values came", taken.len());
        taken.extend(batch);
    }
    taken
}

/// Offers [`numbered`] values, with random deadlines in the quarter of an hour after `from`.
pub async fn scatter(queue: &Queue, count: usize, from: u64) -> Vec<redisson_queue::Ticket> {
    let mut random = fastrand::Rng::with_seed(9);
    let offers = numbered(count).into_iter().map(|value| (value, at(from + random.u64(..900_000))));
    queue.delayed().offer_many_at(offers).await.unwrap()
}

#[track_caller]
pub fn assert_each_once(got: &[String], expected: &[String]) {
    let (got_set, expected_set): (BTreeSet<_>, BTreeSet<_>) =
        (got.iter().collect(), expected.iter().collect());
    let odd: Vec<_> = got_set.symmetric_difference(&expected_set).take(10).collect();
    assert!(odd.is_empty(), "missing or unexpected: {odd:?}");
    assert_eq!(got.len(), expected.len(), "some came twice");
}

/// Plain Redis commands, past the library.
pub trait Raw {
    fn server(&self) -> &RedisServer;

    fn try_query<T: FromRedisValue>(
        &self,
        words: &str,
        more: impl ToRedisArgs,
    ) -> redis::RedisResult<T> {
        let client = redis::Client::open(self.server().url())?;
        let mut connection = loop {
            match client.get_connection_with_timeout(PATIENCE) {
                // The exit of any test's child process interrupts a read that has a timeout.
                Err(error) if error.to_string().contains("Interrupted") => {}
                outcome => break outcome?,
            }
        };
        redis::Cmd::new().arg(words.split(' ').collect::<Vec<_>>()).arg(more).query(&mut connection)
    }

    #[track_caller]
    fn query<T: FromRedisValue>(&self, words: &str, more: impl ToRedisArgs) -> T {
        self.try_query(words, more).unwrap()
    }

    #[track_caller]
    fn get<T: FromRedisValue>(&self, words: &str) -> T {
        self.query(words, None::<u8>)
    }

    #[track_caller]
    fn run(&self, words: &str, more: impl ToRedisArgs) {
        self.query::<redis::Value>(words, more);
    }

    #[track_caller]
    fn exec(&self, words: &str) {
        self.run(words, None::<u8>);
    }

    fn info(&self, field: &str) -> String {
        let info = self.try_query::<redis::InfoDict>("INFO", "all").ok();
        info.and_then(|info| info.get(field)).unwrap_or_default()
    }

    fn count(&self, field: &str) -> usize {
        self.info(field).parse().unwrap_or(0)
    }

    /// Calls of a command since the statistics were reset, inside scripts too.
    fn calls(&self, command: &str) -> usize {
        let line = self.info(&format!("cmdstat_{command}"));
        line.split(['=', ',']).nth(1).map_or(0, |calls| calls.parse().unwrap())
    }

    fn subscribers(&self) -> usize {
        self.query::<(String, usize)>("PUBSUB NUMSUB", CHANNEL).1
    }

    /// How many sockets listen on `channel` of this server, in either of Redis's two ways.
    fn listeners(&self, channel: &str) -> usize {
        let count = |words| self.try_query::<(String, usize)>(words, channel).map_or(0, |it| it.1);
        count("PUBSUB NUMSUB") + count("PUBSUB SHARDNUMSUB")
    }

    fn members(&self, command: &str, key: &str) -> Vec<Vec<u8>> {
        self.query(command, (key, 0, -1))
    }

    /// The order list and the pending set of `q`, at one instant.
    fn listed_and_pending(&self) -> [Vec<Vec<u8>>; 2] {
        let script =
            "return {redis.call('LRANGE', KEYS[1], 0, -1), redis.call('ZRANGE', KEYS[2], 0, -1)}";
        self.query("EVAL", (script, 2, ORDER, PENDING))
    }

    #[track_caller]
    fn assert_order_list_is_exact(&self) {
        let [mut listed, mut pending] = self.listed_and_pending();
        listed.sort();
        pending.sort();
        assert!(listed == pending, "{} listed, {} pending", listed.len(), pending.len());
    }

    fn is_in_deadline_order(&self) -> bool {
        let [listed, pending] = self.listed_and_pending();
        listed == pending
    }

    /// How often a re-sort has replaced an order list. Its other renames are rehearsals, and each of
    /// those comes with a `PERSIST`.
    fn swaps(&self) -> usize {
        self.calls("rename") - self.calls("persist")
    }

    fn dump(&self) -> Vec<(String, Vec<u8>)> {
        self.lasting_keys().into_iter().map(|key| (key.clone(), self.query("DUMP", key))).collect()
    }

    /// The keys that had no TTL at one instant.
    fn lasting_keys(&self) -> Vec<String> {
        const NO_TTL: i64 = -1;
        const GONE: i64 = -2;
        loop {
            let keys: BTreeSet<String> = self.get("KEYS *");
            let ttls: Vec<i64> = keys.iter().map(|key| self.query("PTTL", key)).collect();
            // The values of a key that has gone may be in a new one, which was not listed.
            if !ttls.contains(&GONE) {
                let lasting = keys.into_iter().zip(ttls).filter(|(_, ttl)| *ttl == NO_TTL);
                return lasting.map(|(key, _)| key).collect();
            }
        }
    }

    /// Has the server refuse every write as one that may work later.
    fn refuse_writes(&self) {
        if !self.info("redis_version").starts_with('6') {
            return self.exec("CONFIG SET min-replicas-to-write 1");
        }
        // Redis 6 lets scripts ignore that setting, but not a snapshot that has failed.
        let (_, folder): (String, String) = self.get("CONFIG GET dir");
        std::fs::create_dir(format!("{folder}/dump.rdb")).unwrap();
        self.run("CONFIG SET save", "3600 1");
        self.exec("BGSAVE");
        let started = Instant::now();
        while self.info("rdb_last_bgsave_status") != "err" {
            assert!(started.elapsed() < PATIENCE, "the snapshot did not fail");
            std::thread::sleep(ms(10));
        }
    }

    fn signal(&self, name: &str) {
        signal(self.server().id(), name);
    }
}

pub fn signal(process: u32, name: &str) {
    let kill =
        std::process::Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status();
    assert!(kill.unwrap().success());
}

impl Raw for RedisServer {
    fn server(&self) -> &RedisServer {
        self
    }
}

/// A private server, a client, and its queue `q` of strings.
pub struct Site {
    pub client: Client,
    pub queue: Queue,
    pub server: RedisServer,
}

impl Raw for Site {
    fn server(&self) -> &RedisServer {
        &self.server
    }
}

pub async fn open(builder: ClientBuilder) -> (Client, Queue) {
    let client = builder.connect().await.unwrap();
    let queue = client.blocking_queue("q", StringCodec).unwrap();
    (client, queue)
}

impl Site {
    /// The fallback timer is as good as off, so whatever is delivered shows that a wake-up worked.
    pub async fn start() -> Self {
        Self::with("", |builder| builder.fallback_interval(HOUR)).await
    }

    /// Nothing moves unless the test moves it.
    pub async fn passive() -> Self {
        Self::with("", |builder| builder.transfer(false)).await
    }

    pub async fn with(config: &str, adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Self {
        let server = RedisServer::start_with(config).unwrap();
        let (client, queue) = open(adjust(Client::builder().url(server.url()))).await;
        Self { client, queue, server }
    }

    pub async fn stats(&self) -> redisson_queue::inspect::Stats {
        self.client.inspector().stats("q").await.unwrap()
    }

    /// The doctor's findings on `q`, without those on the server.
    pub async fn problems(&self) -> Vec<(Problem, Severity)> {
        let findings = self.client.inspector().diagnose(&["q"]).await.unwrap();
        findings
            .iter()
            .filter(|it| it.queue.is_some())
            .map(|it| (it.problem, it.severity))
            .collect()
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn builder(&self) -> ClientBuilder {
        Client::builder().url(self.url()).fallback_interval(HOUR)
    }

    /// Another client, which runs no transfer task.
    pub async fn producer(&self) -> Queue {
        open(self.builder().transfer(false)).await.1
    }

    /// Starts the transfer task, and waits until it has subscribed and made its run for that.
    pub async fn settle(&self) {
        drop(self.queue.delayed());
        until(async || self.subscribers() > 0 && self.client.health().await.subscribed).await;
        let mut last = None;
        until(async || {
            let now = self.client.health().await.last_transfer;
            std::mem::replace(&mut last, now) == now && now.is_some()
        })
        .await;
    }
}
