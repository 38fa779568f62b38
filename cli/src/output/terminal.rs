//! Output for people. Text from Redis must not be able to drive their terminal.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::fmt::format::{DefaultFields, FormatFields, Writer};

/// The one control sequence that we send on purpose, at the start of a frame of a live view.
pub const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

pub static STDOUT_IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());

/// The error for a reader that has left, as `head` does. The command then exits with 0.
#[derive(Debug)]
pub struct StdoutClosed;

impl fmt::Display for StdoutClosed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stdout is closed")
    }
}

impl std::error::Error for StdoutClosed {}

/// Escapes control characters as Rust does, tabs and line breaks too, so that the text stays in one
/// column of one line.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let escape =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

/// Whether a terminal acts on `c`: a control, a line break, or a change of the text's direction.
fn drives_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes every character that a terminal would act on, apart from those in `kept`. The escapes
/// are JSON's, so a line of JSON stays valid and means the same.
pub fn escape_for_terminal(text: &str, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !drives_terminal(c) || kept.contains(&c) => escaped.push(c),
            '\t' | '\n' | '\r' => escaped.extend(c.escape_default()),
            _ => escaped += &format!("\\u{:04x}", u32::from(c)),
        }
    }
    escaped
}

/// A value's line: exact in a pipe or file, and harmless on a terminal.
pub fn escape_if_terminal(line: Vec<u8>) -> Vec<u8> {
    if *STDOUT_IS_TERMINAL {
        escape_for_terminal(&String::from_utf8_lossy(&line), &[]).into_bytes()
    } else {
        line
    }
}

pub fn print(line: impl fmt::Display) -> Result<()> {
    print_raw(format!("{line}\n").as_bytes())
}

/// Writes whole lines: exact to a pipe or file, and harmless on a terminal.
pub fn print_raw(bytes: &[u8]) -> Result<()> {
    if !*STDOUT_IS_TERMINAL {
        return write_stdout(bytes);
    }
    let text = String::from_utf8_lossy(bytes);
    let (clear, rest) =
        text.strip_prefix(CLEAR_SCREEN).map_or(("", &*text), |it| (CLEAR_SCREEN, it));
    write_stdout([clear, &escape_for_terminal(rest, &['\n', '\t'])].concat().as_bytes())
}

fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => StdoutClosed.into(),
        _ => anyhow::Error::new(error).context("cannot write to stdout"),
    })
}

/// Writes to stderr, and unlike `eprintln!` survives its being closed.
pub fn note(text: &str) {
    for line in text.lines() {
        let _ = writeln!(io::stderr(), "{}", escape_for_terminal(&escape_controls(line), &[]));
    }
}

/// Makes the message and fields of a log line harmless. Logs in a file end up on a terminal too.
pub struct LogFields;

impl<'w> FormatFields<'w> for LogFields {
    fn format_fields<R: RecordFields>(&self, mut writer: Writer<'w>, fields: R) -> fmt::Result {
        let mut text = String::new();
        DefaultFields::new().format_fields(Writer::new(&mut text), fields)?;
        writer.write_str(&escape_for_terminal(&text, &[]))
    }
}

/// The start of a payload that could not be read.
pub fn hex_start(payload: &[u8]) -> String {
    const SHOWN: usize = 64;
    let more = if payload.len() > SHOWN { "..." } else { "" };
    format!("{}{more}", hex::encode(&payload[..payload.len().min(SHOWN)]))
}

/// A spinner on stderr, if that is a terminal. It shows until it is dropped.
pub fn spinner(doing: &str) -> ProgressBar {
    progress(doing, "{spinner} {msg} ({elapsed})")
}

/// A spinner with a count of values. It is hidden if the command `prints_data` to the same
/// terminal.
pub fn counter(doing: &str, prints_data: bool) -> ProgressBar {
    if prints_data && *STDOUT_IS_TERMINAL {
        return ProgressBar::hidden();
    }
    progress(doing, "{spinner} {msg}: {human_pos} ({elapsed})")
}

fn progress(doing: &str, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar =
        ProgressBar::new_spinner().with_style(style).with_message(escape_for_terminal(doing, &[]));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar.with_finish(ProgressFinish::AndClear)
}

/// Fails unless the next line of stdin says yes.
pub fn confirm(question: &str) -> Result<()> {
    note(&format!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agreed = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    ensure!(agreed, "nothing was changed; answer yes, or pass --yes");
    Ok(())
}
