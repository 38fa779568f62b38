//! Real Redisson and this crate change a queue in every way, and the index has to answer as the scan does.
//! This is a unit test because only the crate can ask the two apart, and run a re-sort one script at a time.

use std::cell::RefCell;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use test_support::{ORDER, PENDING, Peer};

use super::find_value::Check;
use crate::codec::StringCodec;
use crate::queue::wanted_values::WantedValues;
use crate::store::entry::Row;
use crate::store::{Removal, ResortStep, SearchLimit, TransferTerms};
use crate::tasks::Query;
use crate::testing::RedisServer;
use crate::{ByKey, Client, DelayedQueue, IfPending, OrderList, clock};

const HOUR: i64 = 3_600_000;
/// A value is `ORDER-KIND`, out of so few that many are offered twice.
const ORDERS: usize = 3000;

#[derive(Clone, Debug)]
enum Step {
    Offer(usize),
    JavaOffer,
    /// Cancels a few keyed entries, may offer a plain value, and brings the entries back just as they were.
    OfferKeyedAgain,
    Remove,
    CancelByKey,
    /// By another client, of which the index hears nothing.
    CancelAny(usize),
    CancelLast(usize),
    JavaRemove,
    JavaPoll,
    Reschedule(usize),
    Transfer(usize),
    JavaTransfer,
    Promote,
    ResortPartly,
    Resort,
    SetMode(OrderList),
    /// What Java's `retainAll` does to the newest value.
    Unlist,
    Repair,
    /// Exports the queue, cancels its newest entries, offers a value, and imports the file.
    Restore,
    RestartClient,
    /// What a restart of Redis from the last save does, or a failover to a replica that is behind.
    RollBack,
    Compare,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let some = || prop_oneof![4 => 1..3usize, 2 => 1..40usize, 1 => 100..1300usize];
    let mode = prop::sample::select(
        &[OrderList::Keep, OrderList::Keep, OrderList::Sort, OrderList::Sort, OrderList::Drop][..],
    );
    let step = prop_oneof![
        8 => some().prop_map(Step::Offer),
        6 => Just(Step::JavaOffer),
        3 => Just(Step::OfferKeyedAgain),
        5 => Just(Step::Remove),
        3 => Just(Step::CancelByKey),
        3 => some().prop_map(Step::CancelAny),
        3 => some().prop_map(Step::CancelLast),
        2 => Just(Step::JavaRemove),
        1 => Just(Step::JavaPoll),
        3 => (1..20usize).prop_map(Step::Reschedule),
        2 => some().prop_map(Step::Transfer),
        1 => Just(Step::JavaTransfer),
        5 => Just(Step::Promote),
        2 => Just(Step::ResortPartly),
        2 => Just(Step::Resort),
        2 => mode.prop_map(Step::SetMode),
        1 => Just(Step::Unlist),
        2 => Just(Step::Repair),
        1 => Just(Step::Restore),
        1 => Just(Step::RestartClient),
        2 => Just(Step::RollBack),
        14 => Just(Step::Compare),
    ];
    prop::collection::vec(step, 40..70)
}

/// The handles that have an index.
struct Service {
    delayed: DelayedQueue<String>,
    by_order: ByKey<String, String>,
}

impl Service {
    fn start(client: &Client) -> Self {
        let delayed = client.blocking_queue("q", StringCodec).unwrap().delayed();
        Self { by_order: delayed.by_key(|value: &String| order_of(value).to_owned()), delayed }
    }
}

fn keys() -> impl Iterator<Item = String> {
    (0..12).map(|number| format!("key{number}"))
}

fn order_of(value: &str) -> &str {
    value.split('-').next().unwrap()
}

fn value_of(row: &Row) -> String {
    String::from_utf8(row.payload().unwrap().to_vec()).unwrap()
}

