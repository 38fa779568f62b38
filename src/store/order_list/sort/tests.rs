//! Real Redisson and this crate change a Sort queue between any two of the sorting scripts. These are
//! unit tests because only the store can run those scripts one at a time.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use test_support::Peer;
use test_support::soon;

use crate::codec::StringCodec;
use crate::store::pending::entry::{self, Row};
use crate::store::{PromotionOutcome, ResortStep, SearchLimit, Store, TransferTerms, Transferred};
use crate::testing::RedisServer;
use crate::{Client, DelayedQueue, IfPending, OrderList, clock};

const PENDING: &str = "redisson_delay_queue_timeout:{q}";
const ORDER: &str = "redisson_delay_queue:{q}";
const COUNT: &str = "
    local is_listed, both = {}, 0
    for _, member in ipairs(redis.call('LRANGE', KEYS[1], 0, -1)) do is_listed[member] = true end
    for _, member in ipairs(redis.call('ZRANGE', KEYS[2], 0, -1)) do
      both = both + (is_listed[member] and 1 or 0)
    end
    return { redis.call('LLEN', KEYS[1]), redis.call('ZCARD', KEYS[2]), both }";
const HOUR: i64 = 3_600_000;

#[derive(Clone, Debug)]
enum Step {
    Offer(usize),
    JavaOffer,
    /// One of a few keys, with one of two values, so that the same bytes come back.
    OfferKeyed,
    Cancel(usize),
    CancelKeyed,
    /// The element at the tail, by which a re-sort finds new offers.
    CancelLast(usize),
    JavaRemove,
    JavaPoll,
    Reschedule(usize),
    Transfer(usize),
    JavaTransfer,
    Promote,
    Resort,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let few = || prop_oneof![4 => 1..3usize, 1 => 1..40usize];
    let step = prop_oneof![
        3 => prop_oneof![4 => few(), 1 => 500..2600usize].prop_map(Step::Offer),
        3 => Just(Step::JavaOffer),
        4 => Just(Step::OfferKeyed),
        2 => few().prop_map(Step::Cancel),
        2 => Just(Step::CancelKeyed),
        2 => few().prop_map(Step::CancelLast),
        2 => Just(Step::JavaRemove),
        1 => Just(Step::JavaPoll),
        3 => few().prop_map(Step::Reschedule),
        2 => prop_oneof![few(), Just(1000)].prop_map(Step::Transfer),
        1 => Just(Step::JavaTransfer),
        2 => Just(Step::Promote),
        9 => Just(Step::Resort),
    ];
    prop::collection::vec(step, 30..70)
}

struct World {
    redis: redis::Connection,
    java: Peer,
    delayed: DelayedQueue<String>,
    random: fastrand::Rng,
    /// How many different deadlines there are. With few, most entries are tied.
    spread: i64,
    start: i64,
    offered: usize,
    /// The values that should be pending.
    expected: BTreeSet<String>,
    resorts: usize,
    abandoned: usize,
}

fn value_of(member: &[u8]) -> String {
    String::from_utf8(entry::unpack(member).unwrap().1.to_vec()).unwrap()
}

async fn transfer(store: &Store, now: i64, terms: TransferTerms) -> Transferred {
    store.transfers.transfer(now, terms, &mut store.order.position_finder()).await.unwrap()
}

impl World {
    fn store(&self) -> &Store {
        self.delayed.ready().store()
    }

    fn query<T: redis::FromRedisValue>(&mut self, words: &str) -> T {
        redis::Cmd::new().arg(words.split(' ').collect::<Vec<_>>()).query(&mut self.redis).unwrap()
    }

    /// One in five is due.
    fn deadline(&mut self) -> std::time::SystemTime {
        let base = if self.random.u8(..5) == 0 { self.start - HOUR } else { self.start + HOUR };
        clock::time(base + self.random.i64(..=i64::MAX).rem_euclid(self.spread))
    }

