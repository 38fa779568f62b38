//! The codec of a queue whose values are consumed without `--codec`.
//!
//! A guess for each value would change some of them: text can look like Jackson's JSON, or like a short
//! value of Kryo. So the codec is found once, and all text counts as `StringCodec`'s.

use std::sync::OnceLock;
use std::time::Duration;

use futures::TryStreamExt;
use redisson_queue::Client;
use redisson_queue::codec::{AnyCodec, Codec, CodecError, CodecName, JavaValue, WireFormat};
use redisson_queue::inspect::State;

use super::Format;

/// How many values of each state are looked at, and for how long at most.
const SAMPLE: usize = 10;
const SAMPLE_TIMEOUT: Duration = Duration::from_secs(1);

/// The format that a consumer's options give, before it is known for which queue.
#[derive(Clone)]
pub struct ConsumerFormat {
    pub(super) format: Format,
    pub(super) reads_classes: bool,
}

impl ConsumerFormat {
    /// Finds the queue's codec, unless --codec names one.
    pub async fn for_queue(&self, client: &Client, queue: &str) -> Format {
        let mut format = self.format.clone();
        if format.codec.name() == CodecName::AUTO {
            let codec =
                QueueCodec::find(client, queue, format.codec.clone(), self.reads_classes).await;
            format.queue_codec = Some(codec.into());
        }
        format
    }
}

#[derive(Debug)]
pub struct QueueCodec {
    /// The codec `auto`, with the user's schema and settings.
    auto: AnyCodec,
    /// The options show that JSON payloads are Java's objects, and not text to hand on as it is.
    reads_classes: bool,
    found: OnceLock<AnyCodec>,
}

impl QueueCodec {
    /// Takes the codec that most of a sample of the queue's values have. If there are none, or they
    /// cannot be read, the first value that is decoded decides.
    async fn find(client: &Client, queue: &str, auto: AnyCodec, reads_classes: bool) -> Self {
        let codec = Self { auto, reads_classes, found: OnceLock::new() };
        let mut names = Vec::new();
        let sample = async {
            for state in [State::Ready, State::Pending] {
                let mut items = client.inspector().list(queue, state)?.limit(SAMPLE);
                while let Some(item) = items.try_next().await? {
                    names.extend(codec.auto.name_for(&item.payload).map(as_queue_codec));
                }
            }
            anyhow::Ok(())
        };
        let _ = tokio::time::timeout(SAMPLE_TIMEOUT, sample).await;
        let count = |name: &&CodecName| names.iter().filter(|it| it == name).count();
        // Among equal counts `max_by_key` takes the last, so after `rev` the head of the queue wins.
        if let Some(name) = names.iter().rev().max_by_key(count) {
            codec.settle(*name);
        }
        codec
    }

    pub fn decode(&self, payload: &[u8]) -> Result<JavaValue, CodecError> {
        // Detection takes as long as decoding, and has nothing to add for Kryo that decodes.
        let kryo = self.found.get().filter(|it| it.name().format() == Some(WireFormat::Kryo5));
        if let Some(Ok(value)) = kryo.map(|codec| codec.decode(payload)) {
            return Ok(value);
        }
        let detected = self.auto.name_for(payload).map(as_queue_codec);
        let Some(codec) = self.found.get().or_else(|| Some(self.settle(detected?))) else {
            return self.auto.decode(payload);
        };
        let is_text = codec.name().format() == Some(WireFormat::String);
        // `auto` also finds the style of JSON, and whether Kryo has references.
        let is_auto_better = detected == Some(codec.name()) && (self.reads_classes || !is_text);
        if is_auto_better { self.auto.decode(payload) } else { codec.decode(payload) }
    }

    /// Whether `payload` is text that is JSON already, and so needs no quotes to be printed as JSON.
    pub fn is_json_text(&self, payload: &[u8]) -> bool {
        let format = self.auto.name_for(payload).and_then(CodecName::format);
        !self.reads_classes && format.is_some_and(|it| it.is_text() && it != WireFormat::String)
    }

    fn settle(&self, name: CodecName) -> &AnyCodec {
        self.found.get_or_init(|| self.auto.clone().renamed(name))
    }
}

/// `string` in place of any format of text, in the same compression.
fn as_queue_codec(name: CodecName) -> CodecName {
    if name.format().is_some_and(WireFormat::is_text) {
        name.with_format(WireFormat::String)
    } else {
        name
    }
}
