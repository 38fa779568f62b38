//! Reading schema files.

use redisson_queue::codec::{Codec, JavaSerialization, Kryo5, Schema};
use test_support::assert_fails;
use test_support::java::LATEST;

use super::peer::{assert_same, sample};
use super::{kryo, sample_order};

#[test]
fn a_schema_means_the_same_however_an_editor_saved_it() {
    let text = include_str!("zoo.schema");
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\n{}", text.replace('\n', " \n\n")),
        text.replace("    ", "\t"),
    ] {
        let codec = Kryo5::default().schema(saved.parse().unwrap());
        assert_eq!(
            codec.encode(&sample_order(1)).unwrap(),
            kryo().encode(&sample_order(1)).unwrap()
        );
    }
}

#[test]
fn a_bad_schema_is_refused_with_its_line_and_cause() {
    let deep = format!("class a.A {{ {}int x; }}", "java.util.List<".repeat(10_000));
    let doubling: String = (0..40)
        .map(|n| format!("class a.C{n}<T> extends a.C{}<java.util.Map<T, T>>;", n + 1))
        .collect();
    for (body, cause) in [
        ("class a.A {\n lng id; }", "line 3 of the schema: lng is not declared"),
        ("class a.A { int a; int a; }", "declared twice"),
        ("class a.A extends a.A;", "extends itself"),
        ("class a.A { int a;", "the schema ends"),
        (&deep, "nested over"),
        (&(doubling + "class a.C40<T>;"), "too large"),
    ] {
        assert_fails(format!("redisson-queue schema 1\n{body}").parse::<Schema>(), cause);
    }
    assert_fails("redisson-queue schema 3".parse::<Schema>(), "version `3`");
    assert!("{}".parse::<Schema>().unwrap_err().to_string().starts_with("not a schema"));
}

#[test]
fn a_schema_that_is_cut_off_anywhere_is_refused() {
    let text = include_str!("../stored/order-2.schema").trim_end();
    for length in 0..text.len() {
        assert!(text[..length].parse::<Schema>().is_err(), "{}", &text[..length]);
    }
    let first = include_str!("../stored/zoo-1.schema");
    assert_fails(first[..first.find("root").unwrap()].parse::<Schema>(), "cut off");
}

/// Never change these files: add one.
#[test]
fn a_stored_schema_of_each_version_still_writes_javas_bytes() {
    let first: Schema = include_str!("../stored/zoo-1.schema").parse().unwrap();
    let second: Schema = include_str!("../stored/order-2.schema").parse().unwrap();
    let order = sample_order(1);
    for schema in [first, second.clone()] {
        let ours = Kryo5::default().schema(schema).encode(&order).unwrap();
        assert_same(&ours, &sample(LATEST, "Kryo5Codec", "order"), "Kryo");
    }
    let ours = JavaSerialization::default().schema(second).encode(&order).unwrap();
    assert_same(&ours, &sample(LATEST, "SerializationCodec", "order"), "JDK serialization");
}
