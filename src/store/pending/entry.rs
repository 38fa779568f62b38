//! A pending entry: an id, a length and the payload. `lua/entry.lua` reads the same layouts.

use std::sync::atomic::{AtomicU64, Ordering};

use redis::{FromRedisValue, ParsingError, Value};

use crate::{Error, Result, Ticket, clock};

/// The largest encoded value that can be offered or put: 64 MiB.
pub const MAX_VALUE_BYTES: usize = 64 << 20;

/// Redisson since 3.21.1 reads this byte as the id's length. Older ones read it and the seven
/// after it as one id, so both find the payload.
const ID_LEN: u8 = 7;
const JAVA_ID_LEN: u8 = 8;

/// The first eight bytes of an entry of ours.
pub(crate) type Id = [u8; 8];

/// Counts up, so that one producer's equal deadlines are delivered in offer order.
pub(crate) struct Ids(AtomicU64);

impl Ids {
    pub(crate) fn new() -> Self {
        // Starting in the lower half leaves room never to wrap.
        Self(AtomicU64::new(uuid::Uuid::new_v4().as_u64_pair().1 & ((1 << 55) - 1)))
    }

    pub(crate) fn next(&self) -> Id {
        let mut id = self.0.fetch_add(1, Ordering::Relaxed).to_be_bytes();
        id[0] = ID_LEN;
        id
    }
}

/// The first six bytes of ids that a script completes.
pub(crate) fn id_start(number: u64) -> [u8; 6] {
    let [_, _, _, a, b, c, d, e] = number.to_be_bytes();
    [ID_LEN, a, b, c, d, e]
}

/// Whether both generations of Redisson read an entry with this id.
pub(crate) fn is_universal(id: &[u8]) -> bool {
    id.len() == 8 && id.starts_with(&[ID_LEN])
}

/// The id that a member has once a repair has rewritten it, and so the same before and after.
pub(crate) fn lasting_id(member: &[u8]) -> Id {
    let ours = unpack(member).filter(|(id, _)| is_universal(id));
    ours.and_then(|(id, _)| id.try_into().ok())
        .unwrap_or_else(|| keyed_id(&sha1_smol::Sha1::from(member).digest().bytes()))
}

/// A key's row in the index. Its first bytes are the id of the key's entry.
pub(crate) type Digest = [u8; 20];

pub(crate) fn digest(key: &str) -> Digest {
    sha1_smol::Sha1::from(key).digest().bytes()
}

pub(crate) fn keyed_id(digest: &Digest) -> Id {
    let mut id = [ID_LEN; 8];
    id[1..].copy_from_slice(&digest[..7]);
    id
}

pub(crate) fn check_size(payload: &[u8]) -> Result<()> {
    match payload.len() {
        0..=MAX_VALUE_BYTES => Ok(()),
        size => Err(Error::invalid(format_args!(
            "a value of {size} bytes is above the limit of 64 MiB"
        ))),
    }
}

pub(crate) fn pack(id: &[u8], payload: &[u8]) -> Vec<u8> {
    [id, &(payload.len() as u64).to_le_bytes(), payload].concat()
}

/// Gives the id and the payload, or `None` for junk.
pub(crate) fn unpack(member: &[u8]) -> Option<(&[u8], &[u8])> {
    let with_id_of = |size| {
        let (id, rest) = member.split_at_checked(size)?;
        let (length, payload) = rest.split_first_chunk()?;
        (u64::from_le_bytes(*length) == payload.len() as u64).then_some((id, payload))
    };
    let java = member.first().filter(|first| **first == JAVA_ID_LEN);
    java.and_then(|_| with_id_of(9)).or_else(|| with_id_of(8))
}

/// A member of a sorted set, mostly of the pending set.
#[derive(Clone)]
pub(crate) struct Row {
    pub member: Vec<u8>,
    /// Redis's own text, which names even a fractional score exactly.
    pub score: String,
}

impl Row {
    pub(crate) fn deadline(&self) -> i64 {
        self.score.parse::<f64>().map_or(i64::MAX, |score| score.ceil() as i64)
    }

    /// Whether Java can parse the score. A repair changes any other.
    pub(crate) fn has_sound_score(&self) -> bool {
        self.score.parse::<f64>().is_ok_and(|score| {
            score.fract() == 0.0 && (0.0..=clock::MAX_DEADLINE as f64).contains(&score)
        })
    }

    pub(crate) fn open(&self) -> Option<(Ticket, &[u8])> {
        unpack(&self.member).map(|(id, payload)| (Ticket::new(self.deadline(), id), payload))
    }

    pub(crate) fn payload(&self) -> Option<&[u8]> {
        unpack(&self.member).map(|(_, payload)| payload)
    }
}

/// Redis gives a member and then its score, and several rows as one flat list.
impl FromRedisValue for Row {
    fn from_redis_value(pair: Value) -> Result<Self, ParsingError> {
        redis::from_redis_value(pair).map(|(member, score)| Self { member, score })
    }

    fn from_redis_values(list: Vec<Value>) -> Result<Vec<Self>, ParsingError> {
        let pairs = <(Vec<u8>, String)>::from_redis_values(list)?;
        Ok(pairs.into_iter().map(|(member, score)| Self { member, score }).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn an_entry_gives_back_its_payload(payload in prop::collection::vec(0..3u8, 0..40)) {
            let id = Ids::new().next();
            let packed = pack(&id, &payload);
            prop_assert_eq!(unpack(&packed), Some((&id[..], &payload[..])));
            prop_assert_eq!(unpack(&packed[..packed.len() - 1]), None);
        }

        #[test]
        fn any_bytes_are_an_entry_or_junk(member in prop::collection::vec(prop::sample::select(&[0u8, 0, 0, 0, 1, 8][..]), 0..20)) {
            if let Some((id, payload)) = unpack(&member) {
                prop_assert_eq!(id.len() + 8 + payload.len(), member.len());
            }
        }

        #[test]
        fn a_ticket_survives_its_text_form(deadline: i64, id in prop::collection::vec(any::<u8>(), 8..=9), noise in "t1\\.\\PC{0,12}") {
            let ticket = Ticket::new(deadline, &id);
            prop_assert_eq!(format!(" {ticket}\r\n").to_uppercase().parse::<Ticket>().unwrap(), ticket);
            prop_assert!(noise.parse::<Ticket>().is_err());
        }
    }
}
