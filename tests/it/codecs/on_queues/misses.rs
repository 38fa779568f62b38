//! A call by value says "not there" only if it has proved that.

use std::fmt::Debug;

use redisson_queue::codec::*;
use redisson_queue::{BlockingQueue, OrderList, Result};
use serde::{Deserialize, Serialize};
use test_support::*;

use crate::codecs::producer::*;

const BOTH: [&str; 2] = ["timeout-1001", "timeout-1002"];

fn fill(java: &Producer, codec: &str, queue: &str, samples: &[&str]) {
    java.offer(codec, queue, samples);
    java.put(codec, queue, samples);
}

async fn lengths<T: 'static>(ready: &BlockingQueue<T>) -> [usize; 2] {
    [ready.delayed().len().await.unwrap(), ready.len().await.unwrap()]
}

#[track_caller]
fn assert_unproved<R: Debug>(outcome: Result<R>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Decode && error.to_string().contains(cause), "{error}");
}

async fn assert_every_call_fails<T: 'static>(ready: &BlockingQueue<T>, value: &T, cause: &str) {
    let (delayed, before) = (ready.delayed(), lengths(ready).await);
    assert_unproved(delayed.remove(value).await, cause);
    assert_unproved(delayed.contains(value).await, cause);
    assert_unproved(delayed.remove_all([value]).await, cause);
    assert_unproved(delayed.retain_all([value]).await, cause);
    assert_unproved(delayed.remove_if(|_| true).await, cause);
    assert_unproved(ready.remove(value).await, cause);
    assert_unproved(ready.contains(value).await, cause);
    assert_unproved(ready.index_of(value).await, cause);
    assert_unproved(ready.remove_all([value]).await, cause);
    assert_unproved(ready.retain_all([value]).await, cause);
    assert_eq!(lengths(ready).await, before);
}

#[tokio::test]
async fn a_miss_among_values_that_do_not_decode_is_an_error_that_names_the_cause() {
    let java = Producer::on(VERSIONS[2]).await;
    fill(&java, "Kryo5Codec", "q", &BOTH);
    let stale = java.open("q", Kryo5::default().schema(stale_schema()));
    assert_every_call_fails(&stale, &OnlyId { id: 1001 }, "class may have changed").await;
    let other = java.open("q", Jackson::default().schema(schema()));
    assert_every_call_fails(&other, &timeout(1001), "look like Kryo5").await;
    assert_every_call_fails(&java.open("q", Kryo5::default()), &s("1001"), "pass a schema").await;

    fill(&java, "MarshallingCodec", "old", &["text-order-1"]);
    let strings = java.open("old", Kryo5::default());
    assert_every_call_fails(&strings, &s("order-1"), "look like Marshalling").await;
    fill(&java, "Kryo5Codec", "ids", &["long"]);
    assert_every_call_fails(&java.open("ids", Kryo5::default()), &s("17"), "java.lang.Long").await;
}

async fn assert_what_was_listed_is_found<T: Debug + PartialEq + 'static>(ready: BlockingQueue<T>) {
    let (delayed, queue) = (ready.delayed(), ready.name());
    let values = delayed.to_vec().await.unwrap();
    assert_eq!(delayed.retain_all(&values).await.unwrap(), 0, "{queue}");
    assert_eq!(ready.retain_all(&values).await.unwrap(), 0, "{queue}");
    let [first, second] = &values[..] else { panic!("{values:?}") };

    assert!(delayed.contains(second).await.unwrap(), "{queue}");
    assert_eq!(ready.index_of(second).await.unwrap(), Some(1), "{queue}");
    for is_there in [true, false] {
        assert_eq!(delayed.remove(second).await.unwrap(), is_there, "{queue}");
        assert_eq!(ready.remove(second).await.unwrap(), is_there, "{queue}");
    }
    assert_eq!(delayed.remove_all([first]).await.unwrap(), 1, "{queue}");
    assert_eq!(ready.remove_all([first]).await.unwrap(), 1, "{queue}");
}

#[tokio::test]
async fn a_struct_with_only_the_id_finds_and_keeps_the_values_that_it_lists() {
    let java = Producer::on(VERSIONS[2]).await;
    let kryo = Kryo5::default().schema(schema());
    let codecs: [(_, Box<dyn Codec<OnlyId>>); 7] = [
        ("Kryo5Codec", Box::new(kryo.clone())),
        ("LZ4Codec", Box::new(Lz4::new(kryo))),
        ("JsonJacksonCodec", Box::new(Jackson::default().schema(schema()))),
        ("MarshallingCodec", Box::new(Marshalling::default().schema(schema()))),
        ("SerializationCodec", Box::new(JavaSerialization::default().schema(schema()))),
        // These two read without a schema, and cannot write.
        ("JsonJacksonCodec", Box::new(Jackson::default())),
        ("MarshallingCodec", Box::new(Marshalling::default())),
    ];
    for (name, codec) in codecs {
        fill(&java, name, name, &BOTH);
        assert_what_was_listed_is_found(java.open(name, codec)).await;
    }
}

