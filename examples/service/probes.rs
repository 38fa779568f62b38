//! The service's port: probes for Kubernetes, and metrics for Prometheus.

use std::future::ready;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use metrics_exporter_prometheus::PrometheusHandle;
use redisson_queue::Monitor;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub async fn serve(
    listener: TcpListener,
    monitor: Monitor,
    metrics: PrometheusHandle,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let readiness = move || {
        let health = monitor.health();
        let is_ready = health.connected && !stop.is_cancelled();
        let status = if is_ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        ready((status, Json(health)))
    };
    let routes = Router::new()
        // A restart would not bring Redis back, so this one does not depend on it.
        .route("/livez", get("OK"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(move || ready(metrics.render())));
    axum::serve(listener, routes).await
}
