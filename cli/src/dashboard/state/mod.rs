//! What the dashboard knows, which all viewers share.
//!
//! | File | Job |
//! |---|---|
//! | `app` | holds all of it for the requests |
//! | `snapshot`, `poller` | the counts and findings of every queue, and the loops that refresh them |
//! | `health` | judges a queue by those |
//! | `cache`, `searches` | reads and searches that viewers share |
//! | `traces` | the search of all queues and their histories |
//! | `notices` | the outcomes of changes |

pub mod app;
mod cache;
pub mod health;
pub mod notices;
pub mod poller;
pub mod searches;
pub mod snapshot;
pub mod traces;
