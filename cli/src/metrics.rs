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
    /// Serve Prometheus metrics on this port, at 127.0.0.1 unless an IP is given [default port: 9464]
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

    pub fn are_wanted(&self) -> bool {
        self.metrics.is_some()
    }

    /// Keeps the gauges of these queues fresh, for ever.
    pub async fn refresh(&self, client: &Client, queues: impl Fn() -> Vec<String>) {
        if !self.are_wanted() {
            return std::future::pending().await;
        }
        let inspector = client.inspector();
        // In an outage a count takes the whole retry timeout, which must not hold up the health.
        let check_health = async {
            loop {
                client.health().await;
                tokio::time::sleep(REFRESH).await;
            }
        };
        let count = async {
            loop {
                let measure = async |queue: String| drop(inspector.stats(&queue).await);
                stream::iter(queues()).for_each_concurrent(16, measure).await;
                tokio::time::sleep(REFRESH).await;
            }
        };
        tokio::join!(check_health, count);
    }
}
