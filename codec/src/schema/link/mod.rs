//! Turns the declarations of a schema file into a table: resolves names, and works out what each
//! class inherits. `members` orders the fields, and `formats` applies the `serial` and `json` statements.

mod formats;
mod members;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use self::members::lay_out;
use super::class::{ClassId, Shape, ValueForm};
use super::jdk;
use super::syntax::{Declaration, File, Keyword, TypeName, Wildcard, at_line};
use super::table::{Class, Constant, Field, Head, Table, Type, Variable, simple_name};
use crate::error::{Result, bail, error};
use crate::limits;
use crate::redact::brief;

/// Limits that keep a small file from making a huge table through inheritance.
const SUPERTYPES: usize = 256;
const PARAMETERS: usize = 32;
const TYPE_PARTS: usize = 2_000_000;

/// A table of the JDK's classes, which every schema starts from.
pub fn builtins() -> Table {
    let mut table = Table::default();
    for (id, builtin) in jdk::BUILTINS.iter().enumerate() {
        let class_id = ClassId { id: id as u16, dims: 0 };
        let mut class =
            Class { is_final: builtin.is_final, ..Class::new(builtin.name, builtin.form) };
        let mut pending = builtin.parents.to_vec();
        while let Some(parent) = pending.pop() {
            class.ancestors.push(parent);
            pending.extend(jdk::BUILTINS[usize::from(parent.id)].parents);
        }
        for constant in jdk::constants(class_id).split_whitespace() {
            class.members.insert(constant.to_owned(), class.constants.len());
            class.constants.push(Constant { name: constant.to_owned(), class: class_id });
        }
        table.add_name(builtin.name, class_id);
        table.classes.push(class);
    }
    for name in ["java.util.RegularEnumSet", "java.util.JumboEnumSet"] {
        table.add_name(name, jdk::ENUM_SET);
    }
    table
}

pub fn link(file: &File) -> Result<Table> {
    let mut linker = Linker { table: builtins(), declared: HashMap::new(), parts: 0 };
    let mut declared = Vec::new();
    for declaration in &file.declarations {
        let class_id =
            linker.declare(declaration).map_err(|cause| at_line(declaration.line, cause))?;
        declared.push((class_id, declaration));
    }
    for (class_id, declaration) in &declared {
        linker.resolve_header(*class_id, declaration)?;
    }
    for (class_id, declaration) in &declared {
        linker.inherit(*class_id, declaration)?;
    }
    for (class_id, _) in &declared {
        members::mark_twins(&mut linker.table, *class_id);
    }
    linker.apply_formats(file)?;
    for root in &file.roots {
        let root = linker.class_named(root)?;
        linker.table.roots.push(root);
    }
    Ok(linker.table)
}

/// Resolves a type that has no variables, such as a user gives for a whole payload.
pub fn closed_type(table: &Table, name: &TypeName) -> Result<Type> {
    let class_id = (table.find(name.name).or_else(|| table.find_loosely(name.name)))
        .or_else(|| table.find_in_jdk(name.name))
        .ok_or_else(|| table.unknown(name.name))?;
    let args = name.args.iter().map(|arg| closed_type(table, arg)).collect::<Result<_>>()?;
    Ok(Type { head: Head::Class(class_id), dims: name.dims, args })
}

/// A declared class, as the file has it.
#[derive(Clone)]
struct DeclaredClass<'a> {
    declaration: &'a Declaration<'a>,
    variables: Range<usize>,
    superclass: Option<(ClassId, Vec<Type>)>,
    /// The superclass and the interfaces, each with its type arguments.
    parents: Vec<(ClassId, Vec<Type>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum View {
    Java,
    /// Kryo takes a wildcard for the raw class of its bound, even a lower one.
    Kryo,
}

struct Linker<'a> {
    table: Table,
    declared: HashMap<ClassId, DeclaredClass<'a>>,
    parts: usize,
}

impl<'a> Linker<'a> {
    fn add(&mut self, class: Class) -> Result<ClassId> {
        let id = u16::try_from(self.table.classes.len());
        let class_id =
            ClassId { id: id.map_err(|_| error!("there are over 65,000 classes"))?, dims: 0 };
        if self.table.add_name(&class.name, class_id).is_some() {
            bail!("{} is declared twice, or is built in", brief(&class.name));
        }
        self.table.classes.push(class);
        Ok(class_id)
    }

    fn class_mut(&mut self, class_id: ClassId) -> &mut Class {
        &mut self.table.classes[usize::from(class_id.id)]
    }

