//! Tells whether the reader of a pipe has read what was written to it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

/// No event tells that a pipe has become empty, so the looks are at most this far apart.
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

pub fn is_pipe(file: &File) -> bool {
    file.metadata().is_ok_and(|it| it.file_type().is_fifo())
}

/// Waits until `pipe` is empty, and says whether it is. It ends sooner if the reader has closed its
/// end, or if `is_stopped`.
pub fn wait_until_read(pipe: &File, is_stopped: impl Fn() -> bool) -> io::Result<bool> {
    let mut pause = Duration::from_micros(10);
    loop {
        // Check for a reader that has left before checking for unread bytes, since a reader may
        // read all and then leave.
        let mut events = [PollFd::new(pipe, PollFlags::empty())];
        let has_left =
            rustix::io::retry_on_intr(|| poll(&mut events, Some(&Timespec::default())))? > 0;
        if rustix::io::ioctl_fionread(pipe)? == 0 {
            return Ok(true);
        } else if has_left {
            return Err(io::ErrorKind::BrokenPipe.into());
        } else if is_stopped() {
            return Ok(false);
        }
        std::thread::sleep(pause);
        pause = (2 * pause).min(LONGEST_PAUSE);
    }
}

/// Takes the last line, of `size` bytes, back out of stdout's pipe. Its value goes back to the
/// queue, so the reader must not get it too. Returns true if the reader had read the whole line
/// after all. Only Linux lets a writer do this.
pub fn take_back(pipe: &File, size: usize) -> io::Result<bool> {
    // If the pipe holds more than our line, the rest is another writer's, and must not be taken.
    if rustix::io::ioctl_fionread(pipe)? <= size as u64 {
        let reader =
            rustix::fs::open("/proc/self/fd/1", OFlags::RDONLY | OFlags::NONBLOCK, Mode::empty())?;
        let mut unread = Vec::new();
        // It ends with an error when the pipe is empty.
        let _ = File::from(reader).take(size as u64).read_to_end(&mut unread);
        return Ok(unread.is_empty());
    }
    Ok(false)
}
