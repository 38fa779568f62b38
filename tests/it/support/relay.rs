//! A TCP relay in front of a real server, which breaks flows on request.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

#[derive(Default)]
struct Rules {
    target: u16,
    /// Flows up to this number are silently discarded.
    silenced: usize,
    flows: usize,
    drop_reply_to: Option<(Vec<u8>, usize)>,
    clock_offset: i64,
}

pub struct Relay {
    port: u16,
    rules: Arc<Mutex<Rules>>,
    _task: JoinSet<()>,
}

impl Relay {
    pub async fn to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let rules = Arc::new(Mutex::new(Rules { target, ..Rules::default() }));
        let (shared, mut task) = (Arc::clone(&rules), JoinSet::new());
        task.spawn(async move {
            let mut flows = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while flows.try_join_next().is_some() {}
                flows.spawn(carry(client, Arc::clone(&shared)));
            }
        });
        Self { port, rules, _task: task }
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// For new flows, as when a DNS name changes.
    pub fn retarget(&self, port: u16) {
        self.rules.lock().unwrap().target = port;
    }

    /// Open flows stay open, but carry nothing more.
    pub fn silence_open_flows(&self) {
        let mut rules = self.rules.lock().unwrap();
        rules.silenced = rules.flows;
    }

    /// The next requests that hold `marker` reach the server, but their replies close the flow.
    pub fn drop_replies_to(&self, marker: &str, times: usize) {
        self.rules.lock().unwrap().drop_reply_to = Some((marker.into(), times));
    }

    pub fn replies_left_to_drop(&self) -> usize {
        self.rules.lock().unwrap().drop_reply_to.as_ref().map_or(0, |(_, times)| *times)
    }

    /// Shifts the answers to `TIME`.
    pub fn shift_clock(&self, seconds: i64) {
        self.rules.lock().unwrap().clock_offset = seconds;
    }
}

fn holds(bytes: &[u8], marker: &[u8]) -> bool {
    bytes.windows(marker.len()).any(|window| window == marker)
}

async fn carry(mut client: TcpStream, rules: Arc<Mutex<Rules>>) -> std::io::Result<()> {
    let (target, flow) = {
        let mut rules = rules.lock().unwrap();
        rules.flows += 1;
        (rules.target, rules.flows)
    };
    let mut server = TcpStream::connect(("127.0.0.1", target)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut up, mut down) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let (mut doomed, mut asked_time) = (false, false);
    loop {
        let (upward, size) = tokio::select! {
            size = client.read(&mut up) => (true, size?),
            size = server.read(&mut down) => (false, size?),
        };
        let (silenced, offset) = {
            let mut rules = rules.lock().unwrap();
            if let Some((marker, times @ 1..)) = &mut rules.drop_reply_to {
                doomed |= upward && holds(&up[..size], marker);
                if doomed && !upward && !holds(&down[..size], b"NOSCRIPT") {
                    *times -= 1;
                    return Ok(());
                }
            }
            (flow <= rules.silenced, rules.clock_offset)
        };
        match (size, upward) {
            (0, _) => return Ok(()),
            _ if silenced => {}
            (_, true) => {
                asked_time = up[..size].ends_with(b"\r\nTIME\r\n");
                server.write_all(&up[..size]).await?;
            }
            (_, false) if asked_time && offset != 0 => {
                let reply = String::from_utf8_lossy(&down[..size]);
                let seconds = reply.lines().nth(2).unwrap();
                let shifted = (seconds.parse::<i64>().unwrap() + offset).to_string();
                client.write_all(reply.replacen(seconds, &shifted, 1).as_bytes()).await?;
            }
            (_, false) => client.write_all(&down[..size]).await?,
        }
    }
}
