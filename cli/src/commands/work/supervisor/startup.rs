//! Names the reason why a command cannot start. For a bad `#!` line, the system only says that some
//! file was not found.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::process::ExitStatus;

pub const NOT_FOUND: &str = "no such executable was found";
const CRLF: &str = "its #! line ends in CRLF; save it with LF line ends";
/// Linux reads no more of a `#!` line.
const LONGEST_LINE: u64 = 256;
/// How `env` exits when it finds no program.
const ENV_NOT_FOUND: i32 = 127;

pub fn explain_failed_spawn(program: &OsStr, error: &io::Error) -> String {
    if error.kind() != io::ErrorKind::NotFound {
        return error.to_string();
    }
    match interpreter_line(program) {
        Some(line) if line.ends_with('\r') => CRLF.to_owned(),
        Some(line) => missing(line.split_whitespace().next().unwrap_or_default()),
        None if which::which(program).is_err() => NOT_FOUND.to_owned(),
        None => error.to_string(),
    }
}

/// With `#!/usr/bin/env NAME` or `#!/bin/sh -e`, a process starts and then fails before it has read
/// the script. `None` means that the failure is the command's own.
pub fn explain_exit(program: &OsStr, status: ExitStatus) -> Option<String> {
    let line = interpreter_line(program)?;
    if line.ends_with('\r') {
        return Some(CRLF.to_owned());
    }
    let mut words = line.split_whitespace();
    let through_env = words.next()?.ends_with("/env");
    let name = words.next().filter(|word| !word.starts_with('-') && !word.contains('='))?;
    let not_found = status.code() == Some(ENV_NOT_FOUND) && which::which(name).is_err();
    (through_env && not_found).then(|| missing(name))
}

fn missing(interpreter: &str) -> String {
    format!("the interpreter '{interpreter}' of its #! line was not found")
}

/// What follows `#!` on a script's first line, with the CR of a CRLF.
fn interpreter_line(program: &OsStr) -> Option<String> {
    let mut start = Vec::new();
    File::open(which::which(program).ok()?)
        .ok()?
        .take(LONGEST_LINE)
        .read_to_end(&mut start)
        .ok()?;
    let line = start.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
    Some(String::from_utf8_lossy(line).into_owned())
}
