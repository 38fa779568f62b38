//! The Rust half of `scripts/demo --dashboard`: a private Redis, a Java shop, a worker and the dashboard.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::testing::RedisServer;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStderr, Command};

// The demo must stop on the same signals as the dashboard, and the command has no library.
#[path = "../src/signal.rs"]
mod signal;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [program, classpath, port, opener] = &arguments[..] else {
        bail!("run this through scripts/demo --dashboard")
    };
    let mut stop = signal::Stop::listen()?;
    let server = RedisServer::start_with("appendonly yes")?;
    let url = server.url();

    let mut shop = Command::new("java");
    shop.args(["-cp", classpath, "compat.Traffic", &url]).stdin(Stdio::piped());
    let _shop = shop.kill_on_drop(true).spawn().context("cannot start Java")?;
    let mut dashboard = Command::new(program);
    dashboard.args(["--url", &url, "dashboard", "--listen", port, "--allow-changes"]);
    dashboard.args(["--schema", "examples/java_objects/order.schema"]).stderr(Stdio::piped());
    let mut dashboard =
        dashboard.kill_on_drop(true).spawn().context("cannot start the dashboard")?;
    let said = dashboard.stderr.take().context("the dashboard has no stderr")?;
    tokio::spawn(pass_on_and_open_link(said, opener.clone()));

    let client = Client::connect(&url).await?;
    let callbacks = client.blocking_queue::<String>("payment-callbacks", Kryo5::default())?;
    let worker = callbacks.worker().retry_ladder([3, 10].map(Duration::from_secs));
    let calling = worker.serve(stop.requested(), async |job| {
        tokio::time::sleep(Duration::from_millis(400)).await;
        ensure!(!job.value.ends_with('7'), "the merchant's server answered 502 Bad Gateway");
        Ok(())
    });
    tokio::select! {
        biased;
        outcome = calling => Ok(outcome?),
        status = dashboard.wait() => {
            ensure!(status?.success(), "the dashboard failed");
            Ok(())
        }
    }
}

/// The link has a token that only the dashboard knows. An empty `opener` opens nothing.
async fn pass_on_and_open_link(said: ChildStderr, opener: String) {
    let mut lines = BufReader::new(said).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        eprintln!("{line}");
        if let Some(link) = line.strip_prefix("the dashboard is at ").filter(|_| !opener.is_empty())
        {
            let _ =
                Command::new(&opener).arg(link).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        }
    }
}
