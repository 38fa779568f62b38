//! Prints reminders as they fall due, until Ctrl-C.
//!
//! `cargo run --example consumer` uses `REDIS_URL`. Without it, it starts a private server, offers
//! itself one reminder, and ends after that.

use std::time::Duration;

use futures::StreamExt;
use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::testing::RedisServer;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (url, server) = RedisServer::from_env_or_start()?;
    let client = Client::connect(url).await?;
    let ready = client.blocking_queue::<String>("reminders", Kryo5::default())?;

    let mut limit = usize::MAX;
    if server.is_some() {
        ready.delayed().offer(&"stand up".to_owned(), Duration::from_millis(500)).await?;
        limit = 1;
    }

    let reminders = ready.stream().take(limit).take_until(tokio::signal::ctrl_c());
    let mut reminders = std::pin::pin!(reminders);
    while let Some(reminder) = reminders.next().await {
        match reminder {
            Ok(text) => println!("reminder: {text:?}"),
            Err(error) => eprintln!("{error}"),
        }
    }
    client.close().await;
    Ok(())
}
