//! `schema`, on classes that javac made.

use std::path::Path;

use test_support::*;

use super::{classes, jar, run_schema};

const ORDER: &str = include_str!("../../../../examples/java_objects/order.schema");

/// Gives stdout, or stderr if the command failed.
fn schema(path: &Path, words: &str) -> Result<String, String> {
    let outcome = run_schema(path, &words.split(' ').collect::<Vec<_>>());
    if outcome.code == 0 { Ok(outcome.out) } else { Err(outcome.err) }
}

fn class(name: &str) -> Vec<u8> {
    std::fs::read(classes().join(format!("com/shop/{name}.class"))).unwrap()
}

fn schema_of(file: &[u8], words: &str) -> Result<String, String> {
    let folder = Folder::new();
    schema(folder.save("app.jar", file).as_ref(), words)
}

#[test]
fn the_files_that_the_codec_tests_use_are_what_the_command_prints() {
    let zoo = "com.shop.Order Zoo.Primitives Zoo.Values Zoo.Containers Zoo.Grids Zoo.Generic Zoo.Annotated Zoo.Times Zoo.Modern Zoo$Holder";
    // Not all of `compat/`, where any subclass of `Date` would join these schemas.
    let folder = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir(classes().join("compat/codec")).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with("Zoo") {
            std::fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
    }
    let with_zoo = format!("--with {}", folder.path().display());
    for (words, expected) in [
        ("com.shop.Order", ORDER),
        ("Order --rust", include_str!("../../../../examples/java_objects/shop.rs")),
        (zoo, include_str!("../../../../tests/it/codecs/zoo.schema")),
        (&format!("{zoo} --rust"), include_str!("../../../../tests/it/codecs/zoo.rs")),
    ] {
        assert_eq!(
            schema(&classes().join("com"), &format!("{words} {with_zoo}")).unwrap(),
            expected
        );
    }
}

#[test]
fn a_jar_and_a_spring_boot_jar_give_the_same_schema_as_a_folder() {
    let plain = jar(&[
        ("com/shop/Order.class", class("Order")),
        ("com/shop/Status.class", class("Status")),
    ]);
    let library = jar(&[("com/shop/Status.class", class("Status"))]);
    let boot = jar(&[
        ("BOOT-INF/classes/com/shop/Order.class", class("Order")),
        ("BOOT-INF/lib/common.jar", library),
    ]);
    let executable = [&b"#!/bin/sh\nexec java -jar \"$0\"\n"[..], &boot].concat();
    for file in [plain, boot, executable] {
        assert_eq!(schema_of(&file, "com.shop.Order").unwrap(), ORDER);
    }
}

#[test]
fn a_class_that_is_missing_is_marked_and_never_guessed() {
    let partial = jar(&[("com/shop/Order.class", class("Order"))]);
    assert!(schema_of(&partial, "Order").unwrap().contains("opaque com.shop.Status;"));
    assert_eq!(
        schema_of(&partial, &format!("Order --with {}", classes().join("com").display())).unwrap(),
        ORDER
    );
    assert_fails(schema_of(&partial, "org.shop.Order"), "did you mean com.shop.Order");
    assert!(schema_of(b"text", "Order").unwrap_err().contains("not a jar"));
}

#[test]
fn a_damaged_class_file_is_an_error_and_no_crash() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let mut bytes = class("Order");
        let place = random.usize(..bytes.len());
        bytes[place] = random.u8(..);
        if let Err(error) = schema_of(&jar(&[("com/shop/Order.class", bytes)]), "Order") {
            assert!(error.contains("error: "), "{error}");
        }
    }
}

#[test]
fn damaged_code_in_an_enum_or_a_getter_is_no_crash() {
    let mut random = fastrand::Rng::with_seed(2);
    for name in ["Enums$Code", "Enums$Lowered", "Getters$Member", "Annotated$Defaults"] {
        let path = format!("compat/annotated/{name}.class");
        let original = std::fs::read(classes().join(&path)).unwrap();
        for _ in 0..25 {
            let mut bytes = original.clone();
            // The methods are in the second half. The two fixed bytes start a switch.
            let place = random.usize(bytes.len() / 2..bytes.len());
            bytes[place] = [0xaa, 0xab, random.u8(..), random.u8(..)][random.usize(..4)];
            if let Err(error) = schema_of(&jar(&[(&path, bytes)]), name) {
                assert!(error.contains("error: "), "{error}");
            }
        }
    }
}
