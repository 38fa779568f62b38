//! Writing objects in Marshalling and JDK serialization.

use std::sync::LazyLock;

use redisson_queue::codec::*;
use redisson_queue::testing::RedisServer;
use serde_json::json;
use test_support::java::VERSIONS;
use test_support::{assert_fails, assert_has};
use tokio::task::block_in_place;

use super::on_queues::live::exchange;
use super::peer::{self, assert_same, random, recode, sample};
use super::{sample_order, zoo};

const RIVER: &str = "MarshallingCodec";
const JDK: &str = "SerializationCodec";
/// The newest Redisson that has both codecs.
const VERSION: &str = VERSIONS[2];

const VERSION_1: &str = include_str!("../stored/zoo-1.schema");
/// The classes in `SerialCases.java`.
const CASES: &str = "
class ~Unsaved { java.lang.String cache; }
abstract class ~Entity extends ~Unsaved { long id; java.lang.String name; }
abstract class ~Document extends ~Entity;
class ~Invoice extends ~Document { int name; java.util.List<java.lang.String> lines; }
class ~Bag extends java.util.LinkedHashMap<java.lang.String, java.lang.Object>;
class ~Day extends java.util.Date;
class ~ByColor extends java.util.EnumMap<compat.codec.Zoo$Color, java.lang.Long>;
class ~Page extends java.util.ArrayList<java.lang.String> { int total; }
record ~Line { java.lang.String item; int quantity; }
class ~Hidden;
";

/// Its `serial` lines come from the JVM, and so do not depend on `redisson-queue schema`.
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let classes = VERSION_1.replacen("schema 1", "schema 2", 1) + CASES;
    let classes = classes.replace('~', "compat.codec.SerialCases$");
    let names = classes.lines().filter_map(|line| {
        let (_, rest) = line.split_once("class ").or_else(|| line.split_once("record "))?;
        rest.split([' ', '<', ';']).next()
    });
    let versions = ask(VERSION, &format!("versions {JDK} {}", Vec::from_iter(names).join(" ")));
    let custom = r#"class compat.codec.SerialCases$Custom;
        serial compat.codec.SerialCases$Custom refused "has a writeObject method";"#;
    format!("{classes}{versions}\n{custom}\nend;").parse().unwrap()
});

fn ask(version: &str, request: &str) -> String {
    peer::with_shared_program(version, "compat.codec.Serial", |java| java.try_ask(request))
}

fn payloads(version: &str, request: &str) -> Vec<Vec<u8>> {
    let answer = ask(version, request);
    assert!(!answer.starts_with("error"), "{request}: {answer}");
    answer.split(' ').map(|payload| hex::decode(payload).unwrap()).collect()
}

#[track_caller]
fn assert_equal_in_java(version: &str, name: &str, javas: &[u8], ours: &[u8], context: &str) {
    let request = format!("equal {name} {} {}", hex::encode(javas), hex::encode(ours));
    assert_eq!(ask(version, &request), "true", "{context}");
}

fn codec<T>(name: &str, schema: &Schema) -> Box<dyn Codec<T>>
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    match name {
        RIVER => Box::new(Marshalling::default().schema(schema.clone())),
        _ => Box::new(JavaSerialization::default().schema(schema.clone())),
    }
}

/// Each Redisson, with each of the two codecs that it has.
fn redissons() -> impl Iterator<Item = (&'static str, &'static str)> {
    let river = VERSIONS[..3].iter().map(|version| (*version, RIVER));
    river.chain(VERSIONS.map(|version| (version, JDK)))
}

#[track_caller]
fn rewritten(name: &str, payload: &[u8], context: &str) -> Vec<u8> {
    let codec = codec::<JavaValue>(name, &SCHEMA);
    let again = codec.decode(payload).and_then(|value| codec.encode(&value));
    again.unwrap_or_else(|error| panic!("{context}: {error}"))
}

/// The objects have views, and maps that were sized for their contents, which change the bytes.
#[test]
fn java_reads_every_random_object_as_equal_and_most_have_its_bytes() {
    const COUNT: usize = 200;
    for (version, name) in redissons() {
        let (mut as_made, mut as_read) = (0, 0);
        for (number, javas) in random(version, name, "serial", COUNT).iter().enumerate() {
            let context = format!("{name} on {version}, object {number}");
            let ours = rewritten(name, javas, &context);
            assert_equal_in_java(version, name, javas, &ours, &context);
            as_made += usize::from(ours == *javas);
            as_read += usize::from(ours == recode(version, name, &ours));
        }
        println!("{name} on {version}: {as_made} as made and {as_read} as read, of {COUNT}");
        assert!(as_made * 100 >= COUNT * 65, "{name} on {version}: {as_made}");
        assert!(as_read * 100 >= COUNT * 80, "{name} on {version}: {as_read}");
    }
}

#[test]
fn random_objects_with_no_history_all_have_javas_bytes() {
    for (version, name) in redissons() {
        let request = format!("plain {name} {} 200", version.replace('.', ""));
        for (number, javas) in payloads(version, &request).iter().enumerate() {
            let context = format!("{name} on {version}, object {number}");
            assert_same(&rewritten(name, javas, &context), javas, &context);
        }
    }
}

#[test]
fn every_jdk_class_and_kind_of_subclass_has_javas_bytes() {
    let cases = ["containers", "values", "constants", "arrays", "classes"];
    let in_both = cases.into_iter().flat_map(|case| [(RIVER, case), (JDK, case)]);
    for (name, case) in in_both.chain([(JDK, "records")]) {
        for (number, javas) in payloads(VERSION, &format!("cases {name} {case}")).iter().enumerate()
        {
            let context = format!("{name}, {case} {number}");
            assert_same(&rewritten(name, javas, &context), javas, &context);
        }
    }
}

