//! The parts of a class file that bear on how its objects are serialized.
//!
//! The crate `cafebabe` parses the file. `signature`, `annotation` and `code` reduce its types, annotations
//! and bytecode to what we need, and `switches` keeps damaged bytecode away from it.

pub mod annotation;
pub mod code;
pub mod signature;
mod switches;

use cafebabe::attributes::{AttributeData, AttributeInfo};
use cafebabe::{FieldInfo, MethodInfo, ParseOptions};

use self::annotation::Annotations;
use self::code::{Step, Value};
use self::signature::Type;
use crate::error::{Result, error};

/// Access flags, as the JVM specification numbers them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flags(pub u16);

impl Flags {
    pub const PUBLIC: u16 = 0x1;
    pub const PRIVATE: u16 = 0x2;
    pub const PROTECTED: u16 = 0x4;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const TRANSIENT: u16 = 0x80;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ENUM: u16 = 0x4000;

    pub fn any(self, flags: u16) -> bool {
        self.0 & flags != 0
    }
}

#[derive(Debug)]
pub struct ClassFile {
    pub name: String,
    /// As the source has them, which differs from the file's own flags for a nested class.
    pub flags: Flags,
    /// Whether its objects belong to an object of the class around it.
    pub is_inner: bool,
    /// Type parameters, each with its bound.
    pub parameters: Vec<(String, Type)>,
    pub superclass: Option<Type>,
    pub interfaces: Vec<Type>,
    pub annotations: Annotations,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub flags: Flags,
    pub descriptor: String,
    pub erased: Type,
    pub generic: Type,
    pub annotations: Annotations,
    pub constant: Option<Value>,
}

#[derive(Debug)]
pub struct Method {
    pub name: String,
    pub flags: Flags,
    pub descriptor: String,
    /// None for `void`.
    pub result: Option<Type>,
    pub parameters: Vec<Parameter>,
    pub annotations: Annotations,
    /// Empty if it has none, or if it cannot be parsed.
    pub code: Vec<Step>,
}

#[derive(Debug, Default)]
pub struct Parameter {
    /// A class file has the name only if it was compiled with `javac -parameters`.
    pub name: Option<String>,
    pub annotations: Annotations,
}

pub struct Header {
    pub name: String,
    /// The superclass and the interfaces.
    pub parents: Vec<String>,
}

/// Whether to parse the code of methods, which is slow.
#[derive(PartialEq)]
enum Bytecode {
    Parse,
    Skip,
}

fn parse(bytes: &[u8], bytecode: Bytecode) -> Result<cafebabe::ClassFile<'_>> {
    let mut options = ParseOptions::default();
    cafebabe::parse_class_with_options(bytes, options.parse_bytecode(bytecode == Bytecode::Parse))
        .map_err(|cause| error!("it is not a class file: {cause}"))
}

/// Leaves the code out if it is damaged, since most of a schema needs none.
fn parse_with_code(bytes: &[u8]) -> Result<cafebabe::ClassFile<'_>> {
    let bare = parse(bytes, Bytecode::Skip)?;
    let mut attributes = bare.methods.iter().flat_map(|method| &method.attributes);
    let is_sound = attributes.all(|attribute| match &attribute.data {
        AttributeData::Code(data) => switches::are_sound(data.code),
        _ => true,
    });
    Ok(is_sound.then(|| parse(bytes, Bytecode::Parse).ok()).flatten().unwrap_or(bare))
}

pub fn header(bytes: &[u8]) -> Result<Header> {
    let file = parse(bytes, Bytecode::Skip)?;
    let parents = file.super_class.iter().chain(&file.interfaces);
    Ok(Header {
        name: file.this_class.replace('/', "."),
        parents: parents.map(|name| name.replace('/', ".")).collect(),
    })
}

fn signature_of<'f>(attributes: &'f [AttributeInfo]) -> Option<&'f str> {
    attributes.iter().find_map(|attribute| match &attribute.data {
        AttributeData::Signature(signature) => Some(&**signature),
        _ => None,
    })
}

