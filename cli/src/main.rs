//! The `redisson-queue` command.

mod format;
mod schema;

fn main() {}
