//! A TCP relay in front of a real server: a network that is slow, or breaks, on request.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};

/// Small, like the buffers of a real bottleneck, so that a sender feels the bandwidth.
const BUFFER: usize = 1 << 16;
/// A Cluster bus message has its sender's id here, and a Sentinel starts by giving its name.
const GREETING: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    ToServer,
    ToClient,
}

#[derive(Default)]
struct Rules {
    target: u16,
    /// Flows up to this number are silently discarded.
    silenced: usize,
    flows: usize,
    open_flows: usize,
    drop_reply_to: Option<(Vec<u8>, usize)>,
    clock_offset: i64,
    latency: Duration,
    bits_per_second: Option<u64>,
    /// For each direction, when all that has been accepted will have passed the bottleneck.
    busy_until: [Option<Instant>; 2],
    /// Each holds up one direction of the flows whose greeting has the marker.
    partitions: Vec<(Direction, Vec<u8>)>,
}

/// It has a thread of its own, so that a busy or blocked test does not stop the network.
pub struct Relay {
    port: u16,
    rules: Arc<Mutex<Rules>>,
    _stop: oneshot::Sender<()>,
}

impl Relay {
    pub async fn to(target: u16) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(BUFFER as u32).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let port = socket.local_addr().unwrap().port();
        let rules = Arc::new(Mutex::new(Rules { target, ..Rules::default() }));
        let (stop, stopped) = oneshot::channel();
        let (listening, is_listening) = oneshot::channel();
        let shared = Arc::clone(&rules);
        let serve = async move {
            let listener = socket.listen(1024).unwrap();
            listening.send(()).unwrap();
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, Arc::clone(&shared)));
            }
        };
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(futures::future::select(Box::pin(serve), stopped));
        });
        is_listening.await.unwrap();
        Self { port, rules, _stop: stop }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// For new flows, as when a DNS name changes.
    pub fn retarget(&self, port: u16) {
        self.rules.lock().unwrap().target = port;
    }

    /// Adds this much to each round trip.
    pub fn set_latency(&self, round_trip: Duration) {
        self.rules.lock().unwrap().latency = round_trip / 2;
    }

    /// All flows share it, in each direction. `None` lifts the limit.
    pub fn set_bandwidth(&self, bits_per_second: impl Into<Option<u64>>) {
        self.rules.lock().unwrap().bits_per_second = bits_per_second.into();
    }

    /// Holds up all bytes in one direction. As with TCP, they arrive after [`heal`](Self::heal).
    pub fn partition(&self, direction: Direction) {
        self.rules.lock().unwrap().partitions.push((direction, Vec::new()));
    }

    /// Partitions both ways, but only the flows that start with `marker` in their first bytes.
    pub fn partition_from(&self, marker: &str) {
        let both = [Direction::ToServer, Direction::ToClient].map(|way| (way, marker.into()));
        self.rules.lock().unwrap().partitions.extend(both);
    }

    pub fn heal(&self) {
        self.rules.lock().unwrap().partitions.clear();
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

    /// How many sockets have been accepted so far.
    pub fn flows(&self) -> usize {
        self.rules.lock().unwrap().flows
    }

    pub fn open_flows(&self) -> usize {
        self.rules.lock().unwrap().open_flows
    }
}

fn holds(bytes: &[u8], marker: &[u8]) -> bool {
    marker.is_empty() || bytes.windows(marker.len()).any(|window| window == marker)
}

fn shift_time(mut packet: Vec<u8>, offset: i64) -> Vec<u8> {
    const REPLY_TO_TIME: &[u8] = b"*2\r\n$10\r\n";
    if let Some(at) = packet.windows(REPLY_TO_TIME.len()).position(|it| it == REPLY_TO_TIME) {
        let digits = &mut packet[at + REPLY_TO_TIME.len()..][..10];
        if let Ok(seconds) = String::from_utf8_lossy(digits).parse::<i64>() {
            digits.copy_from_slice((seconds + offset).to_string().as_bytes());
        }
    }
    packet
}

/// One client's socket, and the socket to the server for it.
struct Flow {
    number: usize,
    rules: Arc<Mutex<Rules>>,
    state: Mutex<FlowState>,
}

#[derive(Default)]
struct FlowState {
    greeting: Vec<u8>,
    /// The next reply is to be dropped.
    doomed: bool,
}

enum Fate {
    Pass(Vec<u8>),
    Discard,
    HangUp,
}

