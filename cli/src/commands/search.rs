//! The search that `find`, `cancel` and `dead` share.

use anyhow::{Context, Result};
use redisson_queue::inspect::{Hit, Inspector, Search};

use crate::codec::Format;
use crate::commands::queues::{NotHere, Queue};
use crate::output::items::{ItemLines, state_name};
use crate::output::matches::Matches;
use crate::output::terminal;
use crate::output::wording::{counted, counted_as, describe_missing_field, number};

const SHOWN_CHARS: usize = 300;

#[derive(clap::Args)]
pub struct Where {
    /// Only values whose field is all of VALUE, in which * stands for any characters. Name a nested
    /// field with dots. Repeat it to add conditions
    #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = field_and_value)]
    fields: Vec<(String, String)>,
}

fn field_and_value(text: &str) -> Result<(String, String)> {
    let pair = text.split_once('=').filter(|(field, _)| !field.trim().is_empty());
    let (field, value) = pair.context("write it as FIELD=VALUE, such as customerId=4210")?;
    Ok((field.trim().into(), value.trim().into()))
}

impl Where {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = &(String, String)> {
        self.fields.iter()
    }

    pub fn search(
        &self,
        inspector: &Inspector,
        queue: &str,
        text: Option<&str>,
        format: &Format,
    ) -> Result<Search> {
        let search = inspector.find(queue, text.unwrap_or_default())?.codec(format.codec.clone());
        Ok(self.fields().fold(search, |search, (field, value)| search.field(field, value)))
    }
}

/// Runs the search to its end, selects the hits that are wanted, and shows on stderr some of them
/// and where they matched.
pub async fn select_and_show(
    queue: &Queue,
    search: &mut Search,
    format: Format,
    is_wanted: fn(&&Hit) -> bool,
) -> Result<Matches> {
    let (mut matches, mut lines) = (Matches::default(), ItemLines::new(format, false));
    let mut shown = 0;
    let progress = terminal::counter("searching", false);
    while let Some(hits) = search.next_step().await? {
        progress.set_position(search.searched() as u64);
        for hit in hits.iter().filter(is_wanted).filter(|hit| matches.add(hit)) {
            let line = lines.line(hit.state, &hit.item, &[("state", state_name(hit.state))]);
            let line = String::from_utf8_lossy(&line).replace('\t', "  ");
            let line: String = line.chars().take(SHOWN_CHARS).collect();
            progress.suspend(|| queue.note(&line));
            shown += 1;
        }
    }
    drop(progress);
    if matches.selected > shown {
        queue.note(&format!("and {} more", number(matches.selected - shown)));
    }
    for (place, count) in &matches.places {
        queue.note(&format!("{} matched in {}", number(*count), terminal::escape_controls(place)));
    }
    Ok(matches)
}

/// The reasons why the search may have missed a match, in words.
pub async fn doubts(inspector: &Inspector, queue: &str, search: &Search) -> Result<Vec<String>> {
    let moving = inspector.stats(queue).await?.moving;
    let moving = (moving > 0)
        .then(|| format!("not searched: {} that a move holds", counted(moving, "value")));
    Ok(undecoded(search).into_iter().chain(moving).collect())
}

/// A warning, if some values did not decode.
pub fn undecoded(search: &Search) -> Option<String> {
    let count = counted_as(
        search.undecoded(),
        "value did not decode, and its",
        "values did not decode, and their",
    );
    (search.undecoded() > 0)
        .then(|| format!("{count} fields were not searched: pass --schema or --codec"))
}

/// A warning, if no decoded value had a field that was asked for.
pub fn missing_field(search: &Search) -> Option<String> {
    describe_missing_field(search.missing_fields(), search.searched() > search.undecoded())
}

/// The error for a search that has found nothing.
pub fn not_found(search: &Search, text: Option<&str>) -> NotHere {
    let hint = missing_field(search).or_else(|| {
        let text = text.filter(|text| !text.contains('*') && search.searched() > 0)?;
        Some(format!("only whole words match, and *{text}* matches a part of one"))
    });
    let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
    NotHere(format!("not found among {}{hint}", counted(search.searched(), "value")))
}
