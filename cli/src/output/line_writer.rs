//! Values from stdin and to stdout, one a line, in bulk yet without holding back a lone one.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use redisson_queue::MAX_VALUE_BYTES;
use tokio::sync::mpsc;

use crate::codec::Format;
use crate::text::Batches;

/// The largest value, as hexadecimal, and its line break.
const MAX_LINE: usize = 2 * MAX_VALUE_BYTES + 2;
/// Lines are written this much at a time, so that a failure leaves few in doubt.
const CHUNK: usize = 4096;

/// Gives all that has arrived as one batch. A batch with a bad line is an error, and the last.
pub fn read_stdin(format: Format) -> mpsc::Receiver<Result<Vec<Vec<u8>>>> {
    let (batches, receiver) = mpsc::channel(2);
    std::thread::spawn(move || {
        let mut number = 0;
        for lines in Batches::new(io::stdin(), MAX_LINE) {
            let batch = lines.and_then(|lines| values(&lines, &format, &mut number));
            if batch.as_ref().is_ok_and(Vec::is_empty) {
                continue;
            }
            let failed = batch.is_err();
            if batches.blocking_send(batch).is_err() || failed {
                break;
            }
        }
    });
    receiver
}

/// `number` counts the lines.
fn values(lines: &[String], format: &Format, number: &mut usize) -> Result<Vec<Vec<u8>>> {
    let mut values = Vec::new();
    for line in lines {
        *number += 1;
        // Files that were joined have a byte order mark at the start of each.
        let line = line.strip_prefix('\u{feff}').unwrap_or(line);
        if line.trim_ascii().contains('\r') {
            bail!(
                "line {number} holds a carriage return: end lines with LF or CRLF, or write \\r with --json"
            );
        }
        if line.contains('\0') {
            bail!(
                "line {number} holds a NUL: save the input as UTF-8, or write \\u0000 with --json"
            );
        }
        if !line.trim_ascii().is_empty() {
            values.push(format.parse(line.as_bytes()).with_context(|| format!("line {number}"))?);
        }
    }
    Ok(values)
}

/// Writes lines so that it is always known which of them got out.
pub struct Output {
    /// Unlike `io::stdout()`, this has no buffer.
    stdout: File,
    is_pipe: bool,
    written: AtomicUsize,
    stopped: AtomicBool,
}

impl Output {
    pub fn open() -> Result<Arc<Self>> {
        #[cfg(unix)]
        let stdout = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
        #[cfg(windows)]
        let stdout =
            std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
        let stdout = File::from(stdout);
        #[cfg(unix)]
        let is_pipe = crate::output::pipe::is_pipe(&stdout);
        #[cfg(windows)]
        let is_pipe = false;
        Ok(Arc::new(Self {
            stdout,
            is_pipe,
            written: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        }))
    }

    /// A line in a pipe counts as written only once it has been read, so give a pipe one at a time.
    pub fn is_pipe(&self) -> bool {
        self.is_pipe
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

    /// Waits for the reader to take the last `size` bytes.
    #[cfg(unix)]
    fn is_read(&self, size: usize) -> io::Result<bool> {
        let is_stopped = || self.stopped.load(Ordering::SeqCst);
        Ok(crate::output::pipe::wait_until_read(&self.stdout, is_stopped)?
            || crate::output::pipe::withdraw(&self.stdout, size).unwrap_or(false))
    }
}
