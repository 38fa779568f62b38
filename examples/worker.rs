//! Calls a flaky service until it answers, and loses no call if this process dies.
//!
//! `cargo run --example worker` uses `REDIS_URL`, or else a private server.

use std::time::Duration;

use futures::TryStreamExt;
use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::inspect::State;
use redisson_queue::testing::RedisServer;
use redisson_queue::worker::{Failure, Job};

async fn notify(job: Job<String>) -> Result<(), Failure> {
    println!("notifying {:?}, attempt {}", job.value, job.attempt);
    match job.value.as_str() {
        "gone" => Err(Failure::permanent("no such customer")),
        "busy" if job.attempt < 3 => Err(Failure::retry("the service is busy")),
        _ => Ok(()),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (url, _server) = RedisServer::from_env_or_start()?;
    let client = Client::connect(url).await?;
    let calls = client.blocking_queue::<String>("calls", Kryo5::default())?;
    let delay = Duration::from_millis(100);
    calls
        .delayed()
        .offer_many(["fine", "busy", "gone"].map(|name| (name.to_owned(), delay)))
        .await?;

    // A service would pass `tokio::signal::ctrl_c()`.
    let shutdown = tokio::time::sleep(Duration::from_secs(1));
    let worker = calls.worker().concurrency(8).backoff(delay, Duration::from_secs(60));
    worker.serve(shutdown, notify).await?;

    let mut letters = client.inspector().list("calls", State::Dead)?;
    while let Some(letter) = letters.try_next().await? {
        println!("dead letter: {}", letter.last_error.unwrap_or_default());
    }
    client.close().await;
    Ok(())
}
