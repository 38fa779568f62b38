//! Helpers that only the library's tests need. The crate `test-support` has the shared ones.

pub mod load;
pub mod log;

pub fn alive_tasks() -> usize {
    tokio::runtime::Handle::current().metrics().num_alive_tasks()
}
