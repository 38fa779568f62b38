//! Which of a group's queues go first.

use crate::store::{NamePattern, Prefix};
use crate::{Error, Result};

/// Where one queue stands. Queues of a lower rank go first, and those of one rank share by weight.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub rank: usize,
    pub weight: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Priority {
    pub(super) order: Vec<Names>,
    pub(super) weights: Vec<(Names, u32)>,
}

/// The name of a queue, or a pattern for several.
#[derive(Clone, Debug)]
pub(super) struct Names {
    text: String,
    /// `None` if the text can only be a name.
    pattern: Option<NamePattern>,
}

impl Names {
    /// `is_name` says that a queue of the group has this very name.
    pub(super) fn parse(text: &str, is_name: bool) -> Result<Self> {
        let pattern = (!is_name).then(|| NamePattern::parse(text, &Prefix::default()));
        Ok(Self { text: text.to_owned(), pattern: pattern.transpose()? })
    }

    pub(super) fn include(&self, queue: &str) -> bool {
        self.text == queue || self.pattern.as_ref().is_some_and(|it| it.matches(queue))
    }

    pub(super) fn is_pattern(&self) -> bool {
        self.pattern.is_some() && self.text.contains(['*', '?', '['])
    }

    pub(super) fn not_in_group(&self) -> Error {
        let text = &self.text;
        Error::invalid(format_args!("{text:?} has a priority, but is no queue of the group"))
    }
}

impl Priority {
    pub(crate) fn of(&self, queue: &str) -> Standing {
        let weighted = position(self.weights.iter().map(|(names, _)| names), queue);
        Standing {
            rank: position(self.order.iter(), queue).unwrap_or(self.order.len()),
            weight: weighted.map_or(1, |at| self.weights[at].1),
        }
    }
}

/// The entry that has the queue's own name, or else the first pattern that matches it.
fn position<'a>(mut all: impl Iterator<Item = &'a Names> + Clone, queue: &str) -> Option<usize> {
    let exact = all.clone().position(|names| names.text == queue);
    exact.or_else(|| all.position(|names| names.include(queue)))
}
