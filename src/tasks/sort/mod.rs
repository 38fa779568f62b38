//! Sort mode's task, which keeps the entries that are due next at the head of the order list.

mod resort;
mod resort_policy;
pub(crate) mod sorter;
