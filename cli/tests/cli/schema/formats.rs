//! What `schema` learns from class files, against what real Redisson writes.

#[rustfmt::skip]
#[allow(dead_code, reason = "it is the output of `redisson-queue schema --rust`")]
mod types;

use std::path::Path;

use redisson_queue::codec::{AnyCodec, Codec, Jackson, JavaMap, JavaValue, Kryo5, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use test_support::{assert_fails, assert_has};

use super::{ask_java, classes, compile, make_schema, nested};

const JACKSONS: [&str; 2] = ["JsonJacksonCodec", "JsonJackson3Codec"];

fn codec(name: &str, schema: &Schema) -> Box<dyn Codec<JavaValue>> {
    match name {
        "JsonJacksonCodec" => Box::new(Jackson::default().schema(schema.clone())),
        "JsonJackson3Codec" => Box::new(Jackson::v3().schema(schema.clone())),
        "Kryo5Codec:references" => {
            Box::new(Kryo5::default().use_references(true).schema(schema.clone()))
        }
        _ => Box::new(Kryo5::default().schema(schema.clone())),
    }
}

/// Decodes Java's samples of the classes, and checks that they encode to the same bytes.
fn assert_same_bytes(folder: &Path, codecs: &[&str], names: &[String]) -> Vec<JavaValue> {
    let schema = make_schema(folder, names).out.parse().unwrap();
    let mut values = Vec::new();
    let mut faults = Vec::new();
    for codec_name in codecs {
        let codec = codec(codec_name, &schema);
        for (class, payload) in ask_java(folder, codec_name, names) {
            let javas = hex::decode(payload).unwrap();
            let ours = codec.decode(&javas).and_then(|value| {
                values.push(value.clone());
                codec.encode(&value)
            });
            if ours.as_ref().ok() != Some(&javas) {
                let ours =
                    ours.map_or_else(|error| error.to_string(), |it| it.escape_ascii().to_string());
                faults.push(format!(
                    "{class}, {codec_name}\nJava: {}\nours: {ours}",
                    javas.escape_ascii()
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n").replace("\\\"", "\""));
    values
}

#[test]
fn getters_are_written_as_each_jackson_writes_them() {
    let names = "Derived Member Renamed BySetter Customer Transients Detected Accessed Basket";
    assert_same_bytes(&classes(), &JACKSONS, &nested("Getters", names));
}

#[test]
fn annotations_are_obeyed_as_each_jackson_obeys_them() {
    let names = "Snake UpperSnake UpperCamel Lower Kebab Dots Ordered Created Made \
        Constructed Ignoring Including Sparse Defaults Texts Dates Values LongValue";
    assert_same_bytes(&classes(), &JACKSONS, &nested("Annotated", names));
}

#[test]
fn enums_are_written_as_each_jackson_writes_them() {
    assert_same_bytes(&classes(), &JACKSONS, &nested("Enums", "All WithBodies InOpenSlots AsKeys"));
}

#[test]
fn the_entries_of_an_any_getter_are_spread_as_each_jackson_spreads_them() {
    assert_same_bytes(&classes(), &JACKSONS, &nested("OpenEnded", "Spread Repeated OnField Spots"));
}

/// Checks that `T`, and `check`'s imitation of it, write what Java did. Gives Java's samples.
fn through_type<T: Serialize + DeserializeOwned>(schema: &Schema, simple_name: &str) -> Vec<T> {
    let jackson = Jackson::default().schema(schema.clone());
    let check = AnyCodec::new("jackson".parse().unwrap()).schema(schema.clone());
    let samples = ask_java(&classes(), JACKSONS[0], &nested("OpenEnded", simple_name));
    let read = |(_, payload): (String, String)| {
        let javas = hex::decode(payload).unwrap();
        let value: T = jackson.decode(&javas).unwrap();
        let imitated = check.reencode_as_generated(&javas).unwrap().payload.unwrap();
        for ours in [jackson.encode(&value).unwrap(), imitated] {
            assert_eq!(String::from_utf8_lossy(&ours), String::from_utf8_lossy(&javas));
        }
        value
    };
    samples.into_iter().map(read).collect()
}

#[test]
fn a_generated_structs_map_takes_the_spread_entries_and_gives_them_back() {
    let names = nested("OpenEnded", "Spread Repeated OnField Spot");
    let schema: Schema = make_schema(&classes(), &names).out.parse().unwrap();
    assert_eq!(schema.rust_types(), include_str!("formats/types.rs"));

    through_type::<types::Repeated>(&schema, "Repeated");
    through_type::<types::OnField>(&schema, "OnField");
    let outline = |value: types::Spread| {
        let keys: Vec<_> = value.extra.unwrap().into_iter().map(|(key, _)| key).collect();
        format!("{:?}: {}", value.name, keys.join(" "))
    };
    let seen: Vec<_> = through_type(&schema, "Spread").into_iter().map(outline).collect();
    assert_eq!(seen, [r#"Some("n"): "#, r#"Some("n"): zone count list spot"#, "None: name extra"]);

    let extra = Some(JavaMap::from([("Name".to_owned(), JavaValue::Integer(1))]));
    let clashing = types::Spread { name: None, extra };
    let error = Jackson::default().schema(schema).encode(&clashing).unwrap_err().to_string();
    assert!(error.contains("would take the entry `Name` for the property"), "{error}");
}

#[test]
fn an_enum_whose_json_does_not_tell_the_constant_is_passed_on_but_not_written_by_name() {
    let names = nested("OpenEnded", "Scalars");
    assert_same_bytes(&classes(), &JACKSONS, &names);
    let made = make_schema(&classes(), &names);
    let jackson = Jackson::default().schema(made.out.parse().unwrap());
    let write = |simple, text: &str| {
        jackson.encode(&JavaValue::Text {
            class: nested("OpenEnded", simple).remove(0),
            text: text.into(),
        })
    };
    for (simple, constant, reason) in [
        ("Word", "FIRST_ONE", "has a @JsonValue for FIRST_ONE that only running it would tell"),
        ("Level", "MASTER", "writes two constants as"),
    ] {
        assert!(made.err.contains(&format!("{simple} {reason}")), "{}", made.err);
        assert_fails(write(simple, constant), reason);
    }
    assert_eq!(write("Level", "GUEST").unwrap(), b"10");
    assert!(write("Level", "30").is_err());

    #[derive(Debug, serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    enum Level {
        Guest,
        Master,
        Maintainer,
    }
    assert!(matches!(jackson.decode(b"10"), Ok(Level::Guest)));
    Codec::<Level>::decode(&jackson, b"40").unwrap_err();
}

#[test]
fn a_class_that_turns_type_info_off_is_named_only_where_another_is_declared() {
    assert_same_bytes(&classes(), &JACKSONS, &nested("OpenEnded", "Spots"));
}

#[test]
fn a_class_that_asks_for_its_name_has_it_even_if_it_is_final() {
    let names = nested("OpenEnded", "Shapes Dot");
    let values = assert_same_bytes(&classes(), &JACKSONS, &names);
    let schema: Schema = make_schema(&classes(), &names).out.parse().unwrap();
    for other in [Jackson::typed(), Jackson::array()] {
        assert_fails(other.schema(schema.clone()).encode(&values[0]), "has @JsonTypeInfo");
    }
}

#[test]
fn an_applications_own_maps_and_collections_keep_their_entries() {
    let codecs = ["Kryo5Codec", JACKSONS[0], JACKSONS[1]];
    for value in assert_same_bytes(&classes(), &codecs, &nested("Containers", "Holder")) {
        assert_eq!(value.get("counts").unwrap().to_string(), r#"{"a":1}"#);
        assert_eq!(value.get("bag").unwrap().to_string(), r#"{"amount":100}"#);
        assert_eq!(value.get("pile").unwrap().to_string(), "[2]");
        assert_eq!(value.get("backlog").unwrap().to_string(), r#"["b"]"#);
    }
}

#[test]
fn kryo_writes_the_enum_maps_that_a_class_declares() {
    assert_same_bytes(
        &classes(),
        &["Kryo5Codec", "Kryo5Codec:references"],
        &nested("Containers", "ByDay"),
    );
}

#[test]
fn an_inner_class_may_name_a_type_variable_of_its_outer_class() {
    let values =
        assert_same_bytes(&classes(), &["Kryo5Codec"], &nested("Containers", "Outer Indexed"));
    assert_eq!(values[1].to_string(), r#"{"index":{"first":1,"names":{"2":"two"}}}"#);
}

/// Not in `compat/`, which is also built without Jackson 3, and never with parameter names.
#[test]
fn the_default_package_a_subclass_of_date_and_jackson_3s_own_annotations_work() {
    let folder = compile(
        "import tools.jackson.databind.annotation.*;
        class Stamp extends java.util.Date { public Stamp() { super(1700000000000L); } }
        @JsonNaming(tools.jackson.databind.PropertyNamingStrategies.UpperCamelCaseStrategy.class)
        class Parcel {
          @JsonSerialize(using = tools.jackson.databind.ser.std.ToStringSerializer.class)
          public Long id = 7L;
          public java.util.Date at = new Stamp();
          public String zone;
          public int weight;
          public Parcel(String zone, int weight) { this.zone = zone; this.weight = weight; }
          static java.util.List<Object> samples() { return java.util.List.of(new Parcel(\"z\", 2)); }
        }",
    );
    let codecs = ["Kryo5Codec", JACKSONS[0], JACKSONS[1]];
    for value in assert_same_bytes(folder.root(), &codecs, &["Parcel".to_owned()]) {
        assert_eq!(value.get("at").or(value.get("At")).unwrap().class(), Some("Stamp"));
    }
}

#[test]
fn a_class_whose_json_cannot_be_known_is_refused_with_a_warning() {
    let reasons = [
        ("Masked", "has a serializer of its own"),
        ("Paid", "has @JsonTypeInfo"),
        ("Identified", "has @JsonIdentityInfo"),
        ("Tuple", "has @JsonFormat with the shape ARRAY"),
        ("Reversed", "has a naming strategy of its own"),
        ("Swapped", "has a property left that is not its field of that name"),
        ("Joined", "has a @JsonValue that is not one scalar field"),
        ("Hashed", "has a @JsonValue for ONE that only running it would tell"),
        ("Reassigned", "has a @JsonValue for ONE that only running it would tell"),
        ("Crossed", "writes LEFT as \"RIGHT\", the name of another constant"),
    ];
    let names = nested("Unknowable", &reasons.map(|(name, _)| name).join(" "));
    let made = make_schema(&classes(), &names);
    let jackson = Jackson::default().schema(made.out.parse().unwrap());
    for (class, (_, reason)) in names.into_iter().zip(reasons) {
        assert!(made.err.contains(&format!("warning: {class} {reason}")), "{}", made.err);
        let value = match made.out.contains(&format!("enum {class} ")) {
            true if class.ends_with("Crossed") => JavaValue::Text { class, text: "LEFT".into() },
            true => JavaValue::Text { class, text: "ONE".into() },
            false => JavaValue::Object { class: Some(class), fields: Vec::new() },
        };
        assert_fails(jackson.encode(&value), reason);
    }
}

#[test]
fn a_property_whose_json_cannot_be_known_spoils_only_itself() {
    let names = nested("Unknowable", "Parts Extensible");
    assert_same_bytes(&classes(), &JACKSONS[..1], &names);
    let made = make_schema(&classes(), &names);
    let jackson = Jackson::default().schema(made.out.parse().unwrap());
    let text = JavaValue::String("x".into());
    for (field, value, reason) in [
        ("phone", text.clone(), "has a serializer of its own"),
        ("raw", text.clone(), "has @JsonRawValue"),
        ("trimmed", text, "has a getter that does not just return the field"),
        ("inline", JavaValue::Object { class: None, fields: Vec::new() }, "has @JsonUnwrapped"),
        ("extra", JavaValue::Map { class: None, entries: Vec::new() }, "has @JsonAnyGetter"),
    ] {
        assert_has(&made.err, &[&format!("\"{field}\" of {} {reason}", names[0])]);
        let fields = vec![(field.to_owned(), value)];
        let object = JavaValue::Object { class: Some(names[0].clone()), fields };
        assert_fails(jackson.encode(&object), reason);
    }
}

#[test]
fn a_computed_property_is_warned_of_unless_only_jackson_3_has_it() {
    let warnings = make_schema(&classes(), &nested("Getters", "Derived")).err;
    assert_has(&warnings, &["computes \"success\" for Jackson; Rust must set the same"]);
    assert!(!warnings.contains("length"), "{warnings}");
    assert_eq!(make_schema(&classes(), &nested("Getters", "Member")).err, "");
}

#[test]
fn serial_version_uids_are_those_that_java_finds() {
    let names = "Declared Narrow Initialised NotFinal Inheriting Busy Hidden Inner Listed Pair Versioned Plain";
    let names = nested("Versions", names);
    let schema = make_schema(&classes(), &names).out;
    for (class, uid) in ask_java(&classes(), "serial", &names) {
        let ours = schema.lines().find_map(|line| line.strip_prefix(&format!("serial {class} ")));
        assert_eq!(ours.unwrap_or("none;"), format!("{uid};"), "{class}");
    }
}

#[test]
fn a_class_that_serializes_itself_is_refused() {
    let names = nested("Versions", "Writing Replaced External Persistent Random");
    let schema = make_schema(&classes(), &names).out;
    let reasons = [
        "has a writeObject method",
        "has a writeReplace method",
        "is Externalizable",
        "has serialPersistentFields",
        "computes its serialVersionUID when it is loaded",
    ];
    for (class, reason) in names.iter().zip(reasons) {
        assert!(schema.contains(&format!("serial {class} refused \"{reason}\";")), "{schema}");
    }
}