struct World {
    redis: redis::Connection,
    java: Peer,
    client: Client,
    service: Service,
    /// Makes the changes that the service's index is not told of.
    other: DelayedQueue<String>,
    random: fastrand::Rng,
    start: i64,
    /// The values that have been touched since the last comparison.
    touched: Vec<String>,
    comparisons: usize,
    /// How many of the comparisons the index could answer without the scan.
    proofs: usize,
}

impl World {
    fn query<T: redis::FromRedisValue>(&mut self, words: &str) -> T {
        redis::Cmd::new().arg(words.split(' ').collect::<Vec<_>>()).query(&mut self.redis).unwrap()
    }

    fn pending(&mut self) -> Vec<Row> {
        self.query(&format!("ZRANGE {PENDING} 0 -1 WITHSCORES"))
    }

    fn pick(&mut self, count: usize) -> Vec<Row> {
        let rows = self.pending();
        let rows = self.random.choose_multiple(rows, count);
        self.touched.extend(rows.iter().map(value_of));
        rows
    }

    /// One in ten is due.
    fn deadline(&mut self) -> std::time::SystemTime {
        let base = if self.random.u8(..10) == 0 { self.start - HOUR } else { self.start + HOUR };
        clock::time(base + self.random.i64(0..1000))
    }

    fn new_value(&mut self) -> String {
        let value = format!("{}-{}", self.random.usize(..ORDERS), self.random.u8(..2));
        self.touched.push(value.clone());
        value
    }

    async fn offer(&mut self, count: usize) {
        let offers: Vec<_> = (0..count).map(|_| (self.new_value(), self.deadline())).collect();
        self.other.offer_many_at(offers).await.unwrap();
    }

    async fn offer_keyed(&self) {
        for key in keys() {
            let deadline = clock::time(self.start + HOUR);
            self.other.offer_keyed_at(&key, &key, deadline, IfPending::Keep).await.unwrap();
        }
    }

    async fn cancel(&mut self, members: Vec<Vec<u8>>) {
        let rows: Vec<_> =
            members.into_iter().map(|member| Row { member, score: String::new() }).collect();
        self.touched.extend(rows.iter().map(value_of));
        let cancels = rows
            .into_iter()
            .map(|row| self.other.tasks().canceller.remove(Removal::Cancel, row.into()));
        futures::future::try_join_all(cancels).await.unwrap();
    }

    async fn cancel_last(&mut self, count: usize) {
        let members = self.query(&format!("LRANGE {ORDER} -{count} -1"));
        self.cancel(members).await;
    }

    async fn scan(&self, value: &String) -> Option<Vec<u8>> {
        let wanted = WantedValues::new(&self.other.ready, [value]).unwrap();
        self.other.scan_for(&wanted).await.unwrap().map(|row| row.member)
    }

    /// In Drop mode the index may know only the older of two equal values, so only the answers are compared there.
    async fn has_one_first(&self) -> bool {
        self.other.order_list().await.unwrap() != OrderList::Drop
    }

    async fn compare(&mut self) {
        self.pick(2);
        let touched = std::mem::take(&mut self.touched);
        let newest = touched.iter().rev().take(6).cloned().collect();
        let values =
            [newest, self.random.choose_multiple(touched, 6), vec![self.new_value()]].concat();
        let (pending, delayed) = (self.pending(), &self.service.delayed);
        for value in &values {
            let wanted = WantedValues::new(&delayed.ready, [value]).unwrap();
            let index = delayed.ready.index_for(&wanted);
            let found =
                delayed.find(&wanted, &index, Check::Now).await.unwrap().map(|it| it.member);
            let scanned = self.scan(value).await;
            assert_eq!(found.is_some(), scanned.is_some(), "whether {value} is pending");
            assert!(
                found == scanned || !self.has_one_first().await,
                "another offer of {value} is the first"
            );

            let by_key = self.service.by_order.find(order_of(value)).await.unwrap().pending;
            let tickets = pending.iter().filter(|row| {
                row.payload().unwrap().split(|it| *it == b'-').next()
                    == Some(order_of(value).as_bytes())
            });
            let mut expected: Vec<_> = tickets.map(|row| row.open().unwrap().0).collect();
            expected.sort();
            assert_eq!(
                by_key.into_iter().map(|entry| entry.ticket).collect::<Vec<_>>(),
                expected,
                "the order of {value}"
            );

            let query = Query { digests: wanted.digests(index.depth), most: 16, needs_all: false };
            self.proofs += usize::from(index.look_up(query).await.unwrap().is_complete);
        }
        self.comparisons += values.len();
    }

