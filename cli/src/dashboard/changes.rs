//! What an operator can do with `--allow-changes`.

use redisson_queue::inspect::{
    self, Inspector, JobId, Problem, Repairs, Selection, Severity, State,
};
use redisson_queue::{OrderList, Rate, Result};

use super::state::notices::Notice;
use crate::output::wording::{counted, counted_as, describe_repairs, mode_name, number};

pub const MODES: [OrderList; 3] = [OrderList::Keep, OrderList::Sort, OrderList::Drop];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Deliver,
    Reschedule,
    Cancel,
    /// Cancels a job that is running.
    Stop,
    Retry,
    Purge,
    Pause,
    Resume,
    Limit,
    Mode,
    Repair,
}

/// Each action, its name in a URL, and its label, in the order of the variants.
const ACTIONS: [(Action, &str, &str); 11] = [
    (Action::Deliver, "deliver", "Deliver now"),
    (Action::Reschedule, "reschedule", "Reschedule"),
    (Action::Cancel, "cancel", "Cancel"),
    (Action::Stop, "stop", "Cancel running job"),
    (Action::Retry, "retry", "Retry"),
    (Action::Purge, "purge", "Purge"),
    (Action::Pause, "pause", "Pause"),
    (Action::Resume, "resume", "Resume"),
    (Action::Limit, "limit", "Rate limit"),
    (Action::Mode, "mode", "Order list"),
    (Action::Repair, "repair", "Repair"),
];

impl Action {
    pub fn named(name: &str) -> Option<Self> {
        ACTIONS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        ACTIONS[self as usize].1
    }

    pub fn label(self) -> &'static str {
        ACTIONS[self as usize].2
    }

    pub fn on_values_in(state: State) -> &'static [Self] {
        match state {
            State::Pending | State::InFlight => &[Self::Deliver, Self::Reschedule, Self::Cancel],
            State::Dead => &[Self::Retry, Self::Purge],
            _ => &[Self::Cancel],
        }
    }

    pub fn is_on_values(self) -> bool {
        self.deletes() || matches!(self, Self::Deliver | Self::Reschedule | Self::Retry)
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Cancel | Self::Stop | Self::Purge)
    }
}

/// An action, with what the operator has typed or chosen for it.
#[derive(Clone, Debug)]
pub enum Change {
    Values(inspect::Action, State),
    Stop(JobId),
    Pause,
    Resume,
    Limit(Option<Rate>),
    Mode(OrderList),
    Repair,
}

impl Change {
    /// Makes the change. For a change of values, `selection` has those values, and afterwards
    /// counts the ones that were changed.
    pub async fn apply(
        &self,
        inspector: &Inspector,
        queue: &str,
        selection: &mut Selection,
    ) -> Result<Notice> {
        let done = match *self {
            Self::Values(action, state) => {
                inspector.act(queue, selection, action).await?;
                return Ok(outcome(action, state, selection));
            }
            Self::Stop(ref id) => {
                if !inspector.cancel_running(queue, id).await? {
                    return Ok(Notice::Partly(
                        "The job is no longer running, so nothing was changed.".into(),
                    ));
                }
                "The job is cancelled, and its handler is told to stop.".into()
            }
            Self::Repair => return repair(inspector, queue).await,
            Self::Pause => {
                inspector.pause(queue).await?;
                "Rust consumers are paused. Java consumers are not.".into()
            }
            Self::Resume => {
                inspector.resume(queue).await?;
                "Rust consumers go on.".into()
            }
            Self::Limit(rate) => {
                inspector.set_rate_limit(queue, rate).await?;
                rate.map_or("Workers have no limit.".into(), |it| {
                    format!("Workers are limited to {it}.")
                })
            }
            Self::Mode(mode) => {
                inspector.set_order_list(queue, mode).await?;
                format!("The order list's mode is {}.", mode_name(mode))
            }
        };
        Ok(Notice::Done(done))
    }
}

fn outcome(action: inspect::Action, state: State, selection: &Selection) -> Notice {
    let (wanted, changed) = (selection.added(state), selection.changed(state));
    let (verb, remark) = match action {
        inspect::Action::Deliver if state == State::InFlight => {
            ("Made due", " A retry runs only once a Rust worker claims it.")
        }
        inspect::Action::Deliver => ("Delivered", ""),
        inspect::Action::Reschedule(_) => ("Rescheduled", ""),
        inspect::Action::Retry => ("Retried", ""),
        inspect::Action::Purge => ("Purged", ""),
        _ => ("Cancelled", ""),
    };
    if changed == wanted {
        return Notice::Done(format!("{verb} {}.{remark}", number(changed)));
    }
    Notice::Partly(format!(
        "{verb} {} of {}.{remark} {} not found as shown, and may still be in the queue: search again.",
        number(changed),
        number(wanted),
        counted_as(wanted.saturating_sub(changed), "value was", "values were"),
    ))
}

/// Repairs the queue, but only if the doctor finds something that a repair may help with, since a
/// repair gives Java's entries new tickets.
async fn repair(inspector: &Inspector, queue: &str) -> Result<Notice> {
    let findings = inspector.diagnose(&[queue]).await?;
    let own = findings.iter().filter(|finding| finding.queue.is_some());
    let (repairable, others): (Vec<_>, Vec<_>) = own.partition(|finding| {
        finding.cure.contains("--repair")
            || matches!(finding.problem, Problem::NotTransferred | Problem::NotExamined)
    });
    let made =
        if repairable.is_empty() { Repairs::default() } else { inspector.repair(queue).await? };

    // A repair wakes a transfer task that has stalled, and cannot start one.
    let overdue = repairable.iter().filter(|finding| finding.problem == Problem::NotTransferred);
    let faults = others.iter().filter(|finding| finding.severity == Severity::Fault);
    let left: Vec<_> = faults.chain(overdue).map(|finding| finding.summary.as_str()).collect();
    let said = match made == Repairs::default() {
        true if left.is_empty() => "There was nothing to repair.".into(),
        true => "Nothing was changed.".into(),
        false => format!("Repaired: {}.", describe_repairs(made)),
    };
    Ok(match &left[..] {
        [] => Notice::Done(said),
        _ => Notice::Partly(format!(
            "{said} {} may be left: {}.",
            counted(left.len(), "fault"),
            left.join("; ")
        )),
    })
}
