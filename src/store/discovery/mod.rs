//! Finds the queues of a database.
//!
//! | File | Job |
//! |---|---|
//! | `pattern` | a pattern for names |
//! | `scan` | reads the names of keys and channels |
//! | `presence` | marks a queue as seen, and asks of many queues at once which have values |

pub(super) mod pattern;
pub(super) mod presence;
pub(super) mod scan;

use std::collections::BTreeSet;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};

use self::pattern::NamePattern;
use self::presence::{Presence, Sought};
use super::braces::{is_braced, is_list};
use super::catalog::Catalog;
use super::keys::QueueName;
use crate::{Error, Result};

const LOOK_UPS_AT_ONCE: usize = 64;

/// Who searches by a pattern that matches `q` and not `{q}`. Both have the same pending values.
#[derive(Clone, Copy)]
pub(crate) enum Searcher<'a> {
    /// It reads the list `q` itself, which settles the name. It knows these queues already.
    Consumer(&'a BTreeSet<String>),
    /// It may make values ready for others, who may read `{q}`. So the name is a guess.
    Operator,
}

impl Catalog {
    pub(crate) fn pattern(&self, text: &str) -> Result<NamePattern> {
        NamePattern::parse(text, &self.prefix)
    }

    /// The names, without the prefix, of the queues that show by a key other than their ready list,
    /// or by a transfer task. The names that may lack their braces are noted as guesses.
    pub(crate) async fn all_queues(&self) -> Result<BTreeSet<String>> {
        let mut by_key = scan::queues_with_keys(&self.connection, "").await?;
        let mut by_channel = scan::queues_with_listeners(&self.connection, "").await?;
        if self.connection.topology.is_cluster() {
            by_key.append(&mut by_channel);
        }
        by_channel.retain(|name| !by_key.contains(name));

        let mut full_names = self.choose_spellings(by_key, |_| false).await?;
        // Channels are common to all databases, so only a ready list shows that the queue is in this one.
        let elsewhere =
            stream::iter(self.choose_spellings(by_channel, |_| false).await?).map(|name| async {
                Ok::<_, Error>(is_list(&self.connection, &name).await?.then_some(name))
            });
        let here: Vec<_> = elsewhere.buffered(LOOK_UPS_AT_ONCE).try_collect().await?;
        full_names.extend(here.into_iter().flatten());
        let names: BTreeSet<_> = full_names.iter().filter_map(|it| self.usable_name(it)).collect();
        *self.guessed.lock() = names.iter().cloned().collect();
        Ok(names)
    }

    /// The names, without the prefix, of the queues and of all other lists that match.
    pub(crate) async fn queues_matching(
        &self,
        pattern: &NamePattern,
        searcher: Searcher<'_>,
    ) -> Result<BTreeSet<String>> {
        let is_known =
            |name: &str| matches!(searcher, Searcher::Consumer(known) if known.contains(name));
        let for_redis = pattern.for_redis(&self.prefix);
        let lists = scan::lists(&self.connection, &for_redis).await?;
        let by_key = scan::queues_with_keys(&self.connection, &for_redis).await?;

        let is_usable = |name: &&str| is_known(name) || self.open(name).is_ok();
        let lists = lists.iter().filter_map(|list| self.matching(pattern, list));
        let mut names: BTreeSet<_> = lists.filter(is_usable).map(str::to_owned).collect();
        let mut new = Vec::new();
        for queue in by_key {
            let mut spellings = self.matching_spellings(pattern, &queue);
            match spellings.find(|name| is_known(name) || names.contains(*name)) {
                Some(name) => names.extend([name.to_owned()]),
                None => new.push(queue.clone()),
            }
        }
        names.extend(self.name_new_queues(pattern, new, searcher).await?);
        Ok(names)
    }

    /// The queues that match, are not `known`, and have a transfer task and values. This needs no scan,
    /// so its cost does not grow with the database.
    pub(crate) async fn new_queues_with_listeners(
        &self,
        pattern: &NamePattern,
        known: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let for_redis = pattern.for_redis(&self.prefix);
        let is_new = |queue: &QueueName| {
            let mut spellings = self.matching_spellings(pattern, queue).peekable();
            spellings.peek().is_some() && spellings.all(|name| !known.contains(name))
        };
        let with_store = |queue: QueueName| {
            let store = self.open(self.matching_spellings(pattern, &queue).next()?).ok()?;
            Some((queue, store))
        };
        let listened = scan::queues_with_listeners(&self.connection, &for_redis).await?;
        let new: Vec<_> = listened.into_iter().filter(is_new).filter_map(with_store).collect();

        // Channels are common to all databases, so only values show that a queue is in this one.
        let presences: Vec<_> = new.iter().map(|(_, store)| &store.presence).collect();
        let with_values = async |batch: &Vec<usize>| {
            let asked: Vec<_> = batch.iter().map(|at| presences[*at]).collect();
            let found = Presence::which_have(&asked, 0, Sought::ReadyOrPendingValues).await?;
            Ok::<Vec<_>, Error>(found.into_iter().map(|at| new[batch[at]].0.clone()).collect())
        };
        let here = try_join_all(Presence::batches(&presences).iter().map(with_values)).await?;
        Ok(self
            .name_new_queues(pattern, here.concat(), Searcher::Consumer(known))
            .await?
            .into_iter()
            .collect())
    }

    /// Gives each of `queues` its name, keeps those that match, and notes which names are guesses.
    async fn name_new_queues(
        &self,
        pattern: &NamePattern,
        mut queues: Vec<QueueName>,
        searcher: Searcher<'_>,
    ) -> Result<Vec<String>> {
        queues.retain(|queue| self.matching_spellings(pattern, queue).next().is_some());
        let full_names = self
            .choose_spellings(queues.clone(), |bare| self.matching(pattern, bare).is_none())
            .await?;
        let mut names = Vec::new();
        for (queue, full_name) in queues.iter().zip(full_names) {
            if let Some(name) = self.usable_name(&full_name).filter(|it| pattern.matches(it)) {
                if matches!(searcher, Searcher::Operator)
                    || self.matching_spellings(pattern, queue).count() > 1
                {
                    self.guessed.lock().insert(name.clone());
                }
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Decides for each between `q` and `{q}`, which have the same keys. Without evidence, `needs_braces` is
    /// asked of `q`.
    async fn choose_spellings(
        &self,
        queues: impl IntoIterator<Item = QueueName>,
        needs_braces: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        let needs_braces = &needs_braces;
        let choices = stream::iter(queues).map(|QueueName { likely, other }| async move {
            let Some(braced) = other else { return Ok(likely) };
            let evidence = is_braced(&self.connection, &likely, &braced).await?;
            Ok(if evidence.unwrap_or_else(|| needs_braces(&likely)) { braced } else { likely })
        });
        choices.buffered(LOOK_UPS_AT_ONCE).try_collect().await
    }

    fn usable_name(&self, full_name: &str) -> Option<String> {
        self.short_name(full_name).filter(|name| self.open(name).is_ok()).map(str::to_owned)
    }

    fn matching<'a>(&self, pattern: &NamePattern, full_name: &'a str) -> Option<&'a str> {
        self.short_name(full_name).filter(|name| pattern.matches(name))
    }

    fn matching_spellings<'a>(
        &'a self,
        pattern: &'a NamePattern,
        queue: &'a QueueName,
    ) -> impl Iterator<Item = &'a str> {
        let spellings = [&queue.likely].into_iter().chain(&queue.other);
        spellings.filter_map(|full_name| self.matching(pattern, full_name))
    }
}
