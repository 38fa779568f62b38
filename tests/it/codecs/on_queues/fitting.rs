//! A write is one that the queue's Java consumers read, or it is refused. Real Redisson is the judge.

use std::collections::BTreeMap;

use futures::FutureExt;
use redisson_queue::codec::*;
use redisson_queue::{BlockingQueue, IfPending, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use test_support::*;

use crate::codecs::peer::{sample, start_for_fst};
use crate::codecs::producer::*;

#[track_caller]
fn assert_refused<R>(outcome: Result<R>, cure: &str) {
    assert_rejected(outcome, ErrorKind::Encode, cure);
}

/// What Rust's `put` stores, which is taken off the queue again.
async fn written<T: 'static>(site: &Site, ready: &BlockingQueue<T>, value: &T) -> Result<Vec<u8>> {
    ready.put(value).await?;
    Ok(site.query("RPOP", ready.name()))
}

fn java_codecs(version: &str) -> Vec<&'static str> {
    let mut codecs =
        vec!["JsonJacksonCodec", "arrays", "SerializationCodec", "SnappyCodecV2+JsonJacksonCodec"];
    let since_3_21 = ["Kryo5Codec", "LZ4Codec+Kryo5Codec", "SnappyCodecV2+Kryo5Codec"];
    let since_3_52 = ["Kryo5Codec:references", "ZStdCodec+Kryo5Codec", ALLOWED];
    let until_4 = ["MarshallingCodec", "LZ4Codec+MarshallingCodec", "SnappyCodec+JsonJacksonCodec"];
    let age = VERSIONS.iter().position(|it| *it == version).unwrap();
    codecs.extend(since_3_21.iter().filter(|_| age >= 1));
    codecs.extend(since_3_52.iter().filter(|_| age >= 2));
    codecs.extend(if age < 3 { &until_4[..] } else { &["JsonJackson3Codec"] });
    codecs
}

const ALLOWED: &str = "Kryo5Codec:compat.codec.Producer$Label";

fn rust_codecs<T: Serialize + DeserializeOwned + 'static>() -> Vec<(&'static str, Box<dyn Codec<T>>)>
{
    let kryo = || Kryo5::default().schema(schema());
    let jackson = || Jackson::default().schema(schema());
    let marshalling = || Marshalling::default().schema(schema());
    let allowed = ALLOWED.split_once(':').unwrap().1.split(',');
    vec![
        ("Kryo5Codec", Box::new(kryo())),
        ("Kryo5Codec:references", Box::new(kryo().use_references(true))),
        (ALLOWED, Box::new(kryo().allowed_classes(allowed))),
        ("JsonJacksonCodec", Box::new(jackson())),
        ("bare UUIDs", Box::new(jackson().bare_uuids(true))),
        ("JsonJackson3Codec", Box::new(Jackson::v3().schema(schema()))),
        ("arrays", Box::new(Jackson::array().schema(schema()))),
        ("json", Box::new(Json::default())),
        ("MarshallingCodec", Box::new(marshalling())),
        ("SerializationCodec", Box::new(JavaSerialization::default().schema(schema()))),
        ("LZ4Codec+Kryo5Codec", Box::new(Lz4::new(kryo()))),
        ("LZ4Codec+MarshallingCodec", Box::new(Lz4::new(marshalling()))),
        ("ZStdCodec+Kryo5Codec", Box::new(Zstd::new(kryo()))),
        ("SnappyCodecV2+Kryo5Codec", Box::new(Snappy::new(kryo()))),
        ("SnappyCodecV2+JsonJacksonCodec", Box::new(Snappy::new(jackson()))),
        ("SnappyCodec+JsonJacksonCodec", Box::new(Snappy::new(jackson()).chunked(true))),
        ("bincode", Box::new(Bincode::default())),
    ]
}