    async fn take(&mut self, step: &Step) {
        let store = Arc::clone(&self.other.tasks().store);
        match *step {
            Step::Offer(count) => self.offer(count).await,
            Step::JavaOffer => {
                let (value, delay) =
                    (self.new_value(), *self.random.choice(&[0, HOUR, 2 * HOUR]).unwrap());
                self.java.call(&format!("offer {value} {delay}")).await;
            }
            Step::OfferKeyedAgain => {
                self.offer_keyed().await;
                self.compare().await;
                for key in keys() {
                    self.other.cancel_key(&key).await.unwrap();
                }
                if self.random.bool() {
                    self.touched.extend(keys());
                    self.compare().await;
                }
                let plain = self.random.usize(..2);
                self.touched.extend(keys());
                self.offer(plain).await;
                self.offer_keyed().await;
            }
            Step::Remove => {
                let value = self.pick(1).first().map(value_of).unwrap_or_default();
                let (first, before) = (self.scan(&value).await, self.pending());
                assert_eq!(self.service.delayed.remove(&value).await.unwrap(), first.is_some());
                let after = self.pending();
                assert_eq!(after.len() + usize::from(first.is_some()), before.len());
                assert!(
                    after.iter().all(|row| Some(&row.member) != first.as_ref())
                        || !self.has_one_first().await
                );
            }
            Step::CancelByKey => {
                let value = self.pick(1).first().map(value_of).unwrap_or_default();
                let (order, before) = (order_of(&value), self.pending());
                let others = before.iter().filter(|row| order_of(&value_of(row)) != order).count();
                assert_eq!(
                    self.service.by_order.cancel(order).await.unwrap().pending,
                    before.len() - others
                );
                assert_eq!(self.pending().len(), others);
            }
            Step::CancelAny(count) => {
                let members = self.pick(count).into_iter().map(|row| row.member).collect();
                self.cancel(members).await;
            }
            Step::CancelLast(count) => self.cancel_last(count).await,
            Step::JavaRemove => {
                let value = self.pick(1).first().map_or("none".to_owned(), value_of);
                self.java.call(&format!("delayed remove {value}")).await;
            }
            Step::JavaPoll => {
                let value = self.java.call("delayed poll").await;
                self.touched.push(value);
            }
            Step::Reschedule(count) => {
                for row in self.pick(count) {
                    let deadline = self.deadline();
                    self.other.reschedule_at(&row.open().unwrap().0, deadline).await.unwrap();
                }
            }
            Step::Transfer(most) => {
                let (search_limit, mut finder) = (SearchLimit::Far, store.order.position_finder());
                let terms = TransferTerms {
                    most,
                    is_on_duty: false,
                    search_limit,
                    checks_redis_clock: false,
                };
                store.transfers.transfer(self.start + HOUR - 1, terms, &mut finder).await.unwrap();
                self.take_ready();
            }
            Step::JavaTransfer => {
                let due: usize = self.query(&format!("ZCOUNT {PENDING} 0 ({}", self.start + HOUR));
                if due > 0 {
                    self.java.call(&format!("transfer {due}")).await;
                }
                self.take_ready();
            }
            Step::Promote => {
                let (value, deadline) = (self.new_value(), self.start - HOUR + 500);
                self.other.offer_at(&value, clock::time(deadline)).await.unwrap();
                let horizon = self.start + *self.random.choice(&[HOUR - 1, HOUR + 50]).unwrap();
                store.sorting.promote_once(horizon, SearchLimit::Far).await.unwrap();
            }
            Step::ResortPartly => drop(store.sorting.start_resort().await.unwrap()),
            Step::Resort => {
                while matches!(store.sorting.start_resort().await.unwrap(), ResortStep::Left(_)) {}
            }
            Step::SetMode(mode) => self.other.set_order_list(mode).await.unwrap(),
            Step::Unlist => {
                self.offer(1).await;
                self.query::<redis::Value>(&format!("RPOP {ORDER}"));
            }
            Step::Repair => drop(self.client.inspector().repair("q").await.unwrap()),
            Step::Restore => {
                self.compare().await;
                let inspector = self.client.inspector();
                let (mut export, mut file) = (inspector.export("q").await.unwrap(), String::new());
                while let Some(lines) = export.next_step().await.unwrap() {
                    file += &lines;
                }
                self.cancel_last(20).await;
                self.offer(1).await;
                let mut import = inspector.import("q").unwrap();
                for line in file.lines() {
                    import.add_line(line.as_bytes()).await.unwrap();
                }
                import.finish().await.unwrap();
            }
            Step::RestartClient => self.service = Service::start(&self.client),
            Step::RollBack => {
                let keys: Vec<String> = self.query("KEYS *");
                let dump = |key: String| {
                    Some((key.clone(), self.query::<Option<Vec<u8>>>(&format!("DUMP {key}"))?))
                };
                let saved: Vec<_> = keys.into_iter().filter_map(dump).collect();
                let lost = self.pick(3);
                self.cancel(lost.iter().map(|row| row.member.clone()).collect()).await;
                self.compare().await;
                let () = self.query("FLUSHALL");
                for (key, dump) in saved {
                    redis::cmd("RESTORE").arg((key, 0, dump)).exec(&mut self.redis).unwrap();
                }
                self.touched.extend(lost.iter().map(value_of));
            }
            Step::Compare => self.compare().await,
        }
    }

