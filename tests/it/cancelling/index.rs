//! `remove` and `contains` are cheap after the first call, and exact.

use redisson_queue::codec::*;
use redisson_queue::{IfPending, OrderList};
use test_support::*;

use super::{cheaply, cost_of};
use crate::codecs::producer::*;

#[tokio::test]
async fn javas_offers_are_found_without_a_scan_in_every_mode() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    let delayed = site.queue.delayed();
    for mode in [OrderList::Keep, OrderList::Sort, OrderList::Drop] {
        delayed.clear().await.unwrap();
        delayed.set_order_list(mode).await.unwrap();
        offer_numbered(&delayed, 5000, HOUR).await;
        assert!(delayed.contains(&s(0)).await.unwrap());

        for value in ["paid", "twice", "twice"] {
            java.call(&format!("offer {value} 7200000")).await;
        }
        for value in ["paid", "twice", "twice", "2500"] {
            assert!(cheaply(&site, delayed.contains(&s(value))).await.unwrap(), "{mode:?}");
            assert!(cheaply(&site, delayed.remove(&s(value))).await.unwrap(), "{mode:?}");
        }
        assert!(!delayed.remove(&s("twice")).await.unwrap());
        if mode != OrderList::Drop {
            assert_eq!(java.call("delayed size").await, "4999");
            assert_eq!(java.call("delayed remove 2501").await, "true");
            for value in ["never offered", "paid", "2501"] {
                assert!(!cheaply(&site, delayed.remove(&s(value))).await.unwrap(), "{mode:?}");
            }
            site.assert_order_list_is_exact();
        }
    }
}

#[tokio::test]
async fn javas_objects_are_found_without_a_scan_in_every_codec() {
    let java = Producer::on(VERSIONS[2]).await;
    let kryo = || Kryo5::default().schema(schema());
    let jackson = || Jackson::default().schema(schema());
    let marshalling = || Marshalling::default().schema(schema());
    let serialization = || JavaSerialization::default().schema(schema());
    type Codecs = (&'static str, Box<dyn Codec<Timeout>>, Box<dyn Codec<OnlyId>>);
    let codecs: [Codecs; 7] = [
        ("Kryo5Codec", Box::new(kryo()), Box::new(kryo())),
        ("LZ4Codec", Box::new(Lz4::new(kryo())), Box::new(Lz4::new(kryo()))),
        ("JsonJacksonCodec", Box::new(jackson()), Box::new(jackson())),
        ("MarshallingCodec", Box::new(marshalling()), Box::new(marshalling())),
        ("SerializationCodec", Box::new(serialization()), Box::new(serialization())),
        // The short struct's codec reads without a schema here, and cannot write.
        ("JsonJacksonCodec", Box::new(jackson()), Box::new(Jackson::default())),
        ("MarshallingCodec", Box::new(marshalling()), Box::new(Marshalling::default())),
    ];
    for (name, whole, short) in codecs {
        let (whole, short) = (java.open(name, whole).delayed(), java.open(name, short).delayed());
        whole.offer_many((0..1000).map(|id| (timeout(id), HOUR))).await.unwrap();
        assert!(
            whole.contains(&timeout(1)).await.unwrap()
                && short.contains(&OnlyId { id: 1 }).await.unwrap()
        );

        java.offer(name, name, &["timeout-1001", "timeout-1002"]);
        for is_there in [true, false] {
            assert_eq!(
                cheaply(&java, whole.remove(&timeout(1001))).await.unwrap(),
                is_there,
                "{name}"
            );
            assert_eq!(
                cheaply(&java, short.remove(&OnlyId { id: 1002 })).await.unwrap(),
                is_there,
                "{name}"
            );
        }
        assert_eq!(whole.len().await.unwrap(), 1000);
        whole.clear().await.unwrap();
    }
}

#[tokio::test]
async fn a_map_that_bincode_writes_in_any_order_is_found_without_a_scan() {
    let site = Site::passive().await;
    let delayed = site.open("q", Bincode::default()).delayed();
    let map =
        |first: u32| (first..first + 5).zip(0..).collect::<std::collections::HashMap<u32, u32>>();
    delayed.offer_many((0..2000).map(|first| (map(first), HOUR))).await.unwrap();
    assert!(!delayed.contains(&map(5000)).await.unwrap());
    for is_there in [true, false] {
        assert_eq!(cheaply(&site, delayed.remove(&map(1500))).await.unwrap(), is_there);
    }
}

#[tokio::test]
async fn a_value_that_another_client_has_rescheduled_is_still_found_without_a_scan() {
    let site = Site::passive().await;
    let tickets = scatter(&site.queue, 5000, now_ms() + 3_600_000).await;
    let delayed = site.queue.delayed();
    assert!(delayed.contains(&s(0)).await.unwrap());
    site.producer().await.delayed().reschedule(&tickets[3000], 5 * HOUR).await.unwrap();
    assert!(cheaply(&site, delayed.remove(&s(3000))).await.unwrap());
}

#[tokio::test]
async fn values_that_do_not_decode_spoil_a_miss_only_while_they_are_pending() {
    let java = Producer::on(LATEST).await;
    let delayed = java.open("q", Kryo5::default().schema(schema())).delayed();
    delayed.offer_many((0..2000).map(|id| (timeout(id), HOUR))).await.unwrap();
    assert!(!delayed.contains(&timeout(-1)).await.unwrap());

    java.offer("Kryo5Codec", "q", &["long"]);
    assert_rejected(delayed.remove(&timeout(-1)).await, ErrorKind::Decode, "java.lang.Long");
    assert!(cheaply(&java, delayed.remove(&timeout(7))).await.unwrap(), "a hit needs no proof");
    let stray: Vec<u8> = java.query("RPOP", ORDER);
    java.run("ZREM", (PENDING, stray));
    assert!(!cheaply(&java, delayed.remove(&timeout(-1))).await.unwrap());

    let stale = java.open("q", Kryo5::default().schema(stale_schema())).delayed();
    assert_rejected(
        stale.remove(&OnlyId { id: 9 }).await,
        ErrorKind::Decode,
        "class may have changed",
    );
}

#[tokio::test]
async fn values_that_a_restart_of_redis_brings_back_are_found() {
    let mut site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 1000, HOUR).await;
    assert!(delayed.contains(&s(500)).await.unwrap());
    site.exec("SAVE");
    assert!(delayed.remove(&s(500)).await.unwrap() && !delayed.contains(&s(500)).await.unwrap());

    site.server.restart().unwrap();
    assert!(delayed.remove(&s(500)).await.unwrap());
}

