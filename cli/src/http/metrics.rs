//! The port of a long-running command: Prometheus metrics, and probes for an orchestrator.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use metrics_exporter_prometheus::PrometheusBuilder;
use redisson_queue::{Client, Health, Monitor};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::watch;

/// In seconds, for the time that handlers take.
const BUCKETS: [f64; 14] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0];
/// The recorder keeps each sample until it is scraped or tidied.
const UPKEEP: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct MetricsArgs {
    /// Serve Prometheus metrics and the probes /livez, /readyz and /healthz on this port, at
    /// 127.0.0.1 unless an IP is given [default port: 9464]
    #[arg(long, value_name = "[IP:]PORT", num_args = 0..=1, default_missing_value = "9464", value_parser = crate::http::listen_address)]
    metrics: Option<SocketAddr>,
    #[arg(skip)]
    stage: Arc<watch::Sender<Stage>>,
}

/// How far the command has come.
#[derive(Default)]
enum Stage {
    #[default]
    Connecting,
    /// With the reason why Redis could not be reached.
    Waiting(String),
    Running(Monitor),
    Stopping(Monitor),
}

impl MetricsArgs {
    pub fn are_wanted(&self) -> bool {
        self.metrics.is_some()
    }

    pub async fn serve(&self) -> Result<()> {
        let Some(address) = self.metrics else { return Ok(()) };
        let listener = TcpListener::bind(address).await;
        let listener = listener.with_context(|| format!("cannot serve metrics on {address}"))?;
        let recorder = PrometheusBuilder::new().set_buckets(&BUCKETS)?.install_recorder()?;
        let to_tidy = recorder.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(UPKEEP).await;
                to_tidy.run_upkeep();
            }
        });
        let page = move || {
            let text = recorder.render();
            async { ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text) }
        };
        let routes = Router::new()
            .route("/livez", get("OK"))
            .route("/readyz", get(is_ready))
            .route("/healthz", get(is_healthy))
            .route("/metrics", get(page))
            // A probe with a mistyped path must not pass.
            .fallback((StatusCode::NOT_FOUND, "Try /metrics, /livez, /readyz or /healthz."))
            .with_state(self.stage.subscribe());
        tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(())
    }

    pub fn note_waiting(&self, cause: &redisson_queue::Error) {
        self.stage.send_replace(Stage::Waiting(cause.to_string()));
    }

    /// From now on, the gauges of the client and of its open queues are kept fresh.
    pub fn note_connected(&self, client: &Client) {
        if self.are_wanted() {
            self.stage.send_replace(Stage::Running(client.monitor()));
        }
    }

    pub fn note_stopping(&self) {
        self.stage.send_modify(|stage| {
            if let Stage::Running(monitor) = stage {
                *stage = Stage::Stopping(monitor.clone());
            }
        });
    }
}

async fn is_ready(State(stage): State<watch::Receiver<Stage>>) -> Response {
    match &*stage.borrow() {
        Stage::Stopping(_) => unavailable("the command is shutting down"),
        stage => probe(stage, |health| health.connected),
    }
}

async fn is_healthy(State(stage): State<watch::Receiver<Stage>>) -> Response {
    probe(&stage.borrow(), Health::is_healthy)
}

fn probe(stage: &Stage, passes: fn(&Health) -> bool) -> Response {
    let health = match stage {
        Stage::Connecting => return unavailable("connecting to Redis"),
        Stage::Waiting(cause) => return unavailable(&format!("waiting for Redis: {cause}")),
        Stage::Running(monitor) | Stage::Stopping(monitor) => monitor.health(),
    };
    let status = if passes(&health) { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(health)).into_response()
}

fn unavailable(problem: &str) -> Response {
    let body = json!({ "healthy": false, "problems": [problem] });
    (StatusCode::SERVICE_UNAVAILABLE, Json(body)).into_response()
}
