//! What the fuzz targets share.

use std::sync::LazyLock;

use redisson_queue::codec::{AnyCodec, Codec, JavaValue, Schema};

pub fn schema() -> Schema {
    static ZOO: LazyLock<Schema> =
        LazyLock::new(|| include_str!("../tests/it/codecs/zoo.schema").parse().unwrap());
    ZOO.clone()
}

/// Whatever is decoded must print, and whatever is then encoded must decode.
pub fn exercise(codec: &dyn Codec<JavaValue>, bytes: &[u8]) {
    let Ok(value) = codec.decode(bytes) else { return };
    std::hint::black_box((value.to_string(), value.with_classes().to_string()));
    if let Some(comparable) = codec.comparable(bytes) {
        assert!(comparable.is_same_value(&comparable));
        std::hint::black_box(comparable.difference(&comparable));
    }
    if let Ok(again) = codec.encode(&value)
        && let Err(error) = codec.decode(&again)
    {
        assert!(error.to_string().contains("limit"), "{error}");
    }
}

/// What `check` does with a payload.
pub fn check(codec_name: &str, schema: Schema, bytes: &[u8]) {
    let codec = AnyCodec::new(codec_name.parse().unwrap()).schema(schema);
    std::hint::black_box(codec.reencode_as_generated(bytes).is_ok());
}

/// Types for what `schema` describes. They are part of a test binary, which no crate can import.
#[rustfmt::skip]
#[path = "../tests/it/codecs/zoo.rs"]
pub mod zoo;