#[tokio::test]
async fn an_entry_that_is_listed_and_not_pending_is_no_hit() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 1000, HOUR).await;
    // The two lengths still agree.
    let listed = site.members("LRANGE", ORDER);
    site.run("ZREM", (PENDING, &listed[10]));
    site.run("LREM", (ORDER, 1, &listed[20]));
    assert!(
        !delayed.contains(&s(10)).await.unwrap() && !soon(delayed.remove(&s(10))).await.unwrap()
    );
}

#[tokio::test]
async fn a_queue_of_keyed_offers_has_cheap_hits_and_exact_misses() {
    let site = Site::passive().await;
    let (delayed, values) = (site.queue.delayed(), numbered(3000));
    let offers = values.iter().map(|it| delayed.offer_keyed(it, it, HOUR, IfPending::Keep));
    futures::future::try_join_all(offers).await.unwrap();
    assert!(!delayed.contains(&s("none")).await.unwrap());
    assert!(cheaply(&site, delayed.remove(&s(1500))).await.unwrap());
    assert!(
        !delayed.remove(&s(1500)).await.unwrap()
            && delayed.get_key("1500").await.unwrap().is_none()
    );
}

#[tokio::test]
async fn a_keyed_value_that_was_found_gone_is_found_when_it_is_offered_again() {
    let site = Site::passive().await;
    let (delayed, value) = (site.queue.delayed(), s("again"));
    offer_numbered(&delayed, 1000, HOUR).await;
    for _ in 0..3 {
        delayed.offer_keyed("key", &value, HOUR, IfPending::Keep).await.unwrap();
        assert!(delayed.remove(&value).await.unwrap());
        assert!(!delayed.contains(&value).await.unwrap());
    }
}

