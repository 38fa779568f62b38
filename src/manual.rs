//! The manual, one module a page. These modules exist only in the documentation.

// Doctests read the pages themselves. `cargo doc` shows the copies that `build.rs` has made.
macro_rules! pages {
    ($($module:ident = $file:literal;)*) => {$(
        #[cfg_attr(doctest, doc = include_str!(concat!("../docs/", $file)))]
        #[cfg_attr(not(doctest), doc = include_str!(concat!(env!("OUT_DIR"), "/", $file)))]
        pub mod $module {}
    )*};
}

pages! {
    architecture = "architecture.md";
    backup = "backup.md";
    changing_classes = "changing-classes.md";
    codecs = "codecs.md";
    configuration = "configuration.md";
    credentials = "credentials.md";
    dashboard = "dashboard.md";
    deployment = "deployment.md";
    glossary = "glossary.md";
    guarantees = "guarantees.md";
    history = "history.md";
    java_api = "java-api.md";
    many_queues = "many-queues.md";
    migrating = "migrating.md";
    monitoring = "monitoring.md";
    operating = "operating.md";
    performance = "performance.md";
    production = "production.md";
    quickstart_zh = "quickstart.zh.md";
    rust = "rust.md";
    schemas = "schemas.md";
}
