//! Sort mode's task, which keeps the entries that are due next at the head of the order list.
//!
//! Java's transfer takes each due entry out of that list with `LREM`, which searches from the head.
//! An entry far from the head costs Redis a pass over all that stand before it. Two moves prevent
//! that. To *promote* is to move the entries that are due soon to the head. To *re-sort* is to
//! replace the whole list with a copy in deadline order, which makes later entries cheap to find.
//!
//! `sort_loop` is the loop that promotes. It tells `resort_policy` what each promotion has cost, and
//! calls `resort` when the policy finds that a re-sort is worth its price.

mod resort;
mod resort_policy;
pub(super) mod sort_loop;
