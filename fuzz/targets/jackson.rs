#![no_main]

use redisson_queue::codec::*;
use redisson_queue_fuzz::{exercise, schema};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(&Jackson::default().schema(schema()), bytes);
    exercise(&Jackson::v3().schema(schema()), bytes);
});
