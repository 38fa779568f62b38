//! A job that runs each night at half past two in Berlin, on one of the replicas.

use std::time::Duration;

use redisson_queue::codec::StringCodec;
use redisson_queue::{Client, Result, Schedule};
use tokio_util::sync::CancellationToken;

pub async fn run(
    client: &Client,
    stop: &CancellationToken,
    shutdown_timeout: Duration,
) -> Result<()> {
    let reports = client.blocking_queue::<String>("reports", StringCodec)?.delayed();
    let (nightly, report) = (Schedule::cron("30 2 * * *", "Europe/Berlin")?, "sales".to_owned());
    // Every replica stores the same schedule, which changes nothing. Redis may not be up yet.
    while let Some(Err(error)) =
        stop.run_until_cancelled(reports.schedule("sales", &nightly, &report)).await
    {
        tracing::warn!(%error, "cannot schedule the nightly report yet");
        tokio::time::sleep(Duration::from_secs(1)).await;
    }

    let worker = reports.ready().worker().concurrency(1).shutdown_timeout(shutdown_timeout);
    let report = async |job: redisson_queue::worker::Job<String>| {
        println!("reported on {}", job.value);
        anyhow::Ok(())
    };
    worker.serve(stop.cancelled(), report).await
}
