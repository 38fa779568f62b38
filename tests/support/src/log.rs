//! Captures what the library logs on the test's own thread.

use std::io;
use std::sync::{Arc, Mutex};

use tracing::subscriber::DefaultGuard;

#[derive(Clone, Default)]
struct Text(Arc<Mutex<Vec<u8>>>);

impl io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Warnings and errors, for as long as it lives. The runtime must be of the current thread.
pub struct Log {
    text: Text,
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
        let text = Text::default();
        let writer = text.clone();
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(level)
            .with_ansi(false)
            .with_writer(move || writer.clone())
            .finish();
        Self { text, _guard: tracing::subscriber::set_default(subscriber) }
    }

    #[track_caller]
    pub fn assert_line_with(&self, parts: &[&str]) {
        let text = self.text();
        assert!(text.lines().any(|line| parts.iter().all(|part| line.contains(part))), "{text}");
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.text.0.lock().unwrap().clone()).unwrap()
    }
}
