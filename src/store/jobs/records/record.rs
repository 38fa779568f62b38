//! The record of a value that a worker has claimed. `job.lua` writes it.

/// The fence of a job that nobody holds.
const UNHELD: [u8; 16] = [0; 16];

pub(crate) struct JobRecord<'a> {
    /// A worker has claimed it, and has not settled it since.
    pub is_held: bool,
    pub attempts: u32,
    pub last_error: Option<String>,
    pub payload: &'a [u8],
}

impl<'a> JobRecord<'a> {
    /// As in the scripts, a record of another shape is all payload.
    pub(crate) fn unpack(record: &'a [u8]) -> Self {
        let whole = Self { is_held: false, attempts: 0, last_error: None, payload: record };
        Self::parse(record).unwrap_or(whole)
    }

    /// The record of a job that nobody holds.
    pub(crate) fn pack_unheld(attempts: u32, last_error: &str, payload: &[u8]) -> Vec<u8> {
        let error_size = (last_error.len() as u32).to_le_bytes();
        [&UNHELD[..], &attempts.to_le_bytes(), &error_size, last_error.as_bytes(), payload].concat()
    }

    fn parse(record: &'a [u8]) -> Option<Self> {
        let (fence, rest) = record.split_first_chunk()?;
        let (attempts, rest) = rest.split_first_chunk()?;
        let (error_size, rest) = rest.split_first_chunk()?;
        let (last_error, payload) =
            rest.split_at_checked(u32::from_le_bytes(*error_size) as usize)?;
        Some(Self {
            is_held: *fence != UNHELD,
            attempts: u32::from_le_bytes(*attempts),
            last_error: error_text(last_error),
            payload,
        })
    }
}

/// A job that has not failed has an empty error.
pub(in crate::store) fn error_text(stored: &[u8]) -> Option<String> {
    (!stored.is_empty()).then(|| String::from_utf8_lossy(stored).into())
}
