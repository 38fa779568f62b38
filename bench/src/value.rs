//! The values: a number, a deadline and padding.

use std::io::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};

/// Bytes of an encoded value, unless a row says otherwise.
pub const SIZE: usize = 100;

pub fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub fn now_millis() -> u64 {
    now().as_millis() as u64
}

/// Kryo5 adds a tag and a length of two bytes or so.
pub fn make(number: usize, due: u64, size: usize) -> String {
    let mut bytes = vec![b'x'; size - 3];
    let _ = write!(&mut bytes[..], "{number} {due} ");
    String::from_utf8(bytes).unwrap_or_default()
}

pub fn number(value: &str) -> usize {
    value.split(' ').next().and_then(|word| word.parse().ok()).unwrap_or(0)
}

/// One of so many `keys`, at random, so that neighbours in the queue sometimes share one.
pub fn key(value: &str, keys: usize) -> usize {
    fastrand::Rng::with_seed(number(value) as u64).usize(..keys)
}

/// The number of the first order that Java offers beside a row that cancels.
pub const FIRST_ORDER: usize = 100_000_000;

/// The timeout of an order, which a canceller can make again from the order's number alone.
pub fn order(number: usize) -> String {
    make(number, 0, SIZE)
}

/// Checks that each of the numbers below `count` arrives once.
pub struct Tally {
    seen: Vec<bool>,
    pub left: usize,
}

impl Tally {
    pub fn new(count: usize) -> Self {
        Self::among(count, count)
    }

    /// For any `count` of the numbers below `limit`.
    pub fn among(count: usize, limit: usize) -> Self {
        Self { seen: vec![false; limit], left: count }
    }

    /// Returns how late the value is, in milliseconds.
    pub fn add(&mut self, value: &str) -> Result<f64> {
        let mut words = value.splitn(3, ' ');
        let number: usize = words.next().context("no number")?.parse()?;
        let due: u64 = words.next().context("no deadline")?.parse()?;
        let seen = self
            .seen
            .get_mut(number)
            .with_context(|| format!("value {number} was never offered"))?;
        ensure!(!std::mem::replace(seen, true), "value {number} came twice");
        self.left -= 1;
        Ok((now().as_micros() as f64 - due as f64 * 1e3) / 1e3)
    }
}
