//! Words that the commands and the dashboard share: the modes of the order list and what they cost
//! Java, counts, repairs, and commands that an operator can paste into a shell.

use indicatif::HumanCount;
use redisson_queue::OrderList;
use redisson_queue::inspect::{Finding, Repairs};

use super::terminal::escape_for_terminal;

pub const DROP_WARNING: &str = "\
With drop, Java's remove(value) returns false and the value is delivered anyway. Its size, contains,
peek and poll on the delayed queue see nothing. Java still offers, transfers and takes.";

pub const SORT_WARNING: &str = "\
Sort is not for a service whose Java cancels with removeIf or iterator().remove(). Those go by position,
and sorting moves the entries, so they can delete other values than the ones that they chose.
With sort, Java's peek, poll and iterator on the delayed queue no longer follow offer order. Its
remove(value), size and contains stay exact. A Rust service or `redisson-queue transfer` has to run to
do the sorting.";

pub fn mode_name(mode: OrderList) -> &'static str {
    match mode {
        OrderList::Drop => "drop",
        OrderList::Sort => "sort",
        _ => "keep",
    }
}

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

/// A warning for the first of these fields, which a search has asked for and no decoded value had.
pub fn describe_missing_field<'a>(
    mut fields: impl Iterator<Item = &'a str>,
    has_decoded_any: bool,
) -> Option<String> {
    let field = fields.next().filter(|_| has_decoded_any)?;
    Some(format!("no value that was read has the field {field}"))
}

/// What a repair has done.
pub fn describe_repairs(repairs: Repairs) -> String {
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

/// Puts the queue's name in place of the word QUEUE in the commands of a cure.
pub fn name_the_queue(finding: &mut Finding) {
    let Some(name) = finding.queue.as_deref().and_then(shell_word) else { return };
    let fill = |part: &str| match part.starts_with("redisson-queue ") {
        true => part.replacen("QUEUE", &name, 1),
        false => part.to_owned(),
    };
    finding.cure = finding.cure.split('`').map(fill).collect::<Vec<_>>().join("`");
}

/// Quotes `text` as one word of a shell command. `None` if it could not be shown between backticks
/// and pasted unchanged.
pub fn shell_word(text: &str) -> Option<String> {
    let survives =
        !text.starts_with('-') && !text.contains('`') && escape_for_terminal(text, &[]) == text;
    Some(shlex::try_quote(text).ok().filter(|_| survives)?.into_owned())
}
