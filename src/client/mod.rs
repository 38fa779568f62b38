//! The entry point: a connection to one Redis deployment, and the queues on it.

mod builder;
mod handle;
mod health;
mod monitor;
mod state;

pub use self::builder::ClientBuilder;
pub use self::handle::Client;
pub use self::health::Health;
pub use self::monitor::Monitor;
