//! Opens and closes a command's client.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use redisson_queue::{Client, ClientBuilder, Error, ErrorKind};

use crate::output::terminal;
use crate::signal::Stop;

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// Connects. While Redis is away, this keeps trying for `wait_for`, and tells `on_failure` of each
/// failure.
pub async fn connect(
    builder: ClientBuilder,
    wait_for: Option<Duration>,
    on_failure: impl Fn(&Error),
) -> Result<Client> {
    let Some(wait_for) = wait_for else { return Ok(builder.connect().await?) };
    let started = Instant::now();
    let mut is_reported = false;
    loop {
        let error = match builder.clone().connect().await {
            Err(error) if error.kind() == ErrorKind::Unavailable => error,
            outcome => return Ok(outcome?),
        };
        if started.elapsed() >= wait_for {
            return Err(error).context("gave up waiting for Redis");
        }
        if !std::mem::replace(&mut is_reported, true) {
            tracing::warn!(%error, "waiting for Redis");
        }
        on_failure(&error);
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}

/// Closes the client, and waits for that until `limit` has passed or a signal comes. Fails if a
/// popped value may be lost.
pub async fn close(client: &Client, limit: Duration) -> Result<()> {
    let interrupted = async {
        match Stop::listen() {
            Ok(mut stop) => stop.requested().await,
            Err(_) => std::future::pending().await,
        }
    };
    let closed = tokio::select! {
        closed = client.close_timeout(limit) => closed,
        () = interrupted => client.close_timeout(Duration::ZERO).await,
    };
    let Err(unfinished) = closed else { return Ok(()) };
    terminal::note(&unfinished.to_string());
    if unfinished.unanswered_pops + unfinished.not_put_back.len() > 0 {
        bail!("popped values may be lost");
    }
    Ok(())
}
