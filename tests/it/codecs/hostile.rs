//! Truncated, damaged and malicious payloads.

use proptest::prelude::*;
use redisson_queue::codec::*;
use serde::{Deserialize, Serialize};
use test_support::assert_fails;
use test_support::java::VERSIONS;

use super::peer::{random, sample};
use super::{jackson, kryo, zoo};

/// The newest Redisson that has every codec.
const VERSION: &str = VERSIONS[2];

fn codecs() -> Vec<(&'static str, Box<dyn Codec<JavaValue>>)> {
    vec![
        ("Kryo5Codec", Box::new(kryo())),
        ("Kryo5Codec:references", Box::new(kryo().use_references(true))),
        ("JsonJacksonCodec", Box::new(jackson(VERSION))),
        ("MarshallingCodec", Box::new(Marshalling::default())),
        ("SerializationCodec", Box::new(JavaSerialization::default())),
        ("LZ4Codec+Kryo5Codec", Box::new(Lz4::new(kryo()))),
        ("ZStdCodec+Kryo5Codec", Box::new(Zstd::new(kryo()))),
        ("SnappyCodecV2+Kryo5Codec", Box::new(Snappy::new(kryo()))),
    ]
}

#[track_caller]
fn assert_refused(codec: &dyn Codec<JavaValue>, payload: &[u8], cause: &str) {
    assert_fails(codec.decode(payload), cause);
}

#[test]
fn every_truncation_and_every_extra_byte_is_an_error() {
    for (name, codec) in codecs() {
        let payload = sample(VERSION, name, "order");
        for length in 0..payload.len() {
            assert!(codec.decode(&payload[..length]).is_err(), "{name} cut to {length}");
        }
        assert!(codec.decode(&[&payload[..], &[1]].concat()).is_err(), "{name}");
    }
}

#[test]
fn damaged_payloads_fail_or_give_a_value_that_is_stable() {
    for (name, codec) in codecs() {
        let payloads = random(VERSION, name, "json", 40);
        let edits = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4);
        proptest!(ProptestConfig { cases: 400, failure_persistence: None, ..ProptestConfig::default() }, |(mut payload in prop::sample::select(payloads), edits in edits)| {
            for (place, byte) in edits {
                *place.get_mut(&mut payload) = byte;
            }
            detect(&payload);
            if let Ok(again) = codec.decode(&payload).and_then(|value| codec.encode(&value)) {
                prop_assert!(codec.decode(&again).is_ok(), "{}", name);
            }
        });
    }
}

#[derive(Debug, Deserialize, Serialize)]
struct Chain(Option<Box<Chain>>);

#[test]
fn noise_gives_an_error_of_one_short_line() {
    let codecs = codecs();
    let starts = [
        &b""[..],
        b"\x01\0",
        b"\x04\x04",
        b"\xac\xed\0\x05s",
        b"{\"",
        b"\0\0\0",
        b"\x04\x22\x4d\x18\x64\x70\xb9",
    ];
    proptest!(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() }, |(start in prop::sample::select(starts.to_vec()), rest: Vec<u8>)| {
        let bytes = [start, &rest].concat();
        let mut errors: Vec<_> = codecs.iter().map(|(_, codec)| codec.decode(&bytes).err()).collect();
        errors.push(Codec::<Vec<(String, Chain)>>::decode(&Bincode::default(), &bytes).err());
        errors.push(Codec::<zoo::Order>::decode(&Json::default(), &bytes).err());
        errors.extend([StringCodec.decode(&bytes).err(), LongCodec.decode(&bytes).err()]);
        for message in errors.iter().flatten().map(ToString::to_string) {
            prop_assert!(message.len() < 2000 && !message.contains('\n'));
        }
    });
}

#[test]
fn nesting_works_to_the_limit_on_a_small_stack_and_is_refused_past_it() {
    let check = || {
        for (name, codec) in codecs() {
            println!("{name}");
            let payload = sample(VERSION, name, "200");
            let value = codec.decode(&payload).unwrap();
            assert!(value.to_string().contains("core"));
            if matches!(name, "Kryo5Codec" | "JsonJacksonCodec") {
                assert_eq!(codec.encode(&value).unwrap(), payload);
            }
            assert_refused(&*codec, &sample(VERSION, name, "201"), "200 levels");
        }
        let typed: serde_json::Value =
            kryo().decode(&sample(VERSION, "Kryo5Codec", "200")).unwrap();
        assert!(typed.is_object());
        for opening in ["[", "{\"a\":", "[\"a.B\",", "[\"a.B\",["] {
            assert_refused(&Jackson::default(), opening.repeat(100_000).as_bytes(), "200 levels");
        }
        let nested = [&[4][..], &[0x7c; 100_000]].concat();
        assert_refused(&Marshalling::default(), &nested, "200 levels");
        let chain = Codec::<Chain>::decode(&Bincode::default(), &[1; 100_000]);
        assert!(chain.unwrap_err().to_string().contains("200 levels"));
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn cycles_and_back_reference_bombs_are_refused() {
    for (name, codec) in codecs().into_iter().filter(|(name, _)| {
        ["Kryo5Codec:references", "MarshallingCodec", "SerializationCodec"].contains(name)
    }) {
        println!("{name}");
        assert_refused(&*codec, &sample(VERSION, name, "bomb"), "expands past");
        let cycle = sample(VERSION, name, "cycle");
        assert_refused(&*codec, &cycle, "Values.next: the value is part of a cycle");
    }
}

#[test]
fn huge_declared_sizes_are_refused_without_the_memory() {
    assert_refused(&kryo(), b"\x01\0java.util.ArrayLis\xf4\xff\xff\xff\xff\x0f\0", "expands past");
    assert_refused(&kryo(), b"\x01\0[\xc2\xff\xff\xff\xff\x07", "the bytes end");
    assert_refused(&Marshalling::default(), b"\x04\x40\x7f\xff\xff\xff", "the bytes end");
    assert_refused(&Lz4::new(kryo()), b"\x03\0\0\0\x10a", "cannot hold");
    assert_refused(&Snappy::new(kryo()), b"\xff\xff\xff\x0f\0", "cannot hold");
    let mut bomb = Zstd::new(BytesCodec).encode(&vec![0; 8 << 20]).unwrap();
    assert_refused(&Zstd::new(kryo()).max_size(1 << 20), &bomb, "over the limit");
    bomb[..4].copy_from_slice(&[0, 0, 0, 9]);
    assert_refused(&Zstd::new(kryo()), &bomb, "does not hold");
    let nulls = [&b"\x01\0java.util.ArrayLis\xf4\xc1\x80\x80\x0a\0"[..], &[0; 4 << 20]].concat();
    let small = Zstd::new(BytesCodec).encode(&nulls).unwrap();
    assert_refused(&Zstd::new(kryo()), &small, "its limit of 140 MiB");
    let units = Codec::<Vec<()>>::decode(&Bincode::default(), &[253, 0, 0, 0, 0, 0, 0, 0, 1]);
    assert!(units.unwrap_err().to_string().contains("expands past"));
}
