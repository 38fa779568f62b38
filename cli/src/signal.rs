//! The signals that ask a command to stop: SIGTERM, Ctrl-C, SIGHUP and SIGQUIT.

use anyhow::Result;
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

#[cfg(unix)]
pub const STOP_SIGNALS: [SignalKind; 4] =
    [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup(), SignalKind::quit()];

/// Listens from the moment that it is made, so that a signal no longer kills the process.
pub struct Stop {
    #[cfg(unix)]
    signals: Vec<tokio::signal::unix::Signal>,
    #[cfg(windows)]
    signals: [tokio::signal::windows::CtrlC; 1],
}

impl Stop {
    pub fn listen() -> Result<Self> {
        #[cfg(unix)]
        let signals = heeded().map(signal).collect::<Result<_, _>>()?;
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()?];
        Ok(Self { signals })
    }

    pub async fn requested(&mut self) {
        futures::future::select_all(self.signals.iter_mut().map(|signal| Box::pin(signal.recv())))
            .await;
    }
}

/// The stop signals that this process is to listen for.
#[cfg(unix)]
pub fn heeded() -> impl Iterator<Item = SignalKind> {
    STOP_SIGNALS.into_iter().filter(|kind| *kind != SignalKind::hangup() || hangup_is_heeded())
}

/// Listening for SIGHUP would undo `nohup`. Only Linux tells safe code whether a signal is ignored,
/// so elsewhere SIGHUP is left as it was inherited.
#[cfg(unix)]
fn hangup_is_heeded() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (SignalKind::hangup().as_raw_value() - 1)) == 0)
}
