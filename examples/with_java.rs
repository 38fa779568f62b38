//! The Rust half of `scripts/demo`: orders go from real Redisson to Rust, and back.

use std::error::Error;
use std::process::Stdio;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::testing::RedisServer;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let classpath = std::env::args().nth(1).ok_or("run this through scripts/demo")?;
    let server = RedisServer::start()?;
    let url = server.url();
    tokio::select! {
        outcome = demo(&url, &classpath) => outcome,
        _ = tokio::signal::ctrl_c() => Err("interrupted".into()),
    }
}

async fn demo(url: &str, classpath: &str) -> Result<(), Box<dyn Error>> {
    let java = |role| {
        let mut java = Command::new("java");
        java.args(["-cp", classpath, "compat.Demo", url, role]).kill_on_drop(true);
        java
    };

    println!("Java to Rust");
    if !java("offer").status().await?.success() {
        return Err("Java failed".into());
    }
    println!("  Java has exited");
    let client = Client::connect(url).await?;
    let orders = client.blocking_queue::<String>("orders", Kryo5::default())?;
    for _ in 0..3 {
        let order = orders.poll_timeout(Duration::from_secs(30)).await?.ok_or("no order came")?;
        let (name, due) = order.split_once('@').ok_or("not an order")?;
        let late =
            SystemTime::now().duration_since(UNIX_EPOCH + Duration::from_millis(due.parse()?))?;
        println!("  Rust took {name}, {} ms late", late.as_millis());
    }

    println!("Rust to Java");
    let mut consumer = java("take").stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(consumer.stdout.take().ok_or("no pipe")?).lines();
    println!("{}", lines.next_line().await?.ok_or("Java failed")?);
    for (order, delay) in [(4, 2000), (5, 1500), (6, 1000)] {
        let due = SystemTime::now() + Duration::from_millis(delay);
        let value = format!("order-{order}@{}", due.duration_since(UNIX_EPOCH)?.as_millis());
        orders.delayed().offer_at(&value, due).await?;
        println!("  Rust offered order-{order}, due in {delay} ms");
    }
    client.close().await;
    println!("  Rust has closed its client");
    while let Some(line) = lines.next_line().await? {
        println!("{line}");
    }
    if consumer.wait().await?.success() { Ok(()) } else { Err("Java failed".into()) }
}
