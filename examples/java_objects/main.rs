//! From a Java service's jar to a typed `take`. The two files beside this one were made by
//!
//! ```sh
//! redisson-queue schema shop.jar com.shop.Order > order.schema
//! redisson-queue schema shop.jar com.shop.Order --rust > shop.rs
//! ```
//!
//! The jar holds the package `com.shop` of `compat/`. Uses `REDIS_URL`, or else a private server.

#[rustfmt::skip]
mod shop;

use std::time::Duration;

use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::testing::RedisServer;

use crate::shop::{Order, Status};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (url, _server) = RedisServer::from_env_or_start()?;
    let client = Client::connect(&url).await?;
    let codec = Kryo5::default().schema(include_str!("order.schema").parse()?);
    let orders = client.blocking_queue::<Order>("java-orders", codec)?;

    // These are the bytes that Java's `delayedQueue.offer(order, 200, MILLISECONDS)` stores.
    let order = Order {
        id: 17,
        number: Some("SO-17".into()),
        customer_id: Some(42),
        quantity: 3,
        price: 19.99,
        gift: false,
        created_at: Some(1_700_000_000_000),
        status: Some(Status::Unpaid),
        note: None,
        tags: Some(vec!["express".into()]),
    };
    orders.delayed().offer(&order, Duration::from_millis(200)).await?;

    let order = orders.take().await?;
    println!("took {order:#?}");
    client.close().await;
    Ok(())
}
