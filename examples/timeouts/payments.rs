//! `payments checkout ID` starts an order's timeout, and `payments pay ID` cancels that timeout.

#[rustfmt::skip]
mod shop;

use std::time::Duration;

use anyhow::{Result, bail};
use redisson_queue::codec::Kryo5;
use redisson_queue::config::ConfigFile;

use crate::shop::{Order, Status};

#[tokio::main]
async fn main() -> Result<()> {
    let client = ConfigFile::new("redisson.yaml").load()?.connect().await?;
    let codec = Kryo5::default().schema(include_str!("order.schema").parse()?);
    let timeouts = client.blocking_queue::<Order>("unpaid", codec)?.delayed();
    // A service makes this once and keeps it, since it holds an index of the pending orders.
    let by_id = timeouts.by_key(|order| order.id);

    let arguments: Vec<String> = std::env::args().collect();
    // Like a switch, on the words after the program's name.
    match &arguments[1..] {
        [verb, id] if verb == "pay" => {
            // Record the payment first. If we crash after that, the timeout finds the order paid.
            let shop = std::env::var("SHOP_URL").unwrap_or("http://127.0.0.1:8080".into());
            let request = reqwest::Client::new().post(format!("{shop}/paid/{id}"));
            request.send().await?.error_for_status()?;
            let cancelled = by_id.cancel(&id.parse()?).await?;
            println!("timeouts cancelled: {}", cancelled.count());
        }
        [verb, id] if verb == "checkout" => {
            // The other fields stay zero or null.
            let order =
                Order { id: id.parse()?, status: Some(Status::Unpaid), ..Default::default() };
            timeouts.offer(&order, Duration::from_secs(20)).await?;
            println!("order {id} times out in 20 seconds");
        }
        _ => bail!("give checkout ID, or pay ID"),
    }
    client.close().await;
    Ok(())
}
