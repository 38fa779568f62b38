//! The data classes of published libraries, filled at random by `compat/published`.
//!
//! `PUBLISHED_SEED` chooses other classes and values. `--nocapture` shows the figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use redisson_queue::codec::{Codec, Jackson, JavaValue, Kryo5, Schema};
use test_support::java::{JavaProcess, jvm};
use test_support::{checkout, output_of};

use super::make_schema;
use super::published_dump::{Dump, compare};

const CLASSES_PER_LIBRARY: usize = 50;
const VALUES_PER_CLASS: usize = 3;

/// A value that Java reads back as it wrote it.
#[derive(serde::Deserialize)]
struct Case {
    codec: String,
    class: String,
    payload: String,
    dump: Option<Dump>,
    /// The library's classes that the value has objects of.
    classes: Vec<String>,
    jars: Vec<String>,
}

fn start_trial(seed: &str) -> JavaProcess {
    let class_path = output_of(&mut Command::new(checkout::path("compat/published/classpath")));
    let counts = [CLASSES_PER_LIBRARY, VALUES_PER_CLASS].map(|count| count.to_string());
    JavaProcess::start(jvm().args(["-cp", class_path.trim(), "published.Trial", seed]).args(counts))
}

/// The trial starts by printing its cases, and then an empty line.
fn read_cases(trial: &mut JavaProcess) -> Vec<Case> {
    let lines = std::iter::repeat_with(|| trial.line()).take_while(|line| !line.is_empty());
    lines.map(|line| serde_json::from_str(&line).unwrap()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Misread,
    WrittenWrongly,
    NotDecoded,
    NotEncoded,
}

#[derive(Default)]
struct Tally {
    values: usize,
    same_bytes: usize,
    classes: BTreeSet<String>,
    /// The classes of the values, by what went wrong with them.
    faults: BTreeMap<(Fault, String), Vec<String>>,
}

impl Tally {
    fn count(&self, wanted: Fault) -> usize {
        self.faults
            .iter()
            .filter(|((fault, _), _)| *fault == wanted)
            .map(|(_, all)| all.len())
            .sum()
    }

    fn percent_without(&self, faults: &[Fault]) -> f64 {
        let failed: usize = faults.iter().map(|fault| self.count(*fault)).sum();
        100.0 * (self.values - failed) as f64 / self.values as f64
    }

    fn decoded(&self) -> f64 {
        self.percent_without(&[Fault::Misread, Fault::NotDecoded])
    }

    fn read_back(&self) -> f64 {
        self.percent_without(&[
            Fault::Misread,
            Fault::WrittenWrongly,
            Fault::NotDecoded,
            Fault::NotEncoded,
        ])
    }

    fn print(&self, codec: &str) {
        println!(
            "{codec}: {} values of {} classes; {} misread, {:.2}% decoded, {:.2}% read back equal, {} with Java's very bytes",
            self.values,
            self.classes.len(),
            self.count(Fault::Misread),
            self.decoded(),
            self.read_back(),
            self.same_bytes
        );
        for ((fault, cause), classes) in &self.faults {
            println!("  {fault:?}, {} times, as in {}: {cause:.400}", classes.len(), classes[0]);
        }
    }
}

/// One schema for each library, made by the command.
fn schemas(cases: &[Case]) -> BTreeMap<&[String], Schema> {
    let mut roots = BTreeMap::<_, BTreeSet<_>>::new();
    for case in cases {
        roots.entry(&case.jars[..]).or_default().extend(case.classes.iter().map(String::as_str));
    }
    let make = |jars: &[String], roots: BTreeSet<&str>| {
        let with = jars[1..].iter().flat_map(|jar| ["--with", jar]);
        let words: Vec<_> = roots.into_iter().chain(with).collect();
        make_schema(Path::new(&jars[0]), &words).out.parse().unwrap()
    };
    roots.into_iter().map(|(jars, roots)| (jars, make(jars, roots))).collect()
}

/// Gives the bytes that Rust writes for what it has read.
fn recode(case: &Case, schema: &Schema) -> Result<Vec<u8>, (Fault, String)> {
    let codec: Box<dyn Codec<JavaValue>> = match &*case.codec {
        "Kryo5Codec" => Box::new(Kryo5::default().schema(schema.clone())),
        _ => Box::new(Jackson::default().schema(schema.clone())),
    };
    let value = codec.decode(&hex::decode(&case.payload).unwrap());
    let value = value.map_err(|error| (Fault::NotDecoded, error.to_string()))?;
    compare(&value, case.dump.as_ref()).map_err(|difference| (Fault::Misread, difference))?;
    codec.encode(&value).map_err(|error| (Fault::NotEncoded, error.to_string()))
}

/// Splits off the fields that a message starts with, so that like causes are counted together.
fn place_and_cause(message: &str) -> (&str, &str) {
    let (mut place, mut cause) = ("", message);
    while let Some(split) = cause.split_once(": ").filter(|(first, _)| !first.contains(' ')) {
        (place, cause) = split;
    }
    (place, cause)
}

#[test]
fn published_classes_are_never_misread_and_nearly_all_go_back_to_java() {
    let mut java = start_trial(&std::env::var("PUBLISHED_SEED").unwrap_or_else(|_| "1".to_owned()));
    let cases = read_cases(&mut java);
    let schemas = schemas(&cases);
    let mut tallies = BTreeMap::<_, Tally>::new();
    for (number, case) in cases.iter().enumerate() {
        let tally = tallies.entry(case.codec.as_str()).or_default();
        tally.values += 1;
        tally.classes.insert(case.class.clone());
        let outcome = recode(case, &schemas[&case.jars[..]]).and_then(|bytes| {
            tally.same_bytes += usize::from(hex::encode(&bytes) == case.payload);
            let verdict = java.try_ask(&format!("{number} {}", hex::encode(&bytes)));
            if verdict == "equal" { Ok(()) } else { Err((Fault::WrittenWrongly, verdict)) }
        });
        if let Err((fault, message)) = outcome {
            let (place, cause) = place_and_cause(&message);
            tally
                .faults
                .entry((fault, cause.to_owned()))
                .or_default()
                .push(format!("{} ({place})", case.class));
        }
    }
    for (codec, tally) in &tallies {
        tally.print(codec);
    }
    assert_eq!(tallies.len(), 2);
    for (codec, tally) in &tallies {
        assert!(tally.classes.len() >= 200, "{codec}: too few classes");
        assert_eq!(tally.count(Fault::Misread), 0, "{codec}");
        assert_eq!(tally.count(Fault::WrittenWrongly), 0, "{codec}");
        assert!(tally.decoded() >= 99.5 && tally.read_back() >= 98.0, "{codec}");
    }
}
