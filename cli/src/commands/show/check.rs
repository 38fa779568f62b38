//! `check`: tests whether Rust and Java can read each other's values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use redisson_queue::Client;
use redisson_queue::codec::{Codec, CodecError, Comparable};
use redisson_queue::inspect::{Check, Layouts, Mismatch, Verdict};
use serde_json::json;

use crate::codec::{Format, FormatArgs, Jar};
use crate::commands::queues::{NotHere, Queue, Queues};
use crate::connect::Target;
use crate::output::terminal;
use crate::output::wording::counted;

const EXAMPLES: &str = "\
Examples:
  redisson-queue check orders --schema shop.schema --jar shop.jar
  redisson-queue check orders --codec jackson-array --schema shop.schema --need consume,read

It reads each sampled value as the types of `redisson-queue schema --rust` would, writes it again, and
gives three verdicts, each of them yes, no or unknown:
  consume  Rust can consume Java's values. Rust consumers need this.
  read     Java can read what Rust writes. Rust producers need this.
  remove   Java can remove what Rust writes, which takes the same bytes. Rust producers need this
           while Java code cancels by value.
The exit code is 1 unless every verdict that is needed is yes. A queue with no values fails, or with
--match is passed over. Lines that
start with \"only if\" say what a Rust producer has to do for the last two verdicts to hold.

Kryo stores an enum's constant as its position, which fits a stale schema too. So for values with an
enum the verdicts are unknown, unless --jar or --config names the service's jar.

The \"layouts\" line counts pending entries by which Redisson can parse them: old (up to 3.21.0),
new (since 3.21.1), both, or none (junk).";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// Test up to this many pending values, and up to as many ready ones
    #[arg(long, value_name = "N", default_value_t = 1000)]
    sample: usize,
    /// The verdicts that decide the exit code
    #[arg(
        long,
        value_name = "VERDICT",
        value_delimiter = ',',
        ignore_case = true,
        default_value = "consume,read,remove"
    )]
    need: Vec<Question>,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Question {
    Consume,
    Read,
    Remove,
}

impl Question {
    const ALL: [Self; 3] = [Self::Consume, Self::Read, Self::Remove];

    fn key(self) -> &'static str {
        match self {
            Self::Consume => "consume",
            Self::Read => "read",
            Self::Remove => "remove",
        }
    }

    fn claim(self) -> &'static str {
        match self {
            Self::Consume => "Rust can consume",
            Self::Read => "Java can read what Rust writes",
            Self::Remove => "Java can remove what Rust writes",
        }
    }

    /// `yes`, `no` or `unknown`, and the cause unless it is `yes`.
    fn answer(self, check: &Check) -> (&'static str, Option<String>) {
        let verdict = match self {
            Self::Consume => check.rust_can_consume(),
            Self::Read => check.java_can_read(),
            Self::Remove => check.java_can_remove(),
        };
        match verdict {
            Verdict::Yes => ("yes", None),
            Verdict::No(cause) => ("no", Some(cause)),
            Verdict::Unknown(cause) => ("unknown", Some(cause)),
            other => ("unknown", Some(format!("{other:?}"))),
        }
    }
}

/// What a Rust producer has to do for the verdicts to hold: the "only if" lines of the report.
type Conditions = BTreeSet<String>;

/// A codec whose decoded value is the payload as Rust would write it again, or the error of that
/// writing. Under `--codec auto` only the payload tells how to encode its value, so `decode` has to
/// do both steps.
struct RoundTrip {
    format: Format,
    conditions: Arc<Mutex<Conditions>>,
}

impl Codec<Result<Vec<u8>, CodecError>> for RoundTrip {
    fn encode(&self, encoded: &Result<Vec<u8>, CodecError>) -> Result<Vec<u8>, CodecError> {
        encoded.clone()
    }

    fn decode(&self, payload: &[u8]) -> Result<Result<Vec<u8>, CodecError>, CodecError> {
        let rewritten = self.format.rewrite(payload)?;
        if let Some(doubt) = rewritten.doubt {
            return Err(doubt);
        }
        self.conditions.lock().extend(rewritten.duties);
        Ok(rewritten.payload)
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        self.format.codec.comparable(payload)
    }
}

impl Args {
    pub async fn run(self, client: &Client, target: &Target) -> Result<()> {
        self.queues.for_each(client, async |queue| self.run_on(queue, client, target).await).await
    }

