//! What a class file says about how its objects are serialized.

use anyhow::{Context, Result, anyhow, bail};
use cafebabe::attributes::{Annotation, AnnotationElementValue, AttributeData, AttributeInfo};
use cafebabe::bytecode::Opcode;
use cafebabe::{ClassAccessFlags, ClassFile, FieldAccessFlags, FieldInfo, ParseOptions};

use super::signature::{self, Type};

const KRYO: &str = "com/esotericsoftware/kryo/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClassKind {
    Open,
    Final,
    Abstract,
    Interface,
    Record,
    Enum,
    /// A class that cannot be described, with the reason.
    Opaque(&'static str),
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub kind: ClassKind,
    /// Type parameters, each with its bound.
    pub parameters: Vec<(String, Type)>,
    pub superclass: Option<Type>,
    pub interfaces: Vec<String>,
    pub fields: Vec<Field>,
    /// An enum's constants in order, each with the class of its body if it has one.
    pub constants: Vec<(String, Option<String>)>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub declared: Type,
    /// None if Jackson leaves the field out.
    pub json_name: Option<String>,
}

/// Whether to parse the code of methods, which is slow and which only an enum needs.
#[derive(PartialEq)]
enum Bytecode {
    Parse,
    Skip,
}

fn parse(bytes: &[u8], bytecode: Bytecode) -> Result<ClassFile<'_>> {
    let mut options = ParseOptions::default();
    cafebabe::parse_class_with_options(bytes, options.parse_bytecode(bytecode == Bytecode::Parse))
        .map_err(|cause| anyhow!("it is not a class file: {cause}"))
}

pub struct Header {
    pub name: String,
    /// The superclass and the interfaces.
    pub parents: Vec<String>,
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

/// The first annotation whose class has `part` in its name.
fn annotation<'f, 'a>(
    attributes: &'f [AttributeInfo<'a>],
    part: &str,
) -> Option<&'f Annotation<'a>> {
    attributes.iter().find_map(|attribute| match &attribute.data {
        AttributeData::RuntimeVisibleAnnotations(all) => {
            all.iter().find(|annotation| annotation.type_descriptor.to_string().contains(part))
        }
        _ => None,
    })
}

impl Class {
    pub fn missing(name: &str) -> Self {
        Self::new(name, ClassKind::Opaque("was not found (add its jar with --with)"))
    }

