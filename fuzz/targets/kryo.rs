#![no_main]

use redisson_queue::codec::*;
use redisson_queue_fuzz::{exercise, schema};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(&Kryo5::default().schema(schema()), bytes);
    exercise(&Kryo5::default().schema(schema()).use_references(true), bytes);
});