async fn carry(client: TcpStream, rules: Arc<Mutex<Rules>>) -> io::Result<()> {
    let (target, number) = {
        let mut rules = rules.lock().unwrap();
        rules.flows += 1;
        (rules.target, rules.flows)
    };
    let server = TcpStream::connect(("127.0.0.1", target)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let flow = Flow { number, rules, state: Mutex::default() };
    let (from_client, to_client) = client.into_split();
    let (from_server, to_server) = server.into_split();

    flow.rules.lock().unwrap().open_flows += 1;
    tokio::select! {
        () = flow.pump(Direction::ToServer, from_client, to_server) => {}
        () = flow.pump(Direction::ToClient, from_server, to_client) => {}
    }
    flow.rules.lock().unwrap().open_flows -= 1;
    Ok(())
}

impl Flow {
    /// Ends when the sender has hung up and its bytes have arrived, or the receiver has hung up.
    async fn pump(&self, direction: Direction, mut from: OwnedReadHalf, mut to: OwnedWriteHalf) {
        let (wire, mut arrivals) = mpsc::channel(16);
        let accept = async {
            let mut buffer = vec![0; BUFFER];
            loop {
                let size = from.read(&mut buffer[..self.packet_size()]).await.unwrap_or(0);
                let arrival = self.pass_bottleneck(direction, &buffer[..size]).await;
                wire.send((arrival, buffer[..size].to_vec())).await.unwrap();
                if size == 0 {
                    std::future::pending::<()>().await;
                }
            }
        };
        let deliver = async {
            while let Some((arrival, packet)) = arrivals.recv().await {
                if arrival > Instant::now() {
                    sleep_until(arrival).await;
                }
                while self.is_partitioned(direction) {
                    sleep(Duration::from_millis(5)).await;
                }
                if packet.is_empty() {
                    return;
                }
                match self.fate(direction, packet) {
                    Fate::Pass(packet) if to.write_all(&packet).await.is_err() => return,
                    Fate::Pass(_) | Fate::Discard => {}
                    Fate::HangUp => return,
                }
            }
        };
        tokio::select! {
            () = deliver => {}
            () = accept => {}
        }
    }

    /// At most 20 ms of the bandwidth, so that flows share it fairly.
    fn packet_size(&self) -> usize {
        let bits = self.rules.lock().unwrap().bits_per_second;
        bits.map_or(BUFFER, |bits| (bits as usize / 8 / 50).clamp(1, BUFFER))
    }

    /// Waits for the packet's turn, and says when it arrives.
    async fn pass_bottleneck(&self, direction: Direction, packet: &[u8]) -> Instant {
        let now = Instant::now();
        let (turn, arrival) = {
            let mut state = self.state.lock().unwrap();
            if direction == Direction::ToServer && state.greeting.is_empty() {
                state.greeting = packet[..packet.len().min(GREETING)].to_vec();
            }
            let mut rules = self.rules.lock().unwrap();
            let Some(bits) = rules.bits_per_second else { return now + rules.latency };
            let turn = rules.busy_until[direction as usize].map_or(now, |busy| busy.max(now));
            let passed = turn + Duration::from_secs_f64(packet.len() as f64 * 8.0 / bits as f64);
            rules.busy_until[direction as usize] = Some(passed);
            (turn, passed + rules.latency)
        };
        sleep_until(turn).await;
        arrival
    }

    fn is_partitioned(&self, direction: Direction) -> bool {
        let state = self.state.lock().unwrap();
        let rules = self.rules.lock().unwrap();
        let applies =
            |(way, marker): &(_, Vec<u8>)| *way == direction && holds(&state.greeting, marker);
        self.number > rules.silenced && rules.partitions.iter().any(applies)
    }

    fn fate(&self, direction: Direction, packet: Vec<u8>) -> Fate {
        let state = &mut *self.state.lock().unwrap();
        let rules = &mut *self.rules.lock().unwrap();
        let silenced = self.number <= rules.silenced;
        if direction == Direction::ToServer {
            if silenced {
                return Fate::Discard;
            }
            if let Some((marker, 1..)) = &rules.drop_reply_to {
                state.doomed |= holds(&packet, marker);
            }
            return Fate::Pass(packet);
        }

        let mut hang_up = false;
        if let Some((_, times @ 1..)) = &mut rules.drop_reply_to {
            hang_up = state.doomed && !holds(&packet, b"NOSCRIPT");
            *times -= usize::from(hang_up);
        }
        if hang_up {
            Fate::HangUp
        } else if silenced {
            Fate::Discard
        } else if rules.clock_offset != 0 {
            Fate::Pass(shift_time(packet, rules.clock_offset))
        } else {
            Fate::Pass(packet)
        }
    }
}
