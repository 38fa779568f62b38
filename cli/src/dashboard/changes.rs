//! What an operator can do with `--allow-changes`.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use redisson_queue::inspect::{Inspector, JobId, Repairs, Selector, State};
use redisson_queue::{OrderList, Rate};

use super::notices::Notice;
use crate::{modes, time};

pub const MODES: [OrderList; 3] = [OrderList::Keep, OrderList::Sort, OrderList::Drop];
const RESCHEDULES_AT_ONCE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Deliver,
    Reschedule,
    Cancel,
    Retry,
    Purge,
    Pause,
    Resume,
    Limit,
    Mode,
    Repair,
}

/// Each action, its name in an address, and its label.
const ACTIONS: [(Action, &str, &str); 10] = [
    (Action::Deliver, "deliver", "Deliver now"),
    (Action::Reschedule, "reschedule", "Reschedule"),
    (Action::Cancel, "cancel", "Cancel"),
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
            _ => &[],
        }
    }

    pub fn is_on_values(self) -> bool {
        matches!(self, Self::Deliver | Self::Reschedule | Self::Cancel | Self::Retry | Self::Purge)
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Cancel | Self::Purge)
    }
}

/// An action, with what the operator has typed or chosen for it.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Deliver,
    Reschedule(When),
    Cancel,
    Retry,
    Purge,
    Pause,
    Resume,
    Limit(Option<Rate>),
    Mode(OrderList),
    Repair,
}

/// A delay stays one until it is applied, since this host's clock alone must not decide a deadline.
#[derive(Clone, Copy, Debug)]
pub enum When {
    After(Duration),
    At(SystemTime),
}

impl When {
    fn parse(input: &str) -> Result<Self> {
        // A bare number would be taken for epoch milliseconds, and deliver at once.
        if input.parse::<u64>().is_ok() || time::duration(input).is_ok() {
            return time::duration(input).map(Self::After);
        }
        time::time_or_offset(input)
            .map(Self::At)
            .context("this is no delay such as 30m, and no time")
    }
}

impl Change {
    pub fn new(action: Action, input: &str) -> Result<Self> {
        let input = input.trim();
        Ok(match action {
            Action::Deliver => Self::Deliver,
            Action::Reschedule => Self::Reschedule(When::parse(input)?),
            Action::Cancel => Self::Cancel,
            Action::Retry => Self::Retry,
            Action::Purge => Self::Purge,
            Action::Pause => Self::Pause,
            Action::Resume => Self::Resume,
            Action::Limit => Self::Limit((!input.is_empty()).then(|| input.parse()).transpose()?),
            Action::Mode => Self::Mode(
                MODES
                    .into_iter()
                    .find(|mode| modes::name(*mode) == input)
                    .context("choose a mode")?,
            ),
            Action::Repair => Self::Repair,
        })
    }

    pub async fn apply(
        self,
        inspector: &Inspector,
        queue: &str,
        values: Vec<Selector>,
    ) -> redisson_queue::Result<Notice> {
        let wanted = values.len();
        let counted = |verb: &str, count: usize| match wanted - count {
            0 => Notice::Done(format!("{verb} {count}.")),
            gone => {
                Notice::Partly(format!("{verb} {count} of {wanted}; {gone} had already moved on."))
            }
        };
        let done = |text: &str| Notice::Done(text.to_owned());
        Ok(match self {
            Self::Deliver => counted("Delivered", inspector.deliver(queue, &values).await?),
            Self::Cancel => counted("Cancelled", inspector.cancel(queue, &values).await?),
            Self::Retry => {
                counted("Retried", inspector.retry_dead_many(queue, &ids(values)).await?)
            }
            Self::Purge => counted("Purged", inspector.purge_dead_many(queue, &ids(values)).await?),
            Self::Reschedule(when) => {
                let deadline = match when {
                    When::After(delay) => inspector.deadline_after(queue, delay).await?,
                    When::At(time) => time,
                };
                let move_one =
                    |value| async move { inspector.reschedule(queue, &value, deadline).await };
                let outcomes =
                    stream::iter(values).map(move_one).buffer_unordered(RESCHEDULES_AT_ONCE);
                let add = |count, moved: Option<_>| {
                    std::future::ready(Ok(count + usize::from(moved.is_some())))
                };
                counted("Rescheduled", outcomes.try_fold(0, add).await?)
            }
            Self::Pause => inspector
                .pause(queue)
                .await
                .map(|()| done("Rust consumers are paused. Java consumers are not."))?,
            Self::Resume => {
                inspector.resume(queue).await.map(|()| done("Rust consumers go on."))?
            }
            Self::Limit(rate) => {
                inspector.set_rate_limit(queue, rate).await?;
                done(&rate.map_or("Workers have no limit.".into(), |rate| {
                    format!("Workers are limited to {rate}.")
                }))
            }
            Self::Mode(mode) => {
                inspector.set_order_list(queue, mode).await?;
                done(&format!("The order list's mode is {}.", modes::name(mode)))
            }
            Self::Repair => match inspector.repair(queue).await? {
                repairs if repairs == Repairs::default() => done("There was nothing to repair."),
                repairs => done(&format!("Repaired: {}.", crate::repairs::describe(repairs))),
            },
        })
    }
}

fn ids(values: Vec<Selector>) -> Vec<JobId> {
    let id = |value| if let Selector::Job(id) = value { Some(id) } else { None };
    values.into_iter().filter_map(id).collect()
}
