//! What a page is about. `requests` looks that up in Redis, and `views` draws it.

use redisson_queue::inspect::{State, Stats};
use tokio::sync::watch;

use super::rows::Found;
use super::state::searches::Progress;

/// What an action acts on.
pub enum Subject {
    /// A whole queue, with its counts. A repair has none, since it has to work when they cannot be
    /// read.
    Queue(Option<Box<Stats>>),
    One(Lookup),
    /// All values in this state that match the search text in the URL.
    Matches(State, watch::Receiver<Progress>),
}

/// What has become of the one value that a URL names.
pub enum Lookup {
    /// The value is where the URL says.
    There(Found),
    /// The value is not there, but one with the same bytes is in the queue.
    Elsewhere(Found),
    /// A search for its bytes is still running.
    Searching,
    Gone,
}
