//! A private Redis to which real Redisson writes, and the classes of `compat.codec.Producer`.

use std::ops::Deref;

use redisson_queue::codec::Schema;
use serde::{Deserialize, Serialize};
use test_support::*;

use super::peer::with_shared;

pub const SCHEMA: &str = "redisson-queue schema 2
    class compat.codec.Producer$Timeout {
        java.lang.Long id;
        java.lang.String note;
        java.util.UUID token;
    }
    serial compat.codec.Producer$Timeout 1;
    class compat.codec.Producer$Label { java.lang.String text; }
    serial compat.codec.Producer$Label 1;
    end;";

pub fn schema() -> Schema {
    SCHEMA.parse().unwrap()
}

/// The schema from before Java added `token`.
pub fn stale_schema() -> Schema {
    SCHEMA.replace("java.util.UUID token;", "").parse().unwrap()
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "compat.codec.Producer$Timeout")]
pub struct Timeout {
    pub id: i64,
    pub note: String,
    pub token: uuid::Uuid,
}

/// Java's sample `timeout-ID`.
pub fn timeout(id: i64) -> Timeout {
    Timeout { id, note: format!("note-{id}"), token: uuid::Uuid::from_u64_pair(1, id as u64) }
}

/// A `Timeout` for a service that needs only the id.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "compat.codec.Producer$Timeout")]
pub struct OnlyId {
    pub id: i64,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "compat.codec.Producer$Label")]
pub struct Label {
    pub text: String,
}

pub fn label() -> Label {
    Label { text: s("fragile") }
}

pub struct Producer {
    site: Site,
    version: &'static str,
}

impl Producer {
    pub async fn on(version: &'static str) -> Self {
        Self { site: Site::passive().await, version }
    }

    /// Java offers each sample with a delay of an hour.
    pub fn offer(&self, codec: &str, queue: &str, samples: &[&str]) {
        self.write("offer", codec, queue, samples);
    }

    pub fn put(&self, codec: &str, queue: &str, samples: &[&str]) {
        self.write("put", codec, queue, samples);
    }

    /// Whether Java's codec reads the payload as the sample, and as its class.
    pub fn reads(&self, codec: &str, sample: &str, payload: &[u8]) -> bool {
        let request = format!("reads {codec} {sample} {}", hex::encode(payload));
        with_shared(self.version, |java| java.try_ask(&request)) == "true"
    }

    fn write(&self, verb: &str, codec: &str, queue: &str, samples: &[&str]) {
        for sample in samples {
            let request = format!("write {codec} {verb} {} {queue} {sample}", self.url());
            with_shared(self.version, |java| java.ask(&request));
        }
    }
}

impl Deref for Producer {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Drop for Producer {
    /// Another test's server may get the same port.
    fn drop(&mut self) {
        let request = format!("leave StringCodec {}", self.url());
        with_shared(self.version, |java| java.try_ask(&request));
    }
}
