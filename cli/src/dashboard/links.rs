//! The addresses of the pages. Users' text goes only into the query, where no proxy rewrites it.

use anyhow::{Result, ensure};
use redisson_queue::inspect::{Selector, State};
use serde::{Deserialize, Serialize};

use crate::items::state_name;

pub const STATES: [State; 4] = [State::Pending, State::Ready, State::InFlight, State::Dead];

/// The query of any page.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// Of the queue.
    pub name: Option<String>,
    pub state: Option<String>,
    /// The text to search values for or, on the first page, names.
    pub q: Option<String>,
    /// The id of a search that has been started.
    pub search: Option<String>,
    /// How many rows to skip.
    pub from: Option<usize>,
    /// How far the chart of deadlines looks ahead.
    pub ahead: Option<String>,
    pub ticket: Option<String>,
    pub id: Option<String>,
    /// Names a ready value by its bytes.
    pub digest: Option<String>,
    pub action: Option<String>,
    pub notice: Option<String>,
}

impl Params {
    pub fn of_queue(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::default() }
    }

    pub fn queue(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn text(&self) -> &str {
        self.q.as_deref().unwrap_or_default().trim()
    }

    pub fn state(&self) -> Option<State> {
        STATES.into_iter().find(|state| self.state.as_deref() == Some(state_name(*state)))
    }

    pub fn selector(&self) -> redisson_queue::Result<Option<Selector>> {
        let ticket = self.ticket.as_deref().map(str::parse).transpose()?.map(Selector::Ticket);
        Ok(ticket.or(self.id.as_deref().map(str::parse).transpose()?.map(Selector::Job)))
    }

    pub fn in_state(self, state: State) -> Self {
        Self { state: Some(state_name(state).into()), from: None, notice: None, ..self }
    }

    pub fn of_value(self, selector: &Selector) -> Self {
        match selector {
            Selector::Ticket(ticket) => Self { ticket: Some(ticket.to_string()), ..self },
            Selector::Job(id) => Self { id: Some(id.to_string()), ..self },
            _ => self,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Links {
    /// Empty, or with a slash at its start and none at its end.
    pub base: String,
}

impl Links {
    pub fn under(path: &str) -> Result<Self> {
        let segments: Vec<_> =
            path.trim().split('/').filter(|segment| !segment.is_empty()).collect();
        let is_plain = |segment: &&str| {
            segment.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c))
                && segment.contains(|c| c != '.')
        };
        ensure!(
            segments.iter().all(is_plain),
            "a base path has only letters, digits, slashes and - _ . ~"
        );
        Ok(Self { base: segments.iter().map(|segment| format!("/{segment}")).collect() })
    }

    pub fn overview(&self) -> String {
        self.path("/")
    }

    pub fn queue(&self, name: &str) -> String {
        self.to("/queue", &Params::of_queue(name))
    }

    pub fn path(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    pub fn to(&self, path: &str, params: &Params) -> String {
        format!("{}?{}", self.path(path), serde_urlencoded::to_string(params).unwrap_or_default())
    }
}
