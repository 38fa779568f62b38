//! The fields and methods through which Jackson may find a property.

use super::{Bean, naming};
use crate::jar::bytecode::FieldKey;
use crate::jar::classfile::annotation::Annotations;
use crate::jar::classfile::signature::Type;
use crate::jar::classfile::{Flags, Method};
use crate::schema::json::Mapper;

/// Any of these makes a field or a getter a property, without naming it.
const FOR_WRITING: &str = "JsonGetter JsonProperty JsonSerialize JsonSerializeAs JsonView \
    JsonFormat JsonTypeInfo JsonRawValue JsonUnwrapped JsonBackReference JsonManagedReference";
/// Any of these makes a setter or a creator's parameter a property.
const FOR_READING: &str = "JsonSetter JsonProperty JsonDeserialize JsonDeserializeAs JsonView \
    JsonFormat JsonTypeInfo JsonUnwrapped JsonBackReference JsonManagedReference JsonMerge";

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Getter(&'a Method),
    Field(FieldKey<'a>),
    /// A parameter of the creator, by its position.
    Parameter(usize),
    Setter,
}

#[derive(Clone)]
pub struct Accessor<'a> {
    pub role: Role<'a>,
    /// The name that Jackson derives from the member's own, which joins the accessors of one property.
    /// None if Jackson does not take the member for an accessor.
    pub implicit_name: Option<String>,
    /// The name that an annotation gives it.
    pub explicit_name: Option<String>,
    /// Whether an annotation makes it a property.
    pub is_marked: bool,
    pub is_visible: bool,
    pub is_ignored: bool,
    pub declared: Type,
    pub annotations: Annotations,
}

impl<'a> Accessor<'a> {
    pub fn new(mapper: Mapper, role: Role<'a>, annotations: Annotations) -> Self {
        let (own, marks) = match role {
            Role::Getter(_) | Role::Field(_) => ("JsonGetter", FOR_WRITING),
            Role::Parameter(_) | Role::Setter => ("JsonSetter", FOR_READING),
        };
        let named = |simple| mapper.text(&annotations, simple, "value");
        let is_marked = marks.split(' ').any(|mark| mapper.find(&annotations, mark).is_some());
        let ignoral =
            mapper.find(&annotations, "JsonIgnore").or(annotations.get("java.beans.Transient"));
        Self {
            role,
            implicit_name: None,
            explicit_name: named(own).or(named("JsonProperty")).map(str::to_owned),
            is_marked,
            is_visible: is_marked,
            is_ignored: ignoral.is_some_and(|it| it.is_on()),
            declared: Type::object(),
            annotations,
        }
    }

    /// Jackson takes the value, and each annotation, from the accessor with the lowest rank.
    pub fn rank(&self) -> u8 {
        match self.role {
            Role::Getter(_) => 0,
            Role::Field(_) => 1,
            Role::Parameter(_) => 2,
            Role::Setter => 3,
        }
    }

    pub fn is_field(&self) -> bool {
        matches!(self.role, Role::Field(_))
    }

    pub fn is_getter(&self) -> bool {
        matches!(self.role, Role::Getter(_))
    }
}

/// Whether Jackson finds a member by itself. `element` is that of `@JsonAutoDetect` for its kind.
pub fn is_detected(bean: &Bean, element: &str, flags: Flags) -> bool {
    let preset = match (bean.mapper, element) {
        (Mapper::Two, "fieldVisibility") | (Mapper::Three, "setterVisibility") => "ANY",
        (Mapper::Two, "isGetterVisibility") => "PUBLIC_ONLY",
        (Mapper::Two, _) => "NONE",
        (Mapper::Three, "scalarConstructorVisibility") => "NON_PRIVATE",
        (Mapper::Three, _) => "PUBLIC_ONLY",
    };
    match bean.text("JsonAutoDetect", element).filter(|level| *level != "DEFAULT").unwrap_or(preset)
    {
        "ANY" => true,
        "NON_PRIVATE" => !flags.any(Flags::PRIVATE),
        "PROTECTED_AND_PUBLIC" => flags.any(Flags::PROTECTED | Flags::PUBLIC),
        "PUBLIC_ONLY" => flags.any(Flags::PUBLIC),
        _ => false,
    }
}

/// The fields, then the methods; of each, a subclass's before those of its superclass.
pub fn members<'a>(bean: &Bean<'a>) -> Vec<Accessor<'a>> {
    let mut all = fields(bean);
    all.extend(methods(bean));
    all
}

