#![no_main]

use redisson_queue::codec::*;
use redisson_queue_fuzz::{check, exercise, schema, zoo};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let codec = Kryo5::default().schema(schema());
    exercise(&codec, bytes);
    let _ = Codec::<zoo::Order>::decode(&codec, bytes);
    let _ = Codec::<zoo::Containers>::decode(&codec, bytes);
    exercise(&codec.use_references(true), bytes);
    check("kryo5", schema().with_older(schema()), bytes);
});