#[tokio::test]
async fn a_value_that_rust_would_write_as_another_class_or_cannot_write_is_found() {
    #[derive(Debug, Deserialize, PartialEq, Serialize)]
    struct Order {
        id: i64,
    }

    let java = Producer::on(LATEST).await;
    fill(&java, "Kryo5Codec", "texts", &["text-a", "uuid"]);
    assert_what_was_listed_is_found(java.open::<String>("texts", Kryo5::default())).await;

    // The struct lacks primitive fields, which cannot be written as null.
    let orders = java.open("orders", crate::codecs::kryo());
    java.offer("Kryo5Codec", "orders", &["order"]);
    assert!(!orders.delayed().remove(&Order { id: 2 }).await.unwrap());
    assert!(orders.delayed().remove(&Order { id: 1 }).await.unwrap());
}

#[tokio::test]
async fn a_map_that_bincode_writes_in_any_order_is_found() {
    let site = Site::passive().await;
    let ready = site.open("q", Bincode::default());
    for first in [0, 100] {
        let map: std::collections::HashMap<u32, u32> = (first..first + 30).zip(0..).collect();
        ready.delayed().offer(&map, HOUR).await.unwrap();
        ready.put(&map).await.unwrap();
    }
    assert_what_was_listed_is_found(ready).await;
}

#[tokio::test]
async fn bulk_calls_do_their_work_on_what_decodes_and_then_fail() {
    let java = Producer::on(LATEST).await;
    let ready = java.open("q", Kryo5::default().schema(schema()));
    fill(&java, "Kryo5Codec", "q", &["timeout-1", "long", "timeout-2", "timeout-3"]);

    let error = ready.delayed().remove_if(|it: &Timeout| it.id == 3).await.unwrap_err();
    assert!(error.may_have_applied() && error.bytes().is_some(), "{error}");
    assert_unproved(ready.delayed().retain_all([timeout(1)]).await, "java.lang.Long");
    assert_unproved(ready.retain_all([timeout(1)]).await, "java.lang.Long");
    assert_eq!(lengths(&ready).await, [2, 2]);
    assert!(ready.delayed().remove(&timeout(1)).await.unwrap(), "a hit needs no proof");
}

#[tokio::test]
async fn a_value_of_another_class_of_the_schema_does_not_spoil_a_miss() {
    let java = Producer::on(LATEST).await;
    fill(&java, "Kryo5Codec", "q", &["label", "timeout-1"]);
    let ready = java.open("q", Kryo5::default().schema(schema()));
    assert!(!ready.delayed().remove(&timeout(2)).await.unwrap());
    assert!(!ready.remove(&timeout(2)).await.unwrap());
    assert_eq!(ready.delayed().remove_all([timeout(1)]).await.unwrap(), 1);
}

#[tokio::test]
async fn the_newest_offer_spoils_a_miss_wherever_its_deadline_is() {
    let java = Producer::on(LATEST).await;
    let delayed = java.open("q", Kryo5::default()).delayed();
    let around = (0..200).map(|n| (s(n), if n < 100 { HOUR / 2 } else { HOUR * 2 }));
    delayed.offer_many(around).await.unwrap();
    java.offer("JsonJacksonCodec", "q", &["text-paid"]);
    assert_unproved(delayed.remove(&s("paid")).await, "look like");

    // With no order list there are still the two ends of the pending set.
    java.offer("JsonJacksonCodec", "dropped", &["text-paid"]);
    let dropped = java.open("dropped", Kryo5::default()).delayed();
    dropped.set_order_list(OrderList::Drop).await.unwrap();
    assert_unproved(dropped.remove(&s("paid")).await, "look like");
}

#[tokio::test]
async fn bounded_and_sharded_queues_prove_their_misses_too() {
    let java = Producer::on(LATEST).await;
    let codec = Kryo5::default().schema(schema());
    java.put("JsonJacksonCodec", "bounded", &BOTH);
    let bounded = java.client.bounded_queue("bounded", codec.clone()).unwrap();
    assert_unproved(bounded.remove(&timeout(1001)).await, "look like Jackson");
    assert_unproved(bounded.contains(&timeout(1001)).await, "look like Jackson");

    // The first shard cannot tell, which does not keep a call from the second.
    java.offer("JsonJacksonCodec", "topic-0", &["timeout-1"]);
    java.offer("Kryo5Codec", "topic-1", &BOTH);
    let topic = java.client.sharded_queue("topic", 2, codec).unwrap();
    assert!(topic.remove(&OnlyId { id: 1001 }).await.unwrap());
    assert_unproved(topic.remove(&OnlyId { id: 1 }).await, "look like Jackson");
    assert_unproved(topic.remove_if(|it| it.id == 1002).await, "look like Jackson");
    assert_eq!(topic.pending_len().await.unwrap(), 1);
}

#[tokio::test]
async fn a_miss_of_the_scan_is_one_pass_in_redis_and_fetches_only_a_sample() {
    let site = Site::passive().await;
    let codec = Kryo5::default().schema(schema());
    let whole = site.open("q", codec.clone()).delayed();
    whole.offer_many((0..20_000).map(|id| (timeout(id), HOUR))).await.unwrap();
    let short = site.open("q", codec).delayed();

    site.exec("CONFIG RESETSTAT");
    assert!(!whole.remove_by_scan(&timeout(1 << 40)).await.unwrap());
    assert!(!short.remove_by_scan(&OnlyId { id: 1 << 40 }).await.unwrap());
    let (scripts, bytes) = (site.calls("evalsha"), site.count("total_net_output_bytes"));
    assert!(scripts <= 2 * 12 && bytes < 50_000, "{scripts} scripts, {bytes} bytes");
}
