//! Runs simple bytecode, to learn what an enum's constants hold and what a getter returns.
//!
//! The [`Interpreter`] follows forward jumps, and calls among a few given classes and the methods in `jdk`.
//! All else gives `Value::Unknown`.

mod jdk;

use std::collections::{BTreeMap, BTreeSet};

use super::classfile::code::{self, Condition, Dispatch, Member, Step, Value};
use super::classfile::{ClassFile, Field, Flags, Method};

const MAX_STEPS: usize = 500_000;
const MAX_CALLS: usize = 16;

/// A field, by the class that declares it and its name.
pub type FieldKey<'a> = (&'a str, &'a str);

struct Object<'a> {
    class: &'a str,
    fields: BTreeMap<FieldKey<'a>, Value>,
}

#[derive(Default)]
struct Frame {
    locals: BTreeMap<u16, Value>,
    stack: Vec<Value>,
}

impl Frame {
    fn take(&mut self, count: usize) -> Option<Vec<Value>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }
}

#[derive(Default)]
pub struct Interpreter<'a> {
    /// Whether a read-only view of a map counts as the map, although its class differs.
    pub sees_through_views: bool,
    classes: Vec<&'a ClassFile>,
    objects: Vec<Object<'a>>,
    statics: BTreeMap<FieldKey<'a>, Value>,
    /// The names of fields that code which was not followed may have set.
    invalidated: BTreeSet<&'a str>,
    first_read: Option<FieldKey<'a>>,
    steps: usize,
    depth: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(classes: impl IntoIterator<Item = &'a ClassFile>) -> Self {
        Self { classes: classes.into_iter().collect(), ..Self::default() }
    }

    /// Runs the static initialiser, as far as it can be followed.
    pub fn initialise(&mut self, class: &'a ClassFile) {
        if let Some(initialiser) = class.initialiser() {
            self.run(initialiser, Vec::new());
        }
    }

    /// An object whose fields are all unknown.
    pub fn object(&mut self, class: &'a str) -> Value {
        self.objects.push(Object { class, fields: BTreeMap::new() });
        Value::Object(self.objects.len() - 1)
    }

    pub fn static_field(&self, key: FieldKey<'a>) -> Value {
        self.statics.get(&key).cloned().unwrap_or(Value::Unknown)
    }

    pub fn get(&self, object: &Value, key: FieldKey<'a>) -> Value {
        let Value::Object(number) = object else { return Value::Unknown };
        let is_final = self.field(key).is_some_and(|(_, field)| field.flags.any(Flags::FINAL));
        let value = self.objects[*number].fields.get(&key);
        value
            .filter(|_| is_final || !self.invalidated.contains(key.1))
            .cloned()
            .unwrap_or(Value::Unknown)
    }

    pub fn set(&mut self, object: &Value, key: FieldKey<'a>, value: Value) {
        match object {
            Value::Object(number) => _ = self.objects[*number].fields.insert(key, value),
            _ => _ = self.invalidated.insert(key.1),
        }
    }

    /// The first field of an object that the code has read.
    pub fn first_read(&self) -> Option<FieldKey<'a>> {
        self.first_read
    }

    /// Whether any of the classes has this method.
    pub fn declares(&self, name: &str, descriptor: &str) -> bool {
        self.classes.iter().any(|class| class.method(name, descriptor).is_some())
    }

    /// Calls a method without parameters, as the object's class overrides it.
    pub fn call(&mut self, object: &Value, name: &str, descriptor: &str) -> Value {
        self.steps = 0;
        let member =
            Member { class: String::new(), name: name.into(), descriptor: descriptor.into() };
        self.invoke(Dispatch::Virtual, &member, vec![object.clone()])
    }

    /// The class and those of its superclasses that are at hand, nearest first.
    fn lineage(&self, name: &str) -> impl Iterator<Item = &'a ClassFile> {
        let find = |name: &str| self.classes.iter().copied().find(|class| class.name == name);
        std::iter::successors(find(name), move |class| find(&class.superclass.as_ref()?.name))
            .take(self.classes.len())
    }

    fn field(&self, (class, name): (&str, &str)) -> Option<(FieldKey<'a>, &'a Field)> {
        self.lineage(class).find_map(|class| {
            let field = class.field(name)?;
            Some(((&*class.name, &*field.name), field))
        })
    }

    fn key(&self, member: &'a Member) -> FieldKey<'a> {
        let named = (&*member.class, &*member.name);
        self.field(named).map_or(named, |(key, _)| key)
    }

    fn method(&self, class: &str, called: &Member) -> Option<&'a Method> {
        let own = |class: &'a ClassFile| class.method(&called.name, &called.descriptor);
        let mut lineage = self.lineage(class).peekable();
        let is_known = lineage.peek().is_some();
        lineage.take(if called.name == "<init>" { 1 } else { usize::MAX }).find_map(own).or_else(
            || {
                let interfaces =
                    self.classes.iter().copied().filter(|it| it.flags.any(Flags::INTERFACE));
                let mut defaults =
                    interfaces.filter_map(own).filter(|method| !method.code.is_empty());
                defaults.next().filter(|_| is_known && defaults.next().is_none())
            },
        )
    }

    fn invoke(&mut self, dispatch: Dispatch, called: &Member, args: Vec<Value>) -> Value {
        let class = match (dispatch, args.first()) {
            (Dispatch::Virtual, Some(Value::Object(number))) => self.objects[*number].class,
            (Dispatch::Virtual, _) => {
                if let Some(method) = self.method(&called.class, called) {
                    self.invalidate(&method.code);
                }
                return jdk::call(self, dispatch, called, &args);
            }
            _ => &called.class,
        };
        // A private method is called like any other, but nothing overrides it.
        let private = self.method(&called.class, called).filter(|it| it.flags.any(Flags::PRIVATE));
        match private.or_else(|| self.method(class, called)) {
            Some(method) => self.run(method, args),
            None => jdk::call(self, dispatch, called, &args),
        }
    }

    fn run(&mut self, method: &'a Method, args: Vec<Value>) -> Value {
        let receiver = (!method.flags.any(Flags::STATIC)).then_some('L');
        let letters = receiver.into_iter().chain(code::parameter_letters(&method.descriptor));
        let mut frame = Frame::default();
        let mut slot = 0_u16;
        for (letter, arg) in letters.zip(args) {
            frame.locals.insert(slot, arg);
            slot = slot.saturating_add(if matches!(letter, 'J' | 'D') { 2 } else { 1 });
        }
        let mut position = 0;
        while let Some(step) = method.code.get(position) {
            if let Step::Return = step {
                return frame.stack.pop().unwrap_or(Value::Unknown);
            }
            self.steps += 1;
            self.depth += 1;
            let in_limits = self.steps < MAX_STEPS && self.depth < MAX_CALLS;
            let next = if in_limits { self.step(step, position, &mut frame) } else { None };
            self.depth -= 1;
            let Some(next) = next else { break };
            position = next;
        }
        self.invalidate(method.code.get(position..).unwrap_or_default());
        Value::Unknown
    }

    /// Makes unknown every field that `code` may set, itself or through the methods that it calls. This
    /// is for code that cannot be followed.
    fn invalidate(&mut self, code: &'a [Step]) {
        let mut seen = BTreeSet::new();
        let mut pending = vec![code];
        while let Some(code) = pending.pop() {
            for step in code {
                match step {
                    Step::Put(field) => _ = self.invalidated.insert(&field.name),
                    // A constructor sets the fields of a new object only.
                    Step::Call(_, called) if called.name == "<init>" => {}
                    Step::Call(_, called) if seen.insert((&called.name, &called.descriptor)) => {
                        let own =
                            |class: &&'a ClassFile| class.method(&called.name, &called.descriptor);
                        pending.extend(self.classes.iter().filter_map(own).map(|it| &it.code[..]));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Gives the position of the next step, or `None` if this one cannot be followed.
    fn step(&mut self, step: &'a Step, position: usize, frame: &mut Frame) -> Option<usize> {
        let mut result = None;
        match step {
            Step::Push(value) => result = Some(value.clone()),
            Step::Load(slot) => result = Some(frame.locals.get(slot)?.clone()),
            Step::Store(slot) => _ = frame.locals.insert(*slot, frame.stack.pop()?),
            Step::Duplicate => result = Some(frame.stack.last()?.clone()),
            Step::Drop(count) => _ = frame.take(*count)?,
            Step::Obscure(count) => result = frame.take(*count).map(|_| Some(Value::Unknown))?,
            Step::New(class) if self.lineage(class).next().is_none() => {
                result = Some(Value::Unknown);
            }
            Step::New(class) => result = Some(self.object(class)),
            Step::Get(field) => {
                let key = self.key(field);
                self.first_read.get_or_insert(key);
                result = Some(self.get(&frame.stack.pop()?, key));
            }
            Step::Put(field) => {
                let value = frame.stack.pop()?;
                self.set(&frame.stack.pop()?, self.key(field), value);
            }
            Step::GetStatic(field) => {
                result = jdk::constant(field).or_else(|| Some(self.static_field(self.key(field))));
            }
            Step::PutStatic(field) => _ = self.statics.insert(self.key(field), frame.stack.pop()?),
            Step::Call(dispatch, called) => {
                let receiver = usize::from(*dispatch != Dispatch::Static);
                let args =
                    frame.take(receiver + code::parameter_letters(&called.descriptor).len())?;
                let value = self.invoke(*dispatch, called, args);
                result = (!called.descriptor.ends_with(")V")).then_some(value);
            }
            Step::Jump(Condition::Always, target) => return Some(*target),
            Step::Jump(condition, target) => {
                let taken = match (condition, frame.stack.pop()?) {
                    (_, Value::Unknown) => return None,
                    (Condition::Null, value) => value == Value::Null,
                    (Condition::NotNull, value) => value != Value::Null,
                    (_, Value::Int(number)) => (number == 0) == (*condition == Condition::Zero),
                    _ => return None,
                };
                return Some(if taken { *target } else { position + 1 });
            }
            Step::Return | Step::Unsupported => return None,
        }
        frame.stack.extend(result);
        Some(position + 1)
    }
}
