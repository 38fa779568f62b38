//! The files in `deploy/`: their queries on a real Prometheus, and the unit's command.

use std::process::Stdio;

use serde_json::{Value, json};
use test_support::*;
use tokio::process::{Child, Command};

use crate::run::*;
use crate::work::jobs::work;

fn deploy_file(name: &str) -> String {
    std::fs::read_to_string(checkout::path("deploy").join(name)).unwrap()
}

struct Prometheus {
    port: u16,
    _process: Child,
    _folder: tempfile::TempDir,
}

impl Prometheus {
    fn scraping(ports: [u16; 2]) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let targets = ports.map(|port| format!("127.0.0.1:{port}"));
        let job = json!({ "job_name": "queues", "scrape_interval": "1s", "static_configs": [{ "targets": targets }] });
        let config = json!({ "scrape_configs": [job] }).to_string();
        std::fs::write(folder.path().join("prometheus.yml"), config).unwrap();
        let mut command = Command::new("prometheus");
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]);
        command.arg(format!("--web.listen-address=127.0.0.1:{port}")).current_dir(&folder);
        let process = command.stderr(Stdio::null()).kill_on_drop(true).spawn();
        let process = process
            .expect("Prometheus is missing: `apt-get install prometheus`, or run scripts/test");
        Self { port, _process: process, _folder: folder }
    }

    /// The value of each series, or `None` while Prometheus starts.
    async fn query(&self, query: &str) -> Option<Vec<f64>> {
        let path =
            format!("/api/v1/query?{}", serde_urlencoded::to_string([("query", query)]).unwrap());
        let page = http::get(self.port, &path).await.filter(|page| page.status != 503)?;
        assert_eq!(page.status, 200, "{query}: {}", page.body);
        let answer: Value = serde_json::from_str(&page.body).unwrap();
        let value = |series: &Value| series["value"][1].as_str().unwrap().parse().unwrap();
        Some(answer["data"]["result"].as_array().unwrap().iter().map(value).collect())
    }

    /// Waits until the query gives one series, with a value that `is_right`.
    async fn until(&self, query: &str, is_right: impl Fn(f64) -> bool) {
        println!("{query}");
        until(async || matches!(self.query(query).await.as_deref(), Some([it]) if is_right(*it)))
            .await;
    }
}

#[tokio::test]
async fn every_query_of_the_grafana_board_and_of_keda_gives_the_true_figure() {
    let (mut site, ports) = (Site::passive().await, [free_port(), free_port()]);
    let prometheus = Prometheus::scraping(ports);
    let _transfer = start(&site, &format!("--retry-timeout 1s transfer q --metrics {}", ports[0]));
    let script = "read v; case $v in bad) exit 1;; slow) sleep 600;; esac";
    let options = format!("--retry-timeout 1s --ladder 1ms --metrics {}", ports[1]);
    let _worker = work(&site, &options, script);
    // A rate needs a sample from before the jobs.
    site.queue.put(&s("fine")).await.unwrap();
    site.queue.put(&s("bad")).await.unwrap();
    prometheus.until("sum(redisson_queue_buried_total)", |it| it == 1.0).await;
    site.queue.put_many(["fine", "bad"].map(s)).await.unwrap();
    until(async || site.stats().await.dead == 2).await;
    site.queue.put(&s("slow")).await.unwrap();
    for (value, deadline) in [("late", now_ms() - 600_000), ("far", 2 * now_ms())] {
        site.queue.delayed().offer_at(&s(value), at(deadline)).await.unwrap();
    }
    site.queue.delayed().offer(&s("soon"), ms(59_999)).await.unwrap();

    let keda = deploy_file("keda.yaml");
    let keda = keda.split_once("query: >-").unwrap().1.split_once("threshold:").unwrap().0;
    let keda = keda.replace("orders", "q");
    prometheus.until(&keda, |it| it == 3.0).await;

    let board: Value = serde_json::from_str(&deploy_file("grafana.json")).unwrap();
    let variable = board["templating"]["list"][1]["query"].as_str().unwrap();
    let metric = variable.strip_prefix("label_values(").unwrap().strip_suffix(", queue)").unwrap();
    prometheus.until(&format!("group by (queue) ({metric}{{queue=\"q\"}})"), |it| it == 1.0).await;
    let panels = board["panels"].as_array().unwrap().iter();
    for target in panels.flat_map(|panel| panel["targets"].as_array().unwrap()) {
        let query = target["expr"].as_str().unwrap();
        let name = query.split_once("redisson_queue_").unwrap().1.split('{').next().unwrap();
        let range = match name {
            "oldest_ready_seconds" => 600.0..=900.0,
            "lag_seconds" | "retrying" | "paused" => 0.0..=0.0,
            "workers" | "running" | "up" => 1.0..=1.0,
            "dead" => 2.0..=2.0,
            // On a slow machine, `soon` becomes ready meanwhile.
            "ready" | "pending" => 1.0..=2.0,
            "due_soon" => 0.0..=1.0,
            _ => 1e-6..=30.0,
        };
        let query = query.replace("$queue", ".*").replace("$__rate_interval", "5m");
        prometheus.until(&query, |it| range.contains(&it)).await;
    }

    // An outage must not look like an empty queue.
    site.server.kill();
    until(async || prometheus.query(&keda).await.unwrap().is_empty()).await;
}

#[tokio::test]
async fn the_command_of_the_systemd_unit_lets_a_program_finish_at_its_stop() {
    let (site, unit) = (Site::passive().await, deploy_file("redisson-queue-work.service"));
    assert!(unit.contains("\nKillMode=mixed\n"));
    let words =
        unit.lines().find_map(|line| line.strip_prefix("ExecStart=/usr/local/bin/redisson-queue "));
    let words = words.unwrap().split_once(" -- ").unwrap().0.replace("9464", &s(free_port()));
    let folder = tempfile::tempdir().unwrap();
    let script = "echo started; until [ -e go ]; do sleep 0.01; done; echo finished";
    let mut command = command(&site, &format!("{words} -- sh -c"));
    let mut worker = command.arg(script).current_dir(&folder).spawn().unwrap();
    let (mut said, mut log) = (lines(&mut worker.stdout), lines(&mut worker.stderr));
    cli(&site, "offer orders order-1 --delay 0s").await.ok();
    assert_eq!(next(&mut said).await, "started");
    signal(worker.id().unwrap(), "TERM");
    while !next(&mut log).await.contains("shutting down") {}
    std::fs::write(folder.path().join("go"), "").unwrap();
    assert_eq!(next(&mut said).await, "finished");
    finish(worker).await.ok();
    let stats = site.client.inspector().stats("orders").await.unwrap();
    assert_eq!((stats.jobs_done, stats.ready, stats.in_flight), (1, 0, 0));
}
