//! Bytecode, reduced to the few kinds of step that constructors and getters are made of.

use cafebabe::bytecode::{ByteCode, Opcode};
use cafebabe::constant_pool::{LiteralConstant, Loadable, MemberRef};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unknown,
    Null,
    /// Any primitive but `float` and `double`.
    Int(i64),
    /// A boxed `Int`, with the letter of its type in descriptors.
    Boxed(char, i64),
    Text(String),
    /// An object that the evaluation made, by its number.
    Object(usize),
    /// A marker that stands for any value but null. Put in a field, it shows whether a getter returns
    /// that field unchanged.
    Tracer,
}

impl From<&LiteralConstant<'_>> for Value {
    fn from(constant: &LiteralConstant) -> Self {
        match constant {
            LiteralConstant::Integer(number) => Self::Int((*number).into()),
            LiteralConstant::Long(number) => Self::Int(*number),
            LiteralConstant::String(text) => Self::Text(text.to_string()),
            _ => Self::Unknown,
        }
    }
}

#[derive(Debug)]
pub struct Member {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dispatch {
    Static,
    /// To the method that is named: a constructor, a private method or one of `super`.
    Exact,
    Virtual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Always,
    Null,
    NotNull,
    Zero,
    NotZero,
}

#[derive(Debug)]
pub enum Step {
    Push(Value),
    Load(u16),
    Store(u16),
    Duplicate,
    /// Takes this many values off the stack.
    Drop(usize),
    /// Replaces this many values with one that is unknown.
    Obscure(usize),
    New(String),
    Get(Member),
    Put(Member),
    GetStatic(Member),
    PutStatic(Member),
    Call(Dispatch, Member),
    /// Goes forward to the step with this index.
    Jump(Condition, usize),
    Return,
    Unsupported,
}

/// The first letter of each parameter in a method's descriptor, with `L` for arrays too.
pub fn parameter_letters(descriptor: &str) -> Vec<char> {
    let mut letters = Vec::new();
    let mut rest = descriptor.chars().skip(1);
    let mut in_array = false;
    while let Some(letter) = rest.next().filter(|letter| *letter != ')') {
        if letter == 'L' {
            rest.find(|next| *next == ';');
        }
        if letter != '[' {
            letters.push(if in_array { 'L' } else { letter });
        }
        in_array = letter == '[';
    }
    letters
}

fn member(reference: &MemberRef) -> Member {
    Member {
        class: reference.class_name.replace('/', "."),
        name: reference.name_and_type.name.to_string(),
        descriptor: reference.name_and_type.descriptor.to_string(),
    }
}

pub fn steps(code: &ByteCode) -> Vec<Step> {
    let step = |(offset, opcode): &(usize, Opcode)| {
        let jump = |condition, distance: i32| {
            let forward = usize::try_from(distance).ok().filter(|distance| *distance > 0);
            let target = forward.and_then(|distance| code.get_opcode_index(offset + distance));
            target.map_or(Step::Unsupported, |target| Step::Jump(condition, target))
        };
        match opcode {
            Opcode::Goto(distance) => jump(Condition::Always, *distance),
            Opcode::Ifnull(distance) => jump(Condition::Null, *distance),
            Opcode::Ifnonnull(distance) => jump(Condition::NotNull, *distance),
            Opcode::Ifeq(distance) => jump(Condition::Zero, *distance),
            Opcode::Ifne(distance) => jump(Condition::NotZero, *distance),
            other => constant(other).map_or_else(|| plain_step(other), Step::Push),
        }
    };
    code.opcodes.iter().map(step).collect()
}

fn constant(opcode: &Opcode) -> Option<Value> {
    use Opcode::*;
    Some(match opcode {
        AconstNull => Value::Null,
        IconstM1 => Value::Int(-1),
        Iconst0 | Lconst0 => Value::Int(0),
        Iconst1 | Lconst1 => Value::Int(1),
        Iconst2 => Value::Int(2),
        Iconst3 => Value::Int(3),
        Iconst4 => Value::Int(4),
        Iconst5 => Value::Int(5),
        Bipush(number) => Value::Int((*number).into()),
        Sipush(number) => Value::Int((*number).into()),
        Ldc(loaded) | LdcW(loaded) | Ldc2W(loaded) => match loaded {
            Loadable::LiteralConstant(constant) => constant.into(),
            _ => Value::Unknown,
        },
        Fconst0 | Fconst1 | Fconst2 | Dconst0 | Dconst1 => Value::Unknown,
        _ => return None,
    })
}

fn plain_step(opcode: &Opcode) -> Step {
    use Opcode::*;
    match opcode {
        Aload(slot) | Iload(slot) | Lload(slot) | Fload(slot) | Dload(slot) => Step::Load(*slot),
        Astore(slot) | Istore(slot) | Lstore(slot) | Fstore(slot) | Dstore(slot) => {
            Step::Store(*slot)
        }
        Dup => Step::Duplicate,
        Nop | Checkcast(_) | I2l => Step::Drop(0),
        Pop => Step::Drop(1),
        Aastore | Bastore | Castore | Sastore | Iastore | Lastore | Fastore | Dastore => {
            Step::Drop(3)
        }
        Newarray(_) | Anewarray(_) | Arraylength | I2b | I2c | I2s | I2f | I2d | L2i | L2d => {
            Step::Obscure(1)
        }
        Iadd | Isub | Imul | Idiv | Ishl | Ior | Iand | Ladd | Lsub | Lmul | Ldiv | Lshl | Lor
        | Aaload => Step::Obscure(2),
        Invokedynamic(call) => {
            Step::Obscure(parameter_letters(&call.name_and_type.descriptor).len())
        }
        New(class) => Step::New(class.replace('/', ".")),
        Getfield(field) => Step::Get(member(field)),
        Putfield(field) => Step::Put(member(field)),
        Getstatic(field) => Step::GetStatic(member(field)),
        Putstatic(field) => Step::PutStatic(member(field)),
        Invokestatic(method) => Step::Call(Dispatch::Static, member(method)),
        Invokespecial(method) => Step::Call(Dispatch::Exact, member(method)),
        Invokevirtual(method) | Invokeinterface(method, _) => {
            Step::Call(Dispatch::Virtual, member(method))
        }
        Return | Areturn | Ireturn | Lreturn | Freturn | Dreturn => Step::Return,
        _ => Step::Unsupported,
    }
}
