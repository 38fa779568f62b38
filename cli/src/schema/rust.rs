//! Rust types that match the classes.

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use redisson_queue::codec::{Codec, JavaValue, Kryo5, Schema};

use super::class::{Class, ClassKind};
use super::file::signature::Type;
use super::follow::Classes;

const DYNAMIC: &str = "redisson_queue::codec::JavaValue";
const DERIVE: &str = "Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize";
const KEY: &str = "Copy, Eq, PartialOrd, Ord";
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self \
    static struct super trait true try type typeof unsafe unsized use virtual where while yield \
    Self Box Option String Vec";
/// The simple names of JDK types, and what Rust has for them.
const SCALARS: [(&str, &str); 11] = [
    ("boolean Boolean", "bool"),
    ("byte Byte", "i8"),
    ("short Short", "i16"),
    ("int Integer", "i32"),
    ("long Long", "i64"),
    ("float Float", "f32"),
    ("double Double", "f64"),
    ("char Character", "char"),
    ("Date Time Timestamp", "i64"),
    ("String StringBuilder StringBuffer CharSequence UUID URI URL Currency", "String"),
    ("BigDecimal BigInteger TimeUnit", "String"),
];

pub fn types(classes: &Classes, schema: &Schema) -> String {
    let mut taken = BTreeSet::new();
    let simple = |name: &str| name.rsplit(['.', '$']).next().unwrap_or(name).to_upper_camel_case();
    let names =
        classes.keys().map(|name| (name.as_str(), identifier(simple(name), &mut taken))).collect();
    let mut subtypes = BTreeMap::<_, Vec<_>>::new();
    let mut generator = Generator { classes, schema, names, subtypes: BTreeMap::new() };
    for class in
        classes.values().filter(|class| generator.is_struct(class) || class.kind == ClassKind::Enum)
    {
        for ancestor in generator.ancestors(class) {
            subtypes.entry(ancestor).or_default().push(class);
        }
    }
    generator.subtypes = subtypes;
    let items = classes.values().map(|class| {
        generator.constants(class) + &generator.fields(class) + &generator.choice(class)
    });
    "// Made by `redisson-queue schema --rust`. Drop the `Option` from a field that is never null.\n".to_owned() + &items.collect::<String>()
}

/// A name that Rust accepts and that is not yet taken.
fn identifier(mut name: String, taken: &mut BTreeSet<String>) -> String {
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

/// The Rust types of a class's type variables.
type Scope<'c> = BTreeMap<&'c str, String>;

struct Generator<'c> {
    classes: &'c Classes,
    schema: &'c Schema,
    names: BTreeMap<&'c str, String>,
    /// The classes with instances that can stand for each class, itself included.
    subtypes: BTreeMap<&'c str, Vec<&'c Class>>,
}

