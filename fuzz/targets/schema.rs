#![no_main]

use redisson_queue::codec::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = String::from_utf8_lossy(bytes).parse::<Schema>();
});
