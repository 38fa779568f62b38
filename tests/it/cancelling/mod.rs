//! Cancelling at scale: the index, the key function, shared scripts, and long order lists.
//! `src/queue/delayed/model_test.rs` sets the index against the scan.

mod by_key;
mod index;
mod long_lists;
mod together;

use test_support::*;

/// How many bytes Redis sends for `work`, and how many scripts it runs.
async fn cost_of<T>(site: &Site, work: impl Future<Output = T>) -> (usize, usize, T) {
    site.exec("CONFIG RESETSTAT");
    let outcome = work.await;
    (site.count("total_net_output_bytes"), site.calls("evalsha"), outcome)
}

/// Awaits `work`, which must not read through a queue of thousands.
async fn cheaply<T>(site: &Site, work: impl Future<Output = T>) -> T {
    let (bytes, scripts, outcome) = cost_of(site, work).await;
    let reads = site.calls("lrange") + site.calls("zrange") + site.calls("zrevrange");
    assert!(
        bytes < 20_000 && scripts < 12 && reads < 100,
        "{bytes} bytes, {scripts} scripts, {reads} reads"
    );
    outcome
}
