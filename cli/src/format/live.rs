//! Compares what is about to be written with the values that a queue already has.

use anyhow::{Result, bail};
use futures::TryStreamExt;
use redisson_queue::Client;
use redisson_queue::codec::{AnyCodec, Codec, CodecName, Detected, JavaValue, WireFormat};
use redisson_queue::inspect::State;

use super::Format;

/// How many values of each state are looked at.
const SAMPLE: usize = 10;

pub struct LiveValues<'a> {
    queue: &'a str,
    format: &'a Format,
    payloads: Vec<Vec<u8>>,
}

impl<'a> LiveValues<'a> {
    /// Reads nothing if the options leave no room for a mistake that could be seen.
    pub async fn sample(client: &Client, queue: &'a str, format: &'a Format) -> Result<Self> {
        let mut payloads = Vec::new();
        if format.args.codec.is_none() || is_json(format.codec.name()) {
            for state in [State::Pending, State::Ready] {
                let listing = client.inspector().list(queue, state)?.limit(SAMPLE);
                let items: Vec<_> = listing.try_collect().await?;
                payloads.extend(items.into_iter().map(|item| item.payload));
            }
        }
        Ok(Self { queue, format, payloads })
    }

    /// Fails if the live values are plainly of another codec or class than the default one, so that
    /// the defaults do not write values that the queue's consumers cannot use.
    pub fn refuse_other_default(&self) -> Result<()> {
        let Self { queue, format: Format { codec, args, .. }, .. } = self;
        if args.codec.is_some() {
            return Ok(());
        }
        let default = codec.name();
        let detected: Vec<_> = self.payloads.iter().filter_map(|it| codec.detect(it)).collect();
        let names: Vec<CodecName> =
            detected.iter().filter_map(|it| it.codec_name().parse().ok()).collect();
        let commonest =
            names.iter().max_by_key(|name| names.iter().filter(|it| it == name).count());
        if let Some(name) = commonest.filter(|_| !names.iter().any(|it| could_be(*it, default))) {
            bail!(
                "the values on {queue:?} look like the codec {name}, and the default is {default}: \
                 pass --codec {name}, or --codec {default} to insist"
            );
        }
        // Bare text would be a String, and a small number in JSON an Integer.
        let misfits = |class: &str| match (args.classes, args.json) {
            (true, _) => false,
            (false, true) => class == "java.lang.Long",
            (false, false) => class != "java.lang.String",
        };
        if let Some(class) = detected.first().and_then(Detected::class)
            && detected.iter().filter(|it| it.class() == Some(class)).count() == self.payloads.len()
            && args.class.is_none()
            && args.schema.is_empty()
            && misfits(class)
        {
            let option = if class.starts_with("java.") {
                format!("--class {class}")
            } else {
                "--schema".into()
            };
            bail!(
                "the values on {queue:?} are of {class}: pass {option}, or --codec {default} to insist"
            );
        }
        Ok(())
    }

    /// Fails if `payload` names the classes of its objects in another way than the live values do.
    /// Java would pop such a value, fail to read it, and so lose it.
    pub fn refuse_other_style(&self, payload: &[u8]) -> Result<()> {
        if !is_json(self.format.codec.name()) {
            return Ok(());
        }
        let live: Vec<_> = self.payloads.iter().filter_map(|it| self.style(it)).collect();
        match (self.style(payload), live.first()) {
            (Some(ours), Some(theirs)) if !live.contains(&ours) => bail!(
                "the objects on {:?} are in the JSON of the codec {theirs}, and Java could not read \
                 this one in that of {ours}: pass --codec {theirs}, or --force to insist",
                self.queue
            ),
            _ => Ok(()),
        }
    }

    /// The codec of a JSON payload that holds an object. Without one, the JSON codecs look alike.
    fn style(&self, payload: &[u8]) -> Option<CodecName> {
        let name = self
            .format
            .codec
            .detect(payload)?
            .codec_name()
            .parse()
            .ok()
            .filter(|it| is_json(*it))?;
        let value = AnyCodec::new(name).decode(payload).ok()?;
        has_object(&value).then_some(name)
    }
}

fn is_json(name: CodecName) -> bool {
    use WireFormat::*;
    matches!(name.format(), Some(Json | Jackson | Jackson3 | JacksonArray))
}

/// Whether the codec `actual` can write a payload that looks like `detected`.
fn could_be(detected: CodecName, actual: CodecName) -> bool {
    let is_text = |name: CodecName| {
        is_json(name) || matches!(name.format(), Some(WireFormat::String | WireFormat::Long))
    };
    match actual.format() {
        _ if detected == actual => true,
        Some(WireFormat::Bytes) => true,
        Some(WireFormat::String) => is_text(detected),
        _ => is_json(actual) && (is_json(detected) || detected.format() == Some(WireFormat::Long)),
    }
}

fn has_object(value: &JavaValue) -> bool {
    match value {
        JavaValue::Object { .. } | JavaValue::Map { .. } => true,
        JavaValue::List { items, .. } => items.iter().any(has_object),
        _ => false,
    }
}
