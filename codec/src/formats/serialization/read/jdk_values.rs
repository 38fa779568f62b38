//! Makes values of the serial forms that the JDK documents for its own classes.

use crate::cursor::Cursor;
use crate::error::{Result, bail};
use crate::formats::serialization::jdk_layouts::{
    ENUM_SET_PROXY, IMMUTABLE_PROXY, TIME_CLASSES, TIME_PROXY,
};
use crate::redact;
use crate::scalar::decimal::Decimal;
use crate::scalar::time::{Time, TimeClass};
use crate::scalar::utf16;
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::jdk;
use crate::tree::{ClassRef, Data, Node, Span, Tree};

/// All that was written for one object.
#[derive(Default)]
pub struct Parts<'a> {
    pub name: Span,
    /// The nearest of the JDK's classes among the object's class and its superclasses.
    pub base: Span,
    pub fields: Span,
    pub data: Vec<u8>,
    pub objects: Vec<Node<'a>>,
    /// One of the application's classes wrote some of `data` or `objects`.
    pub custom: bool,
    /// Whether a string in `data` has its length in UTF-16 units, and not in bytes.
    pub counts_units: bool,
    /// Whether an `EnumSet` or an `EnumMap` keeps its class, if the table has its enum.
    pub keeps_enums: bool,
}

pub fn interpret<'a>(tree: &mut Tree<'a>, parts: Parts<'a>) -> Result<Node<'a>> {
    // Looking the class up takes time for every object, so the length of its name counts against the
    // limit.
    tree.charge(parts.base.len() + parts.name.len())?;
    let found = if parts.custom { None } else { value(tree, &parts)? };
    Ok(found.unwrap_or_else(|| {
        let name = redact::class_name(tree.str(parts.name));
        tree.refuse(format_args!("{name} has a serial form of its own, which is not supported"))
    }))
}

fn value<'a>(tree: &mut Tree<'a>, parts: &Parts<'a>) -> Result<Option<Node<'a>>> {
    let field =
        |name| tree.members(parts.fields).iter().find(|field| tree.key(field) == name).copied();
    let int = |name| {
        field(name).and_then(|node| if let Data::Int(n) = node.data { Some(n) } else { None })
    };
    let enum_in = |name| text(tree, field(name)).filter(|_| parts.keeps_enums);
    let name = tree.str(parts.base);
    let class = tree.class_at(parts.name);
    match name {
        TIME_PROXY => return time(tree, parts).map(Some),
        IMMUTABLE_PROXY => {
            let class = match int("tag").map(|tag| tag & 0xff) {
                Some(2) => jdk::SET_N,
                Some(3) => jdk::MAP_N,
                _ => jdk::LIST_N,
            };
            return Ok(container(tree, class, &parts.objects).map(|data| Node::of(class, data)));
        }
        ENUM_SET_PROXY => {
            let class = of_enum(tree, jdk::ENUM_SET, enum_in("elementType"));
            return Ok(field("elements").map(|items| Node::new(class, items.data)));
        }
        _ if jdk::is_view(name) => return Ok(field("c").or_else(|| field("m"))),
        _ => {}
    }
    let base = tree.table.find(name).filter(|base| jdk::is_builtin(*base)).unwrap_or(jdk::OBJECT);
    let class = match (base, class) {
        (jdk::ENUM_MAP, ClassRef::Known(jdk::ENUM_MAP) | ClassRef::Named(_)) => {
            of_enum(tree, base, enum_in("keyType"))
        }
        _ => class,
    };
    let data_of = |name| field(name).map(|node| node.data);
    let data = match (base, tree.table.form(base)) {
        (
            _,
            ValueForm::Boolean
            | ValueForm::Integer(_)
            | ValueForm::Float
            | ValueForm::Double
            | ValueForm::Character,
        ) => return Ok(field("value")),
        (jdk::CURRENCY, _) => data_of("currencyCode"),
        (jdk::URI, _) => data_of("string"),
        (jdk::URL, _) => {
            let [protocol, authority, file, fragment] =
                ["protocol", "authority", "file", "ref"].map(|name| text(tree, field(name)));
            let authority = authority.filter(|it| !it.is_empty()).map(|it| format!("//{it}"));
            let parts = [authority, file.map(str::to_owned), fragment.map(|it| format!("#{it}"))];
            let url = protocol
                .map(|it| format!("{it}:{}", parts.into_iter().flatten().collect::<String>()));
            url.map(|url| Data::Str(tree.store(&url)))
        }
        (jdk::STRING_BUILDER | jdk::STRING_BUFFER, _) => {
            let written = || Cursor::new(&parts.data).array().map(u32::from_be_bytes).ok();
            let count = int("count").or_else(|| written().map(i64::from));
            let chars = text(tree, field("value").or(parts.objects.first().copied()));
            let used = chars.zip(count).and_then(|(chars, count)| {
                String::from_utf16(&chars.encode_utf16().take(count as usize).collect::<Vec<_>>())
                    .ok()
            });
            used.map(|used| Data::Str(tree.store(&used)))
        }
        (jdk::AS_LIST, _) => data_of("a"),
        (jdk::UUID, _) => int("mostSigBits").zip(int("leastSigBits")).map(|(high, low)| {
            Data::Str(tree.print(uuid::Uuid::from_u64_pair(high as u64, low as u64)))
        }),
        (jdk::BIG_INTEGER, _) => match (int("signum"), data_of("magnitude")) {
            (Some(sign), Some(Data::Bytes(span))) => Some(Data::Number(
                tree.print(Decimal::from_magnitude(sign < 0, &tree.bytes[span.range()])?),
            )),
            _ => None,
        },
        (jdk::BIG_DECIMAL, _) => match (int("scale"), data_of("intVal")) {
            (Some(scale), Some(Data::Number(digits))) => {
                let mut decimal = Decimal::parse(tree.str(digits))?;
                decimal.scale = scale as i32;
                Some(Data::Number(tree.print(decimal)))
            }
            _ => None,
        },
        (_, ValueForm::Date) => {
            let millis = i64::from_be_bytes(Cursor::new(&parts.data).array()?);
            millis.checked_add(int("nanos").unwrap_or(0) / 1_000_000).map(Data::Int)
        }
        (jdk::VECTOR | jdk::STACK, _) => match (int("elementCount"), data_of("elementData")) {
            (Some(count), Some(Data::List(items))) if (0..=items.len() as i64).contains(&count) => {
                let start = items.range().start;
                Some(Data::List(Span::new(start, start + count as usize)))
            }
            _ => None,
        },
        (jdk::COPY_ON_WRITE_SET, _) => data_of("al"),
        (_, ValueForm::Collection(Shape::Singleton) | ValueForm::Map(Shape::Singleton)) => {
            let members: Vec<_> = ["element", "k", "v"].into_iter().filter_map(field).collect();
            container(tree, base, &members)
        }
        (_, ValueForm::Collection(_) | ValueForm::Map(_)) => {
            let members = match (base, &parts.objects[..]) {
                // A comparator comes first, or nulls mark the end.
                (jdk::TREE_SET, [_, members @ ..])
                | (jdk::CONCURRENT_HASH_MAP, [members @ .., _, _])
                | (jdk::CONCURRENT_QUEUE | jdk::SKIP_LIST_MAP, [members @ .., _])
                | (_, members) => members,
            };
            container(tree, base, members)
        }
        _ => (parts.data.is_empty() && parts.objects.is_empty())
            .then_some(Data::Object(parts.fields)),
    };
    Ok(data.map(|data| Node::new(class, data)))
}

