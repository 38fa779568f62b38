//! A password from a file or a command. The client decides when it is read again.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use redisson_queue::{ClientBuilder, Credentials};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::hide_passwords::child_command;
use crate::text;

/// Far above any cloud's token.
const MAX_BYTES: u64 = 64 << 10;
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

#[derive(Clone)]
pub enum Password {
    File(PathBuf),
    Command(String),
}

impl Password {
    pub fn give_to(self, builder: ClientBuilder, lifetime: Option<Duration>) -> ClientBuilder {
        builder.credentials_provider(move || self.clone().fetch(lifetime))
    }

    async fn fetch(self, lifetime: Option<Duration>) -> Result<Credentials> {
        let expiry = lifetime.and_then(|lifetime| SystemTime::now().checked_add(lifetime));
        Ok(expiry.into_iter().fold(Credentials::new(self.read().await?), Credentials::expires_at))
    }

    /// Reads the password. No error quotes the command or its output, since either may be a secret.
    pub async fn read(&self) -> Result<String> {
        Ok(match self {
            Self::File(path) => {
                let read = async { one_line(&read(tokio::fs::File::open(path).await?).await?) };
                read.await.with_context(|| format!("cannot read {}", path.display()))?
            }
            Self::Command(command) => run(command).await.context("--password-command failed")?,
        })
    }
}

async fn run(command: &str) -> Result<String> {
    let mut shell = Command::from(child_command(SHELL[0]));
    shell.args([SHELL[1], command]).stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut child = shell.spawn()?;
    let output = read(child.stdout.take().context("it has no stdout")?).await?;
    let status = child.wait().await?;
    ensure!(status.success(), "it ended with {status}");
    one_line(&output)
}

async fn read(source: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes).await?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "a password is limited to 64 KiB");
    Ok(bytes)
}

/// Spaces are part of a password. The line breaks around it are not.
fn one_line(bytes: &[u8]) -> Result<String> {
    let text = text::decode(bytes)?;
    let password = text.trim_matches(['\r', '\n']);
    ensure!(!password.is_empty(), "the password is empty");
    ensure!(!password.contains(['\r', '\n']), "it has several lines; give the password alone");
    Ok(password.to_owned())
}