impl ClassFile {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let file = parse_with_code(bytes)?;
        let nested = file.attributes.iter().find_map(|attribute| match &attribute.data {
            AttributeData::InnerClasses(all) => {
                all.iter().find(|entry| *entry.inner_class_info == *file.this_class)
            }
            _ => None,
        });
        let flags = Flags(nested.map_or(file.access_flags.bits(), |it| it.access_flags.bits()));
        let mut class = Self {
            name: file.this_class.replace('/', "."),
            flags,
            is_inner: nested.is_some() && !flags.any(Flags::STATIC),
            parameters: Vec::new(),
            superclass: file.super_class.as_deref().map(Type::class),
            interfaces: file.interfaces.iter().map(|name| Type::class(name)).collect(),
            annotations: Annotations::among(&file.attributes),
            fields: file.fields.iter().map(Field::new).collect::<Result<_>>()?,
            methods: file.methods.iter().map(Method::new).collect(),
        };
        if let Some(signature) = signature_of(&file.attributes) {
            let generic =
                signature::class(signature).ok_or_else(|| error!("its signature is malformed"))?;
            class.parameters = generic.parameters;
            class.superclass = Some(generic.superclass);
            // Some compilers list other interfaces in the signature than the class has.
            for interface in &mut class.interfaces {
                if let Some(found) = generic.interfaces.iter().find(|it| it.name == interface.name)
                {
                    *interface = found.clone();
                }
            }
        }
        Ok(class)
    }

    pub fn extends(&self, name: &str) -> bool {
        self.superclass.as_ref().is_some_and(|superclass| superclass.name == name)
    }

    pub fn is_record(&self) -> bool {
        self.extends("java.lang.Record")
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn method(&self, name: &str, descriptor: &str) -> Option<&Method> {
        self.methods.iter().find(|method| method.name == name && method.descriptor == descriptor)
    }

    pub fn initialiser(&self) -> Option<&Method> {
        self.method("<clinit>", "()V")
    }

    /// The annotations of the class, and of each of its members and their parameters.
    pub fn all_annotations(&mut self) -> Vec<&mut Annotations> {
        let mut all = vec![&mut self.annotations];
        all.extend(self.fields.iter_mut().map(|field| &mut field.annotations));
        for method in &mut self.methods {
            all.push(&mut method.annotations);
            all.extend(method.parameters.iter_mut().map(|parameter| &mut parameter.annotations));
        }
        all
    }
}

impl Field {
    fn new(field: &FieldInfo) -> Result<Self> {
        let descriptor = field.descriptor.to_string();
        let erased =
            signature::field(&descriptor).ok_or_else(|| error!("a field's type is malformed"))?;
        let generic = signature_of(&field.attributes).and_then(signature::field);
        Ok(Self {
            name: field.name.to_string(),
            flags: Flags(field.access_flags.bits()),
            descriptor,
            generic: generic.unwrap_or_else(|| erased.clone()),
            erased,
            annotations: Annotations::among(&field.attributes),
            constant: field.attributes.iter().find_map(|attribute| match &attribute.data {
                AttributeData::ConstantValue(constant) => Some(Value::from(constant)),
                _ => None,
            }),
        })
    }

    /// Whether the field is serialized, and so listed in a schema.
    pub fn is_stored(&self) -> bool {
        !self.flags.any(Flags::STATIC | Flags::TRANSIENT | Flags::SYNTHETIC)
    }
}

impl Method {
    fn new(method: &MethodInfo) -> Self {
        let descriptor = &method.descriptor;
        let erased = || signature::field(&descriptor.return_type.to_string());
        let mut parameters: Vec<_> =
            descriptor.parameters.iter().map(|_| Parameter::default()).collect();
        let mut code = Vec::new();
        for attribute in &method.attributes {
            match &attribute.data {
                AttributeData::Code(data) => {
                    code = data.bytecode.as_ref().map(code::steps).unwrap_or_default();
                }
                AttributeData::MethodParameters(entries) => {
                    for (parameter, entry) in parameters.iter_mut().zip(entries) {
                        parameter.name = entry.name.as_deref().map(str::to_owned);
                    }
                }
                AttributeData::RuntimeVisibleParameterAnnotations(entries) => {
                    // The parameters that a compiler adds come first, and may have no entry.
                    for (parameter, entry) in parameters.iter_mut().rev().zip(entries.iter().rev())
                    {
                        parameter.annotations = Annotations::new(&entry.annotations);
                    }
                }
                _ => {}
            }
        }
        Self {
            name: method.name.to_string(),
            flags: Flags(method.access_flags.bits()),
            descriptor: descriptor.to_string(),
            result: signature_of(&method.attributes).and_then(signature::result).or_else(erased),
            parameters,
            annotations: Annotations::among(&method.attributes),
            code,
        }
    }

    /// The descriptor without the result, which an overriding method may narrow.
    pub fn takes(&self) -> &str {
        self.descriptor.split_inclusive(')').next().unwrap_or_default()
    }
}
