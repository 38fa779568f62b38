//! What the modes of the order list are called, and what they cost Java.

use redisson_queue::OrderList;

pub const DROP_WARNING: &str = "\
With drop, Java's remove(value) returns false and the value is delivered anyway. Its size, contains,
peek and poll on the delayed queue see nothing. Java still offers, transfers and takes.";

pub const SORT_WARNING: &str = "\
Sort is not for a service whose Java cancels with removeIf or iterator().remove(). Those go by position,
and sorting moves the entries, so they can delete other values than the ones that they chose.
With sort, Java's peek, poll and iterator on the delayed queue no longer follow offer order. Its
remove(value), size and contains stay exact. A Rust service or `redisson-queue transfer` has to run to
do the sorting.";

pub fn name(mode: OrderList) -> &'static str {
    match mode {
        OrderList::Drop => "drop",
        OrderList::Sort => "sort",
        _ => "keep",
    }
}