    fn search_limit(&mut self) -> SearchLimit {
        *self.random.choice(&[SearchLimit::Near, SearchLimit::Far, SearchLimit::Whole]).unwrap()
    }

    fn new_value(&mut self) -> String {
        self.offered += 1;
        self.expected.insert(self.offered.to_string());
        self.offered.to_string()
    }

    fn rows(&mut self, query: &str) -> Vec<Row> {
        self.query(&format!("{query} WITHSCORES"))
    }

    fn row_at(&mut self, rank: usize) -> Option<Row> {
        self.rows(&format!("ZRANGE {PENDING} {rank} {rank}")).pop()
    }

    fn pick(&mut self) -> Option<Row> {
        let rank = self.random.usize(..self.expected.len().max(1));
        self.row_at(rank)
    }

    fn due(&mut self) -> Vec<Row> {
        self.rows(&format!("ZRANGEBYSCORE {PENDING} 0 ({}", self.start + HOUR))
    }

    fn forget_key(&mut self, key: &str) {
        self.expected.retain(|value| !value.starts_with(key));
    }

    /// What has to hold after every script.
    fn check(&mut self) {
        let mut count = redis::cmd("EVAL");
        let counts: [usize; 3] =
            count.arg((COUNT, 2, ORDER, PENDING)).query(&mut self.redis).unwrap();
        assert_eq!(counts, [self.expected.len(); 3], "listed, pending, and both");
    }

    /// The ready list has to hold the first of the entries that were `due`, in their order.
    fn check_arrivals(&mut self, due: &[Row]) -> usize {
        let arrived: Vec<String> = self.query("LRANGE q 0 -1");
        let () = self.query("DEL q");
        assert!(arrived.len() <= due.len(), "a value came early");
        for (value, row) in arrived.iter().zip(due) {
            assert_eq!(*value, value_of(&row.member), "not in deadline order");
            assert!(self.expected.remove(value), "{value} came twice, or was cancelled");
        }
        arrived.len()
    }

    async fn cancel(&mut self, row: Option<Row>) {
        if let Some(row) = row {
            let was_pending = self.expected.remove(&value_of(&row.member));
            assert_eq!(self.delayed.cancel(&row.open().unwrap().0).await.unwrap(), was_pending);
        }
    }

    async fn resort_step(&mut self) -> ResortStep {
        let step = self.store().sorting.start_resort().await.unwrap();
        self.resorts += usize::from(step == ResortStep::Sorted);
        self.abandoned += usize::from(step == ResortStep::Abandoned);
        step
    }

