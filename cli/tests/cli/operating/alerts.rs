//! The manual's alert rules, run by `promtool` on what the commands really report.

use std::process::Command;

use serde_json::json;
use test_support::*;
use tokio::process::Child;

use crate::run::*;

/// Starts a command that serves metrics, and gives its port.
async fn start_exporter(site: &Site, words: &str) -> (Child, u16) {
    let port = free_port();
    let mut command = command(site, &format!("{words} --metrics {port}"));
    let process = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    until(async || tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
    (process, port)
}

/// Checks which alerts fire once a quarter of an hour's scrapes have all given `page`.
#[track_caller]
fn assert_firing(page: &str, expected: &[&str]) {
    let manual = checkout::manual("monitoring.md");
    let rules = manual.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    let samples = page.lines().filter(|line| line.starts_with("redisson_queue_"));
    let series = |(name, value): (&str, &str)| json!({ "series": name, "values": vec![value; 16].join(" ") });
    let firing = |name| json!({ "labels": format!("{{alertname=\"{name}\"}}"), "value": 1 });
    let test = json!({
        "rule_files": ["rules.yml"],
        "tests": [{
            "interval": "1m",
            "input_series": samples.filter_map(|line| line.rsplit_once(' ')).map(series).collect::<Vec<_>>(),
            "promql_expr_test": [{
                "expr": "group by (alertname) (ALERTS{alertstate=\"firing\"})",
                "eval_time": "15m",
                "exp_samples": expected.iter().map(firing).collect::<Vec<_>>(),
            }],
        }],
    });
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("rules.yml"), rules).unwrap();
    std::fs::write(dir.path().join("test.yml"), test.to_string()).unwrap();
    let outcome =
        Command::new("promtool").args(["test", "rules", "test.yml"]).current_dir(&dir).output();
    let outcome =
        outcome.expect("promtool is missing: `apt-get install prometheus`, or run scripts/test");
    let said = [outcome.stdout, outcome.stderr].concat();
    assert!(outcome.status.success(), "{}\n{page}", String::from_utf8_lossy(&said));
}

#[tokio::test]
async fn a_working_queue_fires_nothing_and_an_outage_fires_an_alert() {
    let mut site = Site::passive().await;
    let (_exporter, port) = start_exporter(&site, "--retry-timeout 1s transfer q").await;
    let page = metrics_with(port, &["healthy 1", "up{queue=\"q\"} 1"]).await;
    assert_firing(&page, &[]);
    assert!(page.contains("redisson_queue_transfer_errors_total{queue=\"q\"} 0"), "{page}");
    assert_eq!(page.matches("# HELP").count(), page.matches("# TYPE").count(), "{page}");

    site.server.kill();
    let page = metrics_with(port, &["connected 0", "lag_seconds{queue=\"q\"} NaN"]).await;
    assert_firing(&page, &["RedisUnreachable"]);
    assert_firing("", &["QueueMetricsMissing"]);
}

#[tokio::test]
async fn a_refused_login_fires_an_alert() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >old ~* allchannels +@all");
    let url = site.url().replace("//", "//app:old@");
    let (_exporter, port) = start_exporter(&site, &format!("--url {url} transfer q")).await;
    site.exec("ACL SETUSER app resetpass >new");
    site.exec("CLIENT KILL USER app");
    assert_firing(&metrics_with(port, &["connected 0"]).await, &["RedisUnreachable"]);
}

#[tokio::test]
async fn a_key_of_the_wrong_type_fires_an_alert() {
    let site = Site::passive().await;
    site.run("SET", (PENDING, "text"));
    let (_exporter, port) = start_exporter(&site, "transfer q").await;
    let page = metrics_with(port, &["connected 1", "up{queue=\"q\"} 0"]).await;
    assert_firing(&page, &["QueueClientInTrouble"]);
}

#[tokio::test]
async fn a_queue_with_no_transfer_task_fires_an_alert() {
    let site = Site::passive().await;
    site.queue.delayed().offer_at(&s("a"), at(now_ms() - 60_000)).await.unwrap();
    let (_exporter, port) = start_exporter(&site, "stats q --watch").await;
    let page = metrics_with(port, &["connected 1", "overdue{queue=\"q\"} 1"]).await;
    assert_firing(&page, &["DelayedValuesAreLate"]);
}

#[tokio::test]
async fn a_queue_with_no_consumer_fires_an_alert() {
    let site = Site::passive().await;
    site.queue.delayed().offer(&s("a"), NOW).await.unwrap();
    let (_exporter, port) = start_exporter(&site, "transfer q").await;
    let page = metrics_with(port, &["connected 1", "ready{queue=\"q\"} 1"]).await;
    assert_firing(&page, &["NobodyConsumes"]);
}

#[tokio::test]
async fn a_ready_value_that_is_long_past_its_deadline_fires_an_alert() {
    let site = Site::passive().await;
    site.queue.delayed().offer_at(&s("a"), at(now_ms() - 600_000)).await.unwrap();
    let (_exporter, port) = start_exporter(&site, "transfer q").await;
    let page = metrics_with(port, &["connected 1", "ready{queue=\"q\"} 1"]).await;
    assert_firing(&page, &["NobodyConsumes", "ReadyValuesAreOld"]);
}

#[tokio::test]
async fn a_paused_queue_fires_no_alert_of_a_stall() {
    let site = Site::with_ready([s("a")]).await;
    cli(&site, "pause q").await.ok();
    let (_exporter, port) = start_exporter(&site, "transfer q").await;
    let page = metrics_with(port, &["healthy 1", "paused{queue=\"q\"} 1"]).await;
    assert_firing(&page, &[]);
}

#[tokio::test]
async fn a_batch_that_a_move_has_left_behind_fires_an_alert() {
    let (site, full) = (Site::passive().await, Site::passive().await);
    site.queue.delayed().offer(&s("a"), NOW).await.unwrap();
    let inspector = site.client.inspector();
    let mut mover = inspector.move_to("q", &full.client.inspector(), "q").await.unwrap();
    full.exec("CONFIG SET maxmemory 1");
    mover.step().await.unwrap_err();
    let (_exporter, port) = start_exporter(&site, "stats q --watch").await;
    let page = metrics_with(port, &["connected 1", "up{queue=\"q\"} 1"]).await;
    assert_firing(&page, &["MoveHasStopped"]);
}
