//! The queues that `work` serves, which of them go first, and the lines that it makes of their values.

use std::num::NonZeroU32;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use redisson_queue::codec::{Codec, CodecError};
use redisson_queue::inspect::field_text;
use redisson_queue::{Client, QueueGroup};

use crate::codec::{ConsumerFormat, Format};
use crate::commands::queues::{MATCH_HELP, refuse_pattern};

#[derive(clap::Args)]
pub struct GroupArgs {
    /// The queues' names. Those that have values take turns
    #[arg(value_name = "QUEUE", required_unless_present_any = ["pattern", "priority", "weights"], conflicts_with = "pattern")]
    queues: Vec<String>,
    #[arg(long = "match", value_name = "GLOB", help = MATCH_HELP)]
    pattern: Option<String>,
    /// Serve these queues in strict order, and before any others. With --match they may be patterns
    #[arg(long, value_name = "QUEUE,...", value_delimiter = ',')]
    priority: Vec<String>,
    /// Give these queues so many turns for each that another gets. With --match they may be patterns
    #[arg(long, value_name = "QUEUE=N,...", value_delimiter = ',', value_parser = name_and_weight)]
    weights: Vec<(String, u32)>,
    /// Handle the values that have the same content in this field one at a time, and in order, over
    /// all workers. Name a nested field with dots, and the whole value with one dot
    #[arg(long, value_name = "FIELD", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub order_by: Option<String>,
}

fn name_and_weight(text: &str) -> Result<(String, u32)> {
    let (name, weight) = text.rsplit_once('=').context("write it as QUEUE=N, such as orders=3")?;
    let weight: NonZeroU32 =
        weight.trim().parse().context("a weight is a whole number above zero")?;
    Ok((name.trim().to_owned(), weight.get()))
}

/// A value as the command gets it.
pub struct Line {
    pub text: Vec<u8>,
    /// Empty without `--order-by`.
    pub key: String,
}

/// A codec that decodes a payload to its line. So the worker itself deals with a payload that does
/// not decode, or that lacks the field to order by.
struct LineCodec {
    format: Format,
    order_by: Option<String>,
}

impl Codec<Line> for LineCodec {
    fn encode(&self, line: &Line) -> Result<Vec<u8>, CodecError> {
        self.format.parse(&line.text).map_err(|error| CodecError::new(format_args!("{error:#}")))
    }

    fn decode(&self, payload: &[u8]) -> Result<Line, CodecError> {
        let text = self.format.render(payload)?;
        let key = match self.order_by.as_deref().map(str::trim) {
            None => String::new(),
            Some(".") => String::from_utf8_lossy(&text).into(),
            Some(field) => field_text(&self.format.decode(payload)?, field).ok_or_else(|| {
                CodecError::new(format_args!("the value has no field {field:?} to order by"))
            })?,
        };
        Ok(Line { text, key })
    }
}

impl GroupArgs {
    pub async fn open(&self, client: &Client, format: ConsumerFormat) -> Result<QueueGroup<Line>> {
        let (owner, order_by) = (client.clone(), self.order_by.clone());
        let open = move |name: String| {
            let (client, format, order_by) = (owner.clone(), format.clone(), order_by.clone());
            async move {
                let format = format.for_queue(&client, &name).await;
                client.blocking_queue(&name, LineCodec { format, order_by })
            }
        };
        let first_to_last: Vec<_> = self.priority.iter().map(|name| name.trim()).collect();
        let group = if let Some(pattern) = &self.pattern {
            client.queues_opened_by(pattern, open)?
        } else {
            let weighted = self.weights.iter().map(|(name, _)| &**name);
            let mut names: Vec<_> =
                self.queues.iter().map(|name| &**name).chain(weighted).collect();
            names.extend(&first_to_last);
            names.sort_unstable();
            names.dedup();
            try_join_all(names.iter().map(|name| refuse_pattern(client, name, true))).await?;
            QueueGroup::new(
                try_join_all(names.into_iter().map(|name| open(name.to_owned()))).await?,
            )?
        };
        Ok(group.strict_order(first_to_last)?.weights(self.weights.iter().cloned())?)
    }

    /// For the log.
    pub fn describe(&self, group: &QueueGroup<Line>) -> String {
        self.pattern.clone().unwrap_or_else(|| group.names().join(","))
    }
}
