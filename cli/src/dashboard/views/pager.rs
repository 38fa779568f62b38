//! The links between pages of rows.

use std::ops::Range;

use maud::{Markup, html};
use redisson_queue::inspect::Cursor;

use super::words::number;
use crate::dashboard::links::Params;
use crate::dashboard::state::app::{App, Rows};

/// A pager for rows that do not move. `shown` are the rows of this page, and `size` is the length
/// of a full page.
pub fn by_position(
    app: &App,
    path: &str,
    params: &Params,
    shown: Range<usize>,
    total: usize,
    size: usize,
) -> Markup {
    let link = |from| app.links.to(path, &Params { from: Some(from), ..params.view().reusing() });
    let back = (shown.start > 0).then(|| [0, shown.start.saturating_sub(size)].map(link));
    let on = (shown.end < total).then(|| [shown.end, total.saturating_sub(size)].map(link));
    pager(shown, total, back, on)
}

/// A pager for a queue's values, which move while the queue is in use.
pub fn by_cursor(app: &App, params: &Params, Rows { rows, page }: &Rows) -> Markup {
    let link = |cursor: &Cursor| {
        let params = Params { page: Some(cursor.to_string()), from: None, ..params.view() };
        app.links.to("/queue", &params) + "#values"
    };
    let back = page.previous.as_ref().map(|previous| [&Cursor::at(0), previous].map(link));
    let on = page.next.as_ref().map(|next| [next, &Cursor::LAST].map(link));
    pager(page.skipped..page.skipped + rows.len(), page.total, back, on)
}

fn pager(
    shown: Range<usize>,
    total: usize,
    back: Option<[String; 2]>,
    on: Option<[String; 2]>,
) -> Markup {
    html! {
        @if back.is_some() || on.is_some() {
            nav.pager aria-label="Pages" {
                @if !shown.is_empty() {
                    span.muted { (number(shown.start + 1)) "–" (number(shown.end)) " of " (number(total.max(shown.end))) }
                }
                @if let Some([first, previous]) = back {
                    a.button href=(first) { "First" }
                    a.button rel="prev" href=(previous) { "Previous" }
                }
                @if let Some([next, last]) = on {
                    a.button rel="next" href=(next) { "Next" }
                    a.button href=(last) { "Last" }
                }
            }
        }
    }
}
