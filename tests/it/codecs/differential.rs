//! Java makes random object graphs, and we must give the same bytes or the same values.

use redisson_queue::codec::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use test_support::java::{LATEST, VERSIONS};

use super::comparing::reaches;
use super::peer::{assert_same, random, recode, sample};
use super::{WITH_KRYO, jackson, kryo, sample_order, zoo, zoo_schema};

fn round_trips(
    version: &str,
    java_codec: &str,
    profile: &str,
    count: usize,
    codec: &dyn Codec<JavaValue>,
) {
    for (number, payload) in random(version, java_codec, profile, count).iter().enumerate() {
        let context = format!("{java_codec} on {version}, object {number}");
        let again = codec.decode(payload).and_then(|value| codec.encode(&value));
        assert_same(&again.unwrap_or_else(|e| panic!("{context}: {e}")), payload, &context);
    }
}

/// Without classes, and with keys in one order.
fn plain(codec: &dyn Codec<JavaValue>, payload: &[u8]) -> serde_json::Value {
    let mut json = codec.decode(payload).unwrap().to_string();
    // Kryo has no offset beside a region.
    while let Some(end) =
        ["+08:00[A", "+09:00[A", "+08:05:43[A", "Z[U"].iter().find(|o| json.contains(*o))
    {
        json = json.replace(end, &end[end.len() - 2..]);
    }
    serde_json::from_str(&json).unwrap()
}

#[test]
fn kryo_objects_encode_again_to_javas_bytes() {
    for version in WITH_KRYO {
        round_trips(version, "Kryo5Codec", "scalars", 200, &Kryo5::default());
        round_trips(version, "Kryo5Codec", "kryo", 1000, &kryo());
    }
}

#[test]
fn jackson_objects_encode_again_to_javas_bytes() {
    for version in VERSIONS {
        round_trips(version, "JsonJacksonCodec", "json", 400, &jackson(version));
    }
}

#[test]
fn jackson_3_objects_encode_again_to_javas_bytes() {
    round_trips(LATEST, "JsonJackson3Codec", "json3", 500, &Jackson::v3().schema(zoo_schema()));
}

#[test]
fn marshalling_and_jdk_scalars_encode_again_to_javas_bytes() {
    for version in VERSIONS {
        round_trips(version, "SerializationCodec", "scalars", 150, &JavaSerialization::default());
    }
    for version in &VERSIONS[..3] {
        round_trips(version, "MarshallingCodec", "scalars", 150, &Marshalling::default());
    }
}

#[test]
fn marshalling_and_jdk_objects_read_as_kryo_does() {
    let jdk = JavaSerialization::default();
    let river = Marshalling::default();
    let cases: [(_, _, &dyn Codec<JavaValue>); 3] = [
        (LATEST, "SerializationCodec", &jdk),
        (VERSIONS[1], "MarshallingCodec", &river),
        (VERSIONS[2], "MarshallingCodec", &river),
    ];
    for (version, name, codec) in cases {
        let expected = random(version, "Kryo5Codec", "serial", 250);
        for (payload, expected) in random(version, name, "serial", 250).iter().zip(expected) {
            assert_eq!(plain(codec, payload), plain(&kryo(), &expected), "{name} on {version}");
        }
    }
    assert_eq!(
        river.decode(&sample(VERSIONS[0], "MarshallingCodec", "order")).ok(),
        Some(sample_order(1))
    );
}

#[test]
fn references_give_the_same_values_and_java_reads_ours() {
    let codec = kryo().use_references(true);
    let name = "Kryo5Codec:references";
    for version in &VERSIONS[2..] {
        let expected = random(version, "Kryo5Codec", "kryo", 200);
        for (payload, expected) in random(version, name, "kryo", 200).iter().zip(expected) {
            let value: JavaValue = codec.decode(payload).unwrap();
            assert_same(&kryo().encode(&value).unwrap(), &expected, version);
            let back = recode(version, name, &codec.encode(&value).unwrap());
            assert_eq!(plain(&codec, &back), plain(&codec, payload));
        }
        assert_same(
            &codec.encode(&sample_order(1)).unwrap(),
            &sample(version, name, "order"),
            version,
        );
        let shared: Vec<zoo::Order> = codec.decode(&sample(version, name, "shared")).unwrap();
        assert_eq!(shared, [sample_order(1), sample_order(1)]);
    }
}

