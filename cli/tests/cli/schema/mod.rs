//! `schema`, and what its tests share: the command, javac, and `compat.annotated.Samples`.

mod check;
mod formats;
mod generating;
mod published;
mod published_dump;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::java::{LATEST, classpath, jvm};
use test_support::{Folder, output_of};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::run::Outcome;

/// The folder of the classes in `compat/`.
pub fn classes() -> PathBuf {
    classpath(LATEST).split(':').next().unwrap().into()
}

/// The class path of `compat/`, after a folder of classes that a test has compiled.
pub fn classpath_with(folder: &Path, version: &str) -> String {
    format!("{}:{}", folder.display(), classpath(version))
}

/// Runs `schema` with no Java on the path.
pub fn run_schema(path: &Path, words: &[impl AsRef<str>]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_redisson-queue"));
    command.arg("schema").arg(path).args(words.iter().map(AsRef::as_ref)).env("PATH", "");
    let outcome = Outcome::of(command.output().unwrap());
    assert!(matches!(outcome.code, 0 | 1), "{outcome:?}");
    outcome
}

pub fn make_schema(path: &Path, words: &[impl AsRef<str>]) -> Outcome {
    let outcome = run_schema(path, words);
    assert_eq!(outcome.code, 0, "{}", outcome.err);
    outcome
}

/// The full names of classes that are nested in one of `compat.annotated`.
pub fn nested(outer: &str, simple_names: &str) -> Vec<String> {
    simple_names.split_whitespace().map(|name| format!("compat.annotated.{outer}${name}")).collect()
}

pub fn jar(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut jar = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        jar.start_file(*name, SimpleFileOptions::default()).unwrap();
        jar.write_all(content.as_ref()).unwrap();
    }
    jar.finish().unwrap().into_inner()
}

/// A compiler tuned to start quickly, which works in `folder`.
pub fn javac(folder: &Folder) -> Command {
    let mut javac = Command::new("javac");
    javac.arg("-J-XX:TieredStopAtLevel=1").current_dir(folder.root());
    javac
}

/// Compiles one source file, which has no public class, as Spring Boot's build would.
pub fn compile(source: &str) -> Folder {
    let folder = Folder::new();
    let file = folder.save("Source.java", source);
    output_of(javac(&folder).args(["-proc:none", "-parameters", "-cp", &classpath(LATEST), &file]));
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
