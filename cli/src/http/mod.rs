//! What commands that listen on a port share: its address, and in `metrics` the Prometheus metrics and
//! the probes.

pub mod metrics;

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;

/// A bare port is on the loopback interface.
pub fn listen_address(text: &str) -> Result<SocketAddr> {
    let port = text.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    Ok(port.or_else(|_| text.parse())?)
}
