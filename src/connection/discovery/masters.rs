//! The master of each slot.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::connection::settings::Address;
use crate::connection::slot::SLOTS;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Masters {
    pub is_cluster: bool,
    /// In the order of their slots.
    ranges: Vec<(RangeInclusive<u16>, Address)>,
}

impl Masters {
    pub(super) fn one(address: Address) -> Self {
        Self { is_cluster: false, ranges: vec![(0..=SLOTS - 1, address)] }
    }

    pub(super) fn of_cluster(mut ranges: Vec<(RangeInclusive<u16>, Address)>) -> Self {
        ranges.sort_by_key(|(range, _)| *range.start());
        Self { is_cluster: true, ranges }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub(super) fn owner(&self, slot: u16) -> Option<&Address> {
        let at = self.ranges.partition_point(|(range, _)| *range.end() < slot);
        self.ranges.get(at).filter(|(range, _)| range.contains(&slot)).map(|(_, owner)| owner)
    }

    /// Each master, with one of its slots.
    pub(crate) fn all(&self) -> HashMap<&Address, u16> {
        self.ranges.iter().map(|(range, owner)| (owner, *range.start())).collect()
    }

    pub(crate) fn includes(&self, address: &Address) -> bool {
        self.ranges.iter().any(|(_, owner)| owner == address)
    }

    pub(crate) fn unserved_slots(&self) -> usize {
        usize::from(SLOTS).saturating_sub(self.ranges.iter().map(|(range, _)| range.len()).sum())
    }
}
