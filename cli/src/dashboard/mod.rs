//! `dashboard`: a web page for operators. Pages are made on the server, and need no script to work.
//!
//! Each module uses only those below it.
//!
//! | Module | Job |
//! |---|---|
//! | `requests` | decides who is let in, and answers each path |
//! | `views` | the HTML |
//! | `subject` | the queue or the values that a page is about |
//! | `changes` | what an operator can do |
//! | `state` | what all viewers share, and the polling that keeps it fresh |
//! | `links`, `rows`, `random` | URLs; values as tables show them; tokens and ids |

mod changes;
mod links;
mod random;
mod requests;
mod rows;
mod state;
mod subject;
mod views;

use std::env::VarError;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use redisson_queue::Client;
use tokio::net::TcpListener;

use self::links::Links;
use self::requests::{Access, Login, Secret};
use self::state::app::App;
use self::state::poller;
use crate::codec::FormatArgs;
use crate::commands::queues::refuse_pattern;
use crate::connect::Target;
use crate::connect::password::Password;
use crate::output::terminal;
use crate::signal::Stop;

/// A page should say that Redis is away, and not hang.
pub const RETRY_TIMEOUT: Duration = Duration::from_secs(3);
/// Within the 30 s that Kubernetes allows by default.
const WAIT_FOR_CHANGES: Duration = Duration::from_secs(25);
const PASSWORD_VARIABLE: &str = "REDISSON_QUEUE_DASHBOARD_PASSWORD";

const EXAMPLES: &str = "\
Examples:
  redisson-queue dashboard --schema shop.schema
  redisson-queue dashboard --listen 0.0.0.0:8790 --behind-tls --auth-file /run/secrets/dashboard --allow-changes

It only reads, unless you pass --allow-changes, and it runs no transfer task. It prints a link with a random
token, which alone opens it. With a password, from --auth-file or REDISSON_QUEUE_DASHBOARD_PASSWORD, browsers
ask for that instead, with any user name. Any address but loopback needs a password and --behind-tls.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Queues to list besides those that a scan finds, such as one that has only ready values
    #[arg(value_name = "QUEUE")]
    queues: Vec<String>,
    /// List only the queues whose names match, as in 'orders:*', also those that have only ready values.
    /// Others can still be opened by name
    #[arg(long = "match", value_name = "GLOB")]
    pattern: Option<String>,
    /// Listen on this port, at 127.0.0.1 unless an IP is given
    #[arg(long, value_name = "[IP:]PORT", default_value = "8790", value_parser = crate::http::listen_address)]
    listen: SocketAddr,
    /// Let viewers cancel, deliver, retry, purge, pause, repair and so on
    #[arg(long)]
    allow_changes: bool,
    /// The path under which a proxy shows the dashboard, such as /queues
    #[arg(long, value_name = "PATH", default_value = "/", value_parser = Links::under)]
    base_path: Links,
    /// Say that viewers come through a proxy with TLS. The dashboard itself speaks plain HTTP
    #[arg(long)]
    behind_tls: bool,
    /// Ask viewers for the password in this file, of 12 characters or more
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
        let secret = self.secret().await?;
        let codec = self.format.reader(target)?.codec.clone();
        let app = Arc::new(App::new(client, codec, self.base_path.clone(), self.allow_changes));
        for queue in &self.queues {
            app.check_name(queue)?;
            refuse_pattern(client, queue, true).await?;
            app.snapshot.pin(queue);
        }
        if let Some(pattern) = &self.pattern {
            app.inspector.name_filter(pattern).map(drop)?;
        }

        let listener = TcpListener::bind(self.listen).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", self.listen))?;
        let address = listener.local_addr()?;
        let login = Login::new(secret, address.port(), &app.links.base, self.behind_tls);
        // Not through the log, which may be switched off or sent elsewhere.
        let link = format!("http://{address}{}{}", app.links.overview(), login.query());
        terminal::note(&format!("the dashboard is at {link}"));

        let router = requests::router(Arc::clone(&app), Access::new(login, &self.allow_host));
        tokio::select! {
            served = axum::serve(listener, router).into_future() => served?,
            () = poller::run(&app, self.pattern.as_deref()) => {}
            () = stop.requested() => {}
        }

        app.changes.close();
        if !app.changes.is_empty() {
            tracing::info!("finishing the changes that are under way; a second signal ends them");
        }
        tokio::select! {
            () = app.changes.wait() => return Ok(()),
            () = tokio::time::sleep(WAIT_FOR_CHANGES) => {}
            () = stop.requested() => {}
        }
        app.cut_short.cancel();
        app.changes.wait().await;
        bail!("a change was cut short; the log says how far it had come")
    }

    async fn secret(&self) -> Result<Secret> {
        let password = match (&self.auth_file, std::env::var(PASSWORD_VARIABLE)) {
            (Some(path), _) => Some(Password::File(path.clone()).read().await?),
            (None, Err(VarError::NotPresent)) => None,
            // The error's own text would quote the password.
            (None, Err(VarError::NotUnicode(_))) => bail!("{PASSWORD_VARIABLE} is not UTF-8"),
            (None, Ok(password)) if password.is_empty() => bail!("{PASSWORD_VARIABLE} is empty"),
            (None, Ok(password)) => Some(password),
        };
        let (listen, is_local) = (self.listen, self.listen.ip().is_loopback());
        ensure!(
            is_local || password.is_some(),
            "others can reach {listen}, so it needs a password: pass --auth-file, or set {PASSWORD_VARIABLE}"
        );
        ensure!(
            is_local || self.behind_tls,
            "at {listen} the password and the values would cross a network in plain text: put a proxy with TLS in front, and pass --behind-tls"
        );
        password.map_or_else(|| Ok(Secret::random_token()), Secret::password)
    }
}