    fn new(name: &str, kind: ClassKind) -> Self {
        Self {
            name: name.replace('/', "."),
            kind,
            parameters: Vec::new(),
            superclass: None,
            interfaces: Vec::new(),
            fields: Vec::new(),
            constants: Vec::new(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let file = parse(bytes, Bytecode::Skip)?;
        let skipped =
            FieldAccessFlags::STATIC | FieldAccessFlags::TRANSIENT | FieldAccessFlags::SYNTHETIC;
        let fields: Vec<_> =
            file.fields.iter().filter(|field| !field.access_flags.intersects(skipped)).collect();
        let custom = file.interfaces.iter().any(|name| name.starts_with(KRYO))
            || annotation(&file.attributes, KRYO).is_some()
            || fields.iter().any(|field| annotation(&field.attributes, KRYO).is_some());
        let has = |flag| file.access_flags.contains(flag);
        let kind = match file.super_class.as_deref() {
            _ if custom => {
                return Ok(Self::new(
                    &file.this_class,
                    ClassKind::Opaque("customises how Kryo writes it"),
                ));
            }
            Some("java/lang/Enum") => ClassKind::Enum,
            Some("java/lang/Record") => ClassKind::Record,
            _ if has(ClassAccessFlags::INTERFACE) => ClassKind::Interface,
            _ if has(ClassAccessFlags::ABSTRACT) => ClassKind::Abstract,
            _ if has(ClassAccessFlags::FINAL) => ClassKind::Final,
            _ => ClassKind::Open,
        };
        let mut class = Self::new(&file.this_class, kind);
        class.interfaces = file.interfaces.iter().map(|name| name.replace('/', ".")).collect();
        if kind == ClassKind::Enum {
            class.constants = constants(&parse(bytes, Bytecode::Parse)?)?;
            return Ok(class);
        }
        class.superclass = file.super_class.as_deref().map(Type::class);
        if let Some(signature) = signature_of(&file.attributes) {
            let (parameters, superclass) =
                signature::class(signature).context("its signature is malformed")?;
            class.parameters = parameters;
            class.superclass = Some(superclass);
        }
        class.superclass.take_if(|superclass| {
            matches!(&*superclass.name, "java.lang.Object" | "java.lang.Record")
        });
        class.fields = fields.into_iter().map(|field| class.field(field)).collect::<Result<_>>()?;
        Ok(class)
    }

    fn field(&self, field: &FieldInfo) -> Result<Field> {
        let generic = signature_of(&field.attributes)
            .and_then(signature::field)
            .filter(|declared| self.is_in_scope(declared));
        let declared = generic.or_else(|| signature::field(&field.descriptor.to_string()));
        let value = |name| {
            annotation(&field.attributes, name)
                .map(|found| found.elements.iter().find(|e| e.name == "value").map(|e| &e.value))
        };
        let json_name = match (value("/annotation/JsonIgnore;"), value("/annotation/JsonProperty;"))
        {
            (Some(None | Some(AnnotationElementValue::BooleanConstant(1))), _) => None,
            (_, Some(Some(AnnotationElementValue::StringConstant(name)))) if !name.is_empty() => {
                Some(name.to_string())
            }
            _ => Some(field.name.to_string()),
        };
        Ok(Field {
            name: field.name.to_string(),
            declared: declared.context("a field's type is malformed")?,
            json_name,
        })
    }

    /// An inner class may use the type variables of the class around it.
    fn is_in_scope(&self, of: &Type) -> bool {
        let is_variable = !of.is_class && of.name.starts_with(char::is_uppercase);
        (!is_variable || self.parameters.iter().any(|(name, _)| *name == of.name))
            && of.args.iter().all(|arg| self.is_in_scope(arg))
    }

    /// The classes whose objects this one may hold.
    pub fn held_types(&self) -> Vec<String> {
        let mut found = Vec::new();
        let bounds = self.parameters.iter().map(|(_, bound)| bound);
        let given = self.superclass.iter().flat_map(|superclass| &superclass.args);
        for held in self.fields.iter().map(|field| &field.declared).chain(bounds).chain(given) {
            held.classes(&mut found);
        }
        found
    }
}

/// Only the code that makes the constants shows their order, and which of them have a body.
fn constants(file: &ClassFile) -> Result<Vec<(String, Option<String>)>> {
    let declared: Vec<_> = file
        .fields
        .iter()
        .filter(|field| field.access_flags.contains(FieldAccessFlags::ENUM))
        .map(|field| &field.name)
        .collect();
    let initialiser = file
        .methods
        .iter()
        .filter(|method| method.name == "<clinit>")
        .flat_map(|method| &method.attributes);
    let code = initialiser.filter_map(|attribute| match &attribute.data {
        AttributeData::Code(code) => code.bytecode.as_ref(),
        _ => None,
    });
    let mut constants = Vec::new();
    let mut made = None;
    for (_, opcode) in code.flat_map(|code| &code.opcodes) {
        match opcode {
            Opcode::New(class) if class.starts_with(&*file.this_class) => {
                _ = made.get_or_insert(class)
            }
            Opcode::Putstatic(field) if declared.contains(&&field.name_and_type.name) => {
                let body = made.take().filter(|class| ***class != *file.this_class);
                constants.push((
                    field.name_and_type.name.to_string(),
                    body.map(|class| class.replace('/', ".")),
                ));
            }
            _ => {}
        }
    }
    if constants.len() != declared.len() {
        bail!("the order of its constants cannot be told");
    }
    Ok(constants)
}
