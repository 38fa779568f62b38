//! What a repair has done, in words.

use redisson_queue::inspect::Repairs;

use super::counts::counted_as;

pub fn describe(repairs: Repairs) -> String {
    const ENTRIES: [&str; 2] = ["entry", "entries"];
    let parts = [
        (repairs.rewritten, ENTRIES, "rewritten for every Redisson to read, under a new ticket"),
        (repairs.junk_set_aside, ["junk entry", "junk entries"], "set aside"),
        (repairs.rescored, ENTRIES, "rescored"),
        (repairs.listed, ENTRIES, "added to the order list"),
        (repairs.unlisted, ENTRIES, "dropped from the order list"),
        (repairs.recovered, ["stranded value", "stranded values"], "recovered"),
        (repairs.rows_dropped, ["row", "rows"], "without a value dropped"),
    ];
    let done = parts.into_iter().filter(|(count, ..)| *count > 0);
    let in_words = |(count, [one, many], what): (usize, [&str; 2], &str)| {
        format!("{} {what}", counted_as(count, one, many))
    };
    done.map(in_words).collect::<Vec<_>>().join("; ")
}
