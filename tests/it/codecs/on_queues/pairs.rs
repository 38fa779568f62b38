//! Mappers that put a `UUID` or a time in a pair with its class, and cannot read a bare one.

use redisson_queue::Result;
use redisson_queue::codec::*;
use serde::{Deserialize, Serialize};
use test_support::*;
use uuid::Uuid;

use crate::codecs::peer::{WITH_TYPED_UUID_PAIRS, sample};
use crate::codecs::producer::Producer;

fn schema() -> Schema {
    "redisson-queue schema 2
    root compat.codec.Producer$Visit;
    class compat.codec.Producer$Visit {
        java.time.LocalDateTime at;
        java.util.List<java.util.UUID> guests;
        java.lang.Long id;
        java.lang.String reference;
        java.util.UUID spare;
        java.util.UUID token;
        java.util.concurrent.TimeUnit unit;
    }
    end;"
        .parse()
        .unwrap()
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "compat.codec.Producer$Visit")]
struct Visit {
    at: serde_json::Value,
    guests: Vec<Uuid>,
    id: i64,
    /// A `String` that looks like a UUID.
    reference: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    spare: Option<Uuid>,
    token: Uuid,
    unit: String,
}

/// Java's sample `visit-ID`. Only those with an even id have a `spare`.
fn visit(id: u64) -> Visit {
    let uuid = |high| Uuid::from_u64_pair(high, id);
    Visit {
        at: "2024-01-02T03:04:05".into(),
        guests: vec![uuid(1), uuid(2)],
        id: id as i64,
        reference: uuid(3).to_string(),
        spare: id.is_multiple_of(2).then(|| uuid(4)),
        token: uuid(5),
        unit: s("DAYS"),
    }
}

/// What a new client stores, which is taken off the queue again.
async fn stored<T: 'static>(
    site: &Site,
    queue: &str,
    codec: impl Codec<T>,
    value: T,
) -> Result<Vec<u8>> {
    let client = site.builder().transfer(false).connect().await.unwrap();
    client.blocking_queue(queue, codec)?.put(&value).await?;
    Ok(site.query("RPOP", queue))
}

#[tokio::test]
async fn uuids_and_times_are_written_in_the_form_of_javas_values() {
    for (version, java_codec, codec) in [
        (WITH_TYPED_UUID_PAIRS, "typed-visit", Jackson::typed()),
        (WITH_TYPED_UUID_PAIRS, "arrays", Jackson::array()),
        (LATEST, "typed-visit", Jackson::typed()),
        (LATEST, "arrays", Jackson::array()),
        (LATEST, "typed-paired-times", Jackson::typed()),
        (LATEST, "bare-times", Jackson::default()),
        (LATEST, "paired-times", Jackson::default()),
        (LATEST, "paired-numeric-times", Jackson::default()),
        // Here the form of a `UUID` has to be learnt as well.
        (VERSIONS[2], "paired-times", Jackson::default()),
    ] {
        let (java, codec) = (Producer::on(version).await, codec.schema(schema()));
        java.offer(java_codec, "q", &["visit-1"; 2]);
        let payload = stored(&java, "q", codec.clone(), visit(2)).await.unwrap();
        let text = String::from_utf8_lossy(&payload);
        assert!(java.reads(java_codec, "visit-2", &payload), "{version} {java_codec}: {text}");
        if !java_codec.contains("numeric") {
            let delayed = java.open("q", codec).delayed();
            assert_eq!(delayed.to_vec().await.unwrap(), [visit(1), visit(1)], "{java_codec}");
            assert!(delayed.remove(&visit(1)).await.unwrap(), "{java_codec}");
        }
    }
}

#[tokio::test]
async fn without_a_schema_only_the_fields_that_java_has_shown_are_written() {
    let java = Producer::on(WITH_TYPED_UUID_PAIRS).await;
    java.offer("typed-visit", "q", &["visit-1"]);
    let payload = stored(&java, "q", Json::default(), visit(3)).await.unwrap();
    assert_eq!(payload, sample(WITH_TYPED_UUID_PAIRS, "typed-visit", "visit-3"));
    assert_eq!(Codec::<Visit>::decode(&Json::default(), &payload).unwrap(), visit(3));

    // `spare` may be a `UUID` or a `String`.
    let error = stored(&java, "q", Json::default(), visit(2)).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Encode && error.to_string().contains("schema"), "{error}");
    // The pairs are no sign that the mapper takes the class of a `Long` too.
    let error = stored(&java, "q", Jackson::default().schema(schema()), visit(3)).await;
    assert!(error.unwrap_err().to_string().contains("--codec json"));
}

#[tokio::test]
async fn a_uuid_that_is_the_whole_value_is_paired_and_found() {
    let (java, uuid) = (Producer::on(WITH_TYPED_UUID_PAIRS).await, Uuid::from_u64_pair(1, 2));
    java.offer("typed-uuid", "q", &["uuid"]);
    let payload = stored(&java, "q", Jackson::typed(), uuid).await.unwrap();
    assert!(java.reads("typed-uuid", "uuid", &payload));
    assert!(java.open("q", Jackson::typed()).delayed().remove(&uuid).await.unwrap());
}

#[tokio::test]
async fn an_empty_queue_remembers_the_pairs_until_java_stops_writing_them() {
    let java = Producer::on(LATEST).await;
    let codec = Jackson::default().schema(schema());
    for java_codec in ["paired-times", "bare-times"] {
        java.put(java_codec, "q", &["visit-1"]);
        let client = java.builder().connect().await.unwrap();
        client.blocking_queue::<Visit>("q", Jackson::default()).unwrap().take().await.unwrap();
        client.close().await;
        if java_codec == "paired-times" {
            // Never change this sample of what a release stores: add a file.
            let sample = include_str!("../../stored/rs1-format-pairs.txt");
            assert_eq!(java.get::<String>("GET redisson_delay_queue_rs1:format:last:{q}"), sample);
        }
        let payload = stored(&java, "q", codec.clone(), visit(2)).await.unwrap();
        assert!(java.reads(java_codec, "visit-2", &payload), "{java_codec}");
    }
}

#[tokio::test]
async fn a_pair_that_we_cannot_write_is_refused() {
    let java = Producer::on(LATEST).await;
    let codec = Jackson::default().schema(schema());
    java.offer("paired-enums", "enums", &["visit-1"]);
    let error = stored(&java, "enums", codec.clone(), visit(2)).await.unwrap_err().to_string();
    assert!(error.contains("Visit.unit in another form"), "{error}");

    java.offer("paired-numeric-times", "times", &["visit-1"]);
    let in_numbers = Visit { at: serde_json::json!([2024, 1, 2, 3, 4, 5]), ..visit(2) };
    assert_fails(stored(&java, "times", codec, in_numbers).await, "as ISO 8601 text");
}

#[test]
fn a_check_finds_javas_bytes_and_says_that_they_depend_on_the_queue() {
    let auto = AnyCodec::new(CodecName::AUTO);
    for (version, java_codec, codec) in [
        (WITH_TYPED_UUID_PAIRS, "typed-visit", auto.clone()),
        (WITH_TYPED_UUID_PAIRS, "typed-visit", auto.clone().schema(schema())),
        (VERSIONS[2], "paired-times", auto.schema(schema())),
    ] {
        let javas = sample(version, java_codec, "visit-2");
        let ours = codec.reencode_as_generated(&javas).unwrap();
        assert_eq!(String::from_utf8(ours.payload.unwrap()), String::from_utf8(javas));
        assert!(ours.duties.iter().any(|it| it.contains("Java's values")), "{:?}", ours.duties);
    }
}
