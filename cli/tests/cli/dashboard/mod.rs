//! The dashboard, over HTTP and in a real browser.

mod access;
mod braces;
mod browser;
mod operator;
mod scale;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::run::*;
use crate::support::http::{self, Page};
use crate::support::*;

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/java_objects/order.schema");

struct Dashboard {
    port: u16,
    _process: Child,
}

impl Dashboard {
    async fn start(site: &Site, options: &str) -> Self {
        Self::spawn(command(site, format!("dashboard --listen 0 {options}").trim())).await
    }

    async fn spawn(mut command: Command) -> Self {
        let mut process = command.spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines();
        let line = soon(log.next_line()).await.unwrap().unwrap();
        let port = line.split_once("http://127.0.0.1:").expect(&line).1.split('/').next().unwrap();
        tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
        Self { port: port.parse().unwrap(), _process: process }
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    async fn get(&self, path: &str) -> Page {
        http::get(self.port, path).await.unwrap()
    }

    /// `headers` are whole lines, without the last line break.
    async fn post(&self, path: &str, headers: &str, form: &str) -> Page {
        let kind = "Content-Type: application/x-www-form-urlencoded";
        let request = format!(
            "POST {path} HTTP/1.0\r\n{headers}\r\n{kind}\r\nContent-Length: {}\r\n\r\n{form}",
            form.len()
        );
        http::send(self.port, &request).await.unwrap()
    }
}

fn location(page: &Page) -> &str {
    page.head.lines().find_map(|line| line.strip_prefix("location: ")).unwrap()
}
