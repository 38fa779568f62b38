//! Reads the tag of a class, whether it stands before a value or is the value of a `Class`.

use super::{MAP_VIEW, Reader, Tag, VIEW};
use crate::cursor::Cursor;
use crate::error::{Result, bail, error};
use crate::formats::jackson::looks_like_class;
use crate::formats::kryo::{FIRST_ID, REGISTERED, class_names, wire};
use crate::schema::class::ClassId;
use crate::schema::jdk;
use crate::schema::table::is_class_name;
use crate::tree::{Data, Span};

/// A class that the payload has spelled out.
#[derive(Clone, Copy)]
pub struct Named<'r> {
    /// `None` while it has only been the value of a `Class`, which need not be in the table.
    class: Option<ClassId>,
    name_at: Cursor<'r>,
}

impl Reader<'_, '_> {
    pub fn tag(&mut self, declared: ClassId) -> Result<Option<ClassId>> {
        let tag = wire::read_u32(&mut self.input)? as usize;
        self.last_tag = Tag { id: tag, name_number: 0 };
        let Some(id) = tag.checked_sub(FIRST_ID) else {
            return if tag == 0 { Ok(None) } else { self.named_class(declared).map(Some) };
        };
        let Some(position) = id.checked_sub(REGISTERED.len()) else {
            return Ok(Some(REGISTERED[id]));
        };
        match self.codec.allowed.get(position) {
            Some(allowed) => self.class_or_stand_in(&allowed.name, declared).map(Some),
            None => bail!(
                "a class has an unknown tag: this is not Kryo5, or Java's schema or options differ from ours"
            ),
        }
    }

    fn named_class(&mut self, declared: ClassId) -> Result<ClassId> {
        let number = class_names::read_number(&mut self.input, self.named.len())?;
        self.last_tag.name_number = number;
        match self.named.get(number) {
            Some(Named { class: Some(class), .. }) => return Ok(*class),
            Some(_) => {}
            None => {
                let mut ahead = self.input;
                if let Some(class) =
                    self.tree.table.by_marked_name.get(wire::read_marked_ascii(&mut ahead)?)
                {
                    self.named.push(Named { class: Some(*class), name_at: self.input });
                    self.input = ahead;
                    return Ok(*class);
                }
            }
        }
        let stored = self.name(number)?;
        let name = self.tree.str(stored);
        // Past the first class, a reader that has lost its place takes content for a name.
        let may_be_content = number > 0 && !looks_like_class(name);
        let class = self.class_or_stand_in(name, declared).map_err(|cause| {
            if may_be_content { error!("a class is not in the schema") } else { cause }
        })?;
        self.tree.text.truncate(stored.range().start);
        self.named[number].class = Some(class);
        Ok(class)
    }

    /// Stores the name of the class with this number. That of a new class comes next in the input.
    fn name(&mut self, number: usize) -> Result<Span> {
        let start = self.tree.text.len();
        match self.named.get(number).copied() {
            Some(mut named) => wire::read_string(&mut named.name_at, &mut self.tree.text)?,
            None => {
                self.named.push(Named { class: None, name_at: self.input });
                wire::read_string(&mut self.input, &mut self.tree.text)?
            }
        };
        Ok(Span::new(start, self.tree.text.len()))
    }

    /// A `Class` is written as the tag of that class.
    pub fn class_value(&mut self) -> Result<Data> {
        let table = self.tree.table;
        let tag = wire::read_u32(&mut self.input)? as usize;
        let name = match tag.checked_sub(FIRST_ID) {
            None if tag == 0 => return Ok(Data::Null),
            None => {
                let number = class_names::read_number(&mut self.input, self.named.len())?;
                self.name(number)?
            }
            Some(id) if id < REGISTERED.len() => {
                // A primitive type shares its tag with its box, so a flag follows.
                let class = match jdk::unboxed(REGISTERED[id]) {
                    Some(primitive) if self.input.boolean()? => primitive,
                    _ => REGISTERED[id],
                };
                self.tree.store(&table.name(class))
            }
            Some(id) => match self.codec.allowed.get(id - REGISTERED.len()) {
                Some(allowed) => self.tree.store(&allowed.name),
                None => bail!("a Class has an unknown tag"),
            },
        };
        if !is_class_name(self.tree.str(name)) {
            bail!("a Class has no name of a class");
        }
        Ok(Data::Str(name))
    }

    /// A class that is not in the table can still be read if it is a view, or a kind of `Date`.
    fn class_or_stand_in(&self, name: &str, declared: ClassId) -> Result<ClassId> {
        match self.tree.table.find(name) {
            Some(class) => Ok(class),
            None if jdk::is_view(name) => Ok(if name.ends_with("Map") { MAP_VIEW } else { VIEW }),
            None if declared == jdk::DATE => Ok(jdk::DATE),
            None => Err(self.tree.table.unknown(name)),
        }
    }
}
