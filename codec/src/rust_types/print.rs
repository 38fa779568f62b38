//! The source text of the Rust types.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::model::{Model, RustType, Scalar, computed_members, is_primitive};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::table::{Class, Field, Table, simple_name};

const HEADING: &str = "// Made by `redisson-queue schema --rust`. Drop the `Option` from a field that is never null.\n";
const DYNAMIC: &str = "redisson_queue::codec::JavaValue";
const MAP: &str = "redisson_queue::codec::JavaMap";
const DERIVE: &str = "Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize";
const KEY: &str = "Copy, Eq, Hash, PartialOrd, Ord";
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self \
    static struct super trait true try type typeof unsafe unsized use virtual where while yield \
    Self Box Option String Vec";

pub fn types(table: &Table) -> String {
    let model = Model::new(table);
    let mut taken = HashSet::new();
    let name_of = |id: &ClassId| {
        (*id, identifier(simple_name(&table.class(*id).name).to_upper_camel_case(), &mut taken))
    };
    let printer = Printer { names: model.classes.iter().map(name_of).collect(), model: &model };
    let mut text = HEADING.to_owned();
    for id in &model.classes {
        match table.form(*id) {
            ValueForm::Enum => text += &printer.constants(*id),
            _ if model.is_struct(*id) => text += &printer.structure(*id),
            _ => {}
        }
        if let Some(choices) = model.choices(*id) {
            text += &printer.choice(*id, choices);
        }
    }
    text
}

/// A name that Rust accepts and that is not yet taken.
fn identifier(mut name: String, taken: &mut HashSet<String>) -> String {
    if !name.starts_with(char::is_alphabetic) {
        name.insert(0, '_');
    }
    while name == "_"
        || RESERVED.split_whitespace().any(|word| word == name)
        || !taken.insert(name.clone())
    {
        name.push('_');
    }
    name
}

struct Printer<'m> {
    model: &'m Model<'m>,
    names: HashMap<ClassId, String>,
}