#[test]
fn allowed_classes_are_numbered_as_each_redisson_does() {
    let names = [
        "java.util.Date",
        "java.lang.String",
        "com.shop.Status",
        "java.util.ArrayList",
        "com.shop.Order",
    ];
    for (version, codec) in [
        (VERSIONS[2], kryo().allowed_classes_in_order(names)),
        (LATEST, kryo().allowed_classes(names)),
    ] {
        let payload = sample(version, &format!("Kryo5Codec:{}", names.join(",")), "order");
        assert_same(&codec.encode(&sample_order(1)).unwrap(), &payload, version);
        assert_eq!(codec.decode(&payload).ok(), Some(sample_order(1)));
        assert!(codec.encode(&vec![1_u8]).unwrap_err().to_string().contains("[B is not among"));
    }
}

#[test]
fn compressed_values_cross_in_both_directions() {
    let inner = Kryo5::default;
    let cases: [(_, _, Box<dyn Codec<String>>, _); 5] = [
        (WITH_KRYO, "LZ4Codec", Box::new(Lz4::new(inner())), "lz4+kryo5"),
        // Before 4.5.0 it cuts a long value short as it reads.
        (&VERSIONS[3..], "LZ4CodecV2", Box::new(Lz4::new(inner())), "lz4+kryo5"),
        (&VERSIONS[2..], "ZStdCodec", Box::new(Zstd::new(inner())), "zstd+kryo5"),
        (WITH_KRYO, "SnappyCodecV2", Box::new(Snappy::new(inner())), "snappy+kryo5"),
        (
            &VERSIONS[1..3],
            "SnappyCodec",
            Box::new(Snappy::new(inner()).chunked(true)),
            "snappy+kryo5",
        ),
    ];
    let text = "订单 order ".repeat(20_000);
    for (versions, name, codec, detected) in cases {
        for version in versions {
            let name = format!("{name}+Kryo5Codec");
            let payload = sample(version, &name, "long-text");
            assert!(codec.decode(&payload).unwrap() == text, "{name} on {version}");
            assert_eq!(detect(&payload).unwrap().codec_name(), detected);
            assert_same(&recode(version, &name, &codec.encode(&text).unwrap()), &payload, &name);
        }
    }
}

#[test]
fn every_codec_is_detected_from_its_objects() {
    for (codec, name) in [
        ("Kryo5Codec", "kryo5"),
        ("JsonJacksonCodec", "jackson"),
        ("MarshallingCodec", "marshalling"),
        ("SerializationCodec", "java"),
    ] {
        let detected = detect(&sample(VERSIONS[2], codec, "order")).unwrap();
        assert_eq!((detected.codec_name(), detected.class()), (name, Some("com.shop.Order")));
    }
    let advice = detect(&sample(LATEST, "Kryo5Codec", "order")).unwrap().to_string();
    assert_eq!(advice, "Kryo5 of com.shop.Order; pass a schema");
}

fn is_of_class(payload: &[u8], simple_name: &str) -> bool {
    let detected = detect(payload).unwrap();
    detected.class().is_some_and(|name| name.rsplit(['.', '$']).next() == Some(simple_name))
}

/// A typed value forgets which list Java had, so the values are compared, after Java has read ours.
fn survives<T: Serialize + DeserializeOwned>(class: &str) {
    let mut checked = 0;
    for payload in random(LATEST, "Kryo5Codec", "kryo", 1000) {
        if !is_of_class(&payload, class) {
            continue;
        }
        let typed: T = match kryo().decode(&payload) {
            // The generated types have no `Option` inside a list or a map.
            Err(error) if error.to_string().contains("null") => continue,
            other => other.unwrap(),
        };
        let back = recode(LATEST, "Kryo5Codec", &kryo().encode(&typed).unwrap());
        let again: T = kryo().decode(&back).unwrap();
        assert_same(&kryo().encode(&again).unwrap(), &kryo().encode(&typed).unwrap(), class);
        checked += 1;
    }
    assert!(checked > 0, "no {class} was made");
}

#[test]
fn generated_types_hold_what_java_writes() {
    survives::<zoo::Order>("Order");
    survives::<zoo::Primitives>("Primitives");
    survives::<zoo::Values>("Values");
    survives::<zoo::Containers>("Containers");
    survives::<zoo::Grids>("Grids");
    survives::<zoo::Generic>("Generic");
    survives::<zoo::Times>("Times");
    survives::<zoo::Modern>("Modern");
}

