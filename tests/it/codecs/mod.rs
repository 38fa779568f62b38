//! The codecs, against what real Redisson writes and reads.

mod classes;
mod comparing;
mod corners;
mod differential;
mod hostile;
mod lz4_frame;
mod on_queues;
mod peer;
pub mod producer;
mod redaction;
mod schema;
mod serial;
mod typed;
#[rustfmt::skip]
#[allow(dead_code, reason = "it is the output of `redisson-queue schema --rust`")]
mod zoo;

use redisson_queue::codec::{Jackson, Kryo5, Schema};
use test_support::java::VERSIONS;

/// Redisson 3.17.7 does not bring Kryo 5.
const WITH_KRYO: &[&str] = VERSIONS.split_at(1).1;

/// The command line's tests check that this file and `zoo.rs` are what it prints.
fn zoo_schema() -> Schema {
    include_str!("zoo.schema").parse().unwrap()
}

fn kryo() -> Kryo5 {
    Kryo5::default().schema(zoo_schema())
}

fn jackson(version: &str) -> Jackson {
    Jackson::default().schema(zoo_schema()).bare_uuids(version.starts_with('3'))
}

fn sample_order(id: i64) -> zoo::Order {
    zoo::Order {
        id,
        number: Some("SO-2024-000123".into()),
        customer_id: Some((1 << 53) + 1),
        quantity: 3,
        price: 19.99,
        gift: true,
        created_at: Some(1_700_000_000_123),
        status: Some(zoo::Status::Unpaid),
        note: Some("leave at the door".into()),
        tags: Some(vec!["express".into(), "fragile".into()]),
    }
}
