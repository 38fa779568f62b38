//! Settings from which a service's own code makes a prefix for every key, as RuoYi-Vue-Plus does.

use super::view::{View, ignoring};
use super::warning::{Warning, WarningKind};

const KEY_PREFIX: &str = "redisson.key-prefix";
const TENANTS: &str = "tenant.enable";
const DEFAULT_TENANT: &str = "000000";

/// The prefix is not applied, since the code that gives these settings their meaning is not seen.
pub(super) fn warning(view: View) -> Option<Warning> {
    // A setting that cannot be read must not stop the file from loading, nor pass for absent.
    let start = match view.text(KEY_PREFIX) {
        Ok(prefix) => prefix.map(|prefix| prefix + ":"),
        Err(_) => Some("KEY_PREFIX:".to_owned()),
    };
    let has_tenants = view.flag(TENANTS).map_or(true, |flag| flag == Some(true));
    let (setting, advice) = if has_tenants {
        let start = start.unwrap_or_default();
        let option = option(&format!("{start}{DEFAULT_TENANT}:"));
        let advice = format!(
            "{start}TENANT: before every queue name, as RuoYi-Vue-Plus does; pass {option} for \
             its default tenant, or the same with another tenant's id"
        );
        (TENANTS, advice)
    } else {
        let start = start?;
        let option = option(&start);
        (
            KEY_PREFIX,
            format!("{start} before every queue name, as RuoYi-Vue-Plus does; pass {option}"),
        )
    };
    let message = format!(
        "{} suggests that Java puts {advice}. If it does not, skip the setting with {}",
        view.place_and_name(setting),
        ignoring(setting)
    );
    Some(Warning::new(WarningKind::KeyPrefix, message))
}

/// In a form that can be pasted into a shell.
fn option(prefix: &str) -> String {
    let is_plain = prefix.chars().all(|c| c.is_alphanumeric() || ":._-/".contains(c));
    let word =
        if is_plain { prefix.to_owned() } else { format!("'{}'", prefix.replace('\'', r"'\''")) };
    format!("`--prefix {word}` (`ClientBuilder::prefix`)")
}