/// Decodes and encodes `class` through its real generated type, and through `check`'s imitation.
fn imitation_agrees<T: 'static>(
    class: &str,
    payloads: &[Vec<u8>],
    name: &str,
    codec: &dyn Codec<T>,
) {
    let imitation = AnyCodec::new(name.parse().unwrap()).schema(zoo_schema());
    let mut written = 0;
    for payload in payloads.iter().filter(|payload| is_of_class(payload, class)) {
        let real = codec.decode(payload).map(|value| codec.encode(&value).ok());
        let imitated = imitation.reencode_as_generated(payload).map(|it| it.payload.ok());
        match (real, imitated) {
            (Ok(real), Ok(imitated)) => {
                assert_same(
                    &imitated.unwrap_or_default(),
                    real.as_deref().unwrap_or_default(),
                    class,
                );
                written += usize::from(real.is_some());
            }
            (real, imitated) => {
                assert!(real.is_err() && imitated.is_err(), "{real:?}\n{imitated:?}")
            }
        }
    }
    assert!(written > 0, "no {class} was written in {name}");
}

#[test]
fn check_writes_what_the_generated_types_write() {
    let payloads = random(LATEST, "Kryo5Codec", "kryo", 1000);
    let json = random(LATEST, "JsonJacksonCodec", "json", 1000);
    macro_rules! both {
        ($($class:ident)*) => {$(
            imitation_agrees::<zoo::$class>(stringify!($class), &payloads, "kryo5", &kryo());
            imitation_agrees::<zoo::$class>(stringify!($class), &json, "jackson", &jackson(LATEST));
        )*};
    }
    both!(Order Primitives Values Generic);
    // Nearly all of these hold a null member, so it takes Kryo's many to get one that is written.
    imitation_agrees::<zoo::Containers>("Containers", &payloads, "kryo5", &kryo());
    imitation_agrees::<zoo::Grids>("Grids", &payloads, "kryo5", &kryo());
    imitation_agrees::<zoo::Times>("Times", &payloads, "kryo5", &kryo());
    imitation_agrees::<zoo::Modern>("Modern", &payloads, "kryo5", &kryo());
}

#[test]
fn a_value_is_the_same_only_as_itself_and_its_clues_are_in_javas_bytes() {
    let jdk = JavaSerialization::default().schema(zoo_schema());
    let cases: [(_, _, &dyn Codec<JavaValue>); 4] = [
        ("Kryo5Codec", "kryo", &kryo()),
        ("Kryo5Codec:references", "kryo", &kryo().use_references(true)),
        ("JsonJacksonCodec", "json", &jackson(LATEST)),
        ("SerializationCodec", "serial", &jdk),
    ];
    for (name, profile, codec) in cases {
        let payloads = random(LATEST, name, profile, 150);
        let values: Vec<_> = payloads.iter().map(|it| codec.comparable(it).unwrap()).collect();
        for (javas, value) in payloads.iter().zip(&values) {
            // Java's own second writing of the value has other capacities and shared instances.
            let again = codec.comparable(&recode(LATEST, name, javas)).unwrap();
            assert!(again.is_same_value(value), "{name}: {:?}", value.difference(&again));
            assert!(reaches(&again, javas), "{name}");
            for (other, _) in payloads.iter().zip(&values).filter(|(_, it)| it.is_same_value(value))
            {
                let [ours, theirs] = [javas, other].map(|it| plain(codec, it));
                let is_same_number = ours.is_number() && ours.as_f64() == theirs.as_f64();
                assert!(ours == theirs || is_same_number, "{name}: {ours} and {theirs}");
            }
        }
    }
}

#[test]
fn json_with_classes_encodes_to_the_same_bytes() {
    let reader = Jackson::default().schema(zoo_schema());
    for payload in random(LATEST, "Kryo5Codec", "kryo", 1000) {
        let value: JavaValue = kryo().decode(&payload).unwrap();
        let json = value.with_classes().to_string();
        let again: JavaValue = reader.decode(json.as_bytes()).unwrap();
        assert_same(
            &kryo().encode(&again).unwrap_or_else(|e| panic!("{e}: {json}")),
            &payload,
            &json,
        );
    }
}