    fn declare(&mut self, declaration: &'a Declaration<'a>) -> Result<ClassId> {
        let no_bodies = declaration.constants.iter().all(|(_, body)| body.is_none());
        let (form, is_final) = match declaration.keyword {
            Keyword::Class => (ValueForm::Object, false),
            Keyword::Final => (ValueForm::Object, true),
            Keyword::Abstract | Keyword::Interface => (ValueForm::Abstract(None), false),
            Keyword::Record => (ValueForm::Record, true),
            Keyword::Enum => (ValueForm::Enum, no_bodies),
            Keyword::Opaque => (ValueForm::Opaque, false),
        };
        let class_id = self.add(Class { is_final, ..Class::new(declaration.name, form) })?;
        let simple = self.table.by_simple_name.entry(simple_name(declaration.name).to_owned());
        simple.and_modify(|shared| *shared = None).or_insert(Some(class_id));

        for (ordinal, (name, body)) in declaration.constants.iter().enumerate() {
            let body = body.map(|body| {
                self.add(Class {
                    is_final: true,
                    ..Class::new(body, ValueForm::Constant(class_id))
                })
            });
            let body = body.transpose()?.unwrap_or(class_id);
            let class = self.class_mut(class_id);
            class.constants.push(Constant { name: (*name).to_owned(), class: body });
            if class.members.insert((*name).to_owned(), ordinal).is_some() {
                bail!("the constant {} is declared twice", brief(name));
            }
        }

        if declaration.parameters.len() > PARAMETERS {
            bail!("a class has over {PARAMETERS} type parameters");
        }
        let first = self.table.variables.len();
        for (position, (name, _)) in declaration.parameters.iter().enumerate() {
            self.table.variables.push(Variable {
                name: (*name).to_owned(),
                position,
                bound: jdk::OBJECT,
            });
        }
        let variables = first..self.table.variables.len();
        self.class_mut(class_id).parameters = variables.len();
        self.declared.insert(
            class_id,
            DeclaredClass { declaration, variables, superclass: None, parents: Vec::new() },
        );
        Ok(class_id)
    }

    fn class_named(&mut self, name: &TypeName) -> Result<ClassId> {
        match self.table.by_name.get(name.name) {
            Some(class_id) => Ok(*class_id),
            // Not declared, so that a later release can support more of the JDK with the same file.
            None if name.name.starts_with("java.") => {
                self.add(Class::new(name.name, ValueForm::Opaque))
            }
            None => Err(at_line(name.line, format!("{} is not declared", brief(name.name)))),
        }
    }

    fn count_part(&mut self, depth: usize) -> Result<()> {
        self.parts += 1;
        if self.parts > TYPE_PARTS || depth > limits::ANCESTORS {
            bail!("the schema's inherited types are too large, or nested too deeply");
        }
        Ok(())
    }

    fn resolve(&mut self, name: &TypeName, scope: &Range<usize>, view: View) -> Result<Type> {
        self.count_part(0)?;
        if view == View::Java && name.wildcard == Some(Wildcard::Super) {
            return Ok(Type { head: Head::Class(jdk::OBJECT), dims: 0, args: Vec::new() });
        }
        let head = match scope.clone().find(|id| self.table.variables[*id].name == name.name) {
            Some(variable) => Head::Variable(variable),
            None => Head::Class(self.class_named(name)?),
        };
        let args = if view == View::Kryo && name.wildcard.is_some() { &[] } else { &name.args[..] };
        let args = args.iter().map(|arg| self.resolve(arg, scope, view)).collect::<Result<_>>()?;
        Ok(Type { head, dims: name.dims, args })
    }

    fn erase(&self, of: &Type) -> ClassId {
        match of.head {
            Head::Class(class_id) => class_id.array(of.dims),
            Head::Variable(id) => self.table.variables[id].bound.array(of.dims),
        }
    }

    fn resolve_header(&mut self, class_id: ClassId, declaration: &Declaration) -> Result<()> {
        let mut declared_class = self.declared[&class_id].clone();
        for (id, (_, bound)) in declared_class.variables.clone().zip(&declaration.parameters) {
            if let Some(bound) = bound {
                let bound = self.resolve(bound, &declared_class.variables, View::Java)?;
                self.table.variables[id].bound = self.erase(&bound);
            }
        }
        if let Some(name) = &declaration.superclass {
            let args = self.resolve(name, &declared_class.variables, View::Java)?.args;
            declared_class.superclass = Some((self.class_named(name)?, args));
        }
        for name in declaration.superclass.iter().chain(&declaration.interfaces) {
            let args = self.resolve(name, &declared_class.variables, View::Java)?.args;
            declared_class.parents.push((self.class_named(name)?, args));
        }
        match declaration.keyword {
            Keyword::Enum => declared_class.parents.push((jdk::ENUM, Vec::new())),
            Keyword::Record => declared_class.parents.push((jdk::RECORD, Vec::new())),
            _ => {}
        }
        self.declared.insert(class_id, declared_class);
        Ok(())
    }

