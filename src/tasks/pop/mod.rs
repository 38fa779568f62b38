//! Serves `take` and `poll`: lines the callers up, pops for them, and puts back what none of them gets.

pub(crate) mod any_queue;
mod blocked_pop;
pub(crate) mod held_lists;
mod pop_loop;
mod pop_state;
pub(crate) mod popper;
pub(crate) mod put_back;
mod waiters;
