//! Answers HTTP requests.
//!
//! | File | Job |
//! |---|---|
//! | `routes` | maps each path to its handler |
//! | `access`, `login` | decide which requests are let in |
//! | `pages` | handles the requests that only read |
//! | `confirming` | handles the requests that confirm and make a change |
//! | `response` | what those handlers return |

mod access;
mod confirming;
mod login;
mod pages;
mod response;
mod routes;

pub use self::access::Access;
pub use self::login::{Login, Secret};
pub use self::routes::router;