    fn ancestors(&mut self, class_id: ClassId) -> Result<Vec<ClassId>> {
        let mut found = Vec::new();
        let mut pending = vec![class_id];
        while let Some(next) = pending.pop() {
            self.count_part(0)?;
            if found.len() > SUPERTYPES {
                bail!("a class has over {SUPERTYPES} supertypes");
            }
            if !found.contains(&next) {
                found.push(next);
                match self.declared.get(&next) {
                    Some(class) => pending.extend(class.parents.iter().map(|(parent, _)| parent)),
                    None => pending.extend(&self.table.class(next).ancestors),
                }
            }
        }
        Ok(found)
    }

    /// The class and its declared superclasses, nearest first.
    fn lineage(&self, class_id: ClassId) -> Result<Vec<ClassId>> {
        let superclass = |class_id: &ClassId| {
            self.declared[class_id].superclass.as_ref().map(|(class_id, _)| *class_id)
        };
        let declared = |class_id: &ClassId| {
            superclass(class_id).filter(|class_id| self.declared.contains_key(class_id))
        };
        let lineage: Vec<_> =
            std::iter::successors(Some(class_id), declared).take(limits::ANCESTORS + 1).collect();
        if lineage.len() > limits::ANCESTORS {
            bail!("a class extends itself, or has over {} superclasses", limits::ANCESTORS);
        }
        Ok(lineage)
    }

    /// Puts `args` in place of the variables of `of`. With none, it copies.
    fn substitute(&mut self, of: &Type, args: Option<&[Type]>, depth: usize) -> Result<Type> {
        self.count_part(depth)?;
        if let (Head::Variable(id), Some(args)) = (of.head, args) {
            let Variable { position, bound, .. } = self.table.variables[id];
            let bound = Type { head: Head::Class(bound), dims: 0, args: Vec::new() };
            let arg = self.substitute(args.get(position).unwrap_or(&bound), None, depth)?;
            return Ok(Type { dims: arg.dims.saturating_add(of.dims), ..arg });
        }
        let args = of.args.iter().map(|arg| self.substitute(arg, args, depth + 1));
        Ok(Type { head: of.head, dims: of.dims, args: args.collect::<Result<_>>()? })
    }

    fn inherit(&mut self, class_id: ClassId, declaration: &Declaration) -> Result<()> {
        let located = |cause| at_line(declaration.line, cause);
        let ancestors = self.ancestors(class_id).map_err(located)?;
        let lineage = self.lineage(class_id).map_err(located)?;
        let own = self.declared[&class_id].variables.clone();
        let mut args: Vec<_> =
            own.map(|id| Type { head: Head::Variable(id), dims: 0, args: Vec::new() }).collect();
        let contents = self.contents(class_id, &args, 0)?;
        let mut levels = Vec::new();
        let mut base = jdk::OBJECT;
        let mut opaque = false;
        for (level, class) in lineage.iter().enumerate() {
            let declared_class = self.declared[class].clone();
            opaque |= declared_class.declaration.keyword == Keyword::Opaque;
            levels.push(self.fields(&declared_class, &args, &lineage, level)?);
            let (superclass, given) =
                declared_class.superclass.unwrap_or((jdk::OBJECT, Vec::new()));
            args = given
                .iter()
                .map(|arg| self.substitute(arg, Some(&args), 0))
                .collect::<Result<_>>()?;
            base = superclass;
        }

        let form = match (self.table.form(class_id), self.table.form(base)) {
            (ValueForm::Object, _) if opaque => ValueForm::Opaque,
            (
                ValueForm::Object,
                inherited @ (ValueForm::Collection(_) | ValueForm::Map(_) | ValueForm::Date),
            ) => inherited,
            (ValueForm::Object, _) if ancestors.contains(&jdk::MAP) => ValueForm::Map(Shape::Plain),
            (ValueForm::Object, _) if ancestors.contains(&jdk::COLLECTION) => {
                ValueForm::Collection(Shape::Plain)
            }
            (ValueForm::Object, ValueForm::Abstract(_)) => ValueForm::Object,
            (ValueForm::Object, _) => ValueForm::Opaque,
            (own, _) => own,
        };
        let aliases = self.aliases(&lineage)?;
        let superclass = self.declared[&class_id].superclass.as_ref().map(|(class, _)| *class);
        let class = self.class_mut(class_id);
        class.superclass = superclass;
        class.form = form;
        class.ancestors = ancestors;
        class.aliases = aliases;
        class.contents = contents.unwrap_or_default();
        if matches!(form, ValueForm::Object | ValueForm::Record) {
            lay_out(class, levels);
        } else {
            class.has_unwritten_fields = levels.iter().any(|fields| !fields.is_empty());
        }
        Ok(())
    }

