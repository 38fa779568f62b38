//! Names and values cannot drive a terminal, and stay exact in a pipe.

use std::fs::File;
use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use test_support::*;

use crate::run::*;

/// A C1 control sequence, DEL, a right-to-left override, an isolate and an escape sequence.
const TRICKY: &str = "a\u{9b}2J\u{7f}\u{202e}b\u{2066}\u{1b}[8m订";

#[track_caller]
fn assert_harmless(text: &str) {
    assert!(text.contains('订'), "{text:?}");
    assert!(!text.contains(['\u{9b}', '\u{7f}', '\u{202e}', '\u{2066}', '\u{1b}']), "{text:?}");
}

/// The user's end of a new terminal, and the program's.
pub fn open_terminal() -> (File, File) {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let path = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    (screen.into(), File::options().read(true).write(true).open(path).unwrap())
}

/// What the command writes to a stdout that is a terminal.
pub async fn on_terminal(site: &Site, words: &str) -> String {
    let (mut screen, terminal) = open_terminal();
    run(command(site, words).stdout(terminal)).await;
    let mut shown = Vec::new();
    // Linux ends a terminal's output with an error.
    let _ = screen.read_to_end(&mut shown);
    String::from_utf8(shown).unwrap()
}

#[tokio::test]
async fn controls_are_escaped_on_a_terminal_where_json_stays_valid_and_exact_in_a_pipe() {
    let site = Site::passive().await;
    site.run("RPUSH q", &[TRICKY; 4]);
    site.queue.receiver().receive().await.unwrap().bury(TRICKY).await.unwrap();
    cli(&site, &format!("offer {TRICKY} a --delay 0s")).await.ok();

    for words in [
        "stats",
        "doctor",
        "find q 2J",
        "list q --state dead --codec string",
        "take q --codec string",
    ] {
        assert_harmless(&on_terminal(&site, words).await);
    }
    for words in ["stats --json", "list q --state dead --json --codec string"] {
        let shown = on_terminal(&site, words).await;
        assert_harmless(&shown);
        let exact = |object: &serde_json::Value| {
            object.as_object().unwrap().values().any(|field| field == TRICKY)
        };
        assert!(objects(&shown).iter().any(exact), "{shown}");
        assert!(cli(&site, words).await.ok().contains('\u{202e}'));
    }
    assert_eq!(objects(&on_terminal(&site, "take q --json --codec string").await), [TRICKY]);
    assert_eq!(cli(&site, "take q --codec string").await.ok(), format!("{TRICKY}\n"));
}

#[tokio::test]
async fn controls_are_escaped_in_errors_and_log_lines() {
    let site = Site::passive().await;
    let outcome = cli(&site, &format!("--config {TRICKY}.yml stats")).await;
    assert_harmless(&outcome.err);

    // The log names the queue, and leaves out a class name that cannot be one.
    site.run("RPUSH", (TRICKY, format!(r#"{{"@class":"{}"}}"#, TRICKY.replace('\u{1b}', ""))));
    let worker = start(&site, &format!("work {TRICKY} --codec long -- true"));
    until(async || site.client.inspector().stats(TRICKY).await.unwrap().dead == 1).await;
    assert_harmless(&terminate(worker).await.err);
}
