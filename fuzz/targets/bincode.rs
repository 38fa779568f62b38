#![no_main]

use redisson_queue::codec::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Codec::<Vec<(String, Option<Vec<u64>>)>>::decode(&Bincode::default(), bytes);
});
