//! Estimates where a numbered entry stands in the order list.
//!
//! Its position is its number, less the entries before it that have been removed. Our own removals are
//! counted exactly. Those of others are known at a few *landmarks*, which are entries that a read has seen
//! at some position, and are taken to be spread evenly in between.

const MOST_LANDMARKS: usize = 512;
/// How many words of the bit set share a count.
const BLOCK_WORDS: usize = 64;

/// A number, and some count that belongs to it.
type Point = (u32, i64);

#[derive(Default)]
pub(super) struct Positions {
    /// A bit for each number that we have removed ourselves.
    removed: Vec<u64>,
    removed_by_block: Vec<u32>,
    /// In the order of their numbers, each with how many entries before it others have removed.
    landmarks: Vec<Point>,
}

impl Positions {
    pub(super) fn estimate(&self, number: u32) -> usize {
        (self.not_removed_before(number) - interpolate(&self.landmarks, number)).max(0) as usize
    }

    pub(super) fn note_removed(&mut self, number: u32) {
        let (word, bit) = (number as usize / 64, 1 << (number % 64));
        if word >= self.removed.len() {
            self.removed.resize(word + 1, 0);
            self.removed_by_block.resize(word / BLOCK_WORDS + 1, 0);
        }
        self.removed_by_block[word / BLOCK_WORDS] += u32::from(self.removed[word] & bit == 0);
        self.removed[word] |= bit;
    }

    /// Takes in the numbers and positions that one read has seen. The first of them is at the list's head.
    pub(super) fn observe(&mut self, mut seen: Vec<(u32, usize)>) {
        seen.sort_unstable();
        seen.dedup();
        let by_others =
            |(number, position)| (number, self.not_removed_before(number) - position as i64);
        let fresh: Vec<Point> = seen.into_iter().map(by_others).collect();
        let error_at =
            |(number, count): &Point| (*number, count - interpolate(&self.landmarks, *number));
        let errors: Vec<Point> = fresh.iter().map(error_at).collect();

        // An older landmark still tells how the removals are spread between two fresh ones.
        let step = if self.landmarks.len() + fresh.len() > MOST_LANDMARKS { 2 } else { 1 };
        let corrected = self.landmarks.iter().step_by(step).filter_map(|&(number, count)| {
            let at = fresh.binary_search_by_key(&number, |point| point.0).err()?;
            let (before, after) = (fresh.get(at.checked_sub(1)?)?.1, fresh.get(at)?.1);
            Some((number, (count + interpolate(&errors, number)).min(after).max(before)))
        });
        let mut landmarks: Vec<Point> = corrected.collect();
        landmarks.extend(fresh);
        landmarks.sort_by_key(|point| point.0);
        self.landmarks = landmarks;
    }

    fn not_removed_before(&self, number: u32) -> i64 {
        let word = (number as usize / 64).min(self.removed.len());
        let block = word / BLOCK_WORDS;
        let in_blocks: u32 = self.removed_by_block[..block].iter().sum();
        let in_words: u32 =
            self.removed[block * BLOCK_WORDS..word].iter().map(|it| it.count_ones()).sum();
        let in_word =
            self.removed.get(word).map_or(0, |it| (it & ((1 << (number % 64)) - 1)).count_ones());
        i64::from(number) - i64::from(in_blocks + in_words + in_word)
    }
}

/// The count at `number`, on a straight line between its neighbours among `points`.
fn interpolate(points: &[Point], number: u32) -> i64 {
    let at = points.partition_point(|point| point.0 < number);
    match (at.checked_sub(1).map(|before| points[before]), points.get(at)) {
        (Some((low, from)), Some(&(high, to))) => {
            from + (to - from) * i64::from(number - low) / i64::from(high - low)
        }
        (Some((_, count)), None) | (None, Some(&(_, count))) => count,
        (None, None) => 0,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn estimates_are_exact_after_our_own_removals_and_where_others_have_been_seen(
            ours in prop::collection::btree_set(0..9000u32, 0..300),
            theirs in prop::collection::btree_set(0..9000u32, 0..300),
            probed in prop::collection::vec(0..8000usize, 0..20),
        ) {
            let mut positions = Positions::default();
            let mut list: Vec<u32> = (0..9000).filter(|it| !ours.contains(it)).collect();
            ours.iter().chain(&ours).for_each(|number| positions.note_removed(*number));
            for position in (0..list.len()).step_by(61) {
                prop_assert_eq!(positions.estimate(list[position]), position);
            }

            list.retain(|it| !theirs.contains(it));
            for half in probed.chunks(10) {
                positions.observe([0, list.len() - 1].iter().chain(half).map(|at| (list[*at], *at)).collect());
                for position in half {
                    prop_assert_eq!(positions.estimate(list[*position]), *position);
                }
            }
        }
    }
}
