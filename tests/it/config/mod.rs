//! Config files.

mod codecs;
mod jars;
mod java;
mod limits;
mod own_keys;
mod profiles;
mod redisson;
mod saved;
mod servers;
mod sources;
mod spring;
mod starter;
mod versions;

use redisson_queue::config::{ConfigFile, WarningKind};
use redisson_queue::{Client, ClientBuilder, ErrorKind};
use test_support::{Folder, assert_has};

fn url(url: &str) -> ClientBuilder {
    Client::builder().url(url)
}

/// Compares all but passwords and certificates, which a builder hides and only a server can check.
#[track_caller]
fn assert_loads(file: &ConfigFile, expected: ClientBuilder) {
    assert_eq!(format!("{:?}", file.load().unwrap()), format!("{expected:?}"), "{file:?}");
}

#[track_caller]
fn assert_refused(file: &ConfigFile, words: &[&str]) {
    let error = file.load().expect_err(&format!("{words:?}"));
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert_has(&error, words);
    assert!(!format!("{error:?} {file:?}").contains("SECRET"), "{error}");
}

/// The setting that the file's error says to ignore.
#[track_caller]
fn cure(file: &ConfigFile) -> String {
    let message = file.load().unwrap_err().to_string();
    let (_, cure) = message.split_once("--ignore-setting ").expect(&message);
    cure.split('`').next().unwrap().to_owned()
}

/// One a line.
fn warnings(file: &ConfigFile) -> String {
    file.read().unwrap().warnings().iter().map(|warning| format!("{warning}\n")).collect()
}

/// Asserts that this is the only warning.
#[track_caller]
fn assert_warns(file: &ConfigFile, kind: WarningKind, words: &[&str]) {
    let (config, text) = (file.read().unwrap(), warnings(file));
    assert_eq!(config.warnings().iter().map(|it| it.kind()).collect::<Vec<_>>(), [kind], "{text}");
    assert_has(text, words);
    assert!(!format!("{config:?}").contains("SECRET"), "{config:?}");
}
