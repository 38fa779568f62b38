//! Counts in words.

use indicatif::HumanCount;

pub fn number(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

/// With a noun whose plural ends in s.
pub fn counted(count: usize, noun: &str) -> String {
    counted_as(count, noun, &format!("{noun}s"))
}

pub fn counted_as(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", number(count), if count == 1 { one } else { many })
}
