//! Cancels unpaid orders. `timeouts unpaid` does the work, and `timeouts unpaid-shadow` only prints.

#[rustfmt::skip]
mod shop;

use anyhow::{Context, Result};
use redisson_queue::codec::Kryo5;
use redisson_queue::config::ConfigFile;
use redisson_queue::worker::Job;
use tokio::signal::unix::{SignalKind, signal};

use crate::shop::Order;

#[tokio::main]
async fn main() -> Result<()> {
    tracing_subscriber::fmt().init();
    let name = std::env::args().nth(1).context("give the queue's name")?;
    let client = ConfigFile::new("redisson.yaml").load()?.connect().await?;
    // `include_str!` builds the file beside this one into the program, and `parse` makes a schema of it.
    let codec = Kryo5::default().schema(include_str!("order.schema").parse()?);
    let queue = client.blocking_queue::<Order>(&name, codec)?;

    // Kubernetes and systemd stop a service with SIGTERM. Ctrl-C sends SIGINT.
    // `stop` is a future: it runs once the worker waits for it, and ends at the first of the two.
    let mut sigterm = signal(SignalKind::terminate())?;
    let stop = async move {
        tokio::select! {
            _ = sigterm.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    };

    let http = reqwest::Client::new();
    // A lambda that owns `http`, and lends it (`&`) to each call.
    let handler = async move |job: Job<Order>| cancel_order(&http, job).await;
    queue.worker().concurrency(8).serve(stop, handler).await?;
    client.close().await;
    Ok(())
}

/// `Ok` marks the job as done. After an error, the worker tries the job again later.
async fn cancel_order(http: &reqwest::Client, job: Job<Order>) -> Result<()> {
    println!("order {} has timed out, attempt {}", job.value.id, job.attempt);
    if !job.queue.ends_with("-shadow") {
        let shop = std::env::var("SHOP_URL").unwrap_or("http://127.0.0.1:8080".into());
        http.post(format!("{shop}/cancel")).json(&job.value).send().await?.error_for_status()?;
    }
    Ok(())
}
