#![no_main]

use redisson_queue::codec::*;
use redisson_queue_fuzz::exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise(&Marshalling::default(), bytes);
});
