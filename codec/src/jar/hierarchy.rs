//! A class with all that it extends and implements.

use std::sync::Arc;

use super::class_path::ClassPath;
use super::classfile::signature::Type;
use super::classfile::{ClassFile, Flags};
use crate::error::{Result, bail};

const MAX_SUPERTYPES: usize = 256;

pub struct Ancestor {
    /// The supertype with its type arguments, in terms of the type variables of [`Hierarchy::class`].
    pub given: Type,
    /// None for a class of the JDK, or one that was not found.
    pub file: Option<Arc<ClassFile>>,
}

impl Ancestor {
    /// Takes a type that this ancestor's file mentions, and fills in the type arguments that
    /// [`Hierarchy::class`] gives to the ancestor.
    pub fn resolve(&self, mentioned: &Type) -> Type {
        let parameters = self.file.as_ref().map_or(&[][..], |file| &file.parameters);
        mentioned.substitute(&|variable| {
            let Some(position) = parameters.iter().position(|(name, _)| name == variable) else {
                return Type::object();
            };
            let bound = || parameters[position].1.substitute(&|_| Type::object());
            self.given.args.get(position).cloned().unwrap_or_else(bound)
        })
    }
}

pub struct Hierarchy {
    pub class: Arc<ClassFile>,
    /// The class, its interfaces, then the same for its superclass: the order in which Jackson looks.
    pub ancestors: Vec<Ancestor>,
}

impl Hierarchy {
    pub fn of(class: Arc<ClassFile>, class_path: &mut ClassPath) -> Result<Self> {
        let args = class.parameters.iter().map(|(name, _)| Type::variable(name)).collect();
        let mut pending = vec![Type { args, ..Type::class(&class.name) }];
        let mut ancestors = Vec::<Ancestor>::new();
        while let Some(given) = pending.pop() {
            if ancestors.iter().any(|known| known.given.name == given.name) {
                continue;
            }
            if ancestors.len() > MAX_SUPERTYPES {
                bail!("{} has over {MAX_SUPERTYPES} supertypes", class.name);
            }
            let file = match &given.name {
                _ if ancestors.is_empty() => Some(class.clone()),
                name if name.starts_with("java.") => None,
                name => class_path.class(name)?,
            };
            let ancestor = Ancestor { given, file };
            if let Some(file) = &ancestor.file {
                let parents = file.superclass.iter().chain(file.interfaces.iter().rev());
                pending.extend(parents.map(|parent| ancestor.resolve(parent)));
            }
            ancestors.push(ancestor);
        }
        Ok(Self { class, ancestors })
    }

    /// The class and its supertypes, as far as their files are at hand.
    pub fn files(&self) -> impl DoubleEndedIterator<Item = (&Ancestor, &ClassFile)> {
        self.ancestors.iter().filter_map(|ancestor| Some((ancestor, ancestor.file.as_deref()?)))
    }

    /// The class and its superclasses, nearest first.
    pub fn lineage(&self) -> impl DoubleEndedIterator<Item = (&Ancestor, &ClassFile)> {
        self.files().filter(|(_, file)| !file.flags.any(Flags::INTERFACE))
    }

    /// The nearest superclass whose file is not at hand, which is mostly `Object`.
    pub fn base(&self) -> &str {
        let last = self.lineage().next_back().and_then(|(_, file)| file.superclass.as_ref());
        last.map_or("java.lang.Object", |superclass| &superclass.name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ancestors.iter().map(|ancestor| ancestor.given.name.as_str())
    }

    pub fn has(&self, supertype: &str) -> bool {
        self.names().any(|name| name == supertype)
    }

    /// The interfaces that are neither in the JDK nor on the class path.
    pub fn missing_interfaces(&self) -> impl Iterator<Item = &str> {
        let missing = self.ancestors.iter().filter(|ancestor| ancestor.file.is_none());
        missing.map(|ancestor| ancestor.given.name.as_str()).filter(|name| {
            !name.starts_with("java.") && !name.starts_with("javax.") && *name != self.base()
        })
    }
}
