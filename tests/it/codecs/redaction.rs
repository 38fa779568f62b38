//! No error quotes a value, whichever codec, type or library the message comes from.

use std::collections::BTreeMap;
use std::fmt::Debug;

use proptest::prelude::*;
use redisson_queue::codec::fit::{Evidence, Guard, Sample, Shape};
use redisson_queue::codec::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use test_support::seeded;

/// Every secret string has this, and every secret number these digits.
const WORD: &str = "hunter";
const DIGITS: &str = "97531";

const FIELD_TYPES: [&str; 16] = [
    "java.lang.String",
    "java.lang.Object",
    "java.lang.Long",
    "java.lang.Short",
    "java.lang.Character",
    "java.lang.Float",
    "java.util.UUID",
    "java.util.Date",
    "java.net.URL",
    "java.math.BigInteger",
    "java.math.BigDecimal",
    "java.time.Instant",
    "java.time.ZonedDateTime",
    "java.util.Map<java.lang.Integer, java.lang.Integer>",
    "java.util.List<java.lang.String>",
    "s.Kind",
];

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename = "s.Holder")]
struct Holder<T> {
    field: T,
}

#[derive(Debug, Deserialize, Serialize)]
enum Kind {
    Only,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Closed {}

/// A type of the user's, whose own messages quote the value.
#[derive(Debug)]
struct Talkative(String);

impl<'de> Deserialize<'de> for Talkative {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom(format!("{} is no good", String::deserialize(source)?)))
    }
}

impl Serialize for Talkative {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom(format!("{} is no good", self.0)))
    }
}

fn codecs<T: Serialize + DeserializeOwned + 'static>(schema: &Schema) -> Vec<Box<dyn Codec<T>>> {
    let kryo = Kryo5::default().schema(schema.clone());
    let dates = DateFormats::default().date("yyyy-MM-dd").unwrap().time_zone("GMT+8").unwrap();
    vec![
        Box::new(kryo.clone()),
        Box::new(kryo.clone().use_references(true)),
        Box::new(Jackson::default().schema(schema.clone())),
        Box::new(Jackson::array().schema(schema.clone()).dates(dates)),
        Box::new(Jackson::typed().schema(schema.clone())),
        Box::new(Marshalling::default().schema(schema.clone())),
        Box::new(JavaSerialization::default().schema(schema.clone())),
        Box::new(Json::default()),
        Box::new(Json::inside(Kryo5::default())),
        Box::new(Bincode::default()),
        Box::new(Lz4::new(kryo.clone())),
        Box::new(Snappy::new(kryo)),
    ]
}

fn schema_with(field_type: &str) -> Schema {
    let text = format!(
        "redisson-queue schema 2 class s.Holder {{ {field_type} field; }} serial s.Holder 1;
         enum s.Kind {{ ONLY; }} end;"
    );
    text.parse().unwrap()
}

fn secrets() -> impl Strategy<Value = Value> {
    let text = || {
        let odd_starts = prop::sample::select(&["", "`", "\"", "a, expected ", "密"][..]);
        (odd_starts, "[a-z0-9]{0,30}").prop_map(|(start, end)| format!("{start}{WORD}{end}"))
    };
    let leaf = prop_oneof![
        text().prop_map(Value::from),
        (0..100_000_i64).prop_map(|low| json!(9_753_100_000 + low)),
        Just(json!(97_531)),
        Just(json!(97_531.5)),
        Just(json!("97531e99999")),
    ];
    leaf.prop_recursive(2, 6, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 1..3).prop_map(Value::from),
            prop::collection::btree_map(text(), inner, 1..3).prop_map(|map| json!(map)),
        ]
    })
}

#[track_caller]
fn assert_quotes_nothing<T>(outcome: &Result<T, CodecError>) {
    if let Err(error) = outcome {
        let text = format!("{error} {error:?}");
        assert!(!text.contains(WORD) && !text.contains(DIGITS), "{text}");
    }
}

