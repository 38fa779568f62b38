//! What Java serialization and Marshalling need to know of a class.

use super::bytecode::Interpreter;
use super::classfile::code::Value;
use super::classfile::{ClassFile, Flags};
use super::hierarchy::Hierarchy;
use super::jdk;
use crate::schema::table::Serial;

/// The flags that count toward a computed `serialVersionUID`.
const CLASS_FLAGS: u16 = Flags::PUBLIC | Flags::FINAL | Flags::INTERFACE | Flags::ABSTRACT;
const FIELD_FLAGS: u16 = 0x00df;
const METHOD_FLAGS: u16 = 0x0d3f;

/// The class's `serialVersionUID`, or why Rust cannot write the class. None if it is not `Serializable`.
pub fn describe(hierarchy: &Hierarchy) -> Option<Serial> {
    if !hierarchy.names().any(jdk::is_serializable) {
        return None;
    }
    Some(match (refusal(hierarchy), uid(&hierarchy.class)) {
        (Some(reason), _) => Serial::Refused(reason.to_owned()),
        (None, Some(uid)) => Serial::Version(uid),
        (None, None) => {
            Serial::Refused("computes its serialVersionUID when it is loaded".to_owned())
        }
    })
}

/// Why the class is not serialized field by field, if it is not.
fn refusal(hierarchy: &Hierarchy) -> Option<&'static str> {
    let class = &*hierarchy.class;
    let replaces = hierarchy.lineage().any(|(_, file)| {
        file.method("writeReplace", "()Ljava/lang/Object;").is_some_and(|method| {
            let is_inherited = !method.flags.any(Flags::PRIVATE);
            !method.flags.any(Flags::STATIC) && (is_inherited || file.name == class.name)
        })
    });
    let writes = class.method("writeObject", "(Ljava/io/ObjectOutputStream;)V");
    if replaces {
        Some("has a writeReplace method")
    } else if class.is_record() {
        None
    } else if hierarchy.has("java.io.Externalizable") {
        Some("is Externalizable")
    } else if writes.is_some_and(|it| it.flags.any(Flags::PRIVATE) && !it.flags.any(Flags::STATIC))
    {
        Some("has a writeObject method")
    } else if class.field("serialPersistentFields").is_some_and(|it| it.flags.any(Flags::STATIC)) {
        Some("has serialPersistentFields")
    } else {
        None
    }
}

fn uid(class: &ClassFile) -> Option<i64> {
    let declared = class.field("serialVersionUID").filter(|field| {
        // Java widens a smaller integer, and takes no notice of a field of any other type.
        let is_integer = matches!(&*field.descriptor, "J" | "I" | "S" | "C" | "B");
        is_integer && field.flags.any(Flags::STATIC) && field.flags.any(Flags::FINAL)
    });
    let Some(field) = declared else {
        return Some(if class.is_record() { 0 } else { computed_uid(class) });
    };
    let value = field.constant.clone().unwrap_or_else(|| {
        let mut interpreter = Interpreter::new([class]);
        interpreter.initialise(class);
        interpreter.static_field((&class.name, &field.name))
    });
    if let Value::Int(uid) = value { Some(uid) } else { None }
}

/// The `serialVersionUID` of a class that declares none, by section 4.6 of the Java Object Serialization
/// Specification.
fn computed_uid(class: &ClassFile) -> i64 {
    let utf16 = |text: &str| text.encode_utf16().collect::<Vec<_>>();
    let mut digest = Digest::default();
    digest.text(&class.name);
    digest.flags(class.flags.0 & CLASS_FLAGS);

    let mut interfaces: Vec<_> = class.interfaces.iter().map(|it| &it.name).collect();
    interfaces.sort_by_key(|name| utf16(name));
    for name in interfaces {
        digest.text(name);
    }

    let mut fields: Vec<_> = class.fields.iter().collect();
    fields.sort_by_key(|field| utf16(&field.name));
    for field in fields {
        if !field.flags.any(Flags::PRIVATE) || !field.flags.any(Flags::STATIC | Flags::TRANSIENT) {
            digest.member(&field.name, field.flags.0 & FIELD_FLAGS, &field.descriptor);
        }
    }

    if class.initialiser().is_some() {
        digest.member("<clinit>", Flags::STATIC, "()V");
    }
    let mut methods: Vec<_> = class.methods.iter().collect();
    methods.retain(|method| method.name != "<clinit>" && !method.flags.any(Flags::PRIVATE));
    methods.sort_by_key(|it| (it.name != "<init>", utf16(&it.name), utf16(&it.descriptor)));
    for method in methods {
        let descriptor = method.descriptor.replace('/', ".");
        digest.member(&method.name, method.flags.0 & METHOD_FLAGS, &descriptor);
    }
    let hash = digest.0.digest().bytes();
    i64::from_le_bytes(std::array::from_fn(|position| hash[position]))
}

/// SHA-1 of what a `DataOutputStream` would write.
#[derive(Default)]
struct Digest(sha1_smol::Sha1);

impl Digest {
    fn flags(&mut self, flags: u16) {
        self.0.update(&u32::from(flags).to_be_bytes());
    }

    fn text(&mut self, text: &str) {
        let bytes = cesu8::to_java_cesu8(text);
        self.0.update(&(bytes.len() as u16).to_be_bytes());
        self.0.update(&bytes);
    }

    fn member(&mut self, name: &str, flags: u16, descriptor: &str) {
        self.text(name);
        self.flags(flags);
        self.text(descriptor);
    }
}
