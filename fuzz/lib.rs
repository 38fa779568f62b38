//! What the fuzz targets share.

use std::sync::LazyLock;

use redisson_queue::codec::{Codec, JavaValue, Schema};

pub fn schema() -> Schema {
    static ZOO: LazyLock<Schema> =
        LazyLock::new(|| include_str!("../tests/it/codecs/zoo.schema").parse().unwrap());
    ZOO.clone()
}

/// Whatever is decoded must print, and whatever is then encoded must decode.
pub fn exercise(codec: &dyn Codec<JavaValue>, bytes: &[u8]) {
    let Ok(value) = codec.decode(bytes) else { return };
    std::hint::black_box(value.to_string());
    if let Ok(again) = codec.encode(&value)
        && let Err(error) = codec.decode(&again)
    {
        assert!(error.to_string().contains("limit"), "{error}");
    }
}

/// Types for what `schema` describes.
#[rustfmt::skip]
#[path = "../tests/it/codecs/zoo.rs"]
pub mod zoo;
