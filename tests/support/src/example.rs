//! Runs the examples in the library's API docs.

use std::error::Error;

use redisson_queue::Client;
use redisson_queue::testing::RedisServer;

/// Gives `body` a client of a private Redis. An example calls this in a line that its docs do not show.
#[tokio::main]
pub async fn example(body: impl AsyncFnOnce(Client) -> Result<(), Box<dyn Error>>) {
    let server = RedisServer::start().unwrap();
    body(Client::connect(server.url()).await.unwrap()).await.unwrap();
}
