//! A `java.lang.Class` is its name, in both directions and in every codec.

use redisson_queue::codec::*;
use serde::{Deserialize, Serialize};
use test_support::java::{LATEST, VERSIONS};
use test_support::{assert_fails, s};

use super::peer::{assert_same, recode, sample};
use super::producer::{Label, SCHEMA, label};

/// The handler's class is not in the schema.
fn schema() -> Schema {
    let task = "class compat.codec.Producer$Task {
            java.lang.Class clazz;
            java.lang.Object data;
            java.util.List<java.lang.Class<?>> others;
        }
        serial compat.codec.Producer$Task 1;
        end;";
    SCHEMA.replace("end;", task).parse().unwrap()
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename = "compat.codec.Producer$Task")]
struct Task {
    clazz: Option<String>,
    data: Option<Label>,
    others: Option<Vec<String>>,
}

fn task(clazz: &str) -> Task {
    Task { clazz: Some(s(clazz)), data: Some(label()), others: None }
}

const HANDLER: &str = "compat.codec.Producer$Handler";
const ALLOWED: &str = "Kryo5Codec:compat.codec.Producer$Handler,compat.codec.Producer$Label,compat.codec.Producer$Task,java.lang.Class";

fn codecs<T>() -> Vec<(&'static str, &'static str, Box<dyn Codec<T>>)>
where
    T: Serialize + serde::de::DeserializeOwned + 'static,
{
    let kryo = || Kryo5::default().schema(schema());
    vec![
        (LATEST, "Kryo5Codec", Box::new(kryo())),
        (VERSIONS[1], "Kryo5Codec", Box::new(kryo())),
        (LATEST, "Kryo5Codec:references", Box::new(kryo().use_references(true))),
        (LATEST, "JsonJacksonCodec", Box::new(Jackson::default().schema(schema()))),
        (LATEST, "JsonJackson3Codec", Box::new(Jackson::v3().schema(schema()))),
        (LATEST, "SerializationCodec", Box::new(JavaSerialization::default().schema(schema()))),
        (VERSIONS[0], "MarshallingCodec", Box::new(Marshalling::default().schema(schema()))),
    ]
}

#[test]
fn a_class_field_is_read_as_its_name_and_written_as_java_does() {
    let names = [
        HANDLER,
        // The class of the whole value, and that of a later field.
        "compat.codec.Producer$Task",
        "compat.codec.Producer$Label",
        "java.lang.Runnable",
        "java.lang.String",
        "java.lang.Long",
        "java.lang.Object",
        "java.lang.Void",
        "java.util.ArrayList",
        "java.util.concurrent.TimeUnit",
        "long",
        "[I",
        "[Ljava.lang.String;",
    ];
    for (version, java, codec) in codecs::<Task>() {
        for name in names {
            let javas = sample(version, java, &format!("task-{name}"));
            assert_eq!(codec.decode(&javas).unwrap(), task(name), "{java}");
            assert_same(&codec.encode(&task(name)).unwrap(), &javas, &format!("{java}, {name}"));
        }
    }
}

#[test]
fn java_reads_classes_that_repeat_are_null_or_are_unknown_to_the_schema() {
    let others = [HANDLER, "compat.codec.Producer$Visit", "java.util.Locale", HANDLER];
    let arrays = ["[Lcompat.codec.Producer$Handler;", "[[Lcompat.codec.Producer$Handler;"];
    let others = Some(others.into_iter().chain(arrays).map(s).collect());
    let value = Task { clazz: None, data: None, others };
    for (version, java, codec) in codecs::<Task>() {
        let javas = recode(version, java, &codec.encode(&value).unwrap());
        assert_eq!(codec.decode(&javas).unwrap(), value, "{java}");
        let error = codec.encode(&task("class a.Handler")).unwrap_err().to_string();
        assert!(error.contains("clazz") && error.contains("name of a class"), "{error}");
    }
}

#[test]
fn a_class_in_an_object_field_stays_a_class() {
    for (version, java, codec) in codecs::<JavaValue>() {
        let javas = sample(version, java, "task-of-class");
        let value = codec.decode(&javas).unwrap();
        assert_eq!(value.get("data").unwrap().class(), Some("java.lang.Class"), "{java}");
        assert_same(&codec.encode(&value).unwrap(), &javas, java);
    }
}

#[test]
fn with_allowed_classes_a_class_is_its_position() {
    let allowed = ALLOWED.split_once(':').unwrap().1.split(',');
    let codec = Kryo5::default().schema(schema()).allowed_classes(allowed);
    let javas = sample(LATEST, ALLOWED, &format!("task-{HANDLER}"));
    assert_eq!(Codec::<Task>::decode(&codec, &javas).unwrap(), task(HANDLER));
    assert_same(&codec.encode(&task(HANDLER)).unwrap(), &javas, ALLOWED);
    assert_fails(codec.encode(&task("java.lang.Runnable")), "not among the allowed classes");
}

#[test]
fn a_damaged_class_fails_or_gives_a_value_that_is_stable() {
    let others = Some([HANDLER, "[[I", "long", HANDLER].map(s).to_vec());
    let value = Task { others, ..task("compat.codec.Producer$Label") };
    for ((_, java, writer), (_, _, codec)) in
        codecs::<Task>().into_iter().zip(codecs::<JavaValue>())
    {
        let whole = writer.encode(&value).unwrap();
        for (place, byte) in (0..whole.len()).flat_map(|at| [0, 1, b'[', 0xff].map(|it| (at, it))) {
            let mut payload = whole.clone();
            payload[place] = byte;
            if let Ok(again) = codec.decode(&payload).and_then(|value| codec.encode(&value)) {
                assert!(codec.decode(&again).is_ok(), "{java}: {byte} at {place}");
            }
        }
    }
}