/// Adds each pair of codecs for which the guard and Java disagree to `faults`.
async fn try_every_pair<T: Serialize + DeserializeOwned + 'static>(
    java: &Producer,
    version: &str,
    (name, value): (&str, T),
    faults: &mut Vec<String>,
) {
    for theirs in java_codecs(version) {
        if theirs == ALLOWED && name.starts_with("timeout") {
            continue;
        }
        let queue = format!("{theirs}/{name}");
        // In the old layout, one id in 256 looks like Rust's.
        java.offer(theirs, &queue, &[name; 2]);
        // Some codecs write a `Long` in bare digits, and get an `Integer` back.
        let is_judge = java.reads(theirs, name, &sample(version, theirs, name));
        for (ours, codec) in rust_codecs() {
            // Without the list of classes these are bytes of an unknown codec, as bincode's are.
            if (theirs, name) == (ALLOWED, "label") && ["Kryo5Codec", "bincode"].contains(&ours) {
                continue;
            }
            let Ok(unguarded) = codec.encode(&value) else { continue };
            // Java's decompressors set aside as much memory as the first four bytes say.
            let wrapper = |name: &'static str| name.split_once('+').map(|(wrapper, _)| wrapper);
            let may_be_read = is_judge && wrapper(ours) == wrapper(theirs);
            let fault = match written(java, &java.open(&queue, codec), &value).await {
                Ok(payload) if !is_judge || java.reads(theirs, name, &payload) => continue,
                Ok(_) => s("Java does not read what was stored"),
                Err(error) if ours == theirs => s(error),
                Err(error) if may_be_read && java.reads(theirs, name, &unguarded) => s(error),
                Err(_) => continue,
            };
            faults.push(format!("{version}, {name}, {ours} beside {theirs}: {fault}"));
        }
    }
}

