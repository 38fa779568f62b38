//! When two payloads hold the same value, and what keeps Java from reading ours.

use redisson_queue::codec::*;
use test_support::java::{LATEST, VERSIONS};

use super::peer::sample;
use super::{sample_order, zoo};

fn comparable(codec: &dyn Codec<JavaValue>, payload: impl AsRef<[u8]>) -> Comparable {
    codec.comparable(payload.as_ref()).unwrap()
}

/// Whether Redis would hand over Java's payload in a search for `ours`.
pub fn reaches(ours: &Comparable, javas: &[u8]) -> bool {
    match ours.search() {
        Search::Containing(clues) => {
            clues.iter().all(|clue| javas.windows(clue.len()).any(|run| run == clue))
        }
        search => matches!(search, Search::OneOf(all) if all.iter().any(|it| it == javas)),
    }
}

/// Whether a search for `ours` reaches Java's payload, and takes it for the same value.
fn finds(codec: &dyn Codec<JavaValue>, ours: impl AsRef<[u8]>, javas: impl AsRef<[u8]>) -> bool {
    let ours = comparable(codec, ours);
    reaches(&ours, javas.as_ref()) && ours.is_same_value(&comparable(codec, javas))
}

#[test]
fn a_value_is_found_inside_an_unmodifiable_view() {
    let codec = super::kryo();
    let javas = sample(LATEST, "Kryo5Codec", "order-with-view");
    assert!(finds(&codec, codec.encode(&sample_order(1)).unwrap(), &javas));
    assert!(!finds(&codec, codec.encode(&sample_order(2)).unwrap(), &javas));
}

#[test]
fn a_json_scalar_is_found_however_it_is_spelled() {
    let javas = sample(LATEST, "JsonJacksonCodec", "emoji");
    assert!(finds(&Json::default(), "\"a😀\"", javas));
    let long = Jackson::default().encode(&(1_i64 << 40)).unwrap();
    assert!(finds(&Jackson::default(), long, (1_i64 << 40).to_string()));
}

#[test]
fn a_computed_property_that_may_be_the_only_copy_tells_values_apart() {
    let schema = r#"redisson-queue schema 2
        class s.O { int kind; }
        json s.O { "kind" = kind; "id" computed long; "late" computed boolean; }
        json3 s.O { "kind" = kind; "total" computed long; }
        end;"#;
    let codec = Jackson::default().schema(schema.parse().unwrap());
    let with = |properties: &str| format!(r#"{{"@class":"s.O","kind":1{properties}}}"#);
    for (ours, javas, is_same) in [
        (r#","id":1"#, r#","id":2"#, false),
        ("", r#","id":2"#, false),
        (r#","late":false"#, r#","late":true"#, true),
        ("", r#","total":2"#, true),
        (r#","total":1"#, r#","total":2"#, false),
    ] {
        assert_eq!(finds(&codec, with(ours), with(javas)), is_same, "{ours} and {javas}");
    }
}

#[test]
fn a_stale_serial_version_is_not_readable() {
    let text = include_str!("../stored/order-2.schema");
    let line = text.lines().find(|line| line.starts_with("serial")).unwrap();
    let stale: Schema = text.replace(line, "serial com.shop.Order 99;").parse().unwrap();
    let codecs: [(_, &dyn Codec<zoo::Order>); 2] = [
        ("SerializationCodec", &JavaSerialization::default().schema(stale.clone())),
        ("MarshallingCodec", &Marshalling::default().schema(stale)),
    ];
    for (name, codec) in codecs {
        let javas = codec.comparable(&sample(VERSIONS[2], name, "order")).unwrap();
        let ours = codec.comparable(&codec.encode(&sample_order(1)).unwrap()).unwrap();
        let difference = javas.difference(&ours).unwrap();
        assert!(!difference.is_readable() && difference.to_string().contains("serialVersionUID"));
    }
}

#[test]
fn a_class_name_where_javas_json_has_none_is_not_readable() {
    let codec = Jackson::default();
    for javas in ["[1,2]", r#"{"a":1}"#] {
        let ours =
            codec.encode(&Codec::<JavaValue>::decode(&codec, javas.as_bytes()).unwrap()).unwrap();
        let difference = comparable(&codec, javas).difference(&comparable(&codec, ours));
        assert!(!difference.unwrap().is_readable(), "{javas}");
    }
}

#[test]
fn generated_types_cover_a_roots_subclasses_and_a_map_that_holds_itself() {
    let schema = "redisson-queue schema 1 root s.Order;
        class s.Order { s.Menu menu; }
        class s.Rush extends s.Order { long bonus; }
        class s.Menu extends java.util.HashMap<java.lang.String, s.Menu>;";
    let types = schema.parse::<Schema>().unwrap().rust_types();
    assert!(types.contains("pub enum AnyOrder") && types.contains("JavaMap<String, "), "{types}");
}
