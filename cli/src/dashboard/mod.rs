//! `dashboard`: a web page for operators. Pages are made on the server, and need no script to work.
//!
//! | Module | Job |
//! |---|---|
//! | `access` | decides who may see and change |
//! | `board`, `rounds` | what is known of all queues, and the one poll of Redis that keeps it fresh |
//! | `cache`, `searches` | reads that viewers share |
//! | `changes`, `notices` | what an operator can do, and how that went |
//! | `routes`, `links`, `views` | requests, their addresses, and the HTML |

mod access;
mod app;
mod board;
mod cache;
mod changes;
mod links;
mod notices;
mod rounds;
mod routes;
mod rows;
mod searches;
mod views;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use redisson_queue::Client;
use tokio::net::TcpListener;

use self::access::Access;
use self::app::App;
use self::links::Links;
use crate::connect::Target;
use crate::format::FormatArgs;
use crate::password::Password;
use crate::signal::Stop;

/// A page should say that Redis is away, and not hang.
pub const RETRY_TIMEOUT: Duration = Duration::from_secs(3);
const PASSWORD_VARIABLE: &str = "REDISSON_QUEUE_DASHBOARD_PASSWORD";

const EXAMPLES: &str = "\
Examples:
  redisson-queue dashboard --schema shop.schema
  redisson-queue dashboard --listen 0.0.0.0:8790 --auth-file /run/secrets/dashboard --allow-changes

It only reads, unless you pass --allow-changes, and it runs no transfer task. On any address but loopback
it needs a password, from --auth-file or REDISSON_QUEUE_DASHBOARD_PASSWORD. Browsers ask for that with any
user name. It speaks plain HTTP, so put a proxy with TLS in front of it on a network.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Queues to list besides those that a scan finds, such as one that has only ready values
    #[arg(value_name = "QUEUE")]
    queues: Vec<String>,
    /// Listen on this port, at 127.0.0.1 unless an IP is given
    #[arg(long, value_name = "[IP:]PORT", default_value = "8790", value_parser = crate::listen::address)]
    listen: SocketAddr,
    /// Let viewers cancel, deliver, retry, purge, pause, repair and so on
    #[arg(long)]
    allow_changes: bool,
    /// The path under which a proxy shows the dashboard, such as /queues
    #[arg(long, value_name = "PATH", default_value = "/", value_parser = Links::under)]
    base_path: Links,
    /// Ask viewers for the password in this file
    #[arg(long, value_name = "FILE")]
    auth_file: Option<PathBuf>,
    /// Also answer requests for this host name. IP addresses and localhost need no mention
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        let mut stop = Stop::listen()?;
        let password = match &self.auth_file {
            Some(path) => Some(Password::File(path.clone()).read().await?),
            None => std::env::var(PASSWORD_VARIABLE).ok().filter(|text| !text.is_empty()),
        };
        ensure!(
            password.is_some() || self.listen.ip().is_loopback(),
            "others can reach {}, so it needs a password: pass --auth-file, or set {PASSWORD_VARIABLE}",
            self.listen
        );
        let codec = self.format.reader(target)?.codec().clone();
        let app = Arc::new(App::new(client, codec, self.base_path, self.allow_changes));
        for queue in &self.queues {
            app.check_name(queue)?;
            app.board.pin(queue);
        }
        let router = routes::router(Arc::clone(&app), Access::new(password, &self.allow_host));

        let listener = TcpListener::bind(self.listen).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", self.listen))?;
        let address = format!("http://{}{}", listener.local_addr()?, app.links.overview());
        tracing::info!(allows_changes = self.allow_changes, "the dashboard is at {address}");
        tokio::select! {
            served = axum::serve(listener, router).into_future() => Ok(served?),
            () = rounds::run(&app) => Ok(()),
            () = stop.requested() => Ok(()),
        }
    }
}
