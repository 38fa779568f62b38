//! Classes and values that the random objects do not reach.

use std::collections::{BTreeMap, HashMap, HashSet};

use redisson_queue::codec::*;
use serde::{Deserialize, Serialize};
use test_support::assert_fails;
use test_support::java::{LATEST, VERSIONS};

use super::peer::{assert_same, recode, sample};
use super::{WITH_KRYO, jackson, kryo, sample_order, zoo_schema};

fn binary_codecs() -> [(&'static str, Box<dyn Codec<JavaValue>>); 4] {
    [
        ("Kryo5Codec", Box::new(kryo())),
        ("Kryo5Codec:references", Box::new(kryo().use_references(true))),
        ("MarshallingCodec", Box::new(Marshalling::default())),
        ("SerializationCodec", Box::new(JavaSerialization::default())),
    ]
}

fn expecting(class: &str) -> Schema {
    zoo_schema().expecting(class).unwrap()
}

#[test]
fn the_rarer_jdk_classes_are_read_in_every_binary_format() {
    let values = concat!(
        r#"[["http://localhost:81/orders/17/lines?page=2#top",null],["a😀",null],["bc",null],"#,
        r#"[5,null],[6,null],["DAYS",null],["MAY",null]]"#
    );
    let containers = format!("[{}{}{{}}]", r#"["a"],"#.repeat(6), r#"{"k":"v"},"#.repeat(5));
    let comparators = r#"[["c","a","B"],["a","B","c"]]"#;
    for (name, codec) in binary_codecs() {
        for (case, expected) in [
            ("rare-values", values),
            ("rare-containers", &containers),
            ("comparators", comparators),
        ] {
            let value = codec.decode(&sample(VERSIONS[2], name, case));
            assert_eq!(
                value.map(|it| it.to_string()).map_err(|e| e.to_string()),
                Ok(expected.into()),
                "{name}"
            );
        }
    }
}

#[test]
fn the_rarer_jdk_classes_encode_again_to_kryos_bytes() {
    for version in WITH_KRYO {
        for case in ["rare-values", "rare-containers"] {
            let payload = sample(version, "Kryo5Codec", case);
            let value: JavaValue = kryo().decode(&payload).unwrap();
            assert_same(&kryo().encode(&value).unwrap(), &payload, &format!("{case} on {version}"));
        }
    }
}

#[test]
fn a_field_that_a_subclass_hides_keeps_its_own_value() {
    for (name, codec) in binary_codecs() {
        let value = codec.decode(&sample(VERSIONS[2], name, "hidden")).unwrap();
        assert_eq!(value.get("name"), Some(&JavaValue::Long(2)), "{name}");
        assert_eq!(value.get("super.name").and_then(JavaValue::as_str), Some("parent"), "{name}");
    }
}

#[test]
fn sets_and_sorted_containers_are_written_in_javas_order() {
    #[derive(Deserialize, Serialize)]
    #[serde(rename = "java.util.TreeMap")]
    struct Sorted(HashMap<String, i64>);

    let same = |ours: Result<Vec<u8>, _>, case| {
        assert_same(&ours.unwrap(), &sample(LATEST, "Kryo5Codec", case), case)
    };
    same(kryo().encode(&HashSet::from(["aa", "bb", "q", "7"].map(String::from))), "set");
    same(
        kryo().encode(&Sorted((0..5).map(|n| (format!("key{}", n * 7), n)).collect())),
        "sorted-map",
    );
    for (class, case) in
        [("UUID", "sorted-uuids"), ("Instant", "sorted-instants"), ("Duration", "sorted-durations")]
    {
        let mut items: Vec<String> = kryo().decode(&sample(LATEST, "Kryo5Codec", case)).unwrap();
        items.reverse();
        same(kryo().schema(expecting(&format!("SortedSet<{class}>"))).encode(&items), case);
    }
}

#[test]
fn a_variant_is_written_as_the_jdk_class_that_it_was_read_from() {
    #[derive(Deserialize, Serialize)]
    enum Any {
        BigDecimal(String),
        Date(i64),
        #[serde(rename = "UUID")]
        Uuid(String),
        Instant(String),
        LocalDateTime(String),
        Duration(String),
        OffsetDateTime(String),
        Period(String),
        #[serde(rename = "[B")]
        Bytes(Vec<u8>),
    }
    let payload = sample(LATEST, "Kryo5Codec", "values");
    let values: Vec<Any> = kryo().decode(&payload).unwrap();
    assert_same(&kryo().encode(&values).unwrap(), &payload, "variants");
}

#[test]
fn jackson_has_dates_as_text_where_they_are_keys() {
    let map = BTreeMap::from([(5_i64, "a".to_owned())]);
    let codecs = VERSIONS.map(|version| (version, "JsonJacksonCodec", jackson(version)));
    for (version, name, codec) in
        codecs.into_iter().chain([(LATEST, "JsonJackson3Codec", Jackson::v3())])
    {
        let codec = codec.schema(expecting("Map<Date, String>"));
        let payload = sample(version, name, "date-keys");
        assert_same(&codec.encode(&map).unwrap(), &payload, version);
        assert_eq!(codec.decode(&payload).ok(), Some(map.clone()));
    }
}

#[test]
fn a_decimal_becomes_a_double_only_if_no_digit_changes() {
    for (json, class) in [
        ("19.99", "java.lang.Double"),
        ("0.30000000000000004", "java.lang.Double"),
        ("4.9E-324", "java.lang.Double"),
        ("2.82879384806159008E17", "java.lang.Double"),
        ("99999999999999.99", "java.math.BigDecimal"),
        ("1e400", "java.math.BigDecimal"),
        ("1e-400", "java.math.BigDecimal"),
    ] {
        let value: JavaValue = Jackson::default().decode(json.as_bytes()).unwrap();
        assert_eq!(detect(&kryo().encode(&value).unwrap()).unwrap().class(), Some(class), "{json}");
    }
    assert!(Codec::<f32>::decode(&Jackson::default(), b"1.0E-60").is_err());
}

#[test]
fn a_final_class_does_not_take_another_with_the_same_fields() {
    let json = br#"{"@class":"compat.codec.Zoo$Circle","side":1}"#;
    let value: JavaValue = Jackson::default().decode(json).unwrap();
    assert_fails(kryo().schema(expecting("Square")).encode(&value), "Circle cannot be written as");
    assert!(kryo().schema(expecting("Square")).encode(&sample_order(1)).is_err());
}

#[test]
fn snappy_around_two_letters_is_not_taken_for_plain_kryo() {
    let payload = Snappy::new(kryo()).encode(&"ab".to_owned()).unwrap();
    assert_eq!(detect(&payload).unwrap().codec_name(), "snappy+kryo5");
}

#[test]
fn a_uuid_is_one_behind_any_pointer_and_a_string_never_is() {
    let javas = sample(LATEST, "Kryo5Codec", "uuid");
    let uuid = uuid::Uuid::from_u64_pair(1, 2);
    assert_same(&kryo().encode(&Box::new(uuid)).unwrap(), &javas, "Box");
    assert_same(&kryo().encode(&Some(std::cell::Cell::new(uuid))).unwrap(), &javas, "Cell");
    let text = kryo().encode(&uuid.to_string()).unwrap();
    assert_eq!(detect(&text).unwrap().class(), Some("java.lang.String"));
}

#[test]
fn a_container_that_keeps_its_order_keeps_it_in_an_open_slot() {
    let keys = ["q", "bb", "7", "aa"].map(String::from);
    let set = Kryo5::default().encode(&indexmap::IndexSet::from(keys.clone())).unwrap();
    let set: Vec<String> = Kryo5::default().decode(&recode(LATEST, "Kryo5Codec", &set)).unwrap();
    assert_eq!(set, keys);
    let map = Kryo5::default()
        .encode(&indexmap::IndexMap::from(keys.clone().map(|key| (key, 1))))
        .unwrap();
    let map: JavaMap<String, i32> =
        Kryo5::default().decode(&recode(LATEST, "Kryo5Codec", &map)).unwrap();
    assert!(map.keys().eq(&keys));
}
