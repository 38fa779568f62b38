//! A command and its children, signalled as one. Without Unix's process groups, only the command.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::process::{Child, ChildStdin, Command};
use tokio::time::{sleep, timeout};

/// How long killed processes get to disappear. A zombie that nobody reaps never does.
pub const KILL_WAIT: Duration = Duration::from_millis(250);
/// Nothing reports the end of a process that is not our child.
const POLL: Duration = Duration::from_millis(10);

/// A running command's process group. Dropping it kills the processes that are left.
pub struct Group {
    leader: Child,
    #[cfg(unix)]
    id: Pid,
    /// Whether dropping kills the group. False once the group has ended, since its id may then be
    /// reused, and for a group that has been disowned.
    kills_on_drop: bool,
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // This also keeps the terminal's Ctrl-C from the command.
        #[cfg(unix)]
        command.process_group(0);
        let leader = command.kill_on_drop(true).spawn()?;
        Ok(Self {
            #[cfg(unix)]
            id: (leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)))
                .ok_or_else(|| io::Error::other("the process has no id"))?,
            leader,
            kills_on_drop: true,
        })
    }

    #[cfg(unix)]
    pub fn id(&self) -> Pid {
        self.id
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.leader.stdin.take()
    }

    /// Waits for the command itself, and not for its children.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.leader.wait().await
    }

    /// Leaves alone what the command started in the background.
    pub fn disown(&mut self) {
        self.kills_on_drop = false;
    }

    /// Sends SIGTERM, and SIGKILL to whatever outlasts `grace`. Ends when the group is empty.
    pub async fn terminate(&mut self, grace: impl Future<Output = ()>) {
        // A stopped process acts on SIGTERM only once it is continued.
        #[cfg(unix)]
        for signal in [Signal::TERM, Signal::CONT] {
            let _ = kill_process_group(self.id, signal);
        }
        #[cfg(not(unix))]
        self.kill();
        tokio::select! {
            biased;
            () = self.emptied() => {}
            () = grace => {
                tracing::warn!("a command or its children still run; sending SIGKILL");
                self.kill();
                let _ = timeout(KILL_WAIT, self.emptied()).await;
            }
        }
        self.disown();
    }

    async fn emptied(&mut self) {
        let _ = self.leader.wait().await;
        #[cfg(unix)]
        while test_kill_process_group(self.id).is_ok() {
            sleep(POLL).await;
        }
    }

    fn kill(&mut self) {
        #[cfg(unix)]
        let _ = kill_process_group(self.id, Signal::KILL);
        // The command may have left its group.
        let _ = self.leader.start_kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.kills_on_drop {
            self.kill();
        }
    }
}
