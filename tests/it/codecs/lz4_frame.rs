//! `LZ4CodecV2` of Redisson 3.24, which writes an LZ4 frame where later versions write a block.

use redisson_queue::codec::*;
use redisson_queue::inspect::Verdict;
use test_support::*;

use super::peer::{WITH_LZ4_FRAMES, assert_same, sample};
use super::producer::*;

const JAVA: &str = "LZ4CodecV2";

fn framed() -> AnyCodec {
    AnyCodec::new("lz4-frame+kryo5".parse().unwrap())
}

#[test]
fn a_frame_is_read_and_detected_and_one_that_is_cut_or_too_large_is_refused() {
    let codec = Lz4::new(Kryo5::default());
    let read = |codec: &Lz4<Kryo5>, payload: &[u8]| Codec::<String>::decode(codec, payload);
    let repetitive = "order-".repeat(50);
    for text in ["order-1", &repetitive] {
        let javas = sample(WITH_LZ4_FRAMES, JAVA, &format!("text-{text}"));
        assert_eq!(read(&codec, &javas).unwrap(), text);
        assert_eq!(detect(&javas).unwrap().codec_name(), "lz4-frame+kryo5");
        for length in 0..javas.len() {
            assert!(Lz4::new(BytesCodec).decode(&javas[..length]).is_err(), "cut to {length}");
        }
        assert!(read(&codec, &[&javas[..], &[0]].concat()).is_err());
        assert_fails(read(&codec.clone().max_size(7), &javas), "over the limit");
    }
}

/// That Redisson cuts a value off at the length of its frame, so it loses those that compress well.
#[tokio::test]
async fn java_reads_our_frames_whole_and_a_value_that_it_would_cut_off_is_refused() {
    let java = Producer::on(WITH_LZ4_FRAMES).await;
    let encode = |text: &str| framed().encode(&JavaValue::String(s(text)));
    assert_same(&encode("order-1").unwrap(), &sample(WITH_LZ4_FRAMES, JAVA, "text-order-1"), JAVA);

    let repetitive = "order-".repeat(50);
    let name = format!("text-{repetitive}");
    assert!(!java.reads(JAVA, &name, &sample(WITH_LZ4_FRAMES, JAVA, &name)));
    assert!(java.reads(JAVA, &name, &encode(&repetitive).unwrap()));

    assert_fails(encode(&"a".repeat(4 << 20)), "4 MiB");
}

/// The manual gives this as the cure for Redisson 3.25 to 4.4.
#[tokio::test]
async fn lz4_codec_reads_the_blocks_that_its_successor_cuts_off() {
    let (java, text) = (Producer::on(VERSIONS[2]).await, "order-".repeat(50));
    let name = format!("text-{text}");
    for block in
        [sample(VERSIONS[2], JAVA, &name), Lz4::new(Kryo5::default()).encode(&text).unwrap()]
    {
        assert!(!java.reads(JAVA, &name, &block) && java.reads("LZ4Codec", &name, &block));
    }
}

#[tokio::test]
async fn a_write_gets_the_frame_that_javas_newest_values_have() {
    let java = Producer::on(WITH_LZ4_FRAMES).await;
    java.offer(JAVA, "q", &["timeout-1"]);
    let codec = Lz4::new(Kryo5::default().schema(schema()));
    let ready = java.open("q", codec.clone());
    ready.put(&timeout(2)).await.unwrap();
    assert!(java.reads(JAVA, "timeout-2", &java.get::<Vec<u8>>("LPOP q")));

    // An empty queue would not show the frame, so the codec that does not know of it is no match.
    let check = java.client.inspector().check::<Timeout>("q", codec, 10).await.unwrap();
    assert_eq!(check.rust_can_consume(), Verdict::Yes);
    assert!(matches!(check.java_can_read(), Verdict::No(cause) if cause.contains("lz4-frame+")));
    assert!(ready.delayed().remove(&timeout(1)).await.unwrap());

    let later = Producer::on(LATEST).await;
    later.offer(JAVA, "q", &["text-a"]);
    let error = later.open("q", framed()).put(&JavaValue::String(s("b"))).await.unwrap_err();
    assert!(error.to_string().contains("--codec lz4+kryo5"), "{error}");
}
