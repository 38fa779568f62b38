#![no_main]

use redisson_queue::codec::*;
use redisson_queue_fuzz::{check, exercise, schema};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(&Jackson::default().schema(schema()), bytes);
    exercise(&Jackson::v3().schema(schema()), bytes);
    exercise(&Jackson::array().schema(schema()), bytes);
    check("jackson-array", schema(), bytes);
});