impl Printer<'_> {
    fn class(&self, id: ClassId) -> &Class {
        self.model.table.class(id)
    }

    fn name(&self, id: ClassId) -> &str {
        self.names.get(&id).map_or(DYNAMIC, String::as_str)
    }

    fn constants(&self, id: ClassId) -> String {
        let mut taken = HashSet::new();
        let mut variants = String::new();
        for constant in &self.class(id).constants {
            let variant = identifier(constant.name.to_upper_camel_case(), &mut taken);
            let mark = if variants.is_empty() { "    #[default]\n" } else { "" };
            variants +=
                &format!("{mark}    #[serde(rename = {:?})]\n    {variant},\n", constant.name);
        }
        let default = if variants.is_empty() { "" } else { ", Default" };
        format!(
            "\n#[derive({DERIVE}{default}, {KEY})]\n#[serde(rename = {:?})]\npub enum {} {{\n{variants}}}\n",
            self.class(id).name,
            self.name(id)
        )
    }

    fn choice(&self, id: ClassId, choices: &[ClassId]) -> String {
        let mut variants = String::new();
        for choice in choices {
            let name = self.name(*choice);
            let class = &self.class(*choice).name;
            variants += &format!("    #[serde(rename = {class:?})]\n    {name}(Box<{name}>),\n");
        }
        format!("\n#[derive({DERIVE})]\npub enum Any{} {{\n{variants}}}\n", self.name(id))
    }

    fn structure(&self, id: ClassId) -> String {
        let class = self.class(id);
        let own_variables =
            class.aliases.iter().take(class.parameters).filter_map(|group| group.first());
        let parameters: Vec<_> =
            own_variables.map(|id| &self.model.table.variables[*id].name).collect();
        let scope: Vec<_> =
            parameters.iter().map(|name| RustType::Parameter((*name).clone())).collect();

        // A subclass's fields get first pick of the names.
        let mut by_priority: Vec<_> = class.fields.iter().enumerate().collect();
        let level = |field: &Field| class.fields.iter().position(|it| it.owner == field.owner);
        by_priority.sort_by_cached_key(|(_, field)| std::cmp::Reverse(level(field)));
        let mut taken = HashSet::new();
        let mut lines = vec![String::new(); class.fields.len()];
        for (position, field) in by_priority {
            lines[position] = self.field(field, &scope, &mut taken);
        }
        lines.extend(
            computed_members(class).map(|member| self.computed(member, &scope, &mut taken)),
        );

        let mut body = lines.concat();
        for name in &parameters {
            if !body.split(|c: char| !c.is_alphanumeric()).any(|word| word == *name) {
                let field = name.to_snake_case();
                body += &format!(
                    "    #[serde(skip)]\n    pub _{field}: std::marker::PhantomData<{name}>,\n"
                );
            }
        }
        let parameters = angled(parameters.iter().map(|name| format!("{name} = {DYNAMIC}")));
        format!(
            "\n#[derive({DERIVE}, Default)]\n#[serde(rename = {:?})]\npub struct {}{parameters} {{\n{body}}}\n",
            class.name,
            self.name(id)
        )
    }

    fn field(&self, field: &Field, scope: &[RustType], taken: &mut HashSet<String>) -> String {
        let is_primitive = is_primitive(self.model.table, field);
        let mut options = Vec::new();
        if let Some(json_name) = field.json_name.as_ref().filter(|name| **name != field.name) {
            options.push(format!("alias = {json_name:?}"));
        }
        // Java too reads a value that lacks the field. An `Option` needs no help for that.
        if is_primitive {
            options.push("default".to_owned());
        }
        let of = self.model.type_of(&field.declared, scope);
        let of = if is_primitive { self.spelled(&of) } else { self.optional(&of) };
        line(field, options, &of, taken)
    }

    fn computed(&self, member: &Field, scope: &[RustType], taken: &mut HashSet<String>) -> String {
        let options = vec!["skip_serializing_if = \"Option::is_none\"".to_owned()];
        let of = self.optional(&self.model.type_of(&member.declared, scope));
        "    /// Java computes this for its JSON. Set it as Java would, if Java is to remove by value.\n"
            .to_owned()
            + &line(member, options, &of, taken)
    }

    fn optional(&self, of: &RustType) -> String {
        match of {
            // Boxed, since a class may hold itself.
            RustType::Struct(..) => format!("Option<Box<{}>>", self.spelled(of)),
            _ => format!("Option<{}>", self.spelled(of)),
        }
    }

    fn spelled(&self, of: &RustType) -> String {
        match of {
            RustType::Scalar(Scalar::Bool) => "bool".into(),
            RustType::Scalar(Scalar::Integer(bits)) => format!("i{bits}"),
            RustType::Scalar(Scalar::F32) => "f32".into(),
            RustType::Scalar(Scalar::F64) => "f64".into(),
            RustType::Scalar(Scalar::Char) => "char".into(),
            RustType::Scalar(Scalar::Text) => "String".into(),
            RustType::Scalar(Scalar::Bytes) => "Vec<u8>".into(),
            RustType::Dynamic => DYNAMIC.into(),
            RustType::Parameter(name) => name.clone(),
            RustType::List(element) => format!("Vec<{}>", self.spelled(element)),
            RustType::Map { key, value, .. } => {
                format!("{MAP}<{}, {}>", self.spelled(key), self.spelled(value))
            }
            RustType::Enum(id) => self.name(*id).into(),
            RustType::Struct(id, args) => {
                self.name(*id).to_owned() + &angled(args.iter().map(|arg| self.spelled(arg)))
            }
            RustType::Choice(id) => format!("Any{}", self.name(*id)),
        }
    }
}

fn line(field: &Field, mut options: Vec<String>, of: &str, taken: &mut HashSet<String>) -> String {
    let name = identifier(field.name.to_snake_case(), taken);
    if name != field.name {
        options.insert(0, format!("rename = {:?}", field.name));
    }
    let attribute = if options.is_empty() {
        String::new()
    } else {
        format!("    #[serde({})]\n", options.join(", "))
    };
    format!("{attribute}    pub {name}: {of},\n")
}

fn angled(parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<_> = parts.collect();
    if parts.is_empty() { String::new() } else { format!("<{}>", parts.join(", ")) }
}