/// The class of an `EnumSet` or an `EnumMap`. Without its enum it is of no use to a writer, so it
/// then becomes a linked set or map.
pub fn of_enum(tree: &Tree, container: ClassId, name: Option<&str>) -> ClassRef {
    let of = name.and_then(|name| tree.table.find(name));
    match of.filter(|of| tree.table.form(*of) == ValueForm::Enum) {
        Some(of) => ClassRef::OfEnum(container, of),
        None if container == jdk::ENUM_SET => ClassRef::Known(jdk::LINKED_HASH_SET),
        None => ClassRef::Known(jdk::LINKED_HASH_MAP),
    }
}

fn text<'t>(tree: &'t Tree, node: Option<Node>) -> Option<&'t str> {
    if let Data::Str(span) = node?.data { Some(tree.str(span)) } else { None }
}

fn container<'a>(tree: &mut Tree<'a>, class: ClassId, members: &[Node<'a>]) -> Option<Data> {
    let span = tree.rearranged(members.iter().copied());
    match tree.table.form(class) {
        ValueForm::Map(_) => members.len().is_multiple_of(2).then_some(Data::Map(span)),
        _ => Some(Data::List(span)),
    }
}

fn time<'a>(tree: &mut Tree<'a>, parts: &Parts) -> Result<Node<'a>> {
    use jdk::*;
    let input = &mut Cursor::new(&parts.data);
    let class =
        TIME_CLASSES.get(usize::from(input.byte()?).wrapping_sub(1)).copied().unwrap_or(OBJECT);
    let ValueForm::Time(kind) = tree.table.form(class) else {
        bail!("a java.time value is of an unknown kind")
    };
    let mut time = Time::new(kind);
    if matches!(kind, TimeClass::Instant | TimeClass::Duration) {
        time.seconds = i64::from_be_bytes(input.array()?);
        time.nanos = u32::from_be_bytes(input.array()?);
    }
    time.read_local(input, |input| input.array().map(i32::from_be_bytes))?;
    if kind.has_offset() || class == ZONED_DATE_TIME {
        time.offset = Some(Time::read_offset(input, i32::from_be_bytes)?);
    }
    if class == ZONED_DATE_TIME && input.byte()? == 8 {
        Time::read_offset(input, i32::from_be_bytes)?;
        time.zone = Time { offset: time.offset, ..Time::new(TimeClass::ZoneOffset) }.to_string();
    } else if kind.has_zone() && parts.counts_units {
        let units = u32::from_be_bytes(input.array()?) as usize;
        time.zone = utf16::read_units(input, units)?.into_owned();
    } else if kind.has_zone() {
        time.zone = utf16::read_utf(input)?.into_owned();
    }
    input.finish()?;
    Ok(Node::of(class, Data::Str(tree.print(time.checked()?))))
}