fn fields<'a>(bean: &Bean<'a>) -> Vec<Accessor<'a>> {
    let mut seen = std::collections::BTreeSet::new();
    let mut all = Vec::new();
    for (ancestor, file) in bean.hierarchy.lineage() {
        for field in &file.fields {
            if field.flags.any(Flags::STATIC | Flags::SYNTHETIC) || !seen.insert(&field.name) {
                continue;
            }
            let role = Role::Field((&file.name, &field.name));
            let mut accessor = Accessor::new(bean.mapper, role, field.annotations.clone());
            accessor.declared = ancestor.resolve(&field.generic);
            accessor.is_visible |= is_detected(bean, "fieldVisibility", field.flags);
            let is_transient = field.flags.any(Flags::TRANSIENT) && !accessor.is_marked;
            // Redisson has Jackson 3 leave out the getter of a transient field as well.
            accessor.is_ignored |= is_transient && bean.mapper == Mapper::Three;
            accessor.implicit_name =
                (!is_transient || accessor.is_ignored).then(|| field.name.clone());
            all.push(accessor);
        }
    }
    all
}

fn methods<'a>(bean: &Bean<'a>) -> Vec<Accessor<'a>> {
    struct Found<'a> {
        method: &'a Method,
        result: Option<Type>,
        annotations: Annotations,
    }
    let mut found = Vec::<Found>::new();
    let mut positions = std::collections::BTreeMap::new();
    for (ancestor, file) in bean.hierarchy.files() {
        for method in &file.methods {
            let is_special = method.name.starts_with('<');
            if is_special || method.flags.any(Flags::STATIC | Flags::SYNTHETIC) {
                continue;
            }
            let result = method.result.as_ref().map(|result| ancestor.resolve(result));
            let position = *positions.entry((&method.name, method.takes())).or_insert(found.len());
            let Some(known) = found.get_mut(position) else {
                found.push(Found { method, result, annotations: method.annotations.clone() });
                continue;
            };
            known.annotations.inherit(&method.annotations);
            if known.method.flags.any(Flags::ABSTRACT) && !method.flags.any(Flags::ABSTRACT) {
                known.method = method;
                known.result = result;
            }
        }
    }
    let accessor = |Found { method, result, annotations }| match method.parameters.len() {
        0 => Some(getter(bean, method, result?, annotations)),
        1 => Some(setter(bean, method, annotations)),
        _ => None,
    };
    found.into_iter().filter_map(accessor).collect()
}

fn getter<'a>(bean: &Bean, method: &'a Method, result: Type, marks: Annotations) -> Accessor<'a> {
    let class = &bean.hierarchy.class;
    let content = match &result.args[..] {
        [content] if result.is_any(&["java.util.Optional"]) => content,
        _ => &result,
    };
    let is_boolean = content.is_any(&[
        "boolean",
        "java.lang.Boolean",
        "java.util.concurrent.atomic.AtomicBoolean",
    ]);
    let is_component =
        class.is_record() && class.field(&method.name).is_some_and(|it| it.is_stored());
    let is_groovy = method.name == "getMetaClass" && result.name.starts_with("groovy.lang");
    let regular = if is_component {
        Some(method.name.clone())
    } else {
        naming::of_method(bean, &method.name, "get").filter(|_| !is_groovy)
    };
    let element = if regular.is_some() { "getterVisibility" } else { "isGetterVisibility" };

    let mut accessor = Accessor::new(bean.mapper, Role::Getter(method), marks);
    let takes_any = bean.mapper.has(&accessor.annotations, "JsonAnyGetter");
    accessor.implicit_name = regular
        .or_else(|| naming::of_method(bean, &method.name, "is").filter(|_| is_boolean))
        .or_else(|| (accessor.is_marked || takes_any).then(|| method.name.clone()));
    accessor.is_visible |= is_detected(bean, element, method.flags);
    accessor.declared = result;
    accessor
}

fn setter<'a>(bean: &Bean, method: &Method, marks: Annotations) -> Accessor<'a> {
    let mut accessor = Accessor::new(bean.mapper, Role::Setter, marks);
    accessor.implicit_name = naming::of_method(bean, &method.name, "set")
        .filter(|_| !bean.hierarchy.class.is_record())
        .or_else(|| accessor.is_marked.then(|| method.name.clone()));
    accessor.is_visible |= is_detected(bean, "setterVisibility", method.flags);
    accessor
}
