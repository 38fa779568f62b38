//! Parses the generic signatures of class files (JVM specification, section 4.7.9.1).

use std::fmt;

use crate::schema::syntax::{TypeName, Wildcard};
use crate::schema::{jdk, table};

const MAX_DEPTH: usize = 32;
/// Each level of inheritance can double a type, so a larger one than this loses its arguments.
const MAX_PARTS: usize = 256;
const PRIMITIVES: [&str; 8] =
    ["boolean", "byte", "short", "int", "long", "char", "float", "double"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    pub name: String,
    pub is_class: bool,
    /// Set if the type is the bound of a wildcard. A bare wildcard has only the name `?`.
    pub wildcard: Option<Wildcard>,
    pub args: Vec<Type>,
    pub dims: usize,
}

impl Type {
    pub fn class(name: &str) -> Self {
        Self { name: name.replace('/', "."), is_class: true, ..Self::default() }
    }

    pub fn object() -> Self {
        Self::class("java.lang.Object")
    }

    pub fn variable(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn is_primitive(&self) -> bool {
        !self.is_class && self.dims == 0 && PRIMITIVES.contains(&&*self.name)
    }

    pub fn is_variable(&self) -> bool {
        !self.is_class && self.name != "?" && !PRIMITIVES.contains(&&*self.name)
    }

    /// Whether this is one of the named types, and no array.
    pub fn is_any(&self, names: &[&str]) -> bool {
        self.dims == 0 && names.contains(&&*self.name)
    }

    /// Puts what `given` returns in place of each type variable.
    pub fn substitute(&self, given: &impl Fn(&str) -> Self) -> Self {
        if self.is_variable() {
            let given = given(&self.name);
            return Self { dims: self.dims + given.dims, wildcard: self.wildcard, ..given };
        }
        let args = self.args.iter().map(|arg| arg.substitute(given)).collect();
        let whole = Self { name: self.name.clone(), args, ..*self };
        if whole.parts() > MAX_PARTS { Self { args: Vec::new(), ..whole } } else { whole }
    }

    /// The type as a schema has it.
    pub fn type_name(&self) -> TypeName<'_> {
        TypeName {
            line: 0,
            name: &self.name,
            wildcard: self.wildcard,
            args: self.args.iter().map(Self::type_name).collect(),
            dims: self.dims.try_into().unwrap_or(u8::MAX),
        }
    }

    fn parts(&self) -> usize {
        1 + self.args.iter().map(Self::parts).sum::<usize>()
    }

    /// Adds every class that this type names.
    pub fn classes(&self, found: &mut Vec<String>) {
        if self.is_class {
            found.push(self.name.clone());
        }
        for arg in &self.args {
            arg.classes(found);
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.type_name().fmt(f)
    }
}

pub fn field(signature: &str) -> Option<Type> {
    Parser(signature).java_type(0)
}

/// The result of a method that has neither parameters nor type parameters.
pub fn result(signature: &str) -> Option<Type> {
    field(signature.strip_prefix("()")?)
}

pub struct ClassSignature {
    /// Type parameters, each with its first bound.
    pub parameters: Vec<(String, Type)>,
    pub superclass: Type,
    pub interfaces: Vec<Type>,
}

pub fn class(signature: &str) -> Option<ClassSignature> {
    let mut parser = Parser(signature);
    let mut parameters = Vec::new();
    if parser.eat('<') {
        while !parser.eat('>') {
            let name = parser.until(&[':'])?.to_owned();
            let mut bounds = Vec::new();
            while parser.eat(':') {
                if !parser.0.starts_with(':') {
                    bounds.push(parser.java_type(0)?);
                }
            }
            parameters.push((name, bounds.into_iter().next()?));
        }
    }
    let superclass = parser.java_type(0)?;
    let interfaces = std::iter::from_fn(|| parser.java_type(0)).collect();
    Some(ClassSignature { parameters, superclass, interfaces })
}

struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn eat(&mut self, wanted: char) -> bool {
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> Option<&'a str> {
        let (name, rest) = self.0.split_at(self.0.find(ends)?);
        self.0 = rest;
        Some(name)
    }

    fn java_type(&mut self, depth: usize) -> Option<Type> {
        let dims = std::iter::from_fn(|| self.eat('[').then_some(())).count();
        let letter =
            self.0.chars().next().filter(|letter| depth < MAX_DEPTH && self.eat(*letter))?;
        let name = match letter {
            'L' => return self.class_type(depth).map(|class| Type { dims, ..class }),
            'T' => self.until(&[';']).filter(|_| self.eat(';'))?,
            _ => jdk::BUILTINS[usize::from(table::primitive(letter.try_into().ok()?)?.id)].name,
        };
        Some(Type { name: name.to_owned(), dims, ..Type::default() })
    }

    fn class_type(&mut self, depth: usize) -> Option<Type> {
        let mut class = Type::class("");
        loop {
            class.name += &self.until(&['<', '.', ';'])?.replace('/', ".");
            class.args.clear();
            if self.eat('<') {
                while !self.eat('>') {
                    class.args.push(self.argument(depth + 1)?);
                }
            }
            if !self.eat('.') {
                return self.eat(';').then_some(class);
            }
            class.name.push('$');
        }
    }

    fn argument(&mut self, depth: usize) -> Option<Type> {
        if self.eat('*') {
            return Some(Type { name: "?".to_owned(), ..Type::default() });
        }
        let wildcard = if self.eat('+') {
            Some(Wildcard::Extends)
        } else if self.eat('-') {
            Some(Wildcard::Super)
        } else {
            None
        };
        Some(Type { wildcard, ..self.java_type(depth)? })
    }
}
