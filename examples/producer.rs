//! Offers three reminders, which `consumer` or a Java service can take.
//!
//! `cargo run --example producer` uses `REDIS_URL`, or else a private server.

use std::time::Duration;

use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::testing::RedisServer;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (url, _server) = RedisServer::from_env_or_start()?;
    let client = Client::connect(url).await?;
    let delayed = client.blocking_queue::<String>("reminders", Kryo5::default())?.delayed();

    for (text, seconds) in [("stand up", 3), ("drink water", 1), ("look away", 2)] {
        let ticket = delayed.offer(&text.to_owned(), Duration::from_secs(seconds)).await?;
        println!("offered {text:?}, due in {seconds} s: {ticket}");
    }
    client.close().await;
    Ok(())
}
