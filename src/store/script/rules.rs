//! Checks a script against its declaration, and against the rules in `docs/architecture.md` that its
//! text can show. `script!` makes a test of this for each script.

use super::{Declaration, ends_name};
use crate::store::backup::packed_value::{BACKUP_BATCH_VALUES, PACKED_PARTS};
use crate::store::{BATCH_VALUES, MAX_FILTER_VALUES};

/// One `redis.call` or `redis.pcall`.
struct Call<'a> {
    is_protected: bool,
    arguments: Vec<&'a str>,
}

fn without_comments(source: &str) -> String {
    let code = source.lines().map(|line| line.split("--").next().unwrap());
    code.collect::<Vec<_>>().join("\n")
}

/// `text` starts after the opening bracket of a call or a table.
fn arguments(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut start, mut all) = (0, false, 0, Vec::new());
    for (at, letter) in text.char_indices() {
        match letter {
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ',' | ')' | '}' if depth == 0 => {
                all.push(text[start..at].trim());
                start = at + 1;
                if letter != ',' {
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
    // Each name is there once where it is defined, and `trim_to` once more in `trim_history`.
    if code.matches("trim_history()").count() == 1 && code.matches("trim_to").count() == 2 {
        faults.push("it has history.lua, and never trims the history".to_owned());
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

/// Where a script and its declaration disagree.
fn mismatches(script: &Declaration) -> Vec<String> {
    let mut faults = Vec::new();
    let code = without_comments(script.lua);
    for name in code.split(ends_name) {
        let is_ours = ["KEYS.", "KEY.", "ARGV.", "ARG."].iter().any(|it| name.starts_with(it));
        if is_ours && script.numbered(name).is_none() {
            faults.push(format!("{name} is not declared"));
        }
    }
    let mut after_brackets = ["KEYS[", "ARGV["].into_iter().flat_map(|it| code.split(it).skip(1));
    if after_brackets.any(|rest| rest.starts_with(|it: char| it.is_ascii_digit())) {
        faults.push("a key or an argument is used by its number".to_owned());
    }
    for (names, tables) in [(script.keys, ["KEYS", "KEY"]), (script.args, ["ARGV", "ARG"])] {
        for name in names {
            let uses = tables.map(|table| format!("{table}.{name}"));
            let mut words = script.lua.split(ends_name).map(|word| word.trim_end_matches('.'));
            if !words.any(|word| uses.iter().any(|it| it == word)) {
                faults.push(format!("{name} is not used"));
            }
        }
    }
    for (reply, fields) in script.replies {
        let opening = format!("{reply} {{");
        let given = code.split(&opening).skip(1).flat_map(arguments);
        let names = given.filter_map(|it| it.split_whitespace().next()).collect::<Vec<_>>();
        let unknown = names.iter().filter(|name| !fields.contains(name));
        faults.extend(unknown.map(|name| format!("{reply} has no field {name}")));
        let unset = fields.iter().filter(|field| !names.contains(field));
        faults.extend(unset.map(|field| format!("{reply}.{field} is never set")));
    }
    faults
}

pub(in crate::store) fn check(script: &Declaration) {
    assert_eq!([mismatches(script), faults(&script.source())].concat(), [""; 0]);
}

fn example(lua: &'static str) -> Declaration {
    Declaration {
        name: "",
        lua,
        keys: &["due", "due_too"],
        args: &["id"],
        replies: &[("Pair", &["a", "b"])],
    }
}

#[test]
fn names_become_numbers() {
    let source = example("-- KEYS.due\nf(KEYS.due_too, KEY.due, #ARGV.id)\nARG.id").source();
    let constructor = "local function Pair(r) return { r.a or false, r.b or false } end";
    assert_eq!(source, format!("{constructor}\nf(KEYS[2], 1, #ARGV[1])\n1\n"));
}

#[test]
fn each_mismatch_with_the_declaration_is_noticed() {
    check(&example("f(KEYS.due, KEY.due_too) return Pair { a = ARGV.id, b = { 1, 2 } }"));
    for lua in [
        "f(KEYS.due, KEY.due_too, KEYS.dead) return Pair { a = ARGV.id, b = 1 }",
        "f(KEYS.due, KEY.due_too, ARGV[1]) return Pair { a = ARGV.id, b = 1 }",
        "f(KEY.due_too) return Pair { a = ARGV.id, b = 1 }",
        "f(KEYS.due, KEY.due_too) return Pair { a = ARGV.id, b = 1, c = 2 }",
        "f(KEYS.due, KEY.due_too) return Pair { a = ARGV.id }",
    ] {
        assert_eq!(mismatches(&example(lua)).len(), 1, "{lua}");
    }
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
    const KEYS_AND_SETTINGS: usize = 40;
    let largest = [3 * BATCH_VALUES, PACKED_PARTS * BACKUP_BATCH_VALUES, MAX_FILTER_VALUES];
    assert!(largest.iter().all(|values| values + KEYS_AND_SETTINGS < 3999));
}