    fn take_ready(&mut self) {
        let values: Vec<String> = self.query("LRANGE q 0 -1");
        self.touched.extend(values);
        let () = self.query("DEL q");
    }

    async fn run(&mut self, seed: u64, steps: &[Step]) {
        let () = self.query("FLUSHALL");
        self.random.seed(seed);
        let mode = if self.random.bool() { OrderList::Keep } else { OrderList::Sort };
        let first = [Step::SetMode(mode), Step::Offer(1500), Step::Compare];
        for step in first.iter().chain(steps).chain([&Step::Compare]) {
            self.take(step).await;
            if matches!(
                step,
                Step::OfferKeyedAgain | Step::Promote | Step::Restore | Step::RollBack
            ) && self.random.bool()
            {
                self.compare().await;
            }
        }
    }
}

#[test]
fn no_answer_of_the_index_differs_from_the_scans() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let server = RedisServer::start().unwrap();
    let mut java = runtime.block_on(Peer::start(&server.url()));
    runtime.block_on(java.call("mute"));
    let client =
        runtime.block_on(Client::builder().url(server.url()).transfer(false).connect()).unwrap();
    let world = RefCell::new(World {
        redis: test_support::connect(&server.url()),
        java,
        service: Service::start(&client),
        other: client.blocking_queue("q", StringCodec).unwrap().delayed(),
        client,
        random: fastrand::Rng::new(),
        start: clock::now(),
        touched: Vec::new(),
        comparisons: 0,
        proofs: 0,
    });
    let run = |(seed, steps): (u64, Vec<Step>)| {
        runtime.block_on(world.borrow_mut().run(seed, &steps));
        Ok(())
    };
    // `PROPTEST_CASES` asks for more.
    let cases = std::env::var("PROPTEST_CASES").map_or(12, |count| count.parse().unwrap());
    let config = Config { cases, max_shrink_iters: 0, ..test_support::seeded() };
    TestRunner::new(config).run(&(any::<u64>(), steps()), run).unwrap();
    let World { comparisons, proofs, .. } = world.into_inner();
    assert!(2 * proofs > comparisons, "the index proved only {proofs} of {comparisons} answers");
}
