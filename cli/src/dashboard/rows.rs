//! A value as a table shows it: decoded, and cut short.

use std::sync::Arc;
use std::time::SystemTime;

use redisson_queue::codec::{AnyCodec, Codec, CodecError, Jackson, JavaValue};
use redisson_queue::inspect::{Item, Selector, State};

use super::changes::Action;
use crate::output::terminal;

const TEXT_CHARS: usize = 240;
const FIELD_CHARS: usize = 80;
const MOST_FIELDS: usize = 40;
/// How much of a value that does not decode is looked through for text.
const READ_BYTES: usize = 4096;

/// A whole value, with the state in which it was found.
pub type Found = Arc<(State, Item)>;

#[derive(Clone)]
pub struct Row {
    pub selector: Option<Selector>,
    /// The SHA-1 of the payload, by which a URL names a value that has no ticket or id.
    pub digest: String,
    pub time: Option<SystemTime>,
    pub attempts: u32,
    pub is_held: bool,
    pub waits_for_key: bool,
    pub host: Option<String>,
    pub error: Option<String>,
    pub class: Option<String>,
    pub content: Content,
    /// Where a search has matched.
    pub matched: Vec<String>,
}

#[derive(Clone)]
pub enum Content {
    /// An object's first fields, with their names.
    Fields(Vec<(String, String)>),
    Text(String),
    /// The text that can be made out in a value that does not decode.
    Undecoded(String),
}

pub struct RowMaker {
    pub codec: AnyCodec,
}

impl RowMaker {
    pub fn decode(&self, state: State, item: &Item) -> Result<JavaValue, CodecError> {
        if state == State::Pending && item.ticket.is_none() {
            return Err(CodecError::new("the entry is junk, which no Redisson can parse"));
        }
        self.codec.decode(&item.payload)
    }

    /// The class that a payload names, even if it does not decode.
    pub fn class_of(&self, payload: &[u8]) -> Option<String> {
        Some(self.codec.detect(payload)?.class()?.to_owned())
    }

    /// A value in a few words.
    pub fn brief(&self, payload: &[u8]) -> String {
        self.codec
            .decode(payload)
            .map_or("(not decoded)".into(), |value| brief(&value, FIELD_CHARS))
    }

    pub fn make(&self, state: State, item: &Item) -> Row {
        let (class, content) = match self.decode(state, item) {
            Ok(value) => (value.class().map(str::to_owned), content(&value)),
            Err(_) => {
                let class = self.class_of(&item.payload);
                let text = readable(&self.codec.decompress(&item.payload), class.as_deref());
                (class, Content::Undecoded(shorten(&text, TEXT_CHARS)))
            }
        };
        Row {
            selector: item.selector(),
            digest: digest(&item.payload),
            time: item.time,
            attempts: item.attempts,
            is_held: item.is_held,
            waits_for_key: item.waits_for_key,
            host: item.host.as_deref().map(|host| shorten(host, FIELD_CHARS)),
            error: item.last_error.as_deref().map(|error| shorten(error, TEXT_CHARS)),
            class: class.map(|class| shorten(&class, TEXT_CHARS)),
            content,
            matched: Vec::new(),
        }
    }
}

impl Row {
    /// What can be done to this value in `state`.
    pub fn actions(&self, state: State) -> &'static [Action] {
        match self.selector {
            // It is junk, or on its way to a consumer.
            None if state != State::Ready => &[],
            _ if self.is_held => &[Action::Stop],
            // It has no time to change.
            _ if self.waits_for_key => &[Action::Cancel],
            _ => Action::on_values_in(state),
        }
    }
}

pub fn digest(payload: &[u8]) -> String {
    sha1_smol::Sha1::from(payload).digest().to_string()
}

/// The object that `value` spells, if it is a string of JSON text.
pub fn json_object(value: &JavaValue) -> Option<JavaValue> {
    let text = value.as_str().filter(|text| text.starts_with('{'))?;
    Jackson::typed().decode(text.as_bytes()).ok()
}

fn content(value: &JavaValue) -> Content {
    let field = |name: &str, value| (shorten(name, FIELD_CHARS), brief(value, FIELD_CHARS));
    let json = json_object(value);
    let fields: Vec<_> = match json.as_ref().unwrap_or(value) {
        JavaValue::Object { fields, .. } => {
            fields.iter().take(MOST_FIELDS).map(|(name, value)| field(name, value)).collect()
        }
        JavaValue::Map { entries, .. } => {
            let entries = entries.iter().take(MOST_FIELDS);
            entries.map(|(key, value)| field(&brief(key, FIELD_CHARS), value)).collect()
        }
        _ => Vec::new(),
    };
    if fields.is_empty() {
        Content::Text(brief(value, TEXT_CHARS))
    } else {
        Content::Fields(fields)
    }
}

/// The runs of text in a payload, apart from the names of classes.
fn readable(payload: &[u8], class: Option<&str>) -> String {
    let mut runs = Vec::new();
    for chunk in payload[..payload.len().min(READ_BYTES)].utf8_chunks() {
        // Kryo ends an ASCII string by setting the top bit of its last byte.
        let ending = chunk.invalid().first().map(|byte| char::from(byte & 0x7f));
        let text: String = chunk.valid().chars().chain(ending).collect();
        let is_class = |run: &str| run.starts_with("java.") || Some(run) == class;
        let is_text = |run: &&str| run.chars().count() >= 4 && !is_class(run);
        runs.extend(text.split(char::is_control).filter(is_text).map(str::to_owned));
    }
    runs.join(" · ")
}

fn brief(value: &JavaValue, chars: usize) -> String {
    if let JavaValue::Date { millis, .. } = value
        && let Ok(date) = jiff::Timestamp::from_millisecond(*millis)
    {
        return date.strftime("%F %T UTC").to_string();
    }
    value.as_str().map_or_else(|| shorten(&value.to_string(), chars), |text| shorten(text, chars))
}

fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => terminal::escape_for_terminal(&text[..end], &[]) + "…",
        None => terminal::escape_for_terminal(text, &[]),
    }
}
