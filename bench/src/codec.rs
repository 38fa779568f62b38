//! Our typed codecs beside Redisson's own, on an object of ten fields.

// The example's generated types. An example has no library to import them from.
#[path = "../../examples/java_objects/shop.rs"]
#[rustfmt::skip]
mod shop;

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use redisson_queue::codec::{Codec, Jackson, Kryo5, Schema};

use crate::stage::JVM_WARNINGS_TO_STDERR;

/// Operations a second, on one thread.
pub struct CodecRate {
    pub work: String,
    pub ours: f64,
    pub redisson: f64,
}

/// The sides take short turns, so that a busy neighbour slows both alike.
const TURN: Duration = Duration::from_millis(20);

pub fn measure(java_classpath: &str, quick: bool) -> Result<Vec<CodecRate>> {
    let turns = if quick { 25 } else { 100 };
    let schema: Schema = include_str!("../../examples/java_objects/order.schema").parse()?;
    let codecs: [(_, _, &dyn Codec<shop::Order>); 2] = [
        ("Kryo5", "Kryo5Codec", &Kryo5::default().schema(schema.clone())),
        ("Jackson", "JsonJacksonCodec", &Jackson::default().schema(schema)),
    ];
    let mut rates = Vec::new();
    for (name, java_codec, codec) in codecs {
        let mut java = Command::new("java");
        java.args(JVM_WARNINGS_TO_STDERR);
        java.args(["-cp", java_classpath, "compat.codec.Speed", java_codec]);
        let mut java = java
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start java")?;
        let (mut input, output) = java.stdin.take().zip(java.stdout.take()).context("no pipe")?;
        let mut lines = BufReader::new(output).lines();
        let mut answer = || anyhow::Ok(lines.next().context("compat.codec.Speed failed")??);
        let payload = hex::decode(answer()?)?;
        let order = codec.decode(&payload)?;
        ensure!(codec.encode(&order)? == payload, "{name} does not write Java's bytes");
        for work in ["encode", "decode"] {
            let (mut ours, mut redisson) = (0.0, 0.0);
            for _ in 0..turns {
                ours += match work {
                    "encode" => rate(|| codec.encode(black_box(&order))),
                    _ => rate(|| codec.decode(black_box(&payload))),
                };
                writeln!(input, "{work} {}", TURN.as_millis())?;
                redisson += answer()?.parse::<f64>()?;
            }
            let [ours, redisson] = [ours, redisson].map(|sum| sum / f64::from(turns));
            rates.push(CodecRate { work: format!("{name} {work}"), ours, redisson });
        }
        drop(input);
        java.wait()?;
    }
    Ok(rates)
}

fn rate<T>(mut work: impl FnMut() -> T) -> f64 {
    let (start, mut count) = (Instant::now(), 0_u32);
    while start.elapsed() < TURN {
        (0..1000).for_each(|_| drop(black_box(work())));
        count += 1000;
    }
    f64::from(count) / start.elapsed().as_secs_f64()
}
