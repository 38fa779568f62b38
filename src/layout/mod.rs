//! The layout in Redis: key names, entries and scripts. `docs/architecture.md` describes it.

pub(crate) mod entry;
mod job;
mod keys;
mod pace;
pub(crate) mod scripts;

pub(crate) use self::job::Job;
pub(crate) use self::keys::{Keys, NAME_PATTERN, names_in};
pub(crate) use self::pace::Pace;

/// The most values that one script is given. Cloud proxies refuse 3,999 arguments.
pub(crate) const BATCH_VALUES: usize = 1000;
/// A batch ends with the value that passes this size.
pub(crate) const BATCH_BYTES: usize = 1 << 20;

/// Splits `items` into batches within both limits.
pub(crate) fn batches<I>(
    items: impl IntoIterator<Item = I>,
    size: impl Fn(&I) -> usize,
) -> impl Iterator<Item = Vec<I>> {
    let mut items = items.into_iter();
    std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_VALUES && bytes < BATCH_BYTES {
            let Some(item) = items.next() else { break };
            bytes += size(&item);
            batch.push(item);
        }
        Some(batch).filter(|batch| !batch.is_empty())
    })
}

/// One end of the ready list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Front,
    Back,
}

impl End {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Front => "front",
            Self::Back => "back",
        }
    }
}
