//! The entry point: a connection to one Redis deployment, and the queues on it.
//!
//! | File | Holds |
//! |---|---|
//! | `builder` | `ClientBuilder`: the settings, and connecting |
//! | `handle` | `Client`: opens queues and locks, and closes |
//! | `health` | one check of the masters, and its report |
//! | `monitor` | repeats that check in the background, and keeps the gauges fresh |
//! | `state` | what the clones of a client share, and the steps of closing |

mod builder;
mod handle;
mod health;
mod monitor;
mod state;

pub use self::builder::ClientBuilder;
pub use self::handle::Client;
pub use self::health::Health;
pub use self::monitor::Monitor;
