//! Keeps passwords out of the arguments, which every user of the host can see with `ps`.
//!
//! A program that was given one replaces itself at once. Its new arguments have `***` in place of the
//! password, and each original is in a variable that is named for its position.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;

const VARIABLE_PREFIX: &str = "REDISSON_QUEUE_INTERNAL_ARGUMENT_";
const MASK: &str = "***";

/// The arguments as the user gave them.
pub fn original() -> Vec<OsString> {
    let restore = |(position, shown): (usize, OsString)| {
        let is_masked = shown.to_string_lossy().contains(MASK);
        env::var_os(variable(position)).filter(|_| is_masked).unwrap_or(shown)
    };
    env::args_os().enumerate().map(restore).collect()
}

/// Replaces this process with one whose arguments show no password. Returns only if they show none
/// already, or with the error if that fails.
#[cfg(unix)]
pub fn hide_passwords(original: &[OsString]) -> std::io::Result<()> {
    use std::os::unix::process::CommandExt;

    let masked = masked(original);
    let is_done = env::args_os().eq(masked.iter().cloned());
    let Some((name, rest)) = masked.split_first().filter(|_| !is_done) else { return Ok(()) };
    let mut command = Command::new(env::current_exe().unwrap_or_else(|_| name.into()));
    command.arg0(name).args(rest);
    for (position, (original, masked)) in original.iter().zip(&masked).enumerate() {
        if original == masked {
            command.env_remove(variable(position));
        } else {
            command.env(variable(position), original);
        }
    }
    Err(command.exec())
}

/// A command that does not inherit the hidden arguments.
pub fn child_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with(VARIABLE_PREFIX) {
            command.env_remove(name);
        }
    }
    command
}

fn variable(position: usize) -> String {
    format!("{VARIABLE_PREFIX}{position}")
}

#[cfg(unix)]
fn masked(original: &[OsString]) -> Vec<OsString> {
    let mut masked = original.to_vec();
    let own = original.iter().map(|it| it.to_string_lossy()).take_while(|it| it != "--");
    let mut previous = String::new();
    for (argument, shown) in own.zip(&mut masked) {
        let joined = argument
            .split_once('=')
            .and_then(|(option, value)| Some(format!("{option}={}", masked_value(option, value)?)));
        if let Some(text) = masked_value(&previous, &argument).or(joined) {
            *shown = text.into();
        }
        previous = argument.into_owned();
    }
    masked
}

/// The `value` of `option` with its password masked. `None` if the value can hold no password.
#[cfg(unix)]
fn masked_value(option: &str, value: &str) -> Option<String> {
    match option {
        "--url" | "--to" if value.contains(['@', '?']) => {
            Some(masked_url(value).unwrap_or_else(|| MASK.to_owned()))
        }
        "--password-command" => Some(MASK.to_owned()),
        _ => None,
    }
}

/// Masks a URL's login and query. It keeps the hosts and the path, by which an operator tells
/// processes apart. `None` if it is not clear where the login ends.
#[cfg(unix)]
fn masked_url(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    let (rest, query) = match rest.split_once('?') {
        Some((_, query)) if query.contains('@') => return None,
        Some((rest, _)) => (rest, format!("?{MASK}")),
        None => (rest, String::new()),
    };
    Some(match rest.rsplit_once('@') {
        Some((_, hosts)) => format!("{scheme}://{MASK}@{hosts}{query}"),
        None => format!("{scheme}://{rest}{query}"),
    })
}
