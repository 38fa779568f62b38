//! Writes the lines of `take` to stdout so that it is always known which of them got out. The
//! values of the others go back to the queue.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;

#[cfg(unix)]
use super::pipe;

/// Lines are written this much at a time, so that a failure leaves few in doubt.
const CHUNK: usize = 4096;

pub struct LineWriter {
    /// Unlike `io::stdout()`, this has no buffer.
    stdout: File,
    /// A line in a pipe counts as written only once it has been read, so give a pipe one at a time.
    pub is_pipe: bool,
    written: AtomicUsize,
    stopped: AtomicBool,
}

impl LineWriter {
    pub fn open() -> Result<Arc<Self>> {
        #[cfg(unix)]
        let stdout = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
        #[cfg(windows)]
        let stdout =
            std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
        let stdout = File::from(stdout);
        #[cfg(unix)]
        let is_pipe = pipe::is_pipe(&stdout);
        #[cfg(windows)]
        let is_pipe = false;
        Ok(Arc::new(Self {
            stdout,
            is_pipe,
            written: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        }))
    }

    /// Lines written so far, over all calls.
    pub fn written(&self) -> usize {
        self.written.load(Ordering::SeqCst)
    }

    /// Lets no further write begin.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::SeqCst);
    }

    pub fn write(&self, lines: &[Vec<u8>]) -> io::Result<()> {
        let (mut lines, mut chunk) = (lines.iter().peekable(), Vec::new());
        while lines.peek().is_some() && !self.stopped.load(Ordering::SeqCst) {
            chunk.clear();
            let mut count = 0;
            while let Some(line) =
                lines.next_if(|line| count == 0 || chunk.len() + line.len() < CHUNK)
            {
                chunk.extend_from_slice(line);
                chunk.push(b'\n');
                count += 1;
            }
            (&self.stdout).write_all(&chunk)?;
            #[cfg(unix)]
            if self.is_pipe && !self.is_read(chunk.len())? {
                break;
            }
            self.written.fetch_add(count, Ordering::SeqCst);
        }
        Ok(())
    }

    /// Waits for the reader to read the last `size` bytes, and says whether it has. After a stop,
    /// this takes unread bytes back out of the pipe where it can.
    #[cfg(unix)]
    fn is_read(&self, size: usize) -> io::Result<bool> {
        let is_stopped = || self.stopped.load(Ordering::SeqCst);
        Ok(pipe::wait_until_read(&self.stdout, is_stopped)?
            || pipe::take_back(&self.stdout, size).unwrap_or(false))
    }
}
