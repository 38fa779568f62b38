//! No file takes more than a bounded share of memory, stack or time.

use redisson_queue::config::ConfigFile;

use super::{Folder, assert_refused};

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|this| line(this, this - 1) + "\n").collect()
}

#[test]
fn a_missing_or_huge_file_is_refused() {
    let folder = Folder::new();
    assert_refused(&ConfigFile::new(folder.path("none.yml")), &["cannot read", "none.yml"]);
    assert_refused(&folder.yaml("#".repeat((1 << 20) + 1)), &["1 MiB"]);
}

#[test]
fn aliases_and_nesting_are_bounded() {
    let bomb = lines(40, |this, last| format!("a{this}: &a{this} [*a{last}, *a{last}]"));
    let chain = lines(100, |this, last| format!("a{this}: &a{this} [*a{last}]"));
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(200));
    for (text, limit) in [
        (format!("a0: &a0 x\n{bomb}"), "200,000"),
        (format!("a0: &a0 x\n{chain}"), "64 deep"),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), "64 deep"),
        ("[".repeat(100_000), "not valid YAML"),
        ("a: &a [*a]".to_owned(), "own anchor"),
        (wide, "16 MiB"),
        ("---\na: b\n".repeat(1001), "1,000 documents"),
    ] {
        assert_refused(&Folder::new().yaml(text), &[limit]);
    }
}

#[test]
fn placeholders_are_bounded() {
    let doubling = lines(30, |this, last| format!("rq{this}: ${{rq{last}}}${{rq{last}}}"));
    for (text, limit) in [
        ("rq30: ${rq29}\nrq29: ${rq30}".to_owned(), "refer to each other"),
        (format!("rq30: {}{}", "${".repeat(1000), "}".repeat(1000)), "32 deep"),
        (format!("rq0: ''\n{doubling}"), "10,000"),
        (format!("rq0: {}\n{doubling}", "x".repeat(10_000)), "4 MiB"),
    ] {
        let text = format!("spring.redis.host: ${{rq30}}\n{text}");
        assert_refused(&Folder::new().yaml(text), &["spring.redis.host", limit]);
    }
    let text = format!("singleServerConfig:\n  address: {}", "${RQ_BIG}".repeat(100));
    assert_refused(&Folder::new().yaml(text).variable("RQ_BIG", "x".repeat(100_000)), &["4 MiB"]);
}

#[test]
fn profiles_and_imports_are_bounded() {
    let folder = Folder::new();
    let groups = lines(70, |this, last| format!("spring.profiles.group.p{last}: p{this}"));
    assert_refused(&folder.yaml(groups).profile("p0"), &["64 profiles"]);
    for number in 0..70 {
        folder.save(&format!("{number}.yml"), format!("spring.config.import: {}.yml", number + 1));
    }
    assert_refused(&ConfigFile::new(folder.path("0.yml")), &["64 files"]);
}
