//! Serves Prometheus metrics.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use metrics_exporter_prometheus::PrometheusBuilder;
use redisson_queue::Client;

const REFRESH: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct MetricsArgs {
    /// Serve Prometheus metrics, on loopback unless an IP is given [default port: 9464]
    #[arg(long, value_name = "[IP:]PORT", num_args = 0..=1, default_missing_value = "9464", value_parser = address)]
    metrics: Option<SocketAddr>,
}

fn address(text: &str) -> Result<SocketAddr> {
    Ok(text
        .parse::<u16>()
        .map(|port| (Ipv4Addr::LOCALHOST, port).into())
        .or_else(|_| text.parse())?)
}

impl MetricsArgs {
    pub fn serve(&self) -> Result<()> {
        let Some(address) = self.metrics else { return Ok(()) };
        let installed = PrometheusBuilder::new().with_http_listener(address).install();
        installed.with_context(|| format!("cannot serve metrics on {address}"))?;
        tracing::info!("metrics are at http://{address}/metrics");
        Ok(())
    }

    /// Keeps the gauges of these queues fresh, for ever.
    pub async fn refresh(&self, client: &Client, queues: impl Fn() -> Vec<String>) {
        if self.metrics.is_none() {
            return std::future::pending().await;
        }
        let inspector = client.inspector();
        loop {
            // Without this gauge, the last counts would look current all through an outage.
            let connected = client.health().await.connected;
            metrics::gauge!("redisson_queue_connected").set(u8::from(connected));
            let measure = async |queue: String| drop(inspector.stats(&queue).await);
            stream::iter(if connected { queues() } else { Vec::new() })
                .for_each_concurrent(16, measure)
                .await;
            tokio::time::sleep(REFRESH).await;
        }
    }
}