    async fn take(&mut self, step: &Step) {
        let key = format!("key{}-", self.random.u8(..3));
        match *step {
            Step::Offer(count) => {
                let offers: Vec<_> =
                    (0..count).map(|_| (self.new_value(), self.deadline())).collect();
                self.delayed.offer_many_at(offers).await.unwrap();
            }
            Step::JavaOffer => {
                let delay = *self.random.choice(&[0, HOUR, 2 * HOUR]).unwrap();
                let call = format!("offer {} {delay}", self.new_value());
                self.java.call(&call).await;
            }
            Step::OfferKeyed => {
                let value = format!("{key}{}", self.random.u8(..2));
                let deadline = self.deadline();
                self.delayed
                    .offer_keyed_at(&key, &value, deadline, IfPending::Replace)
                    .await
                    .unwrap();
                self.forget_key(&key);
                self.expected.insert(value);
            }
            Step::CancelKeyed => {
                self.delayed.cancel_key(&key).await.unwrap();
                self.forget_key(&key);
            }
            Step::Cancel(count) => {
                for _ in 0..count {
                    let row = self.pick();
                    self.cancel(row).await;
                }
            }
            Step::CancelLast(count) => {
                for member in self.query::<Vec<Vec<u8>>>(&format!("LRANGE {ORDER} -{count} -1")) {
                    let score = redis::cmd("ZSCORE")
                        .arg((PENDING, &member))
                        .query(&mut self.redis)
                        .unwrap();
                    self.cancel(Some(Row { member, score })).await;
                }
            }
            Step::JavaRemove => {
                let value = self.pick().map_or("none".into(), |row| value_of(&row.member));
                let removed = self.java.call(&format!("delayed remove {value}")).await;
                assert_eq!(removed, self.expected.remove(&value).to_string());
            }
            Step::JavaPoll => {
                let value = self.java.call("delayed poll").await;
                assert!(self.expected.remove(&value) || self.expected.is_empty());
            }
            Step::Reschedule(count) => {
                for _ in 0..count {
                    let Some(row) = self.pick() else { break };
                    let deadline = self.deadline();
                    self.delayed.reschedule_at(&row.open().unwrap().0, deadline).await.unwrap();
                }
            }
            Step::Transfer(most) => {
                let terms = TransferTerms {
                    most,
                    is_on_duty: false,
                    search_limit: self.search_limit(),
                    checks_redis_clock: false,
                };
                let due = self.due();
                let found = transfer(self.store(), self.start + HOUR - 1, terms).await;
                assert_eq!(found.moved, self.check_arrivals(&due));
            }
            Step::JavaTransfer => {
                let due = self.due();
                if !due.is_empty() {
                    self.java.call(&format!("transfer {}", due.len())).await;
                    assert_eq!(self.check_arrivals(&due), due.len());
                }
            }
            Step::Promote => {
                let horizon =
                    *self.random.choice(&[self.start + HOUR - 1, clock::MAX_DEADLINE]).unwrap();
                let search_limit = self.search_limit();
                let promotion =
                    self.store().sorting.promote_once(horizon, search_limit).await.unwrap();
                let PromotionOutcome::Done(effort) = promotion.outcome else {
                    panic!("not promoted")
                };
                let first = self
                    .row_at(0)
                    .filter(|_| search_limit == SearchLimit::Far || !effort.is_cut_short);
                if let Some(first) = first.filter(|row| row.deadline() <= horizon) {
                    assert_eq!(self.query::<Vec<u8>>(&format!("LINDEX {ORDER} 0")), first.member);
                }
            }
            Step::Resort => drop(self.resort_step().await),
        }
    }

    async fn run(&mut self, seed: u64, steps: &[Step]) {
        let () = self.query("FLUSHALL");
        self.delayed.set_order_list(OrderList::Sort).await.unwrap();
        self.random.seed(seed);
        self.spread = *self.random.choice(&[2, 300, HOUR / 2]).unwrap();
        self.expected.clear();
        for step in [Step::Offer(2500)].iter().chain(steps) {
            self.take(step).await;
            self.check();
        }
        // Left alone, a re-sort ends, and the next leaves the list in deadline order.
        for _ in 0..2 {
            while matches!(self.resort_step().await, ResortStep::Left(_)) {}
        }
        self.check();
        let listed: Vec<Vec<u8>> = self.query(&format!("LRANGE {ORDER} 0 -1"));
        assert!(listed == self.query::<Vec<Vec<u8>>>(&format!("ZRANGE {PENDING} 0 -1")));
        assert!(listed.iter().all(|member| self.expected.contains(&value_of(member))));
    }
}

async fn open(server: &RedisServer) -> DelayedQueue<String> {
    let client = Client::builder().url(server.url()).transfer(false).connect().await.unwrap();
    client.blocking_queue("q", StringCodec).unwrap().delayed()
}

