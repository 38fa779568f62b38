//! Asks a port of the program under test.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{soon, until};

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// Sends `request` as it is. `None` while nothing listens.
pub async fn send(port: u16, request: &str) -> Option<Page> {
    let mut socket = TcpStream::connect(("127.0.0.1", port)).await.ok()?;
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut reply = String::new();
    soon(socket.read_to_string(&mut reply)).await.unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    Some(Page { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() })
}

pub async fn get(port: u16, path: &str) -> Option<Page> {
    send(port, &format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n")).await
}

/// Waits until `path` has this status and its body has `text`.
#[track_caller]
pub fn until_page(port: u16, path: &str, status: u16, text: &str) -> impl Future<Output = ()> {
    until(async move || {
        get(port, path).await.is_some_and(|page| page.status == status && page.body.contains(text))
    })
}
