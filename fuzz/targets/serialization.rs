#![no_main]

use redisson_queue::codec::*;
use redisson_queue_fuzz::{exercise, schema, zoo};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(&JavaSerialization::default(), bytes);
    let codec = JavaSerialization::default().schema(schema());
    exercise(&codec, bytes);
    let _ = Codec::<zoo::Containers>::decode(&codec, bytes);
});