fn mix_on(config: &str, cases: u32) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let server = RedisServer::start_with(config).unwrap();
    let mut java = runtime.block_on(Peer::start(&server.url()));
    runtime.block_on(java.call("mute"));
    let world = std::cell::RefCell::new(World {
        redis: redis::Client::open(server.url()).unwrap().get_connection().unwrap(),
        java,
        delayed: runtime.block_on(open(&server)),
        random: fastrand::Rng::new(),
        spread: 1,
        start: clock::now(),
        offered: 0,
        expected: BTreeSet::new(),
        resorts: 0,
        abandoned: 0,
    });
    let run = |(seed, steps): (u64, Vec<Step>)| {
        runtime.block_on(world.borrow_mut().run(seed, &steps));
        Ok(())
    };
    let config = Config { cases, max_shrink_iters: 0, ..test_support::seeded() };
    TestRunner::new(config).run(&(any::<u64>(), steps()), run).unwrap();
    let World { resorts, abandoned, .. } = world.into_inner();
    assert!(resorts > 3 * cases as usize, "only {resorts} re-sorts ended");
    assert_eq!(abandoned, 0, "a re-sort catches up with all of these changes");
}

#[test]
fn after_every_script_the_list_has_exactly_the_pending_entries() {
    mix_on("", 24);
}

#[test]
fn the_list_is_as_exact_on_a_server_without_lpos() {
    mix_on("rename-command LPOS \"\"", 6);
}

#[tokio::test]
async fn only_a_client_that_has_just_transferred_on_time_is_a_peer_to_yield_to() {
    let server = RedisServer::start().unwrap();
    let (ours, theirs) = (open(&server).await, open(&server).await);
    let finds_peer = async |mover: &DelayedQueue<String>, is_on_duty, lag: i64| {
        ours.offer_at(&String::new(), clock::time(1000)).await.unwrap();
        let terms = TransferTerms {
            most: 1,
            is_on_duty,
            search_limit: SearchLimit::Near,
            checks_redis_clock: false,
        };
        transfer(mover.ready().store(), 1000 + lag, terms).await;
        let terms = TransferTerms { is_on_duty: true, ..terms };
        transfer(ours.ready().store(), 2000, terms).await.has_punctual_peer
    };
    assert!(!finds_peer(&theirs, true, 25).await, "it was late");
    assert!(!finds_peer(&theirs, false, 0).await, "it only covers for others");
    assert!(!finds_peer(&ours, true, 0).await, "it is this client");
    // The sign lapses quickly, so a busy machine may miss it.
    soon(async { while !finds_peer(&theirs, true, 1).await {} }).await;
}

#[tokio::test]
async fn a_large_value_at_the_head_does_not_pass_for_disorder() {
    let server = RedisServer::start().unwrap();
    let delayed = open(&server).await;
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    let offers = [(String::new(), 1), ("x".repeat(8 << 20), HOUR), (String::new(), 2)];
    delayed.offer_many_at(offers.map(|(value, at)| (value, clock::time(at)))).await.unwrap();
    let promotion =
        delayed.ready().store().sorting.promote_once(2, SearchLimit::Near).await.unwrap();
    let PromotionOutcome::Done(effort) = promotion.outcome else { panic!("not promoted") };
    assert!(!effort.is_cut_short && effort.price < 1000, "a price of {}", effort.price);
}

#[tokio::test]
async fn a_last_element_that_leaves_and_comes_back_hides_no_offer_from_a_resort() {
    let server = RedisServer::start().unwrap();
    let delayed = open(&server).await;
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    let (value, late) = (String::new(), clock::time(HOUR));
    delayed.offer_many_at((0..1500).map(|at| (&value, clock::time(at)))).await.unwrap();
    delayed.offer_keyed_at("last", &value, late, IfPending::Keep).await.unwrap();
    let sorting = &delayed.ready().store().sorting;
    assert_eq!(sorting.start_resort().await.unwrap(), ResortStep::Left(501));

    delayed.cancel_key("last").await.unwrap();
    delayed.offer_at(&value, late).await.unwrap();
    delayed.offer_keyed_at("last", &value, late, IfPending::Keep).await.unwrap();
    assert_eq!(sorting.continue_resort(1).await.unwrap(), ResortStep::Sorted);
}
