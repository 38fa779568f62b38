//! `schema`, and what its tests share: the command, javac, and `compat.annotated.Samples`.

mod check;
mod formats;
mod generating;
mod published;
mod published_dump;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use test_support::java::{LATEST, classpath, jvm};
use test_support::output_of;

/// The folder of the classes in `compat/`.
pub fn classes() -> PathBuf {
    classpath(LATEST).split(':').next().unwrap().into()
}

/// The class path of `compat/`, after a folder of classes that a test has compiled.
pub fn classpath_with(folder: &Path, version: &str) -> String {
    format!("{}:{}", folder.display(), classpath(version))
}

pub struct Outcome {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `schema` with no Java on the path.
pub fn run_schema(path: &Path, words: &[impl AsRef<str>]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_redisson-queue"));
    command.arg("schema").arg(path).args(words.iter().map(AsRef::as_ref)).env("PATH", "");
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {stderr}", output.status);
    let stdout = String::from_utf8(output.stdout).unwrap();
    Outcome { succeeded: output.status.success(), stdout, stderr }
}

pub fn make_schema(path: &Path, words: &[impl AsRef<str>]) -> Outcome {
    let outcome = run_schema(path, words);
    assert!(outcome.succeeded, "{}", outcome.stderr);
    outcome
}

/// The full names of classes that are nested in one of `compat.annotated`.
pub fn nested(outer: &str, simple_names: &str) -> Vec<String> {
    simple_names.split_whitespace().map(|name| format!("compat.annotated.{outer}${name}")).collect()
}

/// A compiler tuned to start quickly.
pub fn javac() -> Command {
    let mut javac = Command::new("javac");
    javac.arg("-J-XX:TieredStopAtLevel=1");
    javac
}

/// Compiles one source file, which has no public class, as Spring Boot's build would.
pub fn compile(source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("Source.java");
    std::fs::write(&file, source).unwrap();
    output_of(javac().args(["-proc:none", "-parameters", "-cp", &classpath(LATEST)]).arg(file));
    folder
}

/// What Java says of each class that is in `folder` or in `compat/`.
pub fn ask_java(folder: &Path, question: &str, names: &[String]) -> Vec<(String, String)> {
    let path = classpath_with(folder, LATEST);
    let text =
        output_of(jvm().args(["-cp", &path, "compat.annotated.Samples", question]).args(names));
    let answers = text.lines().map(|line| line.split_once(' ').unwrap());
    answers.map(|(name, answer)| (name.to_owned(), answer.to_owned())).collect()
}
