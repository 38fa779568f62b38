//! Puts the keys of a sorted set or map in their natural order.
//!
//! Java builds a `TreeMap` from its serial form without comparing a key. In any other order the map
//! would read without an error, and then fail to find its own keys.

use crate::error::{Result, bail};
use crate::formats::serialization::form::{self, Value};
use crate::scalar::decimal::{Decimal, Rank};
use crate::scalar::parse_uuid;
use crate::scalar::time::{self, TimeClass};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::tree::{Data, Node, Tree};

/// Orders the keys of one class as its `compareTo` does.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    Numbers(Vec<i64>),
    Text(Vec<u16>),
    Decimal(Rank),
}

/// `width` is the number of nodes in an entry: 1 for a set, and 2 for a map.
pub fn in_natural_order<'t>(
    tree: &Tree,
    members: &'t [Node<'t>],
    width: usize,
) -> Result<Vec<Value<'t>>> {
    if members.len() <= width {
        return Ok(members.iter().map(Value::Node).collect());
    }
    let class = comparable_class(tree, &members[0]);
    let mut entries = Vec::new();
    for entry in members.chunks(width) {
        if comparable_class(tree, &entry[0]) != class {
            let [first, other] = [&members[0], &entry[0]].map(|key| tree.describe(key));
            bail!("a sorted set or map cannot compare {first} with {other}");
        }
        entries.push((sort_key(tree, &entry[0], class)?, entry));
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    if entries.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        bail!("a sorted set or map has two keys that Java takes for equal");
    }
    Ok(entries.into_iter().flat_map(|(_, entry)| entry).map(Value::Node).collect())
}

fn comparable_class(tree: &Tree, key: &Node) -> ClassId {
    match (tree.form(key), key.known_class()) {
        (Some(ValueForm::Date), _) => jdk::DATE,
        (_, class) => class.map_or(jdk::OBJECT, |class| tree.table.declaring(class)),
    }
}

fn sort_key(tree: &Tree, key: &Node, class: ClassId) -> Result<SortKey> {
    // A negative float's other bits grow as it falls.
    let signed = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let numbers = match (tree.table.form(class), key.data) {
        (_, Data::Int(value)) => vec![value],
        (_, Data::Bool(value)) => vec![value.into()],
        (_, Data::Float(_)) => vec![signed((form::bits(tree, key) << 32) as i64)],
        (_, Data::Double(_)) => vec![signed(form::bits(tree, key) as i64)],
        (_, Data::Number(text)) => {
            return Ok(SortKey::Decimal(Decimal::parse(tree.str(text))?.rank()));
        }
        (_, Data::Str(text)) if matches!(class, jdk::STRING | jdk::CHARACTER) => {
            return Ok(SortKey::Text(tree.str(text).encode_utf16().collect()));
        }
        (ValueForm::Uuid, Data::Str(text)) => {
            let uuid = parse_uuid(tree.str(text))?;
            let (high, low) = uuid.as_u64_pair();
            vec![high as i64, low as i64]
        }
        (ValueForm::Time(kind), Data::Str(text))
            if !matches!(kind, TimeClass::Period | TimeClass::ZoneRegion) =>
        {
            time_key(kind, tree.str(text))?
        }
        _ => bail!(
            "a sorted set or map must be written in order, and only Java can compare {}",
            tree.describe(key)
        ),
    };
    Ok(SortKey::Numbers(numbers))
}

/// A time with an offset goes by its instant, then by its local time, and then by its zone's name.
fn time_key(kind: TimeClass, text: &str) -> Result<Vec<i64>> {
    let time = time::parse(kind, text)?;
    let of_day = time.clock.iter().fold(0, |sum, part| sum * 60 + i64::from(*part));
    let offset = i64::from(time.offset.unwrap_or(0));
    let mut key = match kind {
        TimeClass::OffsetDateTime | TimeClass::ZonedDateTime if time.offset.is_some() => {
            let without_zone = text.split('[').next().unwrap_or(text);
            vec![time::parse(TimeClass::Instant, without_zone)?.seconds]
        }
        _ => vec![
            time.seconds,
            time.year.into(),
            time.month.into(),
            time.day.into(),
            of_day - offset,
        ],
    };
    key.extend([time.nanos.into(), offset]);
    key.extend(time.zone.bytes().map(i64::from));
    Ok(key)
}
