//! The bytes that give the JDK's object stream its structure.

pub const NULL: u8 = 0x70;
pub const REFERENCE: u8 = 0x71;
pub const CLASS_DESCRIPTOR: u8 = 0x72;
pub const OBJECT: u8 = 0x73;
pub const STRING: u8 = 0x74;
pub const ARRAY: u8 = 0x75;
pub const CLASS: u8 = 0x76;
pub const BLOCK: u8 = 0x77;
pub const END_BLOCK: u8 = 0x78;
pub const LONG_BLOCK: u8 = 0x7a;
pub const LONG_STRING: u8 = 0x7c;
pub const ENUM: u8 = 0x7e;

pub const FIRST_HANDLE: u32 = 0x7e_0000;

// The flags of a descriptor.
pub const HAS_WRITE_OBJECT: u8 = 0x01;
pub const SERIALIZABLE: u8 = 0x02;
pub const EXTERNALIZABLE: u8 = 0x04;
pub const IN_BLOCKS: u8 = 0x08;
pub const IS_ENUM: u8 = 0x10;
