//! Reading schema files.

use redisson_queue::codec::{Codec, Kryo5, Schema};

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
        let error =
            format!("redisson-queue schema 1\n{body}").parse::<Schema>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(
        "redisson-queue schema 3"
            .parse::<Schema>()
            .unwrap_err()
            .to_string()
            .contains("version `3`")
    );
    assert!("{}".parse::<Schema>().unwrap_err().to_string().starts_with("not a schema"));
}
