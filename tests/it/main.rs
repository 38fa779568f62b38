//! Tests against real Redis and real Redisson.

mod codecs;
mod config;
mod support;
