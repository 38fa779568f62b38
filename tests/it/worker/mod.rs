//! Workers: their leases, retries, handlers and controls, and a whole service.

mod controls;
mod faults;
mod handlers;
pub mod leases;
mod retries;
mod service;
