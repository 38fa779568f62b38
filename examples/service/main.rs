//! A service that cancels the unpaid orders of many tenants, with all that production needs.
//! `docs/production.md` explains it. Run several at once:
//!
//! ```sh
//! REDIS_URL=redis://127.0.0.1 LISTEN=127.0.0.1:8080 cargo run --example service --features lock,metrics
//! redisson-queue offer unpaid-orders:acme order-17 --delay 5s
//! ```

mod nightly;
mod orders;
mod probes;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use metrics_exporter_prometheus::PrometheusBuilder;
use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::orders::Shop;

/// With the second that a worker needs to give values back, and the time to close the client, this
/// fits in Kubernetes' grace period of 30 s.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(25);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// In seconds. The Grafana board needs these for the handlers' durations.
const BUCKETS: [f64; 8] = [0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0];

#[tokio::main]
async fn main() -> Result<()> {
    tracing_subscriber::fmt().with_ansi(false).with_writer(std::io::stderr).init();
    let stop = stop_on_signal()?;
    // The recorder comes first, so that each queue's counters exist from the start.
    let metrics = PrometheusBuilder::new().set_buckets(&BUCKETS)?.install_recorder()?;

    let url = std::env::var("REDIS_URL").context("set REDIS_URL")?;
    let client = Client::builder().url(url).connect_lazy()?;
    let address = std::env::var("LISTEN").unwrap_or_else(|_| "127.0.0.1:8080".into());
    let listener =
        TcpListener::bind(&address).await.with_context(|| format!("cannot listen on {address}"))?;
    tokio::spawn(probes::serve(listener, client.monitor(), metrics, stop.clone()));

    let shop = Arc::new(Shop::new(client.clone()));
    // Each tenant has a queue, and a new one needs no restart. The largest gets three turns for one.
    let tenants = client.queues_matching::<String>("unpaid-orders:*", Kryo5::default())?;
    let cancelling = tenants
        .weights([("unpaid-orders:acme", 3)])?
        .worker()
        .retry_ladder([15, 15, 30, 180, 600].map(Duration::from_secs))
        .handler_timeout(Duration::from_secs(20))
        .shutdown_timeout(SHUTDOWN_TIMEOUT)
        .serve(stop.cancelled(), async move |job| shop.cancel_unpaid(&job.queue, &job.value).await);

    let outcome = tokio::try_join!(cancelling, nightly::run(&client, &stop, SHUTDOWN_TIMEOUT));
    client.close_timeout(CLOSE_TIMEOUT).await?;
    Ok(outcome.map(drop)?)
}

fn stop_on_signal() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    let on_ctrl_c = stop.clone().drop_guard();
    tokio::spawn(async move {
        let _ = tokio::signal::ctrl_c().await;
        drop(on_ctrl_c);
    });
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut sigterm = signal(SignalKind::terminate())?;
        let on_sigterm = stop.clone().drop_guard();
        tokio::spawn(async move {
            sigterm.recv().await;
            drop(on_sigterm);
        });
    }
    Ok(stop)
}
