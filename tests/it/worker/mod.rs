//! Workers: their leases, retries, handlers and controls, and a whole service.

mod controls;
mod faults;
mod handlers;
mod leases;
mod retries;
mod service;
