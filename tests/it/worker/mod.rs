//! Workers: their leases, retries, handlers and controls, and a whole service.

mod controls;
mod faults;
mod handlers;
mod leases;
mod ownership;
mod retries;
mod service;
