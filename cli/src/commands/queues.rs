//! The queues that a command is for: the one that is named, or all that `--match` a pattern.

use std::ffi::OsString;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use redisson_queue::Client;

use crate::output::terminal::{self, StdoutClosed};
use crate::output::wording::{counted, shell_word};

pub const MATCH_HELP: &str = "In place of QUEUE: all queues whose names match, as in 'orders:*'. Every list \
    that matches counts as a queue. * is any text, ? one character, and [a-z] one of a set";

#[derive(clap::Args)]
pub struct Queues {
    /// The queue's name
    #[arg(required = true, conflicts_with = "pattern")]
    queue: Option<String>,
    #[arg(long = "match", value_name = "GLOB", help = MATCH_HELP)]
    pub pattern: Option<String>,
}

/// One of them.
#[derive(Clone)]
pub struct Queue {
    pub name: String,
    /// It is one of several, so what is printed has to name it.
    pub is_matched: bool,
}

/// The error for a queue that lacks what the command is after. With a pattern, that is a failure only if
/// all queues lack it.
#[derive(Debug)]
pub struct NotHere(pub String);

impl fmt::Display for NotHere {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NotHere {}

/// For a command that without QUEUE and `--match` is for every queue.
pub fn or_all(queue: clap::Arg) -> clap::Arg {
    queue.required(false).help("The queue's name [default: every queue that is found]")
}

/// Clap cannot leave out a positional argument that others follow. So if `arguments` have `--match`, this
/// turns QUEUE into a hidden option in such commands.
pub fn make_room_for_match(cli: clap::Command, arguments: &[OsString]) -> clap::Command {
    let mut options = arguments.iter().map(|it| it.to_string_lossy()).take_while(|it| it != "--");
    if !options.any(|it| it == "--match" || it.starts_with("--match=")) {
        return cli;
    }
    cli.mut_subcommands(|command| {
        let has = |id: &str| command.get_arguments().any(|it| it.get_id() == id);
        if has("queue") && has("pattern") && command.get_positionals().count() > 1 {
            command.mut_arg("queue", |queue| queue.long("queue").hide(true).required(false))
        } else {
            command
        }
    })
}

/// Refuses a name that is most likely meant as a pattern. The command would otherwise seem to have worked.
pub async fn refuse_pattern(client: &Client, name: &str, has_match_option: bool) -> Result<()> {
    if !name.contains('*') || client.inspector().exists(name).await? {
        return Ok(());
    }
    let advice = match has_match_option {
        true => format!(
            "for all that match, write --match {}",
            shell_word(name).unwrap_or("GLOB".into())
        ),
        false => "this command is for one queue, and `stats --match` lists those that match".into(),
    };
    bail!("there is no queue with the name {name:?}; {advice}")
}

pub fn no_match(pattern: &str) -> anyhow::Error {
    anyhow::anyhow!("no queue matches {pattern:?}; check the pattern, the prefix and the database")
}

impl Queues {
    pub fn is_one(&self) -> bool {
        self.queue.is_some()
    }

    /// As the object of a question.
    pub fn in_words(&self, count: usize) -> String {
        self.queue.as_ref().map_or_else(|| counted(count, "queue"), |name| format!("{name:?}"))
    }

    /// The queue that was named, or those that match, or else all that can be found.
    pub async fn names(&self, client: &Client) -> Result<Vec<String>> {
        Ok(match (&self.queue, &self.pattern) {
            (Some(name), _) => {
                refuse_pattern(client, name, true).await.map(|()| vec![name.clone()])?
            }
            (None, Some(pattern)) => client.inspector().queues_matching(pattern).await?,
            (None, None) => client.inspector().queues().await?,
        })
    }

    /// Fails if a pattern matches none.
    pub async fn find(&self, client: &Client) -> Result<Vec<Queue>> {
        let names = self.names(client).await?;
        if let Some(pattern) = self.pattern.as_ref().filter(|_| names.is_empty()) {
            return Err(no_match(pattern));
        }
        Ok(names.into_iter().map(|name| Queue { name, is_matched: !self.is_one() }).collect())
    }

    pub async fn for_each(
        &self,
        client: &Client,
        act: impl AsyncFnMut(&Queue) -> Result<()>,
    ) -> Result<()> {
        for_each(&self.find(client).await?, act).await
    }
}

/// Does `act` for each queue in turn. One that fails is reported, and keeps it from no other.
pub async fn for_each(
    queues: &[Queue],
    mut act: impl AsyncFnMut(&Queue) -> Result<()>,
) -> Result<()> {
    let (mut failed, mut misses) = (0, Vec::new());
    for queue in queues {
        match act(queue).await {
            outcome if !queue.is_matched => return outcome,
            Err(error) if error.is::<NotHere>() => misses.push((queue, error)),
            // A reader that has left must not end a change halfway.
            Err(error) if !error.is::<StdoutClosed>() => {
                queue.note(&format!("{error:#}"));
                failed += 1;
            }
            _ => {}
        }
    }
    let all = counted(queues.len(), "queue");
    ensure!(failed == 0, "it failed for {failed} of {all}");
    match misses.pop().filter(|_| misses.len() + 1 == queues.len()) {
        Some((queue, miss)) => {
            Err(miss).with_context(|| format!("nothing was found in {all}; in {:?}", queue.name))
        }
        None => Ok(()),
    }
}

impl Queue {
    /// Prints each line of `text`, after the queue's name if that is needed.
    pub fn print(&self, text: impl fmt::Display) -> Result<()> {
        terminal::print(self.named(&text.to_string()))
    }

    pub fn note(&self, text: &str) {
        terminal::note(&self.named(text));
    }

    /// The first column or a further JSON field of a value's line, if the queue has to be named.
    pub fn label(&self) -> Option<(&'static str, &str)> {
        self.is_matched.then_some(("queue", &self.name))
    }

    fn named(&self, text: &str) -> String {
        if !self.is_matched {
            return text.to_owned();
        }
        let name = terminal::escape_controls(&self.name);
        text.lines().map(|line| format!("{name}: {line}")).collect::<Vec<_>>().join("\n")
    }
}
