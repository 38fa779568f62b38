//! Users' own types, and the errors when they do not fit.

use std::collections::HashMap;

use redisson_queue::codec::*;
use serde::{Deserialize, Serialize};
use test_support::java::{LATEST, VERSIONS};

use super::peer::{assert_same, recode, sample};
use super::{WITH_KRYO, jackson, kryo, sample_order, zoo, zoo_schema};

fn failure<T: std::fmt::Debug>(result: Result<T, CodecError>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn an_order_is_javas_bytes_in_every_codec_that_writes_objects() {
    for version in VERSIONS {
        let mut codecs: Vec<(_, Box<dyn Codec<zoo::Order>>)> = vec![
            ("JsonJacksonCodec", Box::new(jackson(version))),
            ("TypedJsonJacksonCodec", Box::new(Jackson::typed().schema(zoo_schema()))),
        ];
        if WITH_KRYO.contains(&version) {
            codecs.push(("Kryo5Codec", Box::new(kryo())));
        }
        if version == LATEST {
            codecs.push(("JsonJackson3Codec", Box::new(Jackson::v3().schema(zoo_schema()))));
        }
        for (name, codec) in codecs {
            let javas = sample(version, name, "order");
            let ours = codec.encode(&sample_order(1)).unwrap();
            assert_same(&ours, &javas, &format!("{name} on {version}"));
            assert_eq!(recode(version, name, &ours), javas);
            assert_eq!(codec.decode(&javas).unwrap(), sample_order(1));
            if name.contains("Jackson") {
                assert_eq!(Jackson::default().decode(&javas).ok(), Some(sample_order(1)));
            }
        }
    }
}

#[test]
fn jdk_values_have_their_documented_text() {
    let expected = concat!(
        r#"[-1.50,5,"00000000-0000-0001-0000-000000000002","1969-12-31T23:59:59.999Z","#,
        r#""+1000000000-12-31T23:59:59.999999999Z","2024-02-29T03:04:00","PT-1M-30.5S","#,
        r#""2024-01-02T03:04:05Z","P1Y-3D","Af8="]"#
    );
    let payload = sample(LATEST, "Kryo5Codec", "values");
    let value: JavaValue = Kryo5::default().decode(&payload).unwrap();
    assert_eq!(value.to_string(), expected);
    assert_eq!(Kryo5::default().encode(&value).unwrap(), payload);
}

#[test]
fn rust_maps_uuids_and_bytes_become_javas_without_a_schema() {
    let codec = Kryo5::default();
    let map: HashMap<_, _> = (0..5_i64).map(|n| (format!("key{}", n * 7), n)).collect();
    assert_same(&codec.encode(&map).unwrap(), &sample(LATEST, "Kryo5Codec", "map"), "map");
    assert_eq!(
        codec.encode(&uuid::Uuid::from_u64_pair(1, 2)).unwrap(),
        sample(LATEST, "Kryo5Codec", "uuid")
    );
    assert_eq!(
        codec.decode(&codec.encode(&Vec::<u8>::new()).unwrap()).ok(),
        Some(JavaValue::Bytes(vec![]))
    );
}

#[test]
fn unmodifiable_views_are_read_in_both_of_kryos_layouts() {
    for version in WITH_KRYO {
        let views: JavaValue =
            Kryo5::default().decode(&sample(version, "Kryo5Codec", "views")).unwrap();
        assert_eq!(views.to_string(), r#"[["express","fragile"],{"a":1}]"#);
    }
}

#[test]
fn a_record_at_the_top_gets_the_class_that_java_needs_to_read_it() {
    let point = zoo::Point {
        y: 1,
        x: 2,
        label: Some("p".into()),
        boxed: Some(3),
        tags: None,
        square: None,
    };
    let back = recode(LATEST, "JsonJacksonCodec", &jackson(LATEST).encode(&point).unwrap());
    assert_eq!(Jackson::default().decode(&back).ok(), Some(point));
}

#[test]
fn an_applications_own_json_is_read_without_set_up() {
    #[derive(Debug, Deserialize, PartialEq, Serialize)]
    struct Job {
        id: i64,
        total: String,
        at: String,
        day: String,
        pair: Vec<String>,
    }
    let json =
        br#"{"id":"9007199254740993","total":0.10000000000000000001,"at":"2024-01-02 03:04:05",
        "day":[2024,1,2],"pair":["com.shop.Status","PAID"],"extra":{}}"#;
    let job: Job = Jackson::default().decode(json).unwrap();
    assert_eq!(
        (job.id, &*job.total, &*job.day),
        ((1 << 53) + 1, "0.10000000000000000001", "2024-01-02")
    );
    assert_eq!(job.pair, ["com.shop.Status", "PAID"]);
    let inside = Json::inside(Kryo5::default());
    assert_eq!(
        inside.decode(&recode(LATEST, "Kryo5Codec", &inside.encode(&job).unwrap())).ok(),
        Some(job)
    );
}

#[test]
fn a_schema_that_does_not_fit_says_that_the_class_may_have_changed() {
    let payload = sample(LATEST, "Kryo5Codec", "order");
    let with = |from, to| {
        let schema = include_str!("../../../examples/java_objects/order.schema").replace(from, to);
        failure::<JavaValue>(Kryo5::default().schema(schema.parse().unwrap()).decode(&payload))
    };
    for (error, place) in [
        (with("long id", "java.lang.Long id"), "com.shop.Order.id: "),
        (with("java.util.Date", "java.math.BigDecimal"), "com.shop.Order.createdAt: "),
        (with("java.util.List<java.lang.String> tags;", ""), "the end: "),
    ] {
        assert!(error.contains("com.shop.Order: the class may have changed"), "{error}");
        assert!(error.contains(&format!("reading stopped at {place}")), "{error}");
    }
    assert!(failure::<JavaValue>(Kryo5::default().decode(&payload)).contains("pass a schema"));
}

#[test]
fn a_value_is_never_changed_to_make_it_fit() {
    let payload = sample(LATEST, "Kryo5Codec", "order");
    assert_eq!(
        failure::<zoo::Annotated>(kryo().decode(&payload)),
        "expected a compat.codec.Zoo$Annotated, found a com.shop.Order"
    );
    let long = Kryo5::default().encode(&i64::MAX).unwrap();
    assert!(failure::<String>(kryo().decode(&long)).contains("found a java.lang.Long"));
    assert!(failure::<i32>(kryo().decode(&long)).contains("expected i32"));
    assert!(failure::<f64>(kryo().decode(&long)).contains("f64 can hold"));

    let orders = Kryo5::default().schema(zoo_schema().expecting("Order").unwrap());
    for (field, value, message) in [
        ("quantity", serde_json::json!(1_i64 << 40), "does not fit"),
        ("id", serde_json::Value::Null, "com.shop.Order.id: null cannot"),
        ("status", "LOST".into(), "com.shop.Order.status: com.shop.Status has no constant"),
        ("typo", 1.into(), "no field `typo`"),
    ] {
        let mut order = serde_json::to_value(sample_order(1)).unwrap();
        order[field] = value;
        assert!(failure(orders.encode(&order)).contains(message), "{message}");
    }
    assert!(failure(Marshalling::default().encode(&sample_order(1))).contains("pass a schema"));
}
