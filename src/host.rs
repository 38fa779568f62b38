//! The name by which this process appears in jobs, dead letters and histories.

use std::sync::LazyLock;

/// The host's name, a colon and the process's id. It has no control characters, since scripts separate fields by tabs.
pub(crate) fn name() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        let host = gethostname::gethostname().to_string_lossy().replace(char::is_control, " ");
        format!("{host}:{}", std::process::id())
    });
    &NAME
}
