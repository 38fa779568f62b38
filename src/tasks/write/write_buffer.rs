//! Bounds the memory that one client's waiting writes take.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::store::Write;

/// About what a waiting call, and each of its values, takes in memory beside the encoded bytes.
const CALL_OVERHEAD: usize = 256;
const VALUE_OVERHEAD: usize = 48;

/// The part of the buffer that one write takes, until this is dropped.
pub(super) type Reservation = OwnedSemaphorePermit;

#[derive(Clone)]
pub(crate) struct WriteBuffer {
    /// A permit for each free byte.
    free: Arc<Semaphore>,
    size: u32,
}

impl WriteBuffer {
    pub(crate) fn new(size: u32) -> Self {
        Self { free: Arc::new(Semaphore::new(size as usize)), size }
    }

    pub(super) fn try_reserve(&self, write: &Write) -> Option<Reservation> {
        Arc::clone(&self.free).try_acquire_many_owned(self.cost(write)).ok()
    }

    /// The wait needs no limit of its own: the calls that hold the room are older, and end first.
    pub(super) async fn reserve(&self, write: &Write) -> Option<Reservation> {
        Arc::clone(&self.free).acquire_many_owned(self.cost(write)).await.ok()
    }

    /// A write that is larger than the buffer takes all of it.
    fn cost(&self, write: &Write) -> u32 {
        let bytes = write.bytes() + CALL_OVERHEAD + write.values() * VALUE_OVERHEAD;
        u32::try_from(bytes).unwrap_or(u32::MAX).min(self.size)
    }
}
