//! Serves `take` and `poll`: lines the callers up, pops for them, and puts back what none of them gets.
//!
//! A call enters at `popper`, or at `any_queue` if it takes from several queues, and joins the line
//! in `waiters`. One `pop_loop` pops for the whole line, and shares `pop_state` with the callers.
//! While that loop waits in `BLMOVE`, `blocked_pop` serves the callers whose time is up.
//!
//! A popped value stays in one of the `held_lists` in Redis until its caller has it. Where Redis
//! holds no copy, as with `at_most_once`, `put_back` pushes back a value that reaches no caller.

pub(super) mod any_queue;
mod blocked_pop;
pub(super) mod held_lists;
mod pop_loop;
mod pop_state;
pub(super) mod popper;
pub(super) mod put_back;
mod waiters;