    async fn run_on(&self, queue: &Queue, client: &Client, target: &Target) -> Result<()> {
        let progress = terminal::spinner("checking");
        let conditions = Arc::<Mutex<Conditions>>::default();
        let codec =
            RoundTrip { format: self.format.checker(target)?, conditions: Arc::clone(&conditions) };
        let mut check = client.inspector().check(&queue.name, codec, self.sample).await?;
        if !check.unconfirmed_enums.is_empty()
            && let Some(jar) = Jar::open(&target.jars()?)?
        {
            // `checker` has refused the schema unless it matches every class that the jar has. So
            // the enums in the jar are confirmed.
            check.unconfirmed_enums.retain(|class| !jar.has(class));
        }
        drop(progress);
        let conditions = conditions.lock().clone();
        let is_empty = check.sampled + check.layouts.junk == 0;
        if is_empty && queue.is_matched {
            let cause = "it has no values, so nothing was checked";
            queue.note(cause);
            bail!(NotHere(cause.into()));
        } else if self.format.json {
            terminal::print(as_json(&queue.name, &check, &conditions))?;
        } else {
            queue.print(as_text(&check, &conditions))?;
        }

        if is_empty {
            // A user who may not scan gets the error without a suggestion.
            let near = client.inspector().near_names(&queue.name).await.unwrap_or_default();
            let advice = match &near[..] {
                [] => "check its name, prefix and database, or have Java offer a value".to_owned(),
                near => {
                    format!("Redis has queues with these full names, prefix included: {near:?}")
                }
            };
            bail!("the queue has no values, so nothing was checked; {advice}");
        }
        let unmet = self.need.iter().filter(|question| question.answer(&check).1.is_some());
        let unmet: Vec<_> = unmet.map(|question| question.claim()).collect();
        if !unmet.is_empty() {
            let advice = check.unconfirmed_enums.first().map(|class| {
                format!("; give --jar the jar or the folder of class files that has {class}")
            });
            let advice = advice.unwrap_or_default();
            bail!("it is not shown that {}{advice}", unmet.join(", or that "));
        }
        Ok(())
    }
}

fn as_text(check: &Check, conditions: &Conditions) -> String {
    let counts = |map: &BTreeMap<String, usize>| {
        let parts: Vec<_> = map.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
    };
    let Layouts { old, new, universal, junk, .. } = check.layouts;
    let same = check.sampled - check.failed - check.differed - check.older;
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
    // A cause is spelled out once: with the first verdict that has it, or else here.
    let causes = Question::ALL.map(|question| question.answer(check).1);
    let first_with = |cause: &String| {
        Question::ALL
            .into_iter()
            .zip(&causes)
            .find(|(_, it)| it.as_ref() == Some(cause))
            .map(|it| it.0)
    };
    for Mismatch { payload, reason, count, .. } in &check.mismatches {
        let reason =
            first_with(reason).map_or(reason.clone(), |it| format!("see `{}` below", it.key()));
        let (values, example) = (counted(*count, "value"), terminal::hex_start(payload));
        lines.push(format!("  {values}, such as {example}: {reason}"));
    }
    if check.older > 0 {
        lines.push(format!(
            "older    {} fit only an older schema, so they count only for consuming; in Kryo, a Java consumer with the new class loses them",
            check.older
        ));
    }
    for question in Question::ALL {
        let (answer, cause) = question.answer(check);
        let cause =
            cause.map(|cause| match first_with(&cause).filter(|first| *first != question) {
                Some(first) => format!(" (as for `{}`)", first.key()),
                None => format!(" ({cause})"),
            });
        let cause = cause.unwrap_or_default();
        lines.push(format!("{:<8} {}: {answer}{cause}", question.key(), question.claim()));
    }
    lines.extend(conditions.iter().map(|condition| format!("only if  you {condition}")));
    lines.iter().map(|line| terminal::escape_controls(line)).collect::<Vec<_>>().join("\n")
}

fn as_json(queue: &str, check: &Check, conditions: &Conditions) -> String {
    let Layouts { old, new, universal, junk, .. } = check.layouts;
    let mismatches = check.mismatches.iter().map(
        |it| json!({ "bytes": hex::encode(&it.payload), "reason": it.reason, "count": it.count }),
    );
    let verdicts = Question::ALL.map(|question| {
        let (answer, cause) = question.answer(check);
        (question.key(), json!({ "answer": answer, "cause": cause }))
    });
    let object = json!({
        "queue": queue,
        "sampled": check.sampled,
        "failed": check.failed,
        "differed": check.differed,
        "codecs": check.codecs,
        "classes": check.classes,
        "layouts": { "old": old, "new": new, "universal": universal, "junk": junk },
        "mismatches": mismatches.collect::<Vec<_>>(),
        "older": check.older,
        "unconfirmed_enums": check.unconfirmed_enums,
        "verdicts": BTreeMap::from(verdicts),
        "only_if": conditions,
    });
    object.to_string()
}
