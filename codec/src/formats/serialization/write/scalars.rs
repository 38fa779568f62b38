//! The serial forms of the JDK's boxes, numbers, dates and texts.

use crate::error::{Result, error};
use crate::formats::serialization::form::{self, Identity, Object, Value};
use crate::scalar::decimal::Decimal;
use crate::scalar::{parse_uuid, utf16};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::table::Table;
use crate::tree::{Data, Node, Tree};

/// The room that `new StringBuilder(text)` leaves.
const SPARE_CHARS: usize = 16;

pub fn describe<'t>(tree: &'t Tree<'t>, node: &'t Node<'t>, class: ClassId) -> Result<Value<'t>> {
    let name = tree.table.class(class).name.as_str();
    let text = match node.data {
        Data::Str(text) | Data::Number(text) => tree.str(text),
        _ => "",
    };
    let object = |fields| Object::new(name, fields);
    Ok(match (class, tree.table.form(class)) {
        (_, ValueForm::Float | ValueForm::Double) => object(vec![Value::Node(node)]).into(),
        (_, ValueForm::Boolean | ValueForm::Integer(_) | ValueForm::Character) => {
            // `valueOf`, and so boxing, has one instance of each of these.
            let cached = Some(form::bits(tree, node) as i64).filter(|n| (-128..128).contains(n));
            Value::from(object(vec![Value::Node(node)])).shared_as(class, cached)
        }
        (jdk::BIG_INTEGER, _) => big_integer(&Decimal::parse(text)?),
        (jdk::BIG_DECIMAL, _) => {
            let decimal = Decimal::parse(text)?;
            let fields = vec![Value::int(decimal.scale), big_integer(&decimal)];
            // A zero is assumed to be `BigDecimal.ZERO`, which is one shared instance.
            Value::from(object(fields)).shared_as(class, (text == "0").then_some(0))
        }
        (jdk::UUID, _) => {
            let (high, low) = parse_uuid(text)?.as_u64_pair();
            object(vec![Value::Bits(high), Value::Bits(low)]).into()
        }
        (jdk::CURRENCY, _) => {
            Value::from(object(vec![Value::text(text)])).shared(Identity::Named(class, text))
        }
        (jdk::CLASS, _) => Value::class(text),
        (jdk::URI, _) => object(vec![Value::text(text)]).into(),
        (jdk::URL, _) => {
            let fields = url_fields(text).ok_or_else(|| error!("the string is not a URL"))?;
            object(fields).into()
        }
        (jdk::STRING_BUILDER, _) => {
            let count = Value::ints([utf16::count_units(text)]);
            object(Vec::new()).followed_by([count, form::characters(text, SPARE_CHARS)]).into()
        }
        (jdk::STRING_BUFFER, _) => {
            let count = Value::size(utf16::count_units(text));
            object(vec![count, Value::Bits(0), form::characters(text, SPARE_CHARS)]).into()
        }
        _ => return Err(tree.mismatch(node, class)),
    })
}

/// The unscaled value of a decimal.
fn big_integer<'t>(decimal: &Decimal) -> Value<'t> {
    // Four fields that are no longer used have these fixed values.
    let mut fields = Vec::from([-1, -1, -2, -2, decimal.signum()].map(Value::int));
    fields.push(Value::Primitives(jdk::PRIMITIVE_BYTE, decimal.magnitude().into()));
    let cached = decimal.unscaled_i64().filter(|n| (-16..=16).contains(n));
    Value::from(Object::new("java.math.BigInteger", fields)).shared_as(jdk::BIG_INTEGER, cached)
}

pub fn date(table: &Table, class: ClassId, millis: i64) -> Result<Value<'_>> {
    let mut object = Object::new(&table.class(class).name, Vec::new());
    let mut in_date = millis;
    if class == jdk::TIMESTAMP {
        let fraction = millis.rem_euclid(1000);
        object.fields.push(Value::int(fraction as i32 * 1_000_000));
        in_date = millis
            .checked_sub(fraction)
            .ok_or_else(|| error!("the time is too early for a java.sql.Timestamp"))?;
    }
    Ok(object.followed_by([Value::Block(in_date.to_be_bytes().into())]).into())
}

/// Splits a URL as Java's constructor does.
fn url_fields(url: &str) -> Option<Vec<Value<'_>>> {
    let (rest, fragment) = url.split_once('#').map_or((url, None), |(a, b)| (a, Some(b)));
    let (protocol, rest) = rest.split_once(':')?;
    let in_protocol = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    if !protocol.starts_with(|c: char| c.is_ascii_alphabetic())
        || !protocol.chars().all(in_protocol)
    {
        return None;
    }
    let (authority, file) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, file) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
            (Some(authority), file)
        }
        None => (None, rest),
    };
    let address = authority.unwrap_or_default().rsplit('@').next().unwrap_or_default();
    let (host, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
        Some((host, "")) => (host, -1),
        Some((host, port)) => (host, port.parse().ok().filter(|port| *port >= 0)?),
        None => (address, -1),
    };
    // An authority that is only a host is the same instance as the host.
    let instance = (authority == Some(host)).then_some(url.as_ptr().addr() as i64);
    let part = |text| Value::text(text).shared_as(jdk::URL, instance);
    let hash_code = -1;
    Some(vec![
        Value::int(hash_code),
        Value::int(port),
        authority.map_or(Value::Null, part),
        Value::text(file),
        part(host),
        Value::Text(protocol.to_ascii_lowercase().into()),
        fragment.map_or(Value::Null, Value::text),
    ])
}
