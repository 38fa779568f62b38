//! Codecs against real Redisson.
