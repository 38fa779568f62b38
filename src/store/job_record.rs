//! The record of a value that a worker has claimed. `lua/lib/job.lua` writes it.

/// A record, less its fence.
pub(crate) struct JobRecord<'a> {
    pub attempts: u32,
    pub last_error: &'a [u8],
    pub payload: &'a [u8],
}

impl<'a> JobRecord<'a> {
    /// As in the scripts, a record of another shape is all payload.
    pub(crate) fn unpack(record: &'a [u8]) -> Self {
        Self::parse(record).unwrap_or(Self { attempts: 0, last_error: &[], payload: record })
    }

    fn parse(record: &'a [u8]) -> Option<Self> {
        let (_fence, rest) = record.split_first_chunk::<16>()?;
        let (attempts, rest) = rest.split_first_chunk()?;
        let (error_size, rest) = rest.split_first_chunk()?;
        let (last_error, payload) =
            rest.split_at_checked(u32::from_le_bytes(*error_size) as usize)?;
        Some(Self { attempts: u32::from_le_bytes(*attempts), last_error, payload })
    }
}
