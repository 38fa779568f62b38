#![no_main]

use redisson_queue::codec::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // It tries every decompressor.
    detect(bytes);
});
