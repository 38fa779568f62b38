//! `doctor`: prints what is wrong with queues and servers, and with `--repair` repairs it.

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use heck::ToKebabCase;
use redisson_queue::inspect::{Finding, Problem, Repairs, Severity};
use redisson_queue::{Client, ErrorKind};
use serde_json::json;

use crate::commands::queues::{Queues, or_all};
use crate::output::terminal::{self, escape_controls};

const EXAMPLES: &str = "\
Examples:
  redisson-queue doctor
  redisson-queue doctor orders --repair

Each finding is a fault (values are held up, or will be), a warning (the queue works, but is at risk)
or unknown (a check could not be made, as when this user lacks the right). The exit code is 1 if a
fault remains; warnings and unknowns do not change it. The last line says \"healthy\" only if there is
no fault, nothing is unknown, and there were values to examine.";

const NO_QUEUE: &str = "no queue was found, so none was examined";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("queue", or_all))]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// Repair what is safe to repair on a live queue, keeping every value and deadline
    #[arg(long)]
    repair: bool,
    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (inspector, progress) = (client.inspector(), terminal::spinner("examining"));
        let queues = self.queues.find(client).await?;
        let queues: Vec<_> = queues.into_iter().map(|queue| queue.name).collect();
        let mut findings = inspector.diagnose(&queues).await?;
        if self.repair {
            progress.set_message("repairing");
            // Show the faults first. The repair removes their traces, and with them the warning
            // that some values may be delivered twice.
            let faults = findings.iter().filter(|finding| finding.severity == Severity::Fault);
            faults.for_each(|it| {
                progress.suspend(|| terminal::note(&format!("before the repair: {}", headline(it))))
            });
            let mut outcomes = stream::iter(&queues)
                .map(async |name| (name, inspector.repair(name).await))
                .buffered(8);
            while let Some((name, outcome)) = outcomes.next().await {
                match outcome {
                    Ok(repairs) if repairs == Repairs::default() => {}
                    Ok(repairs) => progress.suspend(|| terminal::note(&repaired(name, repairs))),
                    // The findings report a key of the wrong type.
                    Err(error) if error.kind() == ErrorKind::WrongType => {}
                    Err(error) => return Err(error.into()),
                }
            }
            progress.set_message("examining again");
            findings = inspector.diagnose(&queues).await?;
        }
        drop(progress);
        findings.iter_mut().for_each(crate::output::wording::name_the_queue);

        let faults = findings.iter().filter(|finding| finding.severity == Severity::Fault).count();
        // A queue that a scan has found has the right name, so that it is empty is no news.
        let shown =
            findings.iter().filter(|it| self.queues.is_one() || it.problem != Problem::Empty);
        let text: String =
            shown.map(|it| if self.json { object(it) } else { paragraph(it) }).collect();
        let verdict =
            if self.json || faults > 0 { String::new() } else { verdict(&findings, queues.len()) };
        if self.json && queues.is_empty() {
            terminal::note(NO_QUEUE);
        } else if self.json && faults == 0 && !self.queues.is_one() {
            terminal::note(&self::verdict(&findings, queues.len()));
        }
        let printed = terminal::print_raw((text + &verdict).as_bytes());
        ensure!(faults == 0, "faults found: {faults}");
        printed
    }
}

/// The last line of a report without faults. It says "healthy" only if every check could be made,
/// on at least one queue with values.
fn verdict(findings: &[Finding], queues: usize) -> String {
    let unknown = findings.iter().filter(|it| it.severity == Severity::Unknown).count();
    let empty = findings.iter().filter(|it| it.problem == Problem::Empty).count();
    let state = if queues == 0 {
        return format!("{NO_QUEUE}\n");
    } else if unknown > 0 {
        format!("no fault found, but {unknown} of the checks could not be made")
    } else if empty == queues {
        "no fault found, but there were no values to examine".to_owned()
    } else {
        "healthy".to_owned()
    };
    format!("{state}; queues examined: {queues}\n")
}

fn severity(finding: &Finding) -> String {
    format!("{:?}", finding.severity).to_lowercase()
}

fn headline(finding: &Finding) -> String {
    let queue = finding.queue.as_ref().map(|queue| format!("{queue}: ")).unwrap_or_default();
    escape_controls(&format!("{}: {queue}{}", severity(finding), finding.summary)).into_owned()
}

fn paragraph(finding: &Finding) -> String {
    format!(
        "{}\n  effect: {}\n  cure:   {}\n\n",
        headline(finding),
        escape_controls(&finding.effect),
        escape_controls(&finding.cure)
    )
}

fn object(finding: &Finding) -> String {
    let object = json!({
        "queue": finding.queue,
        "problem": format!("{:?}", finding.problem).to_kebab_case(),
        "severity": severity(finding),
        "summary": finding.summary,
        "effect": finding.effect,
        "cure": finding.cure,
    });
    format!("{object}\n")
}

fn repaired(queue: &str, repairs: Repairs) -> String {
    format!(
        "repaired {}: {}",
        escape_controls(queue),
        crate::output::wording::describe_repairs(repairs)
    )
}