/// Neither does a refusal of a write beside `javas`, nor what a queue remembers of that payload.
fn assert_guard_quotes_nothing(schema: &Schema, javas: &[u8], ours: &[Vec<u8>]) {
    let evidence = Evidence::new(Sample { javas: vec![javas.to_vec()], ..Sample::default() });
    for codec in codecs::<JavaValue>(schema).iter().map(Codec::to_any_codec) {
        assert_quotes_nothing::<()>(&Err(CodecError::new(Shape::of(javas, codec.as_ref()))));
        let mut guard = Guard::new(codec, &|_| false, &evidence, None);
        for payload in ours.iter().step_by(5) {
            assert_quotes_nothing(&guard.admit(payload));
        }
    }
}

fn decode_as<T: Serialize + DeserializeOwned + 'static>(schema: &Schema, payloads: &[Vec<u8>]) {
    for (bare, held) in codecs::<T>(schema).into_iter().zip(codecs::<Holder<T>>(schema)) {
        for payload in payloads {
            assert_quotes_nothing(&bare.decode(payload));
            assert_quotes_nothing(&held.decode(payload));
        }
    }
}

#[test]
fn no_error_of_any_codec_quotes_the_value() {
    let schemas = FIELD_TYPES.map(schema_with);
    let any_schema = || prop::sample::select(schemas.to_vec());
    let damage = any::<(prop::sample::Index, u8)>();
    proptest!(ProptestConfig { cases: 150, ..seeded() }, |(secret in secrets(), stale in any_schema(), (place, byte) in damage)| {
        let held = Holder { field: secret.clone() };
        let mut payloads = Vec::new();
        for (position, schema) in schemas.iter().enumerate() {
            for codec in codecs(schema) {
                let payload = codec.encode(&held);
                assert_quotes_nothing(&payload);
                // The first two types take most values.
                payloads.extend(payload.ok().filter(|_| position < 2));
            }
        }
        for codec in codecs(&stale) {
            payloads.extend(codec.encode(&secret));
        }
        for codec in codecs(&stale) {
            assert_quotes_nothing(&codec.encode(&Talkative(secret.to_string())));
        }
        payloads.sort();
        payloads.dedup();
        for mut payload in payloads.clone() {
            *place.get_mut(&mut payload) = byte;
            assert_quotes_nothing(&AnyCodec::new(CodecName::AUTO).decode(&payload));
            for codec in codecs::<JavaValue>(&stale) {
                assert_quotes_nothing(&codec.decode(&payload));
            }
            assert_guard_quotes_nothing(&stale, &payload, &payloads);
            assert_quotes_nothing(&LongCodec.decode(&payload));
            assert_quotes_nothing(&StringCodec.decode(&payload));
        }
        decode_as::<JavaValue>(&stale, &payloads);
        decode_as::<i8>(&stale, &payloads);
        decode_as::<char>(&stale, &payloads);
        decode_as::<uuid::Uuid>(&stale, &payloads);
        decode_as::<Kind>(&stale, &payloads);
        decode_as::<Closed>(&stale, &payloads);
        decode_as::<Talkative>(&stale, &payloads);
        decode_as::<Vec<bool>>(&stale, &payloads);
        decode_as::<BTreeMap<String, bool>>(&stale, &payloads);
    });
}

#[test]
fn an_error_still_has_the_path_and_both_types() {
    let schema = schema_with("java.lang.String");
    let held = Holder { field: WORD.to_owned() };
    for (writer, reader) in codecs(&schema).into_iter().zip(codecs::<Holder<bool>>(&schema)).take(7)
    {
        let error = reader.decode(&writer.encode(&held).unwrap()).unwrap_err().to_string();
        assert!(error.contains("field: expected a boolean, found a "), "{error}");
    }
    let error = Codec::<Holder<i8>>::decode(&Json::default(), br#"{"field":"hunter"}"#);
    let expected = "not the expected JSON: expected i8, found a string, at line 1 column 17";
    assert_eq!(error.unwrap_err().to_string(), expected);
}
