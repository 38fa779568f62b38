//! Finds the value that a line stands for, as `list` prints it, in whatever codec the queue has.

use redisson_queue::codec::{Codec, CodecError, Comparable, JavaValue, Json};
use serde_json::{Map, Value};

use super::Format;

/// A codec whose values are lines, for a search by value. A payload that prints as the wanted line
/// decodes to exactly that line. If it is in doubt whether the user means a payload, decoding fails, so
/// that the search reports an error and not a miss.
pub struct Wanted {
    reader: Format,
    writer: Format,
    line: Vec<u8>,
    json: Option<Comparable>,
    /// The line's fields, if it is a JSON object.
    fields: Option<Map<String, Value>>,
}

impl Wanted {
    pub fn new(reader: Format, writer: Format, line: &[u8]) -> Self {
        let fields = serde_json::from_slice(line).ok();
        Self { reader, writer, line: line.to_vec(), json: json(line), fields }
    }

    fn is(&self, value: &JavaValue) -> bool {
        let is_same_json = |text: String| {
            let found = self.json.as_ref().zip(json(text.as_bytes()));
            found.is_some_and(|(wanted, found)| wanted.is_same_value(&found))
        };
        match value {
            // Two strings are not the same just because both are JSON of one value.
            JavaValue::String(_) => false,
            _ if value.as_str().is_some_and(|text| text.as_bytes() == self.line) => true,
            _ => is_same_json(value.to_string()) || is_same_json(value.with_classes().to_string()),
        }
    }

    /// Why the user may mean this object, although the line is not all of it.
    fn doubt(&self, object: &JavaValue) -> Option<&'static str> {
        let Some(fields) = &self.fields else {
            return Some("it is an object, and --value is not");
        };
        let has_field = |(name, wanted): (&String, &Value)| {
            let found = object.get(name).unwrap_or(&JavaValue::Null).to_string();
            let both = json(wanted.to_string().as_bytes()).zip(json(found.as_bytes()));
            name == "@class" || both.is_some_and(|(wanted, found)| wanted.is_same_value(&found))
        };
        fields.iter().all(has_field).then_some("it has the fields of --value, and more")
    }
}

fn json(text: &[u8]) -> Option<Comparable> {
    Codec::<()>::comparable(&Json::default(), text)
}

impl Codec<Vec<u8>> for Wanted {
    /// A line that the writer cannot encode may still be what a payload prints as.
    fn encode(&self, line: &Vec<u8>) -> Result<Vec<u8>, CodecError> {
        Ok(self.writer.parse(line).unwrap_or_else(|_| line.clone()))
    }

    fn decode(&self, payload: &[u8]) -> Result<Vec<u8>, CodecError> {
        let value = self.reader.decode(payload)?;
        if payload == self.line || self.is(&value) {
            return Ok(self.line.clone());
        }
        match matches!(value, JavaValue::Object { .. }).then(|| self.doubt(&value)).flatten() {
            Some(doubt) => Err(CodecError::new(format_args!(
                "{doubt}: give the whole value as `list` prints it, or its --ticket"
            ))),
            None => Ok(self.reader.line(value)),
        }
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        self.writer.codec.comparable(payload)
    }
}
