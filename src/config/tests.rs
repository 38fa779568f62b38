//! Properties of the parsers. These are unit tests because a builder never shows its password.

use proptest::prelude::*;

use super::*;
use crate::connection::Settings;
use crate::store::Prefix;

fn read(name: &str, text: impl AsRef<[u8]>) -> Result<Settings> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    let file = ConfigFile::new(folder.path().join(name)).variable("GIVEN", "SECRET");
    file.read().map(|config| config.settings)
}

/// Each format with the password as it is typed.
fn with_password(typed: &str) -> [(&'static str, String); 4] {
    let redisson = format!("singleServerConfig:\n  address: redis://h:1\n  password: {typed}\n");
    let inline = redisson.replace('\n', "\n  ");
    [
        ("a.yml", format!("spring.redis.redisson.config: |\n  {inline}")),
        ("a.yml", redisson),
        ("a.yml", format!("spring.data.redis:\n  host: h\n  password: {typed}\n")),
        ("a.properties", format!("spring.redis.host=h\nspring.redis.password={typed}\n")),
    ]
}

#[test]
fn a_password_that_looks_like_another_type_keeps_its_text() {
    for typed in
        ["007", "1.50", "true", "0x1F", "1e3", "1_000", "no", "2024-01-01", "a#b", "a$b{c}"]
    {
        for (name, text) in with_password(typed) {
            assert_eq!(read(name, &text).unwrap().login.password.as_deref(), Some(typed), "{text}");
        }
    }
}

#[test]
fn only_an_unquoted_null_is_no_password() {
    for (typed, password) in [("", None), ("~", None), ("null", None), ("'null'", Some("null"))] {
        for (name, text) in &with_password(typed)[..3] {
            assert_eq!(read(name, text).unwrap().login.password.as_deref(), password, "{text}");
        }
    }
}

#[test]
fn a_password_that_yaml_takes_for_syntax_is_refused_and_not_dropped() {
    for typed in ["!SECRET", "{SECRET}", "[SECRET]", "*SECRET", "@SECRET", "%SECRET"] {
        for (name, text) in &with_password(typed)[..3] {
            let message = read(name, text).expect_err(text).to_string();
            assert!(message.contains("quotes") && !message.contains("SECRET"), "{message}");
        }
    }
}

proptest! {
    #![proptest_config(test_support::seeded())]

    #[test]
    fn any_quoted_password_is_kept(password in "[ -#%-~密码é]{1,24}") {
        for (name, text) in &with_password(&serde_json::to_string(&password).unwrap())[..3] {
            prop_assert_eq!(read(name, text).unwrap().login.password, Some(password.clone()));
        }
    }

    #[test]
    fn no_error_or_builder_shows_a_password(
        before in "[-!&*@%`'\"\\[\\]{}:,?|>\\\\ \t\n]{0,3}",
        secret in "SECRET|ENC\\(SECRET\\)|\\$\\{GIVEN\\}|\\$\\{A:SECRET|\\$\\{A:SECRET\\}",
        after in "[-!&*@%`'\"\\[\\]{}:,?|>\\\\u \t\n]{0,3}",
    ) {
        for (name, text) in with_password(&format!("{before}{secret}{after}")) {
            let builder = read(name, text).map(|it| ClientBuilder::with(it, Prefix::default()));
            let shown = format!("{builder:?}");
            prop_assert!(!shown.contains("SECRET"), "{shown}");
        }
    }

    #[test]
    fn a_damaged_file_gives_an_address_or_an_error_that_names_it(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), "[-${}:@&*!<\\[\\]'\"#\\\\u|\r\n 密\u{feff}]{0,3}|---\n"),
            1..5,
        ),
        stray: u8,
    ) {
        for (name, text) in with_password("${A:${B:x}}") {
            let mut bytes = text.into_bytes();
            bytes.extend([b'#', stray]);
            for (at, piece) in &edits {
                let at = at.index(bytes.len());
                bytes.splice(at..=at, piece.bytes());
            }
            match read(name, bytes) {
                Ok(settings) => prop_assert!(!settings.addresses.is_empty()),
                Err(error) => prop_assert!(error.to_string().contains(name), "{error}"),
            }
        }
    }

    #[test]
    fn negating_a_profile_expression_flips_it(expression in "[ab密 !&|()]{0,12}") {
        let active = ["a".to_owned()];
        if let Some(value) = super::spring::profile::matches(&expression, &active) {
            prop_assert_eq!(super::spring::profile::matches(&format!("!({expression})"), &active), Some(!value));
        }
    }
}
