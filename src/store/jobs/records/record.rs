//! The record of a value that a worker has claimed. `job_record.lua` describes it.

use crate::store::ready::notes::Note;

/// The fence of a job that nobody holds.
const UNHELD: [u8; 16] = [0; 16];
/// Ends the error. No UTF-8 text has this byte.
const END_OF_ERROR: u8 = 255;

pub(crate) struct JobRecord<'a> {
    /// A worker has claimed it, and has not settled it since.
    pub is_held: bool,
    pub attempts: u32,
    pub details: JobDetails,
    pub payload: &'a [u8],
}

#[derive(Default)]
pub(crate) struct JobDetails {
    pub last_error: Option<String>,
    /// The process that holds the job, or has made it a dead letter.
    pub host: Option<String>,
    note: Option<Note>,
}

impl<'a> JobRecord<'a> {
    /// As in the scripts, a record of another shape is all payload.
    pub(crate) fn unpack(record: &'a [u8]) -> Self {
        let details = JobDetails::default();
        Self::parse(record).unwrap_or(Self {
            is_held: false,
            attempts: 0,
            details,
            payload: record,
        })
    }

    /// The record of a job that nobody holds. `host` may be empty.
    pub(crate) fn pack_unheld(
        attempts: u32,
        last_error: &str,
        host: &str,
        payload: &[u8],
    ) -> Vec<u8> {
        let mut details = last_error.as_bytes().to_vec();
        if !host.is_empty() {
            details.extend([&[END_OF_ERROR, b'@'], host.as_bytes()].concat());
        }
        let size = (details.len() as u32).to_le_bytes();
        [&UNHELD[..], &attempts.to_le_bytes(), &size, &details, payload].concat()
    }

    fn parse(record: &'a [u8]) -> Option<Self> {
        let (fence, rest) = record.split_first_chunk()?;
        let (attempts, rest) = rest.split_first_chunk()?;
        let (size, rest) = rest.split_first_chunk()?;
        let (details, payload) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
        Some(Self {
            is_held: *fence != UNHELD,
            attempts: u32::from_le_bytes(*attempts),
            details: JobDetails::unpack(details),
            payload,
        })
    }
}

impl JobDetails {
    pub(in crate::store) fn unpack(details: &[u8]) -> Self {
        let (last_error, rest) = split_at_first(details, END_OF_ERROR);
        let (note, host) = split_at_first(rest, b'@');
        Self {
            last_error: text_if_any(last_error),
            host: text_if_any(host),
            note: Note::parse(note),
        }
    }

    /// The deadline of the job with this payload, if that is known.
    pub(in crate::store) fn deadline(&self, payload: &[u8]) -> Option<i64> {
        self.note?.deadline_of(payload)
    }
}

fn split_at_first(bytes: &[u8], separator: u8) -> (&[u8], &[u8]) {
    let mut parts = bytes.splitn(2, |byte| *byte == separator);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

pub(in crate::store) fn text_if_any(stored: &[u8]) -> Option<String> {
    (!stored.is_empty()).then(|| String::from_utf8_lossy(stored).into())
}
