//! Turns the declarations of a schema file into a table: resolves names, and works out what each
//! class inherits.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::jdk;
use super::syntax::{Declaration, File, Kind, TypeName, Wildcard, at_line};
use super::table::{Class, Field, Head, Layout, Raw, Shape, Table, Type, Variable, simple_name};
use crate::error::{Result, bail, brief, error};
use crate::{limits, utf16};

/// Bounds on what inheritance can multiply.
const SUPERTYPES: usize = 256;
const PARAMETERS: usize = 32;
const TYPE_PARTS: usize = 2_000_000;

/// A table of the JDK's classes.
pub fn builtins() -> Table {
    let mut table = Table::default();
    for (id, builtin) in jdk::BUILTINS.iter().enumerate() {
        let raw = Raw { id: id as u16, dims: 0 };
        let mut class = Class::new(builtin.name, builtin.layout, builtin.is_final);
        let mut pending = builtin.parents.to_vec();
        while let Some(parent) = pending.pop() {
            class.ancestors.push(parent);
            pending.extend(jdk::BUILTINS[usize::from(parent.id)].parents);
        }
        for constant in jdk::constants(raw).split_whitespace() {
            class.members.insert(constant.to_owned(), class.constants.len());
            class.constants.push((constant.to_owned(), raw));
        }
        table.add_name(builtin.name, raw);
        table.classes.push(class);
    }
    for name in ["java.util.RegularEnumSet", "java.util.JumboEnumSet"] {
        table.add_name(name, jdk::ENUM_SET);
    }
    table
}

pub fn link(file: &File) -> Result<Table> {
    let mut linker = Linker { table: builtins(), sources: HashMap::new(), parts: 0 };
    let mut declared = Vec::new();
    for declaration in &file.declarations {
        let raw = linker.declare(declaration).map_err(|cause| at_line(declaration.line, cause))?;
        declared.push((raw, declaration));
    }
    for (raw, declaration) in &declared {
        linker.resolve_header(*raw, declaration)?;
    }
    for (raw, declaration) in &declared {
        linker.inherit(*raw, declaration)?;
    }
    for root in &file.roots {
        let root = linker.class_named(root)?;
        linker.table.roots.push(root);
    }
    Ok(linker.table)
}

/// Resolves a type that has no variables, such as a user gives for a whole payload.
pub fn closed_type(table: &Table, name: &TypeName) -> Result<Type> {
    let raw = (table.find(name.name).or_else(|| table.find_loosely(name.name)))
        .or_else(|| table.find_in_jdk(name.name))
        .ok_or_else(|| table.unknown(name.name))?;
    let args = name.args.iter().map(|arg| closed_type(table, arg)).collect::<Result<_>>()?;
    Ok(Type { head: Head::Class(raw), dims: name.dims, args })
}

/// A declared class, as the file has it.
#[derive(Clone)]
struct Source<'a> {
    declaration: &'a Declaration<'a>,
    variables: Range<usize>,
    superclass: Option<(Raw, Vec<Type>)>,
    parents: Vec<Raw>,
}

#[derive(Clone, Copy, PartialEq)]
enum View {
    Java,
    /// Kryo takes a wildcard for the raw class of its bound, even a lower one.
    Kryo,
}

struct Linker<'a> {
    table: Table,
    sources: HashMap<Raw, Source<'a>>,
    parts: usize,
}

impl<'a> Linker<'a> {
    fn add(&mut self, class: Class) -> Result<Raw> {
        let id = u16::try_from(self.table.classes.len());
        let raw = Raw { id: id.map_err(|_| error!("there are over 65,000 classes"))?, dims: 0 };
        if self.table.add_name(&class.name, raw).is_some() {
            bail!("{} is declared twice, or is built in", brief(&class.name));
        }
        self.table.classes.push(class);
        Ok(raw)
    }

    fn class_mut(&mut self, raw: Raw) -> &mut Class {
        &mut self.table.classes[usize::from(raw.id)]
    }