    /// The type arguments that `class`, given `args`, hands on to a collection or a map of the JDK.
    fn contents(
        &mut self,
        class: ClassId,
        args: &[Type],
        depth: usize,
    ) -> Result<Option<Vec<Type>>> {
        self.count_part(depth)?;
        let Some(declared_class) = self.declared.get(&class) else {
            let is_container =
                [jdk::COLLECTION, jdk::MAP].iter().any(|of| self.table.is_assignable(class, *of));
            return Ok((is_container && !args.is_empty()).then(|| args.to_vec()));
        };
        for (parent, given) in declared_class.parents.clone() {
            let given = given.iter().map(|arg| self.substitute(arg, Some(args), 0));
            let given: Vec<_> = given.collect::<Result<_>>()?;
            if let Some(contents) = self.contents(parent, &given, depth + 1)? {
                return Ok(Some(contents));
            }
        }
        Ok(None)
    }

    /// The fields that the class at `level` of a lineage declares.
    fn fields(
        &mut self,
        declared_class: &DeclaredClass,
        args: &[Type],
        lineage: &[ClassId],
        level: usize,
    ) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        let mut names = HashSet::new();
        for field in &declared_class.declaration.fields {
            if !names.insert(field.name) {
                let message = format!("the field {} is declared twice", brief(field.name));
                return Err(at_line(field.type_name.line, message));
            }
            let written = self.resolve(&field.type_name, &declared_class.variables, View::Java)?;
            let mut kryo = self.resolve(&field.type_name, &declared_class.variables, View::Kryo)?;
            self.narrow(&mut kryo, lineage, level);
            fields.push(Field {
                name: field.name.to_owned(),
                json_name: field.json_name.clone(),
                declared: self.substitute(&written, Some(args), 0)?,
                erasure: self.erase(&written),
                kryo,
                owner: lineage[level],
            });
        }
        Ok(fields)
    }

    /// Replaces the type variables in `of` to which a subclass gives a class. As in Kryo, that is the
    /// raw class, and variables are matched by name.
    fn narrow(&self, of: &mut Type, lineage: &[ClassId], level: usize) {
        for arg in &mut of.args {
            self.narrow(arg, lineage, level);
        }
        let given =
            |class: &ClassId| self.declared[class].superclass.as_ref().filter(|s| !s.1.is_empty());
        // For the class's own fields Kryo searches upward as well, where a name may match by chance.
        let searched = if level == 0 { lineage } else { &lineage[..level] };
        let steps: Vec<_> = searched.iter().map_while(given).collect();
        for (step, (superclass, args)) in steps.into_iter().enumerate().rev() {
            let Head::Variable(id) = of.head else { return };
            let name = &self.table.variables[id].name;
            let mut parameters =
                self.declared.get(superclass).map_or(0..0, |s| s.variables.clone());
            let position = parameters.position(|id| self.table.variables[id].name == *name);
            match position.and_then(|position| args.get(position)) {
                Some(Type { head: Head::Variable(_), .. }) if step == 0 => {}
                Some(arg) => (of.head, of.dims) = (arg.head, of.dims.saturating_add(arg.dims)),
                None => {}
            }
        }
    }

    /// Follows each type parameter up through the superclasses to which it is handed on.
    fn aliases(&mut self, lineage: &[ClassId]) -> Result<Vec<Vec<usize>>> {
        let mut groups = Vec::new();
        for (level, class) in lineage.iter().enumerate() {
            for mut variable in self.declared[class].variables.clone() {
                let mut group = vec![variable];
                for pair in lineage[level..].windows(2) {
                    self.count_part(0)?;
                    let given = self.declared[&pair[0]].superclass.as_ref().map(|(_, args)| args);
                    let Some(args) = given.filter(|args| !args.is_empty()) else { break };
                    for (arg, above) in args.iter().zip(self.declared[&pair[1]].variables.clone()) {
                        if arg.head == Head::Variable(variable) && arg.dims == 0 {
                            variable = above;
                            group.push(above);
                        }
                    }
                }
                groups.push(group);
            }
        }
        Ok(groups)
    }
}
