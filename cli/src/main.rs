//! The `redisson-queue` command: a thin layer over the library's public API.

mod codec;
mod commands;
mod connect;
mod dashboard;
mod deadlines;
mod http;
mod output;
mod signal;
mod text;
mod time;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};
use tracing_subscriber::EnvFilter;

use crate::commands::Command;
use crate::commands::queues::make_room_for_match;
#[cfg(unix)]
use crate::commands::work::supervisor;
use crate::connect::hide_passwords;
use crate::output::terminal;

const EXAMPLES: &str = "\
Examples:
  redisson-queue offer orders order-17 --delay 30m
  redisson-queue take orders --count 10 --timeout 5s
  redisson-queue --url redis+sentinel://a:26379,b:26379/main stats
  redisson-queue --config application.yml doctor

A value that is offered is pending until its deadline. A transfer task then moves it to the queue's
ready list, where consumers get it. `transfer`, `take` and `work` run that task, and so does a Java
service that has the delayed queue open. docs/glossary.md defines the other words used here.

Data goes to stdout, logs to stderr. The exit code is 0 on success, 1 on failure, 2 on bad usage.";

/// Works with Redisson's delayed and blocking queues.
#[derive(Parser)]
#[command(name = "redisson-queue", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log debug messages too, such as each transfer. RUST_LOG overrides this option
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(flatten)]
    target: connect::Target,
}

fn main() -> ExitCode {
    #[cfg(unix)]
    if std::env::args_os().skip(1).eq([supervisor::guard::ARGUMENT]) {
        return supervisor::guard::run().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let arguments = hide_passwords::original();
    #[cfg(unix)]
    if let Err(error) = hide_passwords::hide_passwords(&arguments) {
        terminal::note(&format!(
            "error: cannot start again without the password in the arguments: {error}; give it in REDIS_URL or in a password file"
        ));
        return ExitCode::FAILURE;
    }
    let matches = make_room_for_match(Cli::command(), &arguments).get_matches_from(&arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let level = if cli.verbose { "redisson_queue=debug" } else { "redisson_queue=info" };
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| level.into()))
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        .fmt_fields(terminal::LogFields)
        .with_writer(io::stderr)
        .log_internal_errors(false)
        .init();

    match run(cli) {
        Ok(code) => code,
        // The reader of a listing has seen enough.
        Err(error) if error.is::<terminal::StdoutClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<ExitCode> {
    #[cfg(target_os = "linux")]
    if cli.command.is_work() && supervisor::init::is_needed() {
        return block_on(supervisor::init::run());
    }
    block_on(cli.command.run(&cli.target)).map(|()| ExitCode::SUCCESS)
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A thread may be stuck on stdin or stdout.
    runtime.shutdown_background();
    outcome
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "redisson-queue", &mut script);
    terminal::print_raw(&script)
}
