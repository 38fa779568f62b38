//! Finds queues by their keys and channels.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};

use super::Inspector;
use crate::Result;
use crate::connection::{Request, slot};
use crate::layout::{NAME_PATTERN, names_in};

impl Inspector {
    /// The names of the queues under the client's prefix, sorted. It scans every master.
    ///
    /// A queue shows only while it has pending values, a transfer task or a key of ours: a ready
    /// list alone looks like any other list. The queues `q` and `{q}` share all their other keys, so
    /// this says `{q}` only if that ready list exists and `q` does not.
    pub async fn queues(&self) -> Result<Vec<String>> {
        let connection = &self.context.connection;
        connection.ensure_open()?;
        let mut found = BTreeMap::new();
        let mut note = |keys: Vec<Vec<u8>>| {
            let names = keys.iter().filter_map(|key| names_in(str::from_utf8(key).ok()?));
            found
                .extend(names.map(|(likely, other)| (likely.to_owned(), other.map(str::to_owned))));
        };
        for (_, slot) in connection.masters() {
            let mut cursor = "0".to_owned();
            loop {
                let scan =
                    Request::command("SCAN", slot).arg(cursor).arg("MATCH").arg(NAME_PATTERN);
                let keys;
                (cursor, keys) = connection.call(scan.arg("COUNT").arg(2000).repeatable()).await?;
                note(keys);
                if cursor == "0" {
                    break;
                }
            }
            let channels = Request::command("PUBSUB", slot).arg("CHANNELS").arg(NAME_PATTERN);
            note(connection.call(channels).await.unwrap_or_default());
        }

        let choices = stream::iter(found).map(|(likely, other)| self.choose(likely, other));
        let full_names: Vec<String> = choices.buffered(64).try_collect().await?;
        let unprefixed = full_names.iter().filter_map(|name| self.context.options.short_name(name));
        let mut names: Vec<_> =
            unprefixed.filter(|name| self.context.queue(name).is_ok()).map(str::to_owned).collect();
        names.sort();
        Ok(names)
    }

    async fn choose(&self, likely: String, other: Option<String>) -> Result<String> {
        Ok(match other {
            Some(other) if self.is_list(&other).await? && !self.is_list(&likely).await? => other,
            _ => likely,
        })
    }

    async fn is_list(&self, key: &str) -> Result<bool> {
        let request = Request::command("TYPE", slot(key)).arg(key).repeatable();
        match self.context.connection.call::<String>(request).await {
            // An ACL may well not cover the name that is only a guess.
            Err(error) if error.kind() == crate::ErrorKind::Denied => Ok(false),
            found => Ok(found? == "list"),
        }
    }
}
