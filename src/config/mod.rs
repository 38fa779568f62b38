//! Reads the connection settings that a Java service already has.
