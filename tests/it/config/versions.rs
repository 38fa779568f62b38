//! Where Redisson's starter goes on each Spring Boot. `starter.rs` asks real ones about these cases.

use redisson_queue::config::ConfigFile;

use super::{Folder, assert_loads, assert_refused, url, warnings};

const BOOTS: [&str; 5] = ["2.7", "3.0.13", "3.4", "3.5.x", "4.0.0-RC1"];

/// Properties without their prefix, and where they lead on each of `BOOTS`.
pub const CASES: [(&str, [&str; 5]); 9] = [
    ("host=h port=1 database=3", ["h:1/3"; 5]),
    ("host=h port=1 url=redis://u:2", ["h:1", "h:1", "u:2", "u:2", "u:2"]),
    ("host=h port=1 url=redis://h:1/2", ["h:1", "h:1", "h:1", "h:1/2", "h:1/2"]),
    ("host=h port=1 url=redis://h:1 database=3", ["h:1/3", "h:1/3", "h:1/3", "h:1", "h:1"]),
    ("host=h port=1 url=redis://h:1/2 database=3", ["h:1/3", "h:1/3", "h:1/3", "h:1/2", "h:1/2"]),
    ("host=h port=1 masterreplica.nodes=a:1,b:2", ["h:1"; 5]),
    ("url=redis://u:2/2 database=3 cluster.nodes=a:1,b:2", ["a:1,b:2"; 5]),
    (
        "url=redis://u:2/2 database=3 sentinel.master=m sentinel.nodes=a:1",
        ["a:1/m/3", "a:1/m/3", "a:1/m/3", "a:1/m/2", "a:1/m/2"],
    ),
    (
        "host=h port=1 url=redis://url:pw@h:1 username=app password=pw",
        ["app:pw@h:1", "app:pw@h:1", "app:pw@h:1", "app:pw@h:1", "url:pw@h:1"],
    ),
];

/// Lines between a document and a `prod` one, and whether they separate the two.
pub const SEPARATORS: [(&str, bool); 12] = [
    ("#---", true),
    ("!---", true),
    ("#--- \t", true),
    ("# prod\n\n#---", true),
    ("! prod\n#---", true),
    ("#---\n#---", true),
    ("# ---", false),
    (" #---", false),
    ("#----", false),
    ("# prod\n#---", false),
    ("#---\n# prod", false),
    ("#---\n\n! prod", false),
];

pub fn properties(prefix: &str, lines: &str) -> String {
    lines.split(' ').map(|line| format!("{prefix}.{line}\n")).collect()
}

/// Where `separator` is only a comment, the port is for `prod` alone.
pub fn separated(prefix: &str, separator: &str) -> String {
    format!(
        "{prefix}.host=h\n{prefix}.port=1\n#---\n{prefix}.port=2\n{separator}\n\
         spring.config.activate.on-profile=prod\n{prefix}.host=prod\n"
    )
}

fn file(folder: &Folder, prefix: &str, lines: &str) -> ConfigFile {
    folder.write("application.properties", properties(prefix, lines))
}

#[test]
fn a_known_boot_version_leads_where_the_starter_goes_without_a_warning() {
    let folder = Folder::new();
    for (lines, places) in CASES {
        for (boot, place) in BOOTS.into_iter().zip(places) {
            let prefix = if boot == "2.7" { "spring.redis" } else { "spring.data.redis" };
            let file = file(&folder, prefix, lines).boot_version(boot);
            let scheme = if lines.contains("sentinel") { "redis+sentinel" } else { "redis" };
            assert_loads(&file, url(&format!("{scheme}://{place}")));
            assert_eq!(warnings(&file), "", "{lines} on {boot}");
        }
    }
}

