//! Looks at a Redis server, and changes it, without the library.

use std::collections::BTreeSet;

use redis::{FromRedisValue, ToRedisArgs};
use redisson_queue::testing::RedisServer;

use crate::{PATIENCE, block_until, signal};

// Redisson's names for the parts of the queue `q`.
pub const PENDING: &str = "redisson_delay_queue_timeout:{q}";
pub const ORDER: &str = "redisson_delay_queue:{q}";
pub const CHANNEL: &str = "redisson_delay_queue_channel:{q}";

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

    /// The score at this rank of a sorted set.
    fn score(&self, key: &str, rank: isize) -> u64 {
        self.query::<Vec<(Vec<u8>, u64)>>("ZRANGE", (key, rank, rank, "WITHSCORES"))[0].1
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
        // Redis 6 lets scripts ignore this setting, but not a snapshot that has failed.
        if self.info("redis_version").starts_with('6') {
            self.fail_a_snapshot();
        } else {
            self.exec("CONFIG SET min-replicas-to-write 1");
        }
    }

    /// The server then answers writes with `MISCONF`.
    fn fail_a_snapshot(&self) {
        // The snapshot cannot take the place of a folder.
        let (_, folder): (String, String) = self.get("CONFIG GET dir");
        std::fs::create_dir(format!("{folder}/dump.rdb")).unwrap();
        self.run("CONFIG SET save", "3600 1");
        self.exec("BGSAVE");
        block_until(|| self.info("rdb_last_bgsave_status") == "err");
    }

    fn signal(&self, name: &str) {
        signal(self.server().id(), name);
    }
}

impl Raw for RedisServer {
    fn server(&self) -> &RedisServer {
        self
    }
}

/// A socket that stays open, for a test that counts or limits new ones. [`Raw`] opens one each call.
pub fn connect(url: &str) -> redis::Connection {
    redis::Client::open(url).unwrap().get_connection().unwrap()
}

/// Like [`Raw::count`], on a socket from [`connect`].
pub fn count_on(connection: &mut redis::Connection, field: &str) -> usize {
    redis::cmd("INFO").query::<redis::InfoDict>(connection).unwrap().get(field).unwrap()
}

/// Waits until the servers together have `count` listeners on `channel`.
pub async fn until_listeners(servers: &[RedisServer], channel: &str, count: usize) {
    crate::until(async || servers.iter().map(|it| it.listeners(channel)).sum::<usize>() == count)
        .await;
}
