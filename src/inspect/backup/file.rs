//! The lines of an export file. `docs/backup.md` describes them.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::settings::QueueSettings;
use crate::clock;
use crate::store::{JobRecord, OrderList, PackedKind, PackedValue, StoredSchedule, entry};

/// The longest line of an export file: 128 MiB, which holds a value of over 90 MiB.
pub const MAX_EXPORT_LINE_BYTES: usize = 128 << 20;

/// The most commas and opening brackets in one line. No real name or error has as many, and a
/// hostile line could make the JSON parser allocate memory for each.
const MAX_SEPARATORS: usize = 20_000;

const FORMAT: &str = "redisson-queue export";
const VERSION: u64 = 1;
const STATES: [(PackedKind, &str); 5] = [
    (PackedKind::Pending, "pending"),
    (PackedKind::Ready, "ready"),
    (PackedKind::Retry, "retry"),
    (PackedKind::Dead, "dead"),
    (PackedKind::Junk, "junk"),
];

/// Sorted, so that a line's checksum does not depend on how the line is spelled.
type Fields = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Header {
    /// A random id of this file, under which a queue remembers how much of it has been imported.
    pub series: String,
    pub queue: String,
    pub settings: QueueSettings,
    pub schedules: Vec<StoredSchedule>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Line {
    Header(Header),
    Value(PackedValue),
    End {
        values: u64,
        /// False if the queue changed while it was read, so that values may be missing or doubled.
        is_exact: bool,
    },
}

/// Writes or reads a file's lines in order. Each line's checksum also covers the checksum of the
/// line before, so a missing line shows too.
#[derive(Default)]
pub(super) struct ChecksumChain {
    last_sum: String,
}

impl ChecksumChain {
    /// The text of the next line, without a line break.
    pub(super) fn write(&mut self, line: &Line) -> String {
        let mut text = to_json(&fields_of(line));
        self.last_sum = self.sum(&text);
        text.pop();
        text + ",\"sum\":\"" + &self.last_sum + "\"}"
    }

    /// Parses the next line, or says what is wrong with it.
    pub(super) fn read(&mut self, text: &[u8]) -> Result<Line, String> {
        let is_first = self.last_sum.is_empty();
        if memchr::memchr3_iter(b',', b'[', b'{', text).nth(MAX_SEPARATORS).is_some() {
            return Err("it has too many parts for a line of an export".into());
        }
        let parsed = serde_json::from_slice::<Fields>(text);
        if is_first {
            check_format(parsed.as_ref().ok())?;
        }
        let mut fields = parsed.map_err(|error| match error.is_eof() {
            true => "it is cut off".to_owned(),
            false => format!("it is damaged: its JSON breaks at column {}", error.column()),
        })?;
        let stated = fields.remove("sum");
        let sum = self.sum(&to_json(&fields));
        if stated.as_ref().and_then(Value::as_str) != Some(&sum) {
            return Err(
                "its checksum is wrong: it was changed, or a line before it is missing".into()
            );
        }
        self.last_sum = sum;
        let line = match fields.get("end").or(fields.get("inexact")) {
            _ if is_first => header(&fields).map(Line::Header),
            Some(count) => {
                let is_exact = fields.contains_key("end");
                count.as_u64().map(|values| Line::End { values, is_exact })
            }
            None => packed_value(&fields).map(Line::Value),
        };
        line.ok_or_else(|| "a field is missing, or has a value that no export has".into())
    }

    fn sum(&self, text: &str) -> String {
        let mut hash = sha1_smol::Sha1::from(&self.last_sum);
        hash.update(text.as_bytes());
        hex::encode(&hash.digest().bytes()[..6])
    }
}

fn to_json(fields: &Fields) -> String {
    serde_json::to_string(fields).unwrap_or_default()
}

fn check_format(fields: Option<&Fields>) -> Result<(), String> {
    let field = |name| fields.and_then(|fields| fields.get(name));
    if field("format").and_then(Value::as_str) != Some(FORMAT) {
        Err("it is not the first line of an export, or is damaged".into())
    } else if field("version").and_then(Value::as_u64) != Some(VERSION) {
        Err(format!("this release reads only version {VERSION} of the format; upgrade it"))
    } else {
        Ok(())
    }
}

fn fields_of(line: &Line) -> Fields {
    let mut fields = Fields::new();
    let mut set = |name: &str, value: Value| {
        if !value.is_null() {
            fields.insert(name.to_owned(), value);
        }
    };
    match line {
        Line::End { values, is_exact } => {
            set(if *is_exact { "end" } else { "inexact" }, json!(values))
        }
        Line::Header(Header { series, queue, settings, schedules }) => {
            set("format", json!(FORMAT));
            set("version", json!(VERSION));
            set("id", json!(series));
            set("queue", json!(queue));
            // Release 0.1 refuses a file without this field.
            set("origins", json!([]));
            set("order_list", json!(settings.order_list.word()));
            set("paused", json!(settings.is_paused));
            set("rate_limit", json!(settings.rate_limit.map(|rate| rate.to_string())));
            set("capacity", json!(settings.capacity));
            if !schedules.is_empty() {
                set("schedules", schedules.iter().map(schedule_fields).collect());
            }
        }
        Line::Value(packed @ PackedValue { kind, score, name, body }) => {
            let name = (!name.is_empty()).then(|| hex::encode(name));
            match kind {
                PackedKind::Pending => {
                    set("key_sha1", json!(name));
                    set("id", json!(entry::unpack(body).map(|(id, _)| hex::encode(id))));
                }
                PackedKind::Retry | PackedKind::Dead => {
                    let record = JobRecord::unpack(body);
                    set("id", json!(name.unwrap_or_default()));
                    set("attempts", json!(record.attempts));
                    set("error", json!(record.details.last_error));
                    set("host", json!(record.details.host));
                }
                PackedKind::Ready | PackedKind::Junk => {}
            }
            set("state", json!(STATES.iter().find(|state| state.0 == *kind).map(|state| state.1)));
            set("time", json!((!score.is_empty()).then_some(score)));
            set("value", Value::String(BASE64_STANDARD.encode(packed.payload())));
        }
    }
    fields
}

fn header(fields: &Fields) -> Option<Header> {
    let text = |name| fields.get(name)?.as_str();
    let modes = [OrderList::Keep, OrderList::Sort, OrderList::Drop];
    let settings = QueueSettings {
        order_list: modes.into_iter().find(|mode| text("order_list") == Some(mode.word()))?,
        is_paused: fields.get("paused")?.as_bool()?,
        rate_limit: text("rate_limit").map(str::parse).transpose().ok()?,
        capacity: fields.get("capacity").and_then(Value::as_u64).map(|capacity| capacity as usize),
    };
    // The id becomes a part of a Redis key's name, so take only the form that an export writes.
    let series = text("id").filter(|id| id.len() == 32 && hex::decode(id).is_ok())?;
    let schedules = match fields.get("schedules") {
        Some(all) => all.as_array()?.iter().map(schedule).collect::<Option<_>>()?,
        None => Vec::new(),
    };
    Some(Header {
        series: series.to_owned(),
        queue: text("queue")?.to_owned(),
        settings,
        schedules,
    })
}

/// The texts are in Base64 too, so that their commas cannot make a line pass [`MAX_SEPARATORS`].
fn schedule_fields(StoredSchedule { name, rule, payload, next_run }: &StoredSchedule) -> Value {
    let [name, rule, value] = [name, rule, payload].map(|bytes| BASE64_STANDARD.encode(bytes));
    json!([name, rule, value, next_run])
}

fn schedule(fields: &Value) -> Option<StoredSchedule> {
    let bytes = |at: usize| BASE64_STANDARD.decode(fields.get(at)?.as_str()?).ok();
    let next_run =
        fields.get(3)?.as_i64().filter(|time| (0..=clock::MAX_DEADLINE).contains(time))?;
    let schedule =
        StoredSchedule { name: bytes(0)?, rule: bytes(1)?, payload: bytes(2)?, next_run };
    schedule.check_limits().is_ok().then_some(schedule)
}

/// Reads a value from its line. This refuses all that would make the storing script fail, since
/// Redis does not undo a script that fails halfway.
fn packed_value(fields: &Fields) -> Option<PackedValue> {
    let text = |name| fields.get(name)?.as_str();
    let bytes = |name| hex::decode(text(name).unwrap_or_default()).ok();
    let (kind, _) = STATES.into_iter().find(|(_, word)| text("state") == Some(word))?;
    let payload = BASE64_STANDARD.decode(text("value")?).ok()?;
    if kind == PackedKind::Ready {
        return Some(PackedValue::ready(payload));
    }
    let is_score = |score: &&str| {
        matches!(*score, "0" | "-0" | "inf" | "-inf") || score.parse().is_ok_and(f64::is_normal)
    };
    let score = text("time").filter(is_score)?.to_owned();
    let id = bytes("id")?;
    let (name, body) = match kind {
        PackedKind::Pending => {
            let digest = bytes("key_sha1").filter(|digest| matches!(digest.len(), 0 | 20))?;
            // An entry without an id is junk, and stays as it is.
            (digest, if id.is_empty() { payload } else { entry::pack(&id, &payload) })
        }
        PackedKind::Retry | PackedKind::Dead => {
            let attempts = fields.get("attempts")?.as_u64()?.try_into().ok()?;
            let [error, host] = ["error", "host"].map(|name| text(name).unwrap_or_default());
            (id, JobRecord::pack_unheld(attempts, error, host, &payload))
        }
        _ => (Vec::new(), payload),
    };
    Some(PackedValue { kind, score, name, body })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines() -> impl Strategy<Value = Vec<Line>> {
        let bytes = || prop::collection::vec(any::<u8>(), 0..40);
        let value = (0..5usize, any::<i64>(), any::<[u8; 8]>(), ".{0,9}", bytes());
        let packed = value.prop_map(|(state, time, id, error, payload)| {
            let kind = STATES[state].0;
            let (name, body) = match kind {
                PackedKind::Ready => return PackedValue::ready(payload),
                PackedKind::Pending if time % 5 > 0 => {
                    (id.repeat(3)[..20].into(), entry::pack(&id, &payload))
                }
                PackedKind::Retry | PackedKind::Dead => {
                    (id.into(), JobRecord::pack_unheld(3, &error, &error, &payload))
                }
                _ => (Vec::new(), payload),
            };
            PackedValue { kind, score: time.to_string(), name, body }
        });
        (".{1,9}", prop::collection::vec(packed, 0..5)).prop_map(|(queue, values)| {
            let settings = QueueSettings { rate_limit: "3/10s".parse().ok(), ..Default::default() };
            let name = queue.clone().into_bytes();
            let schedule =
                StoredSchedule { name, rule: "every 10".into(), payload: vec![0], next_run: 7 };
            let schedules = vec![schedule; values.len() % 3];
            let header = Header { series: "a".repeat(32), queue, settings, schedules };
            let end = Line::End { values: values.len() as u64, is_exact: values.len() != 3 };
            [Line::Header(header)]
                .into_iter()
                .chain(values.into_iter().map(Line::Value))
                .chain([end])
                .collect()
        })
    }

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn lines_read_back_and_a_changed_byte_is_refused_or_harmless(
            lines in lines(), place in any::<prop::sample::Index>(), byte in any::<u8>(),
        ) {
            let (mut writer, mut reader) = (ChecksumChain::default(), ChecksumChain::default());
            for line in lines {
                let text = writer.write(&line).into_bytes();
                let mut changed = text.clone();
                *place.get_mut(&mut changed) = byte;
                let misread = ChecksumChain { last_sum: reader.last_sum.clone() }.read(&changed);
                prop_assert!(misread.is_err() || misread.as_ref() == Ok(&line));
                prop_assert_eq!(reader.read(&text), Ok(line));
            }
        }
    }
}
