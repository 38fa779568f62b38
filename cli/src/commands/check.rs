//! `check`

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use redisson_queue::Client;
use redisson_queue::codec::{Codec, CodecError};
use redisson_queue::inspect::{Check, Layouts};
use serde_json::json;

use crate::format::{Format, FormatArgs};
use crate::terminal;

const EXAMPLES: &str = "\
Example:
  redisson-queue check orders --codec kryo5 --schema shop.schema

The exit code is 1 if a sampled value is junk, does not decode, or encodes to other bytes. A value that
encodes to other bytes can still be taken, but cannot be cancelled by value.

The \"layouts\" line counts pending entries by which Redisson can parse them: old (up to 3.21.0),
new (since 3.21.1), both, or none (junk).";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The queue's name
    queue: String,
    /// Test up to this many pending values, and up to as many ready ones
    #[arg(long, value_name = "N", default_value_t = 1000)]
    sample: usize,
    #[command(flatten)]
    format: FormatArgs,
}

/// Under `--codec auto` only the payload tells how to encode it again, so decoding does both.
struct RoundTrip(Format);

impl Codec<Result<Vec<u8>, CodecError>> for RoundTrip {
    fn encode(&self, encoded: &Result<Vec<u8>, CodecError>) -> Result<Vec<u8>, CodecError> {
        encoded.clone()
    }

    fn decode(&self, payload: &[u8]) -> Result<Result<Vec<u8>, CodecError>, CodecError> {
        self.0.render(payload)?;
        Ok(self.0.reencode(payload))
    }
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let progress = terminal::spinner("checking");
        let check = client
            .inspector()
            .check(&self.queue, RoundTrip(self.format.reader()?), self.sample)
            .await?;
        drop(progress);
        terminal::print(if self.format.json { object(&check) } else { report(&check) })?;
        if check.sampled == 0 {
            terminal::note("the queue has no values, so nothing was checked");
        }
        ensure!(check.passed(), "not every value decodes and encodes to the same bytes");
        Ok(())
    }
}

fn report(check: &Check) -> String {
    let counts = |map: &BTreeMap<String, usize>| {
        let parts: Vec<_> = map.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
    };
    let Layouts { old, new, universal, junk, .. } = check.layouts;
    let same = check.sampled - check.failed - check.differed;
    let mut lines = vec![
        format!("sampled  {}", check.sampled),
        format!("codecs   {}", counts(&check.codecs)),
        format!("classes  {}", counts(&check.classes)),
        format!("layouts  {old} old, {new} new, {universal} for both, {junk} junk"),
        format!(
            "result   {same} encode to the same bytes, {} to others, {} do not decode",
            check.differed, check.failed
        ),
    ];
    lines.extend(
        check
            .mismatches
            .iter()
            .map(|it| format!("  {}: {}", terminal::hex_start(&it.payload), it.reason)),
    );
    lines.iter().map(|line| terminal::safe(line)).collect::<Vec<_>>().join("\n")
}

fn object(check: &Check) -> String {
    let Layouts { old, new, universal, junk, .. } = check.layouts;
    let mismatches = check
        .mismatches
        .iter()
        .map(|it| json!({ "bytes": hex::encode(&it.payload), "reason": it.reason }));
    let object = json!({
        "sampled": check.sampled,
        "failed": check.failed,
        "differed": check.differed,
        "codecs": check.codecs,
        "classes": check.classes,
        "layouts": { "old": old, "new": new, "universal": universal, "junk": junk },
        "mismatches": mismatches.collect::<Vec<_>>(),
    });
    object.to_string()
}
