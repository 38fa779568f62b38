//! Turns values into the bytes on a queue, and back.
