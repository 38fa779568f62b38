//! Running and signalling other programs.

use std::process::Command;

/// Runs `command` to its end, and returns its stdout. The command must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?}\n{out}\n{err}");
    out.into_owned()
}

/// `name` is as `kill` takes it, such as `TERM`.
pub fn signal(process: u32, name: &str) {
    output_of(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]));
}
