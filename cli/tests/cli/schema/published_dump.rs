//! Compares what Rust decoded with what Java's reflection shows of the original (`published.Dump`).

use std::collections::BTreeMap;

use redisson_queue::codec::JavaValue;

/// None stands for null.
type Slot = Option<Dump>;
/// The error says where the two differ.
type Compared = Result<(), String>;

#[derive(Debug, serde::Deserialize)]
pub struct Dump {
    class: String,
    text: Option<String>,
    items: Option<Vec<Slot>>,
    #[serde(default)]
    unordered: bool,
    entries: Option<Vec<(Slot, Slot)>>,
    #[serde(default)]
    fields: BTreeMap<String, Slot>,
    /// What Jackson makes of an enum, or of an object that it does not write as properties.
    written: Option<serde_json::Value>,
    /// Only if Jackson wrote the object.
    properties: Option<BTreeMap<String, Property>>,
}

#[derive(Debug, serde::Deserialize)]
struct Property {
    field: Option<String>,
    /// What the getter returned, if there is one.
    #[serde(default)]
    value: Slot,
}

pub fn compare(ours: &JavaValue, javas: Option<&Dump>) -> Compared {
    let Some(dump) = javas else {
        return if *ours == JavaValue::Null {
            Ok(())
        } else {
            Err(format!("null became {ours:?}"))
        };
    };
    if dump.written.is_some() && dump.written == serde_json::from_str(&ours.to_string()).ok() {
        return Ok(());
    }
    let differs = || format!("a {} ({:?}) became {ours:?}", dump.class, dump.text);
    let is_container =
        matches!(ours, JavaValue::List { .. } | JavaValue::Map { .. } | JavaValue::Object { .. });
    if is_container && ours.class().is_some_and(|class| !is_class(class, &dump.class)) {
        return Err(differs());
    }
    match (ours, dump) {
        (_, Dump { text: Some(text), .. }) => {
            is_scalar(ours, &dump.class, text).then_some(()).ok_or_else(differs)
        }
        (JavaValue::List { items, .. }, Dump { items: Some(own), .. })
            if items.len() == own.len() =>
        {
            if dump.unordered {
                return in_any_order(items, own, |item, own| compare(item, own.as_ref()));
            }
            items.iter().zip(own).try_for_each(|(item, own)| compare(item, own.as_ref()))
        }
        (JavaValue::Map { entries, .. }, Dump { entries: Some(own), .. })
            if entries.len() == own.len() =>
        {
            in_any_order(entries, own, |(key, value), (own_key, own_value)| {
                compare(key, own_key.as_ref()).and_then(|()| compare(value, own_value.as_ref()))
            })
        }
        (JavaValue::Object { fields, .. }, Dump { items: None, entries: None, .. }) => {
            object(fields, dump)
        }
        _ => Err(differs()),
    }
}

/// For an `EnumMap`, Jackson adds type arguments, and Kryo's reader gives a map with the same order.
fn is_class(ours: &str, javas: &str) -> bool {
    ours.split('<').next() == Some(javas)
        || (ours == "java.util.LinkedHashMap" && javas == "java.util.EnumMap")
}

fn in_any_order<A, B>(ours: &[A], javas: &[B], same: impl Fn(&A, &B) -> Compared) -> Compared {
    let mut left: Vec<_> = ours.iter().collect();
    for own in javas {
        match left.iter().position(|item| same(item, own).is_ok()) {
            Some(position) => _ = left.remove(position),
            None => return same(left[0], own),
        }
    }
    Ok(())
}

fn is_scalar(ours: &JavaValue, class: &str, text: &str) -> bool {
    let printed = ours.to_string();
    match (ours, class) {
        (
            JavaValue::Null
            | JavaValue::List { .. }
            | JavaValue::Map { .. }
            | JavaValue::Object { .. },
            _,
        ) => false,
        (_, "java.lang.String") => *ours == JavaValue::String(text.to_owned()),
        (_, "java.lang.Float") => printed.parse::<f32>().ok() == text.parse().ok(),
        (_, "java.lang.Double") => printed.parse::<f64>().ok() == text.parse().ok(),
        _ => printed == text || serde_json::from_str::<String>(&printed).is_ok_and(|it| it == text),
    }
}

/// Every member must be right, and none that Java wrote may be missing.
fn object(members: &[(String, JavaValue)], dump: &Dump) -> Compared {
    let located = |name: &str, cause| format!("{}.{name}: {cause}", dump.class);
    let member = |name: &str| members.iter().find(|(own, _)| own == name).map(|(_, value)| value);
    for (name, value) in members {
        let property = dump.properties.as_ref().and_then(|all| all.get(name));
        let field = dump.fields.get(name);
        let shown = property.and_then(|property| dump.fields.get(property.field.as_ref()?));
        let own = field.or(shown).or(property.map(|property| &property.value));
        let own = own.ok_or_else(|| located(name, "Java has no such member".to_owned()))?;
        compare(value, own.as_ref()).map_err(|cause| located(name, cause))?;
    }
    let Some(properties) = &dump.properties else {
        let missing = dump.fields.keys().find(|name| member(name).is_none());
        return missing.map_or(Ok(()), |name| Err(located(name, "it is missing".to_owned())));
    };
    for (name, property) in properties {
        let field = property.field.as_deref().unwrap_or(name);
        let own = dump.fields.get(field).unwrap_or(&property.value);
        let has_value = own.as_ref().is_some_and(|own| !is_blank(own));
        // A getter may show a field of any name.
        let is_elsewhere =
            || members.iter().any(|(_, value)| compare(value, property.value.as_ref()).is_ok());
        if has_value
            && member(name).or(member(field)).is_none()
            && (dump.fields.contains_key(field) || !is_elsewhere())
        {
            return Err(located(name, "it is missing".to_owned()));
        }
    }
    Ok(())
}

/// Whether `@JsonInclude` could have left it out.
fn is_blank(dump: &Dump) -> bool {
    matches!(dump.text.as_deref(), Some("" | "0" | "false"))
        || dump.items.as_ref().is_some_and(Vec::is_empty)
        || dump.entries.as_ref().is_some_and(Vec::is_empty)
}
