#![no_main]

use redisson_queue::codec::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(schema) = String::from_utf8_lossy(bytes).parse::<Schema>() {
        std::hint::black_box(schema.rust_types());
    }
});
