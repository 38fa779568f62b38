//! What the tests of the library and of the command share.
//!
//! `use test_support::*` brings what nearly every test needs. The public modules have the rest.
#![allow(
    missing_docs,
    missing_debug_implementations,
    clippy::missing_errors_doc,
    clippy::new_without_default,
    reason = "these items are public only so that tests can reach them"
)]

pub mod checkout;
pub mod deployments;
mod example;
mod folder;
pub mod http;
pub mod java;
pub mod peer;
mod process;
mod raw;
pub mod relay;
mod site;
mod text;
mod time;
pub mod tls;
mod values;
mod wait;

pub use self::example::example;
pub use self::folder::Folder;
pub use self::process::*;
pub use self::raw::*;
pub use self::site::*;
pub use self::text::*;
pub use self::time::*;
pub use self::values::*;
pub use self::wait::*;
