//! Checks every assembled script against the rules in `docs/architecture.md` that its text can show.

use crate::store::backup::packed_value::{BACKUP_BATCH_VALUES, PACKED_PARTS};
use crate::store::batch_size::BATCH_VALUES;
use crate::store::ready::MAX_FILTER_VALUES;
use crate::store::script;

/// One `redis.call` or `redis.pcall`.
struct Call<'a> {
    is_protected: bool,
    arguments: Vec<&'a str>,
}

fn without_comments(source: &str) -> String {
    let code = source.lines().map(|line| line.split("--").next().unwrap());
    code.collect::<Vec<_>>().join("\n")
}

/// `text` starts after a call's opening bracket.
fn arguments(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut start, mut all) = (0, false, 0, Vec::new());
    for (at, letter) in text.char_indices() {
        match letter {
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ',' | ')' if depth == 0 => {
                all.push(text[start..at].trim());
                start = at + 1;
                if letter == ')' {
                    break;
                }
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    all
}

fn calls(code: &str) -> impl Iterator<Item = Call<'_>> {
    [("redis.call(", false), ("redis.pcall(", true)].into_iter().flat_map(
        move |(start, is_protected)| {
            code.match_indices(start).map(move |(at, _)| Call {
                is_protected,
                arguments: arguments(&code[at + start.len()..]),
            })
        },
    )
}

/// The rules that `source` breaks.
fn faults(source: &str) -> Vec<String> {
    let code = without_comments(source);
    let mut faults = Vec::new();
    if source.contains("#!") {
        faults.push("a #! line keeps a full Redis from running it".to_owned());
    }
    let uses = code.matches("redis.call").count() + code.matches("redis.pcall").count();
    if uses != calls(&code).count() {
        faults.push("redis.call is used under another name".to_owned());
    }
    for Call { is_protected, arguments } in calls(&code) {
        let mut fault = |rule: &str| faults.push(format!("{rule}: {arguments:?}"));
        let command = arguments[0].trim_matches('\'');
        if command == arguments[0] || !command.bytes().all(|byte| byte.is_ascii_uppercase()) {
            fault("the command's name is no literal");
        }
        if arguments.iter().any(|it| it.contains("redis.call") || it.contains("redis.pcall")) {
            fault("one call is nested in another");
        }
        let keys = match command {
            "TIME" | "PUBLISH" | "SPUBLISH" => 0,
            "RENAME" | "RPOPLPUSH" => 2,
            "MGET" | "EXISTS" | "UNLINK" => usize::MAX,
            _ => 1,
        };
        let is_key = |it: &&str| it.starts_with("KEYS[") && it.find(']') == Some(it.len() - 1);
        if !arguments[1..].iter().take(keys).all(is_key) {
            fault("a key is not an element of KEYS");
        }
        if command.ends_with("PUBLISH") && !is_protected {
            fault("a refused PUBLISH would fail the script");
        }
        let is_range = ["ZCOUNT", "ZRANGEBYSCORE"].contains(&command);
        if is_range && arguments.get(3).is_some_and(|last| last.contains("-inf")) {
            fault("a range of scores ends at -inf");
        }
    }
    faults
}

#[test]
fn every_assembled_script_keeps_the_rules() {
    let faulty = script::ALL.iter().map(|(name, source)| (name, faults(source)));
    assert_eq!(faulty.filter(|(_, faults)| !faults.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn each_broken_rule_is_noticed() {
    for source in [
        "#!lua\nreturn 1",
        "local call = redis.call",
        "redis.call(command, KEYS[1])",
        "redis.call('ZADD', key, '0', 'a')",
        "redis.call('UNLINK', KEYS[1], KEYS[1] .. ':more')",
        "redis.call('SET', KEYS[1], redis.call('GET', KEYS[2]))",
        "redis.call('PUBLISH', ARGV[1], '0')",
        "redis.call('ZCOUNT', KEYS[1], '-inf', '-inf')",
    ] {
        assert_eq!(faults(source).len(), 1, "{source}");
    }
}

#[test]
fn the_largest_batches_stay_under_the_argument_limit_of_proxies() {
    const KEYS_AND_SETTINGS: usize = 30;
    let largest = [2 * BATCH_VALUES, PACKED_PARTS * BACKUP_BATCH_VALUES, MAX_FILTER_VALUES];
    assert!(largest.iter().all(|values| values + KEYS_AND_SETTINGS < 3999));
}
