//! Captures what the library logs on the test's own thread.

use tempfile::NamedTempFile;
use tracing::subscriber::DefaultGuard;

/// Warnings and errors, for as long as it lives. The runtime must be of the current thread.
pub struct Log {
    file: NamedTempFile,
    _guard: DefaultGuard,
}

impl Log {
    pub fn capture() -> Self {
        Self::capture_from(tracing::Level::WARN)
    }

    pub fn capture_from(level: tracing::Level) -> Self {
        // While only one subscriber exists, tracing takes that of the thread which reaches a log
        // statement first for the only one, and may switch the statement off for good.
        let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry());
        let file = NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(level)
            .with_ansi(false)
            .with_writer(file.reopen().unwrap())
            .finish();
        Self { file, _guard: tracing::subscriber::set_default(subscriber) }
    }

    #[track_caller]
    pub fn assert_line_with(&self, parts: &[&str]) {
        let text = self.text();
        assert!(text.lines().any(|line| parts.iter().all(|part| line.contains(part))), "{text}");
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(&self.file).unwrap()
    }
}
