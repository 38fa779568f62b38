//! Reads a reply into a Rust type.

use redis::{FromRedisValue, Value};

use crate::{Error, ErrorKind, Result};

pub(crate) fn parse<R: FromRedisValue>(reply: Value) -> Result<R> {
    // The parser's own message would quote the reply, payloads and all.
    R::from_redis_value(reply)
        .map_err(|_| Error::new(ErrorKind::Server, "Redis gave a reply of an unexpected shape"))
}
