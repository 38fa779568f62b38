//! Where each property gets its value, and how annotations change what is written for it.

use super::accessors::Role;
use super::getter::{self, Stored};
use super::properties::Candidate;
use super::{Bean, any_getter, class_annotations};
use crate::jar::classfile::annotation::{Annotation, Annotations};
use crate::jar::classfile::signature::Type;
use crate::jar::jdk;
use crate::jar::json::{Json, Property, Source};
use crate::schema::json::{Inclusion, Mapper};
use crate::schema::syntax::formats::{Properties, PropertyFormat};

const TIMES: [&str; 6] = [
    "java.time.LocalDate",
    "java.time.LocalTime",
    "java.time.LocalDateTime",
    "java.time.Instant",
    "java.time.OffsetDateTime",
    "java.time.ZonedDateTime",
];
/// The annotations on a property whose effect a schema cannot state.
const UNSUPPORTED: &str = "JsonAnyGetter JsonUnwrapped JsonRawValue JsonTypeInfo JsonTypeId \
    JsonIdentityInfo JsonIdentityReference JsonFilter JsonIncludeProperties JsonSerializeAs \
    JsonPropertyOrder";

/// The JSON of a class with these properties. The error is the reason to refuse the whole class.
pub fn describe<'a>(bean: &Bean<'a>, candidates: &[Candidate<'a>]) -> Result<Json, String> {
    let fields = getter::stored_fields(bean);
    let mut properties = Vec::<Property>::new();
    let spread = any_getter::spread(bean, &fields, candidates);
    // The any-getter is the last candidate.
    for candidate in &candidates[..candidates.len() - usize::from(spread.is_some())] {
        let Some(mut property) = property(bean, &fields, candidate)? else { continue };
        // Java can read a field from the property that shows it plainly, so that one is enough.
        if property.refusal.is_some()
            && properties.iter().any(|it| it.source == property.source && it.refusal.is_none())
        {
            property.source = Source::Computed(Type::object());
        }
        if properties.iter().any(|known| known.name == property.name) {
            return Err(format!("has two properties named {}", property.name));
        }
        properties.push(property);
    }
    let sequences = ["java.lang.Iterable", "java.util.Iterator", "java.lang.CharSequence"];
    match sequences.iter().find(|name| bean.hierarchy.has(name)) {
        Some(name) if properties.is_empty() && spread.is_none() => {
            Err(format!("is written as a {name}"))
        }
        _ => {
            let type_info = Vec::from_iter(class_annotations::type_info(bean).map(|it| (0, it)));
            Ok(Json::Properties(Properties { type_info, named: properties, spread }))
        }
    }
}

fn property<'a>(
    bean: &Bean<'a>,
    fields: &[Stored<'a>],
    candidate: &Candidate<'a>,
) -> Result<Option<Property>, String> {
    let Some(reader) = candidate.reader() else { return Ok(None) };
    let annotations = candidate.annotations();
    // The field that Java sets when it reads the property.
    let own = candidate.accessors.iter().find_map(|accessor| match accessor.role {
        Role::Field(key) => fields.iter().find(|field| field.key == key),
        _ => None,
    });
    let shown = getter::shown(bean, fields, reader)
        .filter(|shown| own.map_or(shown.keeps_null, |own| own.key == shown.field.key))
        .map(|shown| shown.field);
    let field = shown.or(own);
    // Rust accepts a member under its field's name or its property's. So a property must not have the
    // name of another field.
    let namesake = fields.iter().find(|field| field.name == candidate.name);
    if namesake.is_some_and(|namesake| field.is_none_or(|field| field.key != namesake.key)) {
        return Err(format!(
            "has a property {} that is not its field of that name",
            candidate.name
        ));
    }
    let source = field.map_or_else(
        || Source::Computed(reader.declared.clone()),
        |field| Source::Field(field.name.clone()),
    );
    let mut property = Property::new(&candidate.name, source);
    let options = unsupported(bean.mapper, &annotations).and_then(|()| {
        if shown.is_none() && own.is_some() {
            return Err("has a getter that does not just return the field".to_owned());
        }
        let format = format(bean.mapper, &annotations, &reader.declared)?;
        Ok((format, inclusion(bean, &annotations, &reader.declared, field)?))
    });
    match options {
        Ok(options) => (property.format, property.inclusion) = options,
        Err(reason) => property.refusal = Some(reason),
    }
    Ok(Some(property))
}

fn unsupported(mapper: Mapper, annotations: &Annotations) -> Result<(), String> {
    let filters = mapper.find(annotations, "JsonIgnoreProperties").filter(|ignored| {
        !ignored.list("value").is_empty() && ignored.text("allowGetters") != Some("true")
    });
    let found = UNSUPPORTED.split(' ').find(|simple| mapper.has(annotations, simple));
    match found.or(filters.map(|_| "JsonIgnoreProperties")) {
        Some(simple) => Err(format!("has @{simple}")),
        None => Ok(()),
    }
}

