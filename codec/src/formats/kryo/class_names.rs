//! Class tags by name. A payload spells a class out once, and then refers to it by number.

use smallvec::SmallVec;

use super::wire;
use crate::cursor::Cursor;
use crate::error::{Result, bail};
use crate::schema::class::ClassId;
use crate::schema::table::Table;

/// The tag of a class that is not registered. Its number follows and, the first time, its name.
pub const TAG: u8 = 1;

/// The classes that a payload has spelled out so far, by number. Most payloads have only a few.
pub type NamedClasses = SmallVec<[ClassId; 8]>;

/// Reads the number after [`TAG`]. If it is the count of classes so far, the name comes next.
#[inline]
pub fn read_number(input: &mut Cursor, count: usize) -> Result<usize> {
    let number = wire::read_u32(input)? as usize;
    if number > count {
        bail!("a class has a number that none was given");
    }
    Ok(number)
}

/// Writes the whole tag of `class`.
#[inline]
pub fn write(out: &mut Vec<u8>, named: &mut NamedClasses, table: &Table, class: ClassId) {
    if write_number(out, named, class) {
        match &table.class(class).marked_name {
            Some(name) if class.dims == 0 => out.extend_from_slice(name),
            _ => wire::write_name(out, &table.name(class)),
        }
    }
}

/// Writes [`TAG`] and the number. Returns true if the class is new, so that its name must follow.
#[inline]
pub fn write_number(out: &mut Vec<u8>, named: &mut NamedClasses, class: ClassId) -> bool {
    let earlier = named.iter().position(|other| *other == class);
    out.push(TAG);
    wire::write_u64(out, earlier.unwrap_or(named.len()) as u64);
    if earlier.is_none() {
        named.push(class);
    }
    earlier.is_none()
}
