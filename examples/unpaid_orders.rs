//! Cancels the orders that are not paid in time.
//!
//! `cargo run --example unpaid_orders` uses `REDIS_URL`, or else a private server.

use std::time::Duration;

use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::testing::RedisServer;

const TIME_TO_PAY: Duration = Duration::from_secs(1);

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (url, _server) = RedisServer::from_env_or_start()?;
    let client = Client::connect(url).await?;
    let expired = client.blocking_queue::<i64>("unpaid-orders", Kryo5::default())?;
    let timeouts = expired.delayed();

    // Store the ticket with the order. Code that has none cancels by value, as Java does.
    let ticket = timeouts.offer(&1001, TIME_TO_PAY).await?;
    timeouts.offer_many([(1002, TIME_TO_PAY), (1003, TIME_TO_PAY)]).await?;

    if timeouts.cancel(&ticket).await? {
        println!("order 1001 was paid in time");
    }
    if timeouts.remove(&1003).await? {
        println!("order 1003 was paid in time");
    }
    while let Some(order) = expired.poll_timeout(TIME_TO_PAY + Duration::from_millis(500)).await? {
        println!("order {order} was not paid: cancelling it");
    }
    client.close().await;
    Ok(())
}
