//! The URLs of the pages. Users' text goes only into the query, where no proxy rewrites it.

use anyhow::{Result, ensure};
use redisson_queue::inspect::{Cursor, Selector, State};
use serde::{Deserialize, Deserializer, Serialize};

use crate::output::items::state_name;

pub const STATES: [State; 4] = [State::Pending, State::Ready, State::InFlight, State::Dead];

/// The query of any page.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    /// The queue's name.
    pub name: Option<String>,
    pub state: Option<String>,
    /// The text to search values for or, on the overview, to filter names by.
    pub q: Option<String>,
    /// Whether a recent result of the same search may be shown, in place of a new search.
    pub reuse: Option<bool>,
    /// The id of the search whose matches a bulk action covers.
    pub search: Option<String>,
    /// How many rows to skip.
    #[serde(deserialize_with = "count_if_any")]
    pub from: Option<usize>,
    /// A cursor among the values in one state.
    pub page: Option<String>,
    /// How far the chart of deadlines looks ahead.
    pub ahead: Option<String>,
    pub ticket: Option<String>,
    pub id: Option<String>,
    /// The digest of a value's payload. It tells the value from one that has replaced it, and finds
    /// it in another state.
    pub digest: Option<String>,
    pub action: Option<String>,
    /// What the operator has typed for the action.
    pub input: Option<String>,
    /// Names one change, so that a form which is sent twice is carried out once.
    pub notice: Option<String>,
}

/// Reads a count, and ignores any other text, so that a URL which was edited by hand still shows
/// the first page.
fn count_if_any<'de, D: Deserializer<'de>>(text: D) -> Result<Option<usize>, D::Error> {
    Ok(String::deserialize(text)?.parse().ok())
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

    pub fn cursor(&self) -> redisson_queue::Result<Cursor> {
        self.page.as_deref().map_or(Ok(Cursor::at(self.from.unwrap_or(0))), str::parse)
    }

    /// Only the parameters that say what a queue's page shows, without any value or action. Every
    /// link passes these on.
    pub fn view(&self) -> Self {
        let Self { name, state, q, from, page, ahead, .. } = self.clone();
        Self { name, state, q, from, page, ahead, ..Self::default() }
    }

    /// Allows a recent result to be reused, for a link that stays within one search.
    pub fn reusing(self) -> Self {
        Self { reuse: (!self.text().is_empty() || self.digest.is_some()).then_some(true), ..self }
    }

    pub fn in_state(self, state: State) -> Self {
        if self.state().unwrap_or(State::Pending) == state {
            return Self { state: Some(state_name(state).into()), ..self };
        }
        Self { state: Some(state_name(state).into()), from: None, page: None, ..self }
    }

    pub fn of_value(self, selector: Option<&Selector>, digest: &str) -> Self {
        let this = Self { digest: Some(digest.to_owned()), ..self };
        match selector {
            Some(Selector::Ticket(ticket)) => Self { ticket: Some(ticket.to_string()), ..this },
            Some(Selector::Job(id)) => Self { id: Some(id.to_string()), ..this },
            _ => this,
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