impl<'c> Generator<'c> {
    fn lineage(&self, class: &'c Class) -> impl Iterator<Item = &'c Class> {
        let classes = self.classes;
        std::iter::successors(Some(class), move |class| {
            classes.get(&class.superclass.as_ref()?.name)
        })
    }

    fn ancestors(&self, class: &'c Class) -> BTreeSet<&'c str> {
        let mut found = BTreeSet::new();
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            if found.insert(class.name.as_str()) {
                let parents = class
                    .superclass
                    .iter()
                    .map(|parent| &parent.name)
                    .chain(class.interfaces.iter().map(|it| &it.name));
                pending.extend(parents.filter_map(|name| self.classes.get(name)));
            }
        }
        found
    }

    /// Asks the codec whether it takes this value for the class, so that the two cannot disagree.
    fn holds(&self, class: &str, value: JavaValue) -> bool {
        self.schema
            .clone()
            .expecting(class)
            .is_ok_and(|schema| Kryo5::default().schema(schema).encode(&value).is_ok())
    }

    fn is_list(&self, class: &str) -> bool {
        class == "java.util.EnumSet"
            || self.holds(class, JavaValue::List { class: None, items: Vec::new() })
    }

    fn is_struct(&self, class: &'c Class) -> bool {
        let base = self.lineage(class).last().and_then(|top| top.superclass.as_ref());
        matches!(class.kind, ClassKind::Open | ClassKind::Final | ClassKind::Record)
            && base.is_none()
            && self.lineage(class).all(|class| !matches!(class.kind, ClassKind::Opaque(_)))
    }

    fn is_choice(&self, class: &str) -> bool {
        self.subtypes
            .get(class)
            .is_some_and(|subtypes| subtypes.iter().any(|subtype| subtype.name != class))
            && self.classes.values().any(|holder| {
                holder.held_types().iter().any(|held| held == class)
                    || holder.name == class && !self.is_struct(holder)
            })
    }

    fn constants(&self, class: &Class) -> String {
        if class.kind != ClassKind::Enum {
            return String::new();
        }
        let mut taken = BTreeSet::new();
        let variants = class.constants.iter().map(|(name, _)| {
            format!(
                "    #[serde(rename = {name:?})]\n    {},\n",
                identifier(name.to_upper_camel_case(), &mut taken)
            )
        });
        let variants: String = variants.collect();
        format!(
            "\n#[derive({DERIVE}, {KEY})]\n#[serde(rename = {:?})]\npub enum {} {{\n{variants}}}\n",
            class.name, self.names[&*class.name]
        )
    }

    fn choice(&self, class: &Class) -> String {
        if !self.is_choice(&class.name) {
            return String::new();
        }
        let variants = self.subtypes[&*class.name].iter().map(|subtype| {
            let name = &self.names[&*subtype.name];
            format!("    #[serde(rename = {:?})]\n    {name}(Box<{name}>),\n", subtype.name)
        });
        format!(
            "\n#[derive({DERIVE})]\npub enum Any{} {{\n{}}}\n",
            self.names[&*class.name],
            variants.collect::<String>()
        )
    }

    fn fields(&self, class: &'c Class) -> String {
        if !self.is_struct(class) {
            return String::new();
        }
        let mut scope: Scope =
            class.parameters.iter().map(|(name, _)| (name.as_str(), name.clone())).collect();
        let (mut levels, mut taken, mut seen) =
            (Vec::new(), BTreeSet::new(), BTreeMap::<_, usize>::new());
        for level in self.lineage(class) {
            let mut text = String::new();
            for field in &level.fields {
                let hidden = seen.entry(&field.name).or_default();
                let java_name =
                    "super.".repeat(std::mem::replace(hidden, *hidden + 1)) + &field.name;
                let name = identifier(java_name.to_snake_case(), &mut taken);
                let mut options =
                    Vec::from_iter((name != java_name).then(|| format!("rename = {java_name:?}")));
                match &field.json_name {
                    None => options.push("default".to_owned()),
                    Some(json) if *json != field.name => options.push(format!("alias = {json:?}")),
                    Some(_) => {}
                }
                if !options.is_empty() {
                    text += &format!("    #[serde({})]\n", options.join(", "));
                }
                text += &format!("    pub {name}: {},\n", self.field_type(&field.declared, &scope));
            }
            levels.insert(0, text);
            let given = level
                .superclass
                .iter()
                .flat_map(|superclass| &superclass.args)
                .map(|arg| self.rust_type(arg, &scope));
            let above =
                level.superclass.as_ref().and_then(|superclass| self.classes.get(&superclass.name));
            scope = above
                .iter()
                .flat_map(|above| &above.parameters)
                .map(|(name, _)| name.as_str())
                .zip(given)
                .collect();
        }
        let mut body = levels.concat();
        let mut parameters = Vec::new();
        for (name, _) in &class.parameters {
            parameters.push(format!("{name} = {DYNAMIC}"));
            if !body.split(|c: char| !c.is_alphanumeric()).any(|word| word == name) {
                body += &format!(
                    "    #[serde(skip)]\n    pub _{}: std::marker::PhantomData<{name}>,\n",
                    name.to_snake_case()
                );
            }
        }
        let parameters = if parameters.is_empty() {
            String::new()
        } else {
            format!("<{}>", parameters.join(", "))
        };
        format!(
            "\n#[derive({DERIVE})]\n#[serde(rename = {:?})]\npub struct {}{parameters} {{\n{body}}}\n",
            class.name, self.names[&*class.name]
        )
    }

    fn field_type(&self, of: &Type, scope: &Scope) -> String {
        let rust = self.rust_type(of, scope);
        let direct =
            if of.name == "java.util.Optional" { of.args.first().unwrap_or(of) } else { of };
        let is_struct = direct.dims == 0
            && self.classes.get(&direct.name).is_some_and(|class| self.is_struct(class));
        if of.dims == 0 && !of.is_class && of.name.starts_with(char::is_lowercase) {
            rust
        } else if is_struct && !self.is_choice(&direct.name) {
            // A class may hold itself.
            format!("Option<Box<{rust}>>")
        } else {
            format!("Option<{rust}>")
        }
    }

    fn rust_type(&self, of: &Type, scope: &Scope) -> String {
        let arg = |position: usize| {
            of.args.get(position).map_or(DYNAMIC.to_owned(), |arg| self.rust_type(arg, scope))
        };
        let in_jdk = of.name.starts_with("java.") || !of.is_class;
        let simple = of.name.rsplit('.').next().unwrap_or_default();
        let scalar =
            SCALARS.iter().find(|(names, _)| in_jdk && names.split(' ').any(|name| name == simple));
        match (of.name.as_str(), of.dims, self.classes.get(&of.name)) {
            _ if of.wildcard == "? super " => DYNAMIC.to_owned(),
            ("byte", 1, _) => "Vec<u8>".to_owned(),
            ("char", 1, _) => "String".to_owned(),
            (_, 1.., _) => {
                format!("Vec<{}>", self.rust_type(&Type { dims: of.dims - 1, ..of.clone() }, scope))
            }
            (name, ..) if !of.is_class && scope.contains_key(name) => scope[name].clone(),
            (name, _, Some(_)) if self.is_choice(name) => format!("Any{}", self.names[name]),
            (name, _, Some(class)) if class.kind == ClassKind::Enum || self.is_struct(class) => {
                let args: Vec<_> = (0..of.args.len()).map(arg).collect();
                if args.is_empty() {
                    self.names[name].clone()
                } else {
                    format!("{}<{}>", self.names[name], args.join(", "))
                }
            }
            ("java.util.Optional", ..) => arg(0),
            (name, ..) if name == format!("java.time.{simple}") => "String".to_owned(),
            (name, ..)
                if of.args.len() == 2 && name.starts_with("java.util.") && !self.is_list(name) =>
            {
                let is_enum = self
                    .classes
                    .get(&of.args[0].name)
                    .is_some_and(|class| class.kind == ClassKind::Enum);
                let ordered = is_enum
                    || ["String", "bool", "char", "i8", "i16", "i32", "i64"].contains(&&*arg(0));
                if ordered {
                    format!("std::collections::BTreeMap<{}, {}>", arg(0), arg(1))
                } else {
                    DYNAMIC.to_owned()
                }
            }
            (name, ..)
                if of.args.len() == 1 && name.starts_with("java.util.") && self.is_list(name) =>
            {
                format!("Vec<{}>", arg(0))
            }
            _ => scalar.map_or(DYNAMIC, |(_, rust)| rust).to_owned(),
        }
    }
}