pub fn format(
    mapper: Mapper,
    annotations: &Annotations,
    of: &Type,
) -> Result<PropertyFormat, String> {
    let plain = PropertyFormat::default();
    if let Some(serialize) = mapper.find(annotations, "JsonSerialize") {
        let to_string = format!("{}ser.std.ToStringSerializer", mapper.databind());
        let mut changes = class_annotations::serializer_elements(serialize);
        match (changes.next(), changes.next()) {
            (None, _) => {}
            (Some("using"), None) if serialize.text("using") == Some(&to_string) => {
                return match of {
                    _ if jdk::is_number(of) => Ok(PropertyFormat { is_text: true, ..plain }),
                    _ if of.is_any(&["java.lang.String"]) => Ok(plain),
                    _ => Err("is written by its toString method".to_owned()),
                };
            }
            (Some(element), _) => return Err(class_annotations::serializer_phrase(element)),
        }
    }
    let Some(format) = mapper.find(annotations, "JsonFormat") else { return Ok(plain) };
    stated_format(mapper, format, of).map_err(|part| format!("has @JsonFormat with {part}"))
}

/// The error is the part of the annotation that a schema cannot state.
fn stated_format(mapper: Mapper, format: &Annotation, of: &Type) -> Result<PropertyFormat, String> {
    let plain = PropertyFormat::default();
    let given = |element| format.text(element).filter(|text| *text != "##default");
    let mut features = format.list("with").iter().chain(format.list("without"));
    if let Some(feature) = features.find(|feature| feature.starts_with("WRITE_")) {
        return Err(feature.clone());
    }
    let shape = given("shape").filter(|shape| !matches!(*shape, "ANY" | "NATURAL" | "SCALAR"));
    let is_numeric = shape.is_some_and(|shape| shape.starts_with("NUMBER"));
    let is_date = of.is_any(&jdk::DATES) && of.name != "java.sql.Time";
    match (shape, given("pattern")) {
        _ if of.is_any(&["java.lang.String"]) => Ok(plain),
        (Some("STRING"), _) if jdk::is_number(of) => Ok(PropertyFormat { is_text: true, ..plain }),
        _ if jdk::is_number(of) => Ok(plain),
        _ if is_date && is_numeric && mapper == Mapper::Two => Ok(plain),
        _ if given("locale").is_some() => Err("a locale".to_owned()),
        (None | Some("STRING"), Some(pattern)) if is_date || of.is_any(&TIMES) => {
            let zone = given("timezone").map(str::to_owned);
            Ok(PropertyFormat { pattern: Some(pattern.to_owned()), zone, ..plain })
        }
        (_, Some(_)) if !is_numeric => Err(format!("a pattern on a {of}")),
        _ if given("timezone").is_some() => Err("a time zone but no pattern".to_owned()),
        (Some("STRING"), _) if mapper == Mapper::Three && (is_date || of.is_any(&TIMES)) => {
            Ok(plain)
        }
        (Some(shape), _) => Err(format!("the shape {shape}")),
        (None, _) => Ok(plain),
    }
}

fn inclusion<'a>(
    bean: &Bean<'a>,
    annotations: &Annotations,
    of: &Type,
    field: Option<&Stored<'a>>,
) -> Result<Inclusion, String> {
    let mapper = bean.mapper;
    let stated = |annotations| {
        let include = mapper.find(annotations, "JsonInclude");
        let rule = include.map(|include| include.text("value").unwrap_or("ALWAYS"));
        rule.filter(|rule| *rule != "USE_DEFAULTS")
            .or(mapper.text(annotations, "JsonSerialize", "include"))
            .filter(|rule| *rule != "DEFAULT_INCLUSION")
    };
    let of_class = stated(&bean.annotations);
    Ok(match stated(annotations).or(of_class) {
        Some("CUSTOM") => return Err("has @JsonInclude with a filter of its own".to_owned()),
        // Under a class's `NON_DEFAULT`, a default is what the field holds in a new object, and Java
        // assumes that for a missing property. So a zero or a null may be left out only if a new object
        // has it too.
        Some("NON_DEFAULT") if of_class == Some("NON_DEFAULT") => {
            match field.map_or(Some(false), |field| getter::starts_blank(bean, field.key)) {
                Some(false) if of.is_primitive() || mapper == Mapper::Three => Inclusion::NonNull,
                Some(false) => Inclusion::Always,
                _ if of.is_primitive() => Inclusion::NonDefault,
                _ => Inclusion::NonNull,
            }
        }
        Some("NON_DEFAULT") => Inclusion::NonDefault,
        _ if of.is_primitive() => Inclusion::NonNull,
        Some("ALWAYS") => Inclusion::Always,
        Some("NON_EMPTY") => Inclusion::NonEmpty,
        Some("NON_ABSENT") if of.is_any(&["java.util.Optional"]) => Inclusion::NonEmpty,
        _ => Inclusion::NonNull,
    })
}