#[test]
fn an_unknown_version_is_refused_where_versions_go_to_different_places() {
    let folder = Folder::new();
    for (prefix, lines, setting) in [
        ("spring.data.redis", "url=redis://u:2/2", "redis.url`"),
        ("spring.data.redis", "url=redis://u:2 database=3", "redis.url`"),
        ("spring.data.redis", "url=redis://u:2/2 database=3", "redis.database`"),
        ("spring.data.redis", "url=redis://u:2 host=h", "redis.url`"),
        ("spring.redis", "url=redis://u:2 host=h", "redis.url`"),
        ("spring.redis", "url=redis://u:2 host=${RQ_UNSET}", "redis.url`"),
        ("spring.redis", "url=redis://u:2", "redis.url`"),
        ("spring.data.redis", "masterreplica.nodes=a:1", "masterreplica"),
    ] {
        assert_refused(&file(&folder, prefix, lines), &[setting, "line", "--boot-version"]);
    }
}

#[test]
fn settings_on_which_all_versions_agree_bring_no_warning() {
    let folder = Folder::new();
    for (prefix, lines) in [
        ("spring.data.redis", "host=h database=3"),
        ("spring.data.redis", "url=redis://u:2"),
        ("spring.data.redis", "url=redis://h:1/3 host=h port=1 database=3"),
        ("spring.data.redis", "url=redis://u:2/2 host=h cluster.nodes=a:1"),
        ("spring.redis", "url=redis://h:1 host=h port=1 database=3"),
    ] {
        assert_eq!(warnings(&file(&folder, prefix, lines)), "", "{lines}");
    }
}

#[test]
fn the_version_chooses_between_the_two_prefixes() {
    let folder = Folder::new();
    let file = folder.yaml("spring.redis.host: old\nspring.data.redis.host: new");
    assert_refused(&file, &["--boot-version"]);
    assert_loads(&file.clone().boot_version("2.7"), url("redis://old"));
    assert_loads(&file.boot_version("3.0"), url("redis://new"));
}

#[test]
fn a_starter_that_falls_back_on_localhost_is_refused() {
    for (text, boot) in [
        ("spring.redis.host: h", "3.4"),
        ("spring.data.redis.host: h", "2.7"),
        ("spring.redis.url: redis://:SECRET@h:1", "2.7"),
        ("spring.data.redis.masterreplica.nodes: a:1", "4.0"),
    ] {
        let folder = Folder::new();
        let file = folder.yaml(text).boot_version(boot);
        let (setting, _) = text.split_once(':').unwrap();
        assert_refused(&file, &[setting, "localhost", "--url"]);
    }
}

#[test]
fn an_old_starter_ignores_the_url_on_a_new_boot() {
    let folder = Folder::new();
    let file = file(&folder, "spring.data.redis", "host=h url=redis://u:2").boot_version("3.1");
    assert_refused(&file, &["3.23.4", "--redisson-version"]);
    assert_loads(&file.clone().redisson_version("3.23.3"), url("redis://h"));
    assert_loads(&file.redisson_version("3.23.4"), url("redis://u:2"));
}

#[test]
fn a_url_that_asks_for_tls_never_gives_a_plain_connection() {
    let folder = Folder::new();
    let file = file(&folder, "spring.data.redis", "url=rediss://u:2").boot_version("3.5");
    assert_loads(&file, url("rediss://u:2"));
}

#[test]
fn a_version_needs_two_numbers() {
    let folder = Folder::new();
    let file = folder.yaml("spring.redis.host: h");
    for version in ["", "3", "3.x", "latest", "3.99999999999"] {
        assert_refused(&file.clone().boot_version(version), &["Spring Boot", "minor"]);
        assert_refused(&file.clone().redisson_version(version), &["Redisson", "minor"]);
    }
}

#[test]
fn only_springs_separators_divide_properties_into_documents() {
    let folder = Folder::new();
    for (separator, separates) in SEPARATORS {
        for line_end in ["\n", "\r\n", "\r"] {
            let text = separated("spring.redis", separator).replace('\n', line_end);
            let expected = if separates { "redis://h:2" } else { "redis://h:1" };
            let (read, expected) = (folder.write("a.properties", &text).load(), url(expected));
            assert_eq!(format!("{:?}", read.unwrap()), format!("{expected:?}"), "{text:?}");
        }
    }
}
