//! Values from stdin and to stdout, one a line, in bulk yet without holding back a lone one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use redisson_queue::MAX_VALUE_BYTES;
use tokio::sync::mpsc;

use crate::format::Format;

/// The largest value, as hexadecimal, and its line break.
const MAX_LINE: usize = 2 * MAX_VALUE_BYTES + 2;
const READ_AHEAD: usize = 1 << 20;
/// Lines are written this much at a time, so that a failure leaves few in doubt.
const CHUNK: usize = 4096;

/// Gives all that has arrived as one batch. A batch with a bad line is an error, and the last.
pub fn read_stdin(format: Format) -> mpsc::Receiver<Result<Vec<Vec<u8>>>> {
    let (batches, receiver) = mpsc::channel(2);
    std::thread::spawn(move || {
        let (mut stdin, mut number) = (BufReader::with_capacity(READ_AHEAD, io::stdin()), 0);
        while let Some(batch) = read_batch(&mut stdin, &format, &mut number).transpose() {
            let failed = batch.is_err();
            if batches.blocking_send(batch).is_err() || failed {
                break;
            }
        }
    });
    receiver
}

fn read_batch(
    input: &mut BufReader<impl Read>,
    format: &Format,
    number: &mut usize,
) -> Result<Option<Vec<Vec<u8>>>> {
    let (mut batch, mut line) = (Vec::new(), Vec::new());
    while batch.is_empty() || input.buffer().contains(&b'\n') {
        line.clear();
        if input
            .take(MAX_LINE as u64 + 1)
            .read_until(b'\n', &mut line)
            .context("cannot read stdin")?
            == 0
        {
            return Ok(None);
        }
        *number += 1;
        let text = line.strip_suffix(b"\n").unwrap_or(&line);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        // On any line, since files get joined.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        if line.len() > MAX_LINE {
            bail!("line {number} is above the limit of 64 MiB for a value");
        }
        if text.trim_ascii().contains(&b'\r') {
            bail!(
                "line {number} holds a carriage return: end lines with LF or CRLF, or write \\r with --json"
            );
        }
        if !text.trim_ascii().is_empty() {
            batch.push(format.parse(text).with_context(|| format!("line {number}"))?);
        }
    }
    Ok(Some(batch))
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
        let is_pipe = crate::pipe::is_pipe(&stdout);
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
        Ok(crate::pipe::wait_until_read(&self.stdout, is_stopped)?
            || crate::pipe::withdraw(&self.stdout, size).unwrap_or(false))
    }
}
