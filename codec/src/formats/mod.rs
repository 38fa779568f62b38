//! One module for each format of payload, with its public codec.
//!
//! `kryo`, `jackson`, `marshalling` and `serialization` hold Java objects. Each of them only converts
//! between its bytes and a [`Tree`](crate::tree::Tree), as a [`JavaFormat`](crate::java_format::JavaFormat).
//! `json`, `plain` and `bincode` need no tree. `fastjson` is only recognised, so that errors can name it.

#[cfg(feature = "bincode")]
pub(crate) mod bincode;
pub(crate) mod fastjson;
pub(crate) mod jackson;
pub(crate) mod json;
pub(crate) mod kryo;
pub(crate) mod marshalling;
pub(crate) mod plain;
pub(crate) mod serialization;
