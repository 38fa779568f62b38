//! The classes that a payload has named so far, by their numbers.

use crate::schema::class::ClassId;
use crate::schema::jdk;

/// Most payloads name a few classes, and so need no allocation.
pub struct Names {
    first: [ClassId; 8],
    later: Vec<ClassId>,
    count: usize,
}

impl Names {
    #[inline]
    pub fn new() -> Self {
        Self { first: [jdk::OBJECT; 8], later: Vec::new(), count: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn push(&mut self, class: ClassId) {
        match self.first.get_mut(self.count) {
            Some(place) => *place = class,
            None => self.later.push(class),
        }
        self.count += 1;
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &ClassId> {
        self.first[..self.count.min(8)].iter().chain(&self.later)
    }
}