#[tokio::test]
async fn with_every_pair_of_codecs_java_reads_what_is_stored_and_not_what_is_refused() {
    let mut faults = Vec::new();
    for version in VERSIONS {
        let java = Producer::on(version).await;
        try_every_pair(&java, version, ("timeout-7", timeout(7)), &mut faults).await;
        try_every_pair(&java, version, ("label", label()), &mut faults).await;
        try_every_pair(&java, version, ("text-order-1", s("order-1")), &mut faults).await;
        try_every_pair(&java, version, ("long", 17_i64), &mut faults).await;
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[tokio::test]
async fn text_is_refused_only_where_java_does_not_read_it() {
    let java = Producer::on(LATEST).await;
    java.offer("StringCodec", "digits", &["text-17"]);
    java.open("digits", StringCodec).put(&s("order-1")).await.unwrap();
    java.open("digits", LongCodec).put(&18).await.unwrap();
    assert_refused(java.open("digits", Jackson::default()).put(&18_i64).await, "--codec long");

    java.offer("StringCodec", "text", &["text-order-1"]);
    java.open("text", LongCodec).put(&18).await.unwrap();
    java.open("text", Json::default()).put(&timeout(1)).await.unwrap();
    assert_refused(java.open("text", Kryo5::default()).put(&s("a")).await, "--codec string");

    java.offer("JsonJacksonCodec", "quoted", &["text-order-1"]);
    assert_refused(java.open("quoted", StringCodec).put(&s("order-2")).await, "JSON");
    java.open("quoted", StringCodec).put(&s("\"order-2\"")).await.unwrap();

    java.offer("TypedJsonJacksonCodec", "typed", &["order"]);
    let order = crate::codecs::sample_order(1);
    let typed = java.open("typed", Jackson::typed().schema(crate::codecs::zoo_schema()));
    let payload = written(&java, &typed, &order).await.unwrap();
    assert!(java.reads("TypedJsonJacksonCodec", "order", &payload));
    assert_refused(
        java.open("typed", crate::codecs::jackson(LATEST)).put(&order).await,
        "--codec json",
    );
}

#[tokio::test]
async fn every_way_to_write_is_refused_and_stores_nothing() {
    let java = Producer::on(VERSIONS[0]).await;
    java.put("MarshallingCodec", "q", &["text-order-1"]);
    java.put("MarshallingCodec", "topic-0", &["text-order-1"]);
    let bounded = java.client.bounded_queue("q", Kryo5::default()).unwrap();
    let topic = java.client.sharded_queue("topic", 1, Kryo5::default()).unwrap();
    let (ready, value) = (java.open("q", Kryo5::default()), s("order-2"));
    let (delayed, cure, before) = (ready.delayed(), "--codec marshalling", java.dump());

    assert_refused(ready.put(&value).await, cure);
    assert_refused(ready.put_first(&value).await, cure);
    assert_refused(ready.put_many([&value, &value]).await, cure);
    assert_refused(delayed.offer(&value, HOUR).await, cure);
    assert_refused(delayed.offer_many([(&value, HOUR)]).await, cure);
    assert_refused(delayed.offer_keyed("key", &value, HOUR, IfPending::Replace).await, cure);
    assert_refused(bounded.offer(&value).await, cure);
    assert_refused(topic.offer(&value, HOUR).await, cure);
    assert_eq!(java.dump(), before);
}

#[tokio::test]
async fn a_write_beside_allowed_classes_is_refused_without_their_list() {
    let java = Producer::on(LATEST).await;
    java.offer(ALLOWED, "q", &["label"]);
    let ready = java.open("q", Kryo5::default().schema(schema()));
    assert_refused(ready.put(&timeout(1)).await, "--allowed-classes");
}

#[tokio::test]
async fn a_write_beside_fst_is_refused() {
    let (site, mut java) = (Site::passive().await, start_for_fst());
    for (verb, sample) in [("offer", "order"), ("put", "order"), ("put", "text-a"), ("put", "long")]
    {
        let queue = format!("{verb}-{sample}");
        java.ask(&format!("write FstCodec {verb} {} {queue} {sample}", site.url()));
        let ready = site.open(&queue, Kryo5::default());
        assert_refused(ready.put(&s("a")).await, "FST");
    }
}

#[tokio::test]
async fn another_kind_of_value_or_class_of_number_is_refused() {
    let java = Producer::on(VERSIONS[2]).await;
    for (name, codec) in [
        ("Kryo5Codec", "kryo5"),
        ("JsonJacksonCodec", "jackson"),
        ("MarshallingCodec", "marshalling"),
        ("SerializationCodec", "java"),
    ] {
        let codec = AnyCodec::new(codec.parse().unwrap()).schema(schema());
        let (ids, objects) = (format!("{name}-ids"), format!("{name}-objects"));
        java.offer(name, &ids, &["long"]);
        let ids = java.open(&ids, codec.clone());
        // One handle has each value checked, not only its first.
        ids.put(&JavaValue::Long(18)).await.unwrap();
        assert_refused(ids.put(&JavaValue::Integer(18)).await, "java.lang.Long");
        assert_refused(ids.put(&JavaValue::String(s("18"))).await, "java.lang.Long");

        java.offer(name, &objects, &["timeout-1"]);
        let objects = java.open(&objects, codec);
        for json in [r#"{"other":1}"#, "[1]"] {
            let value = Jackson::default().decode(json.as_bytes()).unwrap();
            assert_refused(objects.put(&value).await, "Producer$Timeout");
        }
    }
    assert_refused(java.open("Kryo5Codec-ids", Kryo5::default()).put(&17).await, "i64");
}

#[tokio::test]
async fn queues_of_mixed_classes_go_on_working() {
    let java = Producer::on(LATEST).await;
    let codec = Kryo5::default().schema(schema());
    // Rust's schema does not have the class of Java's values.
    java.offer("Kryo5Codec", "events", &["order"]);
    java.open("events", codec.clone()).put(&timeout(1)).await.unwrap();
    java.open("events", codec.clone()).put(&label()).await.unwrap();

    java.offer("Kryo5Codec", "anything", &["text-first"]);
    java.offer("Kryo5Codec", "anything", &["long"; 20]);
    java.open("anything", codec.clone()).put(&s("text")).await.unwrap();
    java.open("anything", codec.clone()).put(&label()).await.unwrap();
    java.open("anything", codec.clone()).put(&BTreeMap::from([(1, 2)])).await.unwrap();

    java.offer("Kryo5Codec", "lists", &["list"]);
    let linked = Schema::default().expecting("LinkedList<String>").unwrap();
    java.open("lists", Kryo5::default().schema(linked)).put(&vec![s("a")]).await.unwrap();
}

#[tokio::test]
async fn a_stale_schema_is_refused_where_java_cannot_read_what_it_writes() {
    let java = Producer::on(VERSIONS[2]).await;
    let short = OnlyId { id: 2 };
    java.offer("Kryo5Codec", "kryo", &["timeout-1", "label"]);
    let stale = Kryo5::default().schema(stale_schema());
    assert_refused(java.open("kryo", stale.clone()).put(&short).await, "make the schema again");
    java.open("kryo", stale).put(&label()).await.unwrap();

    let other_version: Schema = SCHEMA.replace("Timeout 1;", "Timeout 2;").parse().unwrap();
    java.offer("MarshallingCodec", "marshalling", &["timeout-1"]);
    let ready = java.open("marshalling", Marshalling::default().schema(other_version.clone()));
    assert_refused(ready.put(&short).await, "serialVersionUID");
    java.offer("SerializationCodec", "serial", &["timeout-1"]);
    let ready = java.open("serial", JavaSerialization::default().schema(other_version));
    assert_refused(ready.put(&short).await, "serialVersionUID");

    // These formats name their fields, so Java reads a value that lacks one.
    let ready = java.open("marshalling", Marshalling::default().schema(stale_schema()));
    ready.put(&short).await.unwrap();
    java.offer("JsonJacksonCodec", "json", &["timeout-1"]);
    java.open("json", Jackson::default().schema(stale_schema())).put(&short).await.unwrap();

    let unboxed: Schema = SCHEMA.replace("java.lang.Long id", "long id").parse().unwrap();
    assert_refused(java.open("json", Jackson::default().schema(unboxed)).put(&short).await, "id");
}

#[tokio::test]
async fn rusts_own_values_do_not_stop_a_producer_with_a_newer_schema() {
    let java = Producer::on(LATEST).await;
    let old = java.open("q", Kryo5::default().schema(stale_schema())).delayed();
    old.offer(&OnlyId { id: 1 }, HOUR).await.unwrap();
    let new = java.open("q", Kryo5::default().schema(schema())).delayed();
    new.offer(&timeout(2), HOUR).await.unwrap();
}

#[tokio::test]
async fn a_string_with_references_is_never_read_with_a_stray_character() {
    for name in ["text-order-1", "text-a", "label"] {
        let payload = sample(LATEST, "Kryo5Codec:references", name);
        let codec = Kryo5::default().schema(schema());
        let errors = [
            Codec::<JavaValue>::decode(&codec, &payload).map(drop),
            Codec::<String>::decode(&codec, &payload).map(drop),
            Codec::<Label>::decode(&codec, &payload).map(drop),
        ];
        for error in errors.map(Result::unwrap_err) {
            assert!(error.to_string().contains("use_references(true)"), "{name}: {error}");
        }
    }
    // A string that does start with that character is still written and read.
    let (codec, odd) = (Kryo5::default(), s("\u{1}order-1"));
    let payload = codec.encode(&odd).unwrap();
    assert_eq!(Codec::<String>::decode(&codec, &payload).unwrap(), odd);
    let javas = crate::codecs::peer::recode(LATEST, "Kryo5Codec", &payload);
    assert_eq!(Codec::<String>::decode(&codec.use_references(false), &javas).unwrap(), odd);
}

#[tokio::test]
async fn offers_that_wait_for_the_first_look_are_stored_in_order_even_if_dropped() {
    let java = Producer::on(LATEST).await;
    java.offer("Kryo5Codec:references", "q", &["text-java"]);
    let delayed = java.open("q", Kryo5::default()).delayed();
    for value in numbered(50) {
        assert!(delayed.offer(&value, HOUR).now_or_never().is_none());
    }
    java.client.close().await;

    let client = java.builder().transfer(false).connect().await.unwrap();
    let read = client.blocking_queue::<String>("q", Kryo5::default().use_references(true));
    assert_eq!(read.unwrap().delayed().to_vec().await.unwrap()[1..], numbered(50));
}

#[tokio::test]
async fn a_refusal_leaves_the_other_writes_of_its_batch_alone() {
    let java = Producer::on(LATEST).await;
    java.offer("Kryo5Codec", "q", &["long"]);
    let ready = java.open("q", Kryo5::default());
    let values = [JavaValue::Long(1), JavaValue::Integer(2), JavaValue::Long(3)];
    let outcomes = futures::future::join_all(values.iter().map(|value| ready.put(value))).await;
    assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(ready.to_vec().await.unwrap(), [JavaValue::Long(1), JavaValue::Long(3)]);
}

#[tokio::test]
async fn a_running_producer_notices_javas_values_and_offers_cost_no_extra_call() {
    let java = Producer::on(LATEST).await;
    let delayed = java.open("q", Kryo5::default()).delayed();
    delayed.offer(&s("first"), HOUR).await.unwrap();
    java.server.exec("CONFIG RESETSTAT");
    for value in numbered(100) {
        delayed.offer(&value, HOUR).await.unwrap();
    }
    assert!(java.calls("evalsha") <= 101, "{}", java.calls("evalsha"));

    java.offer("JsonJacksonCodec", "q", &["text-java"]);
    until(async || delayed.offer(&s("next"), HOUR).await.is_err()).await;
    // What Java has shown still counts when its values are gone.
    delayed.clear().await.unwrap();
    assert_refused(delayed.offer(&s("next"), HOUR).await, "JSON");
    java.offer("Kryo5Codec", "q", &["text-java"]);
    delayed.offer(&s("next"), HOUR).await.unwrap();
}

#[tokio::test]
async fn a_stray_value_that_no_codec_reads_stops_no_producer() {
    let site = Site::passive().await;
    site.run("RPUSH q", b"\xff\xfe\x00");
    site.queue.put(&s("a")).await.unwrap();
}

#[tokio::test]
async fn the_documented_acl_is_guarded_and_a_narrower_one_still_writes() {
    let java = Producer::on(LATEST).await;
    java.offer("JsonJacksonCodec", "orders", &["text-java"]);
    java.run("ACL SETUSER", checkout::manuals_acl().split_whitespace().collect::<Vec<_>>());
    let offer = async || {
        let builder = Client::builder().url(java.url()).username("queues").password("secret");
        let client = builder.transfer(false).connect().await.unwrap();
        client.blocking_queue("orders", Kryo5::default())?.delayed().offer(&s("a"), HOUR).await
    };
    assert_refused(offer().await, "JSON");
    java.exec("ACL SETUSER queues -lrange");
    offer().await.unwrap();
}

#[tokio::test]
async fn one_builder_call_skips_the_guard() {
    let java = Producer::on(LATEST).await;
    java.offer("Kryo5Codec:references", "q", &["text-java"]);
    let client = java.builder().guard_writes(false).connect().await.unwrap();
    let ready = client.blocking_queue("q", Kryo5::default()).unwrap();
    assert!(java.reads("Kryo5Codec", "text-a", &written(&java, &ready, &s("a")).await.unwrap()));
    client.blocking_queue("q", StringCodec).unwrap().put(&s("a")).await.unwrap();
}

#[tokio::test]
async fn a_setting_of_the_users_gives_way_only_to_values_that_are_known_to_be_javas() {
    let java = Producer::on(LATEST).await;
    java.put("JsonJacksonCodec", "q", &["timeout-1"]);
    let ready = java.open("q", Jackson::default().schema(schema()).bare_uuids(true));
    assert_refused(ready.put(&timeout(2)).await, "bare_uuids(false)");
    java.offer("JsonJacksonCodec", "q", &["timeout-1"]);
    let payload = written(&java, &ready, &timeout(2)).await.unwrap();
    assert!(java.reads("JsonJacksonCodec", "timeout-2", &payload));
}
