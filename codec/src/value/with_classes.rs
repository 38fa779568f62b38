//! A [`JavaValue`] as JSON that keeps every class.

use std::fmt::{self, Display, Formatter, Write};

use super::{JavaValue, quote};

pub struct WithClasses<'v>(pub &'v JavaValue);

impl Display for WithClasses<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let class = self.0.class();
        match self.0 {
            // JSON has types of its own for these.
            JavaValue::Boolean(_) | JavaValue::Integer(_) | JavaValue::String(_) => self.0.fmt(f),
            JavaValue::List { items, .. } => paired(f, class, |f| list(f, items)),
            JavaValue::Object { fields, .. } => {
                object(f, class, fields.iter().map(|(name, value)| (name.as_str(), value)))
            }
            JavaValue::Map { entries, .. } => {
                let named = entries.iter().map(|(key, value)| match key {
                    JavaValue::String(name) if name != "@class" => Some((name.as_str(), value)),
                    _ => None,
                });
                match named.collect::<Option<Vec<_>>>() {
                    Some(named) => object(f, class, named),
                    None => paired(f, class.or(Some("java.util.HashMap")), |f| {
                        list(f, entries.iter().flat_map(|(key, value)| [key, value]))
                    }),
                }
            }
            scalar => paired(f, class, |f| scalar.fmt(f)),
        }
    }
}

fn paired(
    f: &mut Formatter,
    class: Option<&str>,
    value: impl FnOnce(&mut Formatter) -> fmt::Result,
) -> fmt::Result {
    let Some(class) = class else { return value(f) };
    f.write_char('[')?;
    quote(f, class)?;
    f.write_char(',')?;
    value(f)?;
    f.write_char(']')
}

fn list<'v>(f: &mut Formatter, items: impl IntoIterator<Item = &'v JavaValue>) -> fmt::Result {
    f.write_char('[')?;
    for (position, item) in items.into_iter().enumerate() {
        let separator = if position == 0 { "" } else { "," };
        write!(f, "{separator}{}", WithClasses(item))?;
    }
    f.write_char(']')
}

fn object<'v>(
    f: &mut Formatter,
    class: Option<&str>,
    members: impl IntoIterator<Item = (&'v str, &'v JavaValue)>,
) -> fmt::Result {
    f.write_char('{')?;
    if let Some(class) = class {
        f.write_str("\"@class\":")?;
        quote(f, class)?;
    }
    for (position, (name, value)) in members.into_iter().enumerate() {
        if position > 0 || class.is_some() {
            f.write_char(',')?;
        }
        quote(f, name)?;
        write!(f, ":{}", WithClasses(value))?;
    }
    f.write_char('}')
}