    fn declare(&mut self, declaration: &'a Declaration<'a>) -> Result<Raw> {
        let no_bodies = declaration.constants.iter().all(|(_, body)| body.is_none());
        let (layout, is_final) = match declaration.kind {
            Kind::Class => (Layout::Object, false),
            Kind::Final => (Layout::Object, true),
            Kind::Abstract => (Layout::Abstract(None), false),
            Kind::Record => (Layout::Record, true),
            Kind::Enum => (Layout::Enum, no_bodies),
            Kind::Opaque => (Layout::Opaque, false),
        };
        let raw = self.add(Class::new(declaration.name, layout, is_final))?;
        let simple = self.table.by_simple_name.entry(simple_name(declaration.name).to_owned());
        simple.and_modify(|shared| *shared = None).or_insert(Some(raw));

        for (ordinal, (name, body)) in declaration.constants.iter().enumerate() {
            let body = body.map(|body| self.add(Class::new(body, Layout::Constant(raw), true)));
            let body = body.transpose()?.unwrap_or(raw);
            let class = self.class_mut(raw);
            class.constants.push(((*name).to_owned(), body));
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
        self.class_mut(raw).parameters = variables.len();
        self.sources
            .insert(raw, Source { declaration, variables, superclass: None, parents: Vec::new() });
        Ok(raw)
    }

    fn class_named(&mut self, name: &TypeName) -> Result<Raw> {
        match self.table.by_name.get(name.name) {
            Some(raw) => Ok(*raw),
            // Not declared, so that a later release can support more of the JDK with the same file.
            None if name.name.starts_with("java.") => {
                self.add(Class::new(name.name, Layout::Opaque, false))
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

    fn erase(&self, of: &Type) -> Raw {
        match of.head {
            Head::Class(raw) => raw.array(of.dims),
            Head::Variable(id) => self.table.variables[id].bound.array(of.dims),
        }
    }

    fn resolve_header(&mut self, raw: Raw, declaration: &Declaration) -> Result<()> {
        let mut source = self.sources[&raw].clone();
        for (id, (_, bound)) in source.variables.clone().zip(&declaration.parameters) {
            if let Some(bound) = bound {
                let bound = self.resolve(bound, &source.variables, View::Java)?;
                self.table.variables[id].bound = self.erase(&bound);
            }
        }
        if let Some(name) = &declaration.superclass {
            let args = self.resolve(name, &source.variables, View::Java)?.args;
            source.superclass = Some((self.class_named(name)?, args));
        }
        for name in declaration.superclass.iter().chain(&declaration.interfaces) {
            source.parents.push(self.class_named(name)?);
        }
        match declaration.kind {
            Kind::Enum => source.parents.push(jdk::ENUM),
            Kind::Record => source.parents.push(jdk::RECORD),
            _ => {}
        }
        self.sources.insert(raw, source);
        Ok(())
    }

    fn ancestors(&mut self, raw: Raw) -> Result<Vec<Raw>> {
        let (mut found, mut pending) = (Vec::new(), vec![raw]);
        while let Some(next) = pending.pop() {
            self.count_part(0)?;
            if found.len() > SUPERTYPES {
                bail!("a class has over {SUPERTYPES} supertypes");
            }
            if !found.contains(&next) {
                found.push(next);
                pending.extend(
                    self.sources
                        .get(&next)
                        .map_or(&self.table.class(next).ancestors, |s| &s.parents),
                );
            }
        }
        Ok(found)
    }

    /// The class and its declared superclasses, nearest first.
    fn lineage(&self, raw: Raw) -> Result<Vec<Raw>> {
        let superclass = |raw: &Raw| self.sources[raw].superclass.as_ref().map(|(raw, _)| *raw);
        let declared = |raw: &Raw| superclass(raw).filter(|raw| self.sources.contains_key(raw));
        let lineage: Vec<_> =
            std::iter::successors(Some(raw), declared).take(limits::ANCESTORS + 1).collect();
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

    fn inherit(&mut self, raw: Raw, declaration: &Declaration) -> Result<()> {
        let located = |cause| at_line(declaration.line, cause);
        let ancestors = self.ancestors(raw).map_err(located)?;
        let lineage = self.lineage(raw).map_err(located)?;
        let own = self.sources[&raw].variables.clone();
        let mut args: Vec<_> =
            own.map(|id| Type { head: Head::Variable(id), dims: 0, args: Vec::new() }).collect();
        let (mut levels, mut base, mut opaque) = (Vec::new(), jdk::OBJECT, false);
        for (level, class) in lineage.iter().enumerate() {
            let source = self.sources[class].clone();
            opaque |= source.declaration.kind == Kind::Opaque;
            levels.push(self.fields(&source, &args, &lineage, level)?);
            let (superclass, given) = source.superclass.unwrap_or((jdk::OBJECT, Vec::new()));
            args = given
                .iter()
                .map(|arg| self.substitute(arg, Some(&args), 0))
                .collect::<Result<_>>()?;
            base = superclass;
        }

        let layout = match (self.table.layout(raw), self.table.layout(base)) {
            (Layout::Object, _) if opaque => Layout::Opaque,
            (Layout::Object, inherited @ (Layout::Collection(_) | Layout::Map(_))) => inherited,
            (Layout::Object, _) if ancestors.contains(&jdk::MAP) => Layout::Map(Shape::Plain),
            (Layout::Object, _) if ancestors.contains(&jdk::COLLECTION) => {
                Layout::Collection(Shape::Plain)
            }
            (Layout::Object, Layout::Abstract(_)) => Layout::Object,
            (Layout::Object, _) => Layout::Opaque,
            (own, _) => own,
        };
        let aliases = self.aliases(&lineage)?;
        let class = self.class_mut(raw);
        (class.layout, class.ancestors, class.aliases) = (layout, ancestors, aliases);
        class.contents = args;
        if matches!(layout, Layout::Object | Layout::Record) {
            lay_out(class, levels);
        }
        Ok(())
    }

    /// The fields that the class at `level` of a lineage declares.
    fn fields(
        &mut self,
        source: &Source,
        args: &[Type],
        lineage: &[Raw],
        level: usize,
    ) -> Result<Vec<Field>> {
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for field in &source.declaration.fields {
            if !names.insert(field.name) {
                let message = format!("the field {} is declared twice", brief(field.name));
                return Err(at_line(field.type_name.line, message));
            }
            let written = self.resolve(&field.type_name, &source.variables, View::Java)?;
            let mut kryo = self.resolve(&field.type_name, &source.variables, View::Kryo)?;
            self.narrow(&mut kryo, lineage, level);
            fields.push(Field {
                name: field.name.to_owned(),
                json_name: field.json_name.clone(),
                declared: self.substitute(&written, Some(args), 0)?,
                erasure: self.erase(&written),
                kryo,
            });
        }
        Ok(fields)
    }

    /// Fixes the variables that subclasses fix, as far as Kryo does: to a raw class, and by name.
    fn narrow(&self, of: &mut Type, lineage: &[Raw], level: usize) {
        of.args.iter_mut().for_each(|arg| self.narrow(arg, lineage, level));
        let given =
            |class: &Raw| self.sources[class].superclass.as_ref().filter(|s| !s.1.is_empty());
        // For the class's own fields Kryo searches upward as well, where a name may match by chance.
        let searched = if level == 0 { lineage } else { &lineage[..level] };
        let steps: Vec<_> = searched.iter().map_while(given).collect();
        for (step, (superclass, args)) in steps.into_iter().enumerate().rev() {
            let Head::Variable(id) = of.head else { return };
            let name = &self.table.variables[id].name;
            let mut parameters = self.sources.get(superclass).map_or(0..0, |s| s.variables.clone());
            let position = parameters.position(|id| self.table.variables[id].name == *name);
            match position.and_then(|position| args.get(position)) {
                Some(Type { head: Head::Variable(_), .. }) if step == 0 => {}
                Some(arg) => (of.head, of.dims) = (arg.head, of.dims.saturating_add(arg.dims)),
                None => {}
            }
        }
    }

    /// Follows each type parameter up through the superclasses to which it is handed on.
    fn aliases(&mut self, lineage: &[Raw]) -> Result<Vec<Vec<usize>>> {
        let mut groups = Vec::new();
        for (level, class) in lineage.iter().enumerate() {
            for mut variable in self.sources[class].variables.clone() {
                let mut group = vec![variable];
                for pair in lineage[level..].windows(2) {
                    self.count_part(0)?;
                    let given = self.sources[&pair[0]].superclass.as_ref().map(|(_, args)| args);
                    let Some(args) = given.filter(|args| !args.is_empty()) else { break };
                    for (arg, above) in args.iter().zip(self.sources[&pair[1]].variables.clone()) {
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

/// Orders the fields as each format does. `levels` has the class's own first.
fn lay_out(class: &mut Class, levels: Vec<Vec<Field>>) {
    let mut fields: Vec<_> = levels.into_iter().rev().flatten().collect();
    // Of two fields with one name, Kryo writes the subclass's first.
    class.kryo_order = (0..fields.len()).rev().collect();
    class.kryo_order.sort_by(|a, b| utf16::compare(&fields[*a].name, &fields[*b].name));

    let mut seen = HashMap::<_, usize>::new();
    for field in fields.iter_mut().rev() {
        let times = seen.entry(field.name.clone()).or_default();
        if *times > 0 {
            field.name.insert_str(0, &"super.".repeat(*times));
            field.json_name = None;
        }
        *times += 1;
    }
    let mut in_json: Vec<_> =
        fields.iter().enumerate().filter_map(|(i, f)| Some((f.json_name.as_ref()?, i))).collect();
    in_json.sort_by(|a, b| utf16::compare(a.0, b.0));
    class.json_order = in_json.iter().map(|(_, index)| *index).collect();
    class.members.extend(in_json.iter().map(|(name, index)| ((*name).clone(), *index)));
    class.members.extend(fields.iter().enumerate().map(|(index, f)| (f.name.clone(), index)));
    class.fields = fields;
}
