//! Our typed codecs beside Redisson's own, on an object of ten fields.

#[path = "../../examples/java_objects/shop.rs"]
#[rustfmt::skip]
mod shop;

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use redisson_queue::codec::{Codec, Jackson, Kryo5, Schema};

/// Operations a second, on one thread.
pub struct CodecRate {
    pub work: String,
    pub ours: f64,
    pub redisson: f64,
}

pub fn measure(java_classpath: &str, quick: bool) -> Result<Vec<CodecRate>> {
    let span = Duration::from_millis(if quick { 500 } else { 2000 });
    let schema: Schema = include_str!("../../examples/java_objects/order.schema").parse()?;
    let codecs: [(_, _, &dyn Codec<shop::Order>); 2] = [
        ("Kryo5", "Kryo5Codec", &Kryo5::default().schema(schema.clone())),
        ("Jackson", "JsonJacksonCodec", &Jackson::default().schema(schema)),
    ];
    let mut rates = Vec::new();
    for (name, java_codec, codec) in codecs {
        let (payload, java_encodes, java_decodes) = in_java(java_classpath, java_codec, span)?;
        let order = codec.decode(&payload)?;
        ensure!(codec.encode(&order)? == payload, "{name} does not write Java's bytes");
        let encodes = rate(span, || codec.encode(black_box(&order)));
        let decodes = rate(span, || codec.decode(black_box(&payload)));
        rates.push(CodecRate {
            work: format!("{name} encode"),
            ours: encodes,
            redisson: java_encodes,
        });
        rates.push(CodecRate {
            work: format!("{name} decode"),
            ours: decodes,
            redisson: java_decodes,
        });
    }
    Ok(rates)
}

fn in_java(classpath: &str, codec: &str, span: Duration) -> Result<(Vec<u8>, f64, f64)> {
    let args = ["-cp", classpath, "compat.codec.Speed", codec, &span.as_millis().to_string()];
    let output = Command::new("java").args(args).output().context("cannot start java")?;
    let line = String::from_utf8(output.stdout)?;
    let [hex, encodes, decodes, _] = line.split(' ').collect::<Vec<_>>()[..] else {
        bail!("compat.codec.Speed failed: {}", String::from_utf8_lossy(&output.stderr));
    };
    let payload = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16));
    Ok((payload.collect::<Result<_, _>>()?, encodes.parse()?, decodes.parse()?))
}

fn rate<T>(span: Duration, mut work: impl FnMut() -> T) -> f64 {
    let (start, mut count) = (Instant::now(), 0_u32);
    while start.elapsed() < span {
        (0..1000).for_each(|_| drop(black_box(work())));
        count += 1000;
    }
    f64::from(count) / start.elapsed().as_secs_f64()
}
