//! A job that runs each midnight, UTC, on one of the replicas.
//!
//! Each night's run is a delayed value with that night as its key. Every replica offers the next run
//! when it starts, and every run offers the one after it. The key makes all those offers one value.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redisson_queue::codec::LongCodec;
use redisson_queue::{Client, DelayedQueue, IfPending, Result};
use tokio_util::sync::CancellationToken;

const DAY: u64 = 24 * 3600;
/// A key is free again once its value is due, so an offer that arrived after midnight would repeat
/// the run. This is longer than an offer can be under way.
const MARGIN: Duration = Duration::from_secs(120);

pub async fn run(
    client: &Client,
    stop: &CancellationToken,
    shutdown_timeout: Duration,
) -> Result<()> {
    let nights = client.blocking_queue("nightly-report", LongCodec)?.delayed();
    // Redis may not be up yet.
    while let Some(Err(error)) = stop.run_until_cancelled(schedule_after(&nights, 0)).await {
        tracing::warn!(%error, "cannot schedule the nightly report yet");
        tokio::time::sleep(Duration::from_secs(1)).await;
    }

    let worker = nights.ready().worker().concurrency(1).shutdown_timeout(shutdown_timeout);
    let report = async move |job: redisson_queue::worker::Job<i64>| {
        // This comes first, so that a report which keeps failing does not break the chain.
        schedule_after(&nights, job.value.unsigned_abs()).await?;
        println!("reported on night {}", job.value);
        anyhow::Ok(())
    };
    worker.serve(stop.cancelled(), report).await
}

/// Offers the first night after `night` that is still to come. Nights count from 1970.
async fn schedule_after(nights: &DelayedQueue<i64>, night: u64) -> Result<()> {
    let soon = (SystemTime::now() + MARGIN).duration_since(UNIX_EPOCH).unwrap_or_default();
    let next = night.max(soon.as_secs() / DAY) + 1;
    let midnight = UNIX_EPOCH + Duration::from_secs(next * DAY);
    nights
        .offer_keyed_at(&next.to_string(), &next.cast_signed(), midnight, IfPending::Keep)
        .await?;
    Ok(())
}
