//! `schema --check`, on classes that change.

use std::path::Path;

use redisson_queue::codec::Schema;
use test_support::*;

use super::{Outcome, classes, compile, make_schema, nested, run_schema};
use crate::run::cli;

/// Files of version 1 as users have them, of [`BEFORE`] and of [`many_classes`]. Never change them.
const STORED_ORDER: &str = include_str!("../../../../tests/it/stored/order-1.schema");
const STORED_ANNOTATED: &str = include_str!("../../../../tests/it/stored/annotated-1.schema");

const BEFORE: &str = "import com.fasterxml.jackson.annotation.*;
    enum Status { UNPAID, PAID }
    enum Size { SMALL, LARGE }
    enum Color { RED }
    enum Level { @JsonProperty(\"lo\") LOW }
    class Gift {}
    class Order implements java.io.Serializable {
      static final long serialVersionUID = 1;
      public int id; public String note; public String city;
      public Status status; public Size size; public Color color; public Level level; public Gift gift;
    }
    class Moved { public int a; public int b; }";
const AFTER: &str = "import com.fasterxml.jackson.annotation.*;
    enum Status { DRAFT, UNPAID, PAID }
    enum Size { LARGE, SMALL }
    enum Color { RED, BLUE }
    enum Level { @JsonProperty(\"low\") LOW }
    class Order implements java.io.Serializable {
      static final long serialVersionUID = 2;
      public long id; public java.util.List<String> tags; @JsonProperty(\"town\") public String city;
      public Status status; public Size size; public Color color; public Level level;
      public boolean isFree() { return id == 0; }
    }
    class Moved { public int b; public int a; void method() {} }";

fn check(folder: &Path, names: &[impl AsRef<str>], text: &str) -> Outcome {
    let saved = Folder::new();
    let file = saved.save("checked.schema", text);
    let words: Vec<_> = names.iter().map(AsRef::as_ref).chain(["--check", &file]).collect();
    run_schema(folder, &words)
}

fn many_classes() -> Vec<String> {
    let mut names = nested("Annotated", "Snake Texts Dates Values Sparse Ignoring");
    names.extend(nested("Getters", "Customer Member Renamed"));
    names.extend(nested("Enums", "All"));
    names.extend(nested("Containers", "Holder"));
    names.extend(["com.shop.Order", "Zoo.Generic", "Zoo.Modern"].map(str::to_owned));
    names
}

#[test]
fn check_names_each_change_that_matters() {
    let (before, after) = (compile(BEFORE), compile(AFTER));
    let file = make_schema(before.root(), &["Order"]).out;
    check(before.root(), &["Order"], &file).ok();
    let report = check(after.root(), &["Order"], &file).fails(1, "does not match");
    for line in [
        "Gift: the class was removed",
        "Order: the field note was removed",
        "Order: the field id changed from int to long",
        "Order: the field tags (java.util.List<java.lang.String>) was added",
        "Order: its serialVersionUID changed from 1 to 2",
        "Order: the JSON property \"town\" was added",
        "Order: the JSON property \"city\" was removed",
        "Order: the JSON property \"free\" was added",
        "Status: the constant DRAFT was inserted",
        "Status: Kryo writes only a constant's position, so it would silently misread: Java's DRAFT as UNPAID",
        "Size: the constants were reordered",
        "Size: Kryo writes only",
        "Color: the constant BLUE was added at the end",
        "Level: the JSON for LOW changed from \"lo\" to \"low\"",
    ] {
        assert_has(&report, &[line]);
    }
    assert!(!report.contains("Color: Kryo"), "{report}");

    check(before.root(), &["Order"], STORED_ORDER).ok();
    assert!(check(after.root(), &["Order"], STORED_ORDER).out.contains("DRAFT was inserted"));
    let moved = make_schema(before.root(), &["Moved"]).out;
    check(after.root(), &["Moved"], &moved).ok();
    assert!(check(after.root(), &["Order"], &moved).out.contains("Order: it is not a root"));
}

#[test]
fn check_takes_no_notice_of_comments_spacing_or_line_ends() {
    let names = many_classes();
    let file = make_schema(&classes(), &names).out;
    let edited =
        file.replace(";\n", " ; // why\n\n# and\n").replace('<', " < ").replace("    ", "\t");
    let outcome = check(&classes(), &names, &format!("\u{feff}{}", edited.replace('\n', "\r\n")));
    assert_eq!(outcome.code, 0, "{outcome:?}");
    assert_eq!(outcome.err, "");
}

#[test]
fn check_passes_a_stored_file_of_version_1_and_says_what_it_lacks() {
    let outcome = check(&classes(), &many_classes(), STORED_ANNOTATED);
    assert_eq!(outcome.code, 0, "{outcome:?}");
    assert!(outcome.err.contains("Making it again would add more"), "{}", outcome.err);
}

#[test]
fn check_fails_on_a_damaged_file_and_never_crashes() {
    let names = nested("Getters", "Customer");
    let file = make_schema(&classes(), &names).out;
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<_> = file.split_inclusive([' ', '\n']).collect();
    let folder = classes().join("compat/annotated");
    for _ in 0..15 {
        assert_eq!(check(&folder, &names, &words[..random.usize(..words.len())].concat()).code, 1);
        let mut swapped = words.clone();
        swapped.swap(random.usize(..words.len()), random.usize(..words.len()));
        check(&folder, &names, &swapped.concat());
    }
}

#[test]
fn even_the_plainest_file_is_refused_if_it_is_cut_off() {
    let file = make_schema(&classes(), &["Zoo.Color"]).out;
    let start = &file[..=file.rfind('}').unwrap()];
    assert!(file.parse::<Schema>().is_ok() && start.parse::<Schema>().is_err(), "{file}");
}

#[tokio::test]
async fn a_command_accepts_each_file_that_matches_the_jar_and_refuses_a_changed_field() {
    let (site, file) = (Site::passive().await, tempfile::NamedTempFile::new().unwrap());
    let words = format!("list q --jar {} --schema {}", classes().display(), file.path().display());
    let zoo = include_str!("../../../../tests/it/codecs/zoo.schema");
    for text in [STORED_ANNOTATED, zoo, &make_schema(&classes(), &many_classes()).out] {
        std::fs::write(&file, text).unwrap();
        cli(&site, &words).await.ok();
    }
    std::fs::write(&file, STORED_ANNOTATED.replace("int quantity", "long quantity")).unwrap();
    cli(&site, &words).await.fails(1, "the field quantity changed from long to int");
}