#[test]
fn a_sorted_set_finds_its_keys_in_java_whatever_order_they_were_given_in() {
    for name in [RIVER, JDK] {
        for (number, javas) in payloads(VERSION, &format!("cases {name} sorted")).iter().enumerate()
        {
            let context = format!("{name}, set {number}");
            assert_equal_in_java(VERSION, name, javas, &rewritten(name, javas, &context), &context);
        }
    }
}

/// The schema lacks the version of a class with its own form, and whether a class is public.
#[test]
fn java_reads_an_array_whose_class_the_schema_does_not_fully_describe() {
    for name in [RIVER, JDK] {
        for javas in payloads(VERSION, &format!("cases {name} undescribed")) {
            assert_equal_in_java(VERSION, name, &javas, &rewritten(name, &javas, name), name);
        }
    }
}

#[test]
fn rust_collections_have_javas_bytes_without_a_schema() {
    let map: std::collections::HashMap<_, _> =
        (0..5_i64).map(|n| (format!("key{}", n * 7), n)).collect();
    for name in [RIVER, JDK] {
        let ours = codec(name, &Schema::default()).encode(&map).unwrap();
        assert_same(&ours, &sample(VERSION, name, "map"), name);
    }
}

#[test]
fn what_java_could_not_read_back_is_refused_with_its_cause() {
    let case = |name| format!("compat.codec.SerialCases${name}");
    for name in [RIVER, JDK] {
        for (class, value, cause) in [
            (case("Unsaved"), json!({}), "Unsaved is not Serializable"),
            ("Point".into(), json!({"x": 1, "y": 2}), "Point is not Serializable"),
            (case("Custom"), json!({}), "Custom has a writeObject method"),
            (case("Page"), json!(["a"]), "Page adds fields to java.util.ArrayList"),
            ("Optional<String>".into(), json!("a"), "java.util.Optional is not Serializable"),
            ("java.util.concurrent.ConcurrentLinkedQueue".into(), json!([null]), "hold a null"),
            ("TreeSet<BigDecimal>".into(), json!(["1.0", "1.00"]), "takes for equal"),
            ("TreeSet<Square>".into(), json!([{"side": 1}, {"side": 2}]), "only Java can compare"),
            ("TreeSet".into(), json!([1, "a"]), "cannot compare"),
            ("ZonedDateTime".into(), json!("2024-01-01T00:00[UTC]"), "lacks its offset"),
            ("java.net.URL".into(), json!("/a"), "is not a URL"),
        ] {
            let schema = SCHEMA.clone().expecting(&class).unwrap();
            let error = codec(name, &schema).encode(&value).unwrap_err().to_string();
            assert!(error.contains(cause), "{name}, {class}: {error}");
        }
        let error = codec(name, &VERSION_1.parse().unwrap()).encode(&sample_order(1)).unwrap_err();
        assert_has(&error, &["lacks the serialVersionUID of com.shop.Order"]);
    }
}

#[test]
fn marshalling_refuses_a_record_as_java_does() {
    assert!(ask(VERSION, &format!("cases {RIVER} records")).contains("on a record class"));
    let payload = payloads(VERSION, &format!("cases {JDK} records")).remove(0);
    let line: JavaValue = JavaSerialization::default().decode(&payload).unwrap();
    assert_fails(codec(RIVER, &SCHEMA).encode(&line), "Line is a record");
}

#[test]
fn a_schema_of_either_version_reads_and_checks_the_expected_class() {
    for name in [RIVER, JDK] {
        let payload = sample(VERSION, name, "order");
        for schema in [VERSION_1.parse().unwrap(), SCHEMA.clone()] {
            let expecting =
                |class| codec::<zoo::Order>(name, &schema.clone().expecting(class).unwrap());
            assert_eq!(expecting("Order").decode(&payload).unwrap(), sample_order(1));
            let error = expecting("Square").decode(&payload).unwrap_err();
            assert!(error.to_string().ends_with("Square, found a com.shop.Order"), "{error}");
        }
    }
}

#[test]
fn nesting_is_written_to_the_limit_on_a_small_stack() {
    let check = || {
        for name in [RIVER, JDK] {
            let payload = sample(VERSION, name, "200");
            assert_same(&rewritten(name, &payload, name), &payload, name);
            let lists = (0..199).fold(json!([]), |inner, _| json!([inner]));
            let maps = (0..199).fold(json!({}), |inner, _| json!({ "a": inner }));
            for nested in [lists, maps] {
                codec(name, &Schema::default()).encode(&nested).unwrap();
            }
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_damaged_payload_fails_or_gives_a_value_that_is_written_readably() {
    for name in [RIVER, JDK] {
        let codec = codec::<JavaValue>(name, &SCHEMA);
        let cases = ["values", "arrays", "classes", "sorted"];
        for payload in cases.iter().flat_map(|it| payloads(VERSION, &format!("cases {name} {it}")))
        {
            for place in (0..payload.len()).step_by(3) {
                let mut damaged = payload.clone();
                damaged[place] ^= 1 << (place % 8);
                if let Ok(again) = codec.decode(&damaged).and_then(|value| codec.encode(&value)) {
                    codec.decode(&again).unwrap();
                }
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn orders_cross_a_queue_both_ways_and_each_side_removes_the_others() {
    for version in VERSIONS {
        let server = RedisServer::start().unwrap();
        let mut java = peer::start(version);
        let schema = block_in_place(|| SCHEMA.clone());
        if redissons().any(|has| has == (version, RIVER)) {
            let codec = Marshalling::default().schema(schema.clone());
            exchange(&mut java, &server.url(), RIVER, codec).await;
        }
        exchange(&mut java, &server.url(), JDK, JavaSerialization::default().schema(schema)).await;
    }
}
