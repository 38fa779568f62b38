//! A value as a table shows it: decoded, and cut short.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use redisson_queue::codec::{AnyCodec, Codec, CodecError, JavaValue};
use redisson_queue::inspect::{Item, Selector, State};

use crate::terminal;

const PREVIEW_CHARS: usize = 240;
/// How much of the nameless values that were shown is kept for their own pages.
pub const KEPT_BYTES: usize = 32 << 20;
/// What keeping one costs besides its bytes.
const OVERHEAD: usize = 300;

#[derive(Clone)]
pub struct Row {
    pub name: Name,
    pub time: Option<SystemTime>,
    pub attempts: u32,
    pub is_held: bool,
    pub error: Option<String>,
    /// `None` if the value does not decode. The preview then has its bytes.
    pub class: Option<String>,
    /// An object's first fields, each with its name, or the whole value with none.
    pub preview: Vec<(String, String)>,
}

#[derive(Clone)]
pub enum Name {
    Selector(Selector),
    /// For a value that has no ticket or id, as a ready one has not.
    Digest(String),
}

pub struct RowMaker {
    pub codec: AnyCodec,
    nameless: Mutex<Nameless>,
}

#[derive(Default)]
struct Nameless {
    by_digest: HashMap<String, Arc<(State, Item)>>,
    oldest_first: VecDeque<String>,
    bytes: usize,
}

impl RowMaker {
    pub fn new(codec: AnyCodec) -> Self {
        Self { codec, nameless: Mutex::default() }
    }

    pub fn decode(&self, state: State, item: &Item) -> Result<JavaValue, CodecError> {
        if state == State::Pending && item.ticket.is_none() {
            return Err(CodecError::new("the entry is junk, which no Redisson can parse"));
        }
        self.codec.decode(&item.payload)
    }

    pub fn make(&self, state: State, item: Item) -> Row {
        self.make_keeping(state, item, true)
    }

    /// Unless it `keeps` a nameless value, that has no page of its own.
    pub fn make_keeping(&self, state: State, item: Item, keeps: bool) -> Row {
        let value = self.decode(state, &item).ok();
        let preview = match &value {
            Some(JavaValue::Object { fields, .. }) if !fields.is_empty() => first_fields(fields),
            Some(value) => vec![(String::new(), brief(value))],
            None => {
                let start = &item.payload[..item.payload.len().min(PREVIEW_CHARS + 1)];
                vec![(String::new(), shorten(&printable(start)))]
            }
        };
        Row {
            time: item.time,
            attempts: item.attempts,
            is_held: item.is_held,
            error: item.last_error.as_deref().map(shorten),
            class: value.map(|value| shorten(value.class().unwrap_or_default())),
            preview,
            name: item.selector().map_or_else(
                || Name::Digest(if keeps { self.keep(state, item) } else { String::new() }),
                Name::Selector,
            ),
        }
    }

    /// A nameless value that a table has shown lately.
    pub fn recall(&self, digest: &str) -> Option<Arc<(State, Item)>> {
        self.nameless.lock().by_digest.get(digest).cloned()
    }

    fn keep(&self, state: State, item: Item) -> String {
        let mut hash = sha1_smol::Sha1::from(&item.payload);
        hash.update(crate::items::state_name(state).as_bytes());
        let digest = hash.digest().to_string();
        let kept = &mut *self.nameless.lock();
        if kept.by_digest.contains_key(&digest) {
            return digest;
        }
        kept.bytes += item.payload.len() + OVERHEAD;
        while kept.bytes > KEPT_BYTES {
            let Some(oldest) = kept.oldest_first.pop_front() else { break };
            let freed =
                kept.by_digest.remove(&oldest).map(|value| value.1.payload.len() + OVERHEAD);
            kept.bytes -= freed.unwrap_or(0);
        }
        kept.by_digest.insert(digest.clone(), Arc::new((state, item)));
        kept.oldest_first.push_back(digest.clone());
        digest
    }
}

/// With a dot for each byte that is no visible ASCII.
pub fn printable(bytes: &[u8]) -> String {
    bytes
        .iter()
        .map(|byte| if matches!(byte, b' '..=b'~') { char::from(*byte) } else { '·' })
        .collect()
}

fn first_fields(fields: &[(String, JavaValue)]) -> Vec<(String, String)> {
    let mut length = 0;
    let fits = |(name, value): &(String, String)| {
        let has_room = length < PREVIEW_CHARS;
        length += name.len() + value.len() + 1;
        has_room
    };
    fields.iter().map(|(name, value)| (shorten(name), brief(value))).take_while(fits).collect()
}

fn brief(value: &JavaValue) -> String {
    if let JavaValue::Date { millis, .. } = value
        && let Ok(date) = jiff::Timestamp::from_millisecond(*millis)
    {
        return format!("{date:.0}");
    }
    value.as_str().map_or_else(|| shorten(&value.to_string()), shorten)
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(PREVIEW_CHARS) {
        Some((end, _)) => terminal::inert(&text[..end], &[]) + "…",
        None => terminal::inert(text, &[]),
    }
}
