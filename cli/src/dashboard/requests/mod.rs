//! Answers HTTP requests: who may ask, and which page or change each path leads to.

pub mod access;
pub mod confirming;
pub mod login;
pub mod pages;
pub mod routes;
