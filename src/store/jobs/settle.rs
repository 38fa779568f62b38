//! What a worker can do with a job that it holds.

pub(in crate::store) const MAX_ERROR_CHARS: usize = 2000;

/// Proves who holds a job. Each claim has a new one.
pub(crate) type Fence = [u8; 16];

pub(crate) enum Verdict {
    Ack,
    Extend { millis: i64 },
    Retry { millis: i64, error: String },
    Release,
    Bury { error: String },
}

/// A verdict on one job.
pub(crate) struct Settlement {
    pub id: Vec<u8>,
    pub fence: Fence,
    pub verdict: Verdict,
}

/// What Redis says of a batch of settlements.
pub(crate) struct Settled {
    /// For each settlement, whether its lease was still held. If not, it changed nothing.
    pub was_held: Vec<bool>,
    /// The batch was sent again and found no receipt. Most likely the first try never arrived, but
    /// Redis may also have evicted the receipt.
    pub in_doubt: bool,
}

impl Settlement {
    /// The fence and the verdict, as `settle.lua` reads them.
    pub(in crate::store) fn order(&self) -> Vec<u8> {
        let (letter, details) = match &self.verdict {
            Verdict::Ack => (b'a', None),
            Verdict::Release => (b'r', None),
            Verdict::Extend { millis } => (b'x', Some((*millis, ""))),
            Verdict::Retry { millis, error } => (b't', Some((*millis, error.as_str()))),
            Verdict::Bury { error } => (b'b', Some((0, error.as_str()))),
        };
        let mut order = [&self.fence[..], &[letter]].concat();
        if let Some((millis, error)) = details {
            order.extend(millis.to_le_bytes());
            order.extend(error.chars().take(MAX_ERROR_CHARS).collect::<String>().bytes());
        }
        order
    }
}