#[tokio::test]
async fn thousands_of_equal_values_are_removed_in_the_order_of_their_offers() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let tickets =
        delayed.offer_many((0..5000).map(|n| (s("same"), 2 * HOUR - ms(n)))).await.unwrap();
    assert!(delayed.remove(&s("same")).await.unwrap());
    for ticket in &tickets[1..50] {
        assert!(delayed.time_left(ticket).await.unwrap().is_some());
        assert!(cheaply(&site, delayed.remove(&s("same"))).await.unwrap());
        assert!(delayed.time_left(ticket).await.unwrap().is_none());
    }
}

#[tokio::test]
async fn large_values_among_small_ones_are_indexed_a_few_at_a_time() {
    let site = Site::passive().await;
    let (delayed, large) = (site.queue.delayed(), |n: usize| s(n) + &"x".repeat(600_000));
    offer_numbered(&delayed, 500, HOUR).await;
    delayed.offer_many((0..20).map(|n| (large(n), HOUR))).await.unwrap();
    let (bytes, _, found) = cost_of(&site, soon(delayed.remove(&large(10)))).await;
    assert!(found.unwrap() && bytes < 60 * 600_000, "{bytes} bytes");
    for (number, is_there) in [(10, false), (5, true), (19, true)] {
        let (bytes, _, found) = cost_of(&site, soon(delayed.remove(&large(number)))).await;
        assert!(found.unwrap() == is_there && bytes < 16 * 600_000, "{bytes} bytes for {number}");
    }
}

#[tokio::test]
async fn a_caller_that_gives_up_does_not_throw_the_index_away() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    offer_numbered(&delayed, 20_000, HOUR).await;
    site.exec("CONFIG RESETSTAT");
    assert!(futures::FutureExt::now_or_never(delayed.contains(&s(1))).is_none());
    until(async || site.calls("lrange") >= 20_000 / 8).await;
    assert!(delayed.contains(&s(1)).await.unwrap());
    assert!(site.calls("lrange") < 30_000 / 8, "{} reads", site.calls("lrange"));
}

#[tokio::test]
async fn the_index_works_under_the_documented_acl_and_on_a_full_server() {
    let site = Site::passive().await;
    offer_numbered(&site.open("orders", StringCodec).delayed(), 5000, HOUR).await;
    site.run("ACL SETUSER", checkout::manuals_acl().split_whitespace().collect::<Vec<_>>());
    site.exec("ACL SETUSER queues -lpos -rename -persist -pttl");
    let client =
        site.builder().username("queues").password("secret").transfer(false).connect().await;
    let delayed =
        client.unwrap().blocking_queue::<String>("orders", StringCodec).unwrap().delayed();
    let by_value = delayed.by_key(String::clone);
    site.exec("CONFIG SET maxmemory 1");
    assert!(
        delayed.remove(&s(1)).await.unwrap() && by_value.cancel("2").await.unwrap().count() == 1
    );
    assert!(!cheaply(&site, delayed.remove(&s(1))).await.unwrap());
    assert_eq!(cheaply(&site, by_value.cancel("2500")).await.unwrap().count(), 1);
    assert!(
        site.lasting_keys().iter().all(|key| !key.contains("rs1")),
        "{:?}",
        site.lasting_keys()
    );

    // Without its stamp the index proves nothing, and the scan takes over.
    site.exec("ACL SETUSER queues -hset");
    assert!(delayed.remove(&s(3)).await.unwrap() && !delayed.remove(&s(3)).await.unwrap());
    assert!(cost_of(&site, delayed.contains(&s(3))).await.1 > 3);
}

#[tokio::test]
async fn a_new_reader_adds_its_stamp_to_those_of_format_rs1() {
    let site = Site::passive().await;
    scatter(&site.queue, 3000, now_ms() + 3_600_000).await;
    let delayed = site.queue.delayed();
    delayed.set_order_list(OrderList::Sort).await.unwrap();
    crate::stored::load(&site, include_str!("../stored/rs1-stamps.txt").lines());
    assert!(delayed.contains(&s(1)).await.unwrap());
    assert_eq!(site.get::<usize>("HLEN redisson_delay_queue_rs1:sort:state:{q}"), 3);
    assert_eq!(site.problems().await, []);
}
