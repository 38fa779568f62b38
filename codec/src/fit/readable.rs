//! Whether the codec that wrote one payload reads another.

use super::json;
use super::kind::Kind;
use super::shape::{CHUNKED, FASTJSON, FST, NAMED, NUMBERED, Shape};
use crate::any::name::WireFormat;
use crate::schema::Schema;

/// Whether the codec that wrote one of the queue's values reads a payload of ours.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Reads,
    /// The value does not tell, since several codecs write it alike.
    Open,
    Fails,
}

/// Judges our payload, `ours`, by one of the queue's values, `theirs`. `writer` is the format of our
/// codec, if that is known.
pub fn judge(ours: &Shape, theirs: &Shape, writer: Option<WireFormat>, schema: &Schema) -> Verdict {
    let (Some(our_name), Some(their_name)) = (ours.codec, theirs.codec) else {
        return reads_if(ours.codec.is_none() && theirs.codec.is_none());
    };
    if our_name.compression != their_name.compression || ours.has(CHUNKED) != theirs.has(CHUNKED) {
        return Verdict::Fails;
    }
    // A writer of free text, as with `StringCodec`, may be writing fastjson's syntax by hand.
    if theirs.has(FASTJSON) && !ours.has(FASTJSON) && !writes_any_text(writer) {
        return Verdict::Fails;
    }
    if [ours, theirs].iter().all(|shape| shape.format().is_some_and(WireFormat::is_text)) {
        return judge_text(ours, theirs, writer, schema);
    }
    reads_if(our_name == their_name && !(ours.has(NUMBERED) && theirs.has(NAMED)))
}

/// Whether `StringCodec` could be meant for such values, as for JSON that a service makes itself.
pub fn may_be_any_text(shape: &Shape) -> bool {
    matches!(shape.format(), Some(WireFormat::String | WireFormat::Long))
        || matches!(shape.class.as_deref(), Some(json::OBJECT | json::ARRAY))
}

fn judge_text(
    ours: &Shape,
    theirs: &Shape,
    writer: Option<WireFormat>,
    schema: &Schema,
) -> Verdict {
    use WireFormat::{Jackson, JacksonArray, Json, Long, String};
    let is_quoted = |shape: &Shape| shape.format() == Some(Json) && !may_be_any_text(shape);
    let writes_any_text = writes_any_text(writer);
    match (ours.format(), theirs.format()) {
        _ if writes_any_text && may_be_any_text(theirs) => Verdict::Reads,
        // Such text is also how JSON has a decimal or a boolean.
        (Some(String), Some(String)) => Verdict::Reads,
        (Some(String), _) if writes_any_text => Verdict::Fails,
        (Some(String | Long), _) | (_, Some(Long)) => Verdict::Open,
        (_, Some(String)) => reads_if(ours.format() == Some(Json) && !is_quoted(ours)),
        _ if is_quoted(ours) || is_quoted(theirs) => Verdict::Open,
        (Some(Jackson), Some(Json)) if theirs.class.as_deref() == Some(json::OBJECT) => {
            // Jackson leaves out the class of a final root. A typed reader skips that of any root.
            let class = ours.class.as_deref().and_then(|name| schema.table().find(name));
            let is_final = class.is_some_and(|class| schema.table().class(class).is_final);
            let is_skipped =
                !ours.has(json::INNER_CLASSES) && Kind::of(ours, schema) == Some(Kind::Object);
            reads_if(is_final || is_skipped || theirs.has(json::INNER_CLASSES))
        }
        // The two differ only in how an object names its class.
        (Some(Jackson), Some(JacksonArray)) if !ours.has(json::CLASS_PROPERTY) => Verdict::Open,
        (Some(JacksonArray), Some(Jackson)) if !theirs.has(json::CLASS_PROPERTY) => Verdict::Open,
        // A reader that expects `@class` takes a pair too.
        (Some(JacksonArray), Some(Jackson)) => reads_if(ours.has(json::COMMON_FIELDS)),
        (ours, theirs) => reads_if(ours == theirs),
    }
}

fn writes_any_text(writer: Option<WireFormat>) -> bool {
    matches!(writer, None | Some(WireFormat::String))
}

fn reads_if(condition: bool) -> Verdict {
    if condition { Verdict::Reads } else { Verdict::Fails }
}

/// Says that the values are like `theirs`, and which codec writes such.
pub fn advice(ours: &Shape, theirs: &Shape) -> String {
    let Some(name) = theirs.codec else {
        return if theirs.has(FST) {
            "the queue's values look like FST, the default of Redisson 3.10 to 3.12, which this \
             client cannot write: give the Java services another codec"
        } else {
            "the queue's values are in an unknown codec: if it is Kryo with allowedClasses, pass \
             --allowed-classes, or give them to the codec"
        }
        .to_owned();
    };
    if theirs.has(FASTJSON) {
        return "the queue's values look like fastjson, which is not supported: give the Java services \
                another codec or, if they have StringCodec, pass --codec string"
            .to_owned();
    }
    if ours.codec == theirs.codec && ours.has(CHUNKED) != theirs.has(CHUNKED) {
        let chunked = theirs.has(CHUNKED);
        let java = if chunked { "SnappyCodec" } else { "SnappyCodecV2" };
        return format!(
            "the queue's values are framed by {java}: use `Snappy::chunked({chunked})`"
        );
    }
    if ours.codec == theirs.codec && ours.has(NUMBERED) {
        return "the queue's values are in Kryo without allowedClasses: leave those out".to_owned();
    }
    if theirs.format() == Some(WireFormat::Json) && !may_be_any_text(theirs) {
        let jackson = name.to_string().replace("json", "jackson");
        return format!(
            "the queue's values are strings in JSON: pass --codec {jackson}, or open the queue with \
             that codec"
        );
    }
    format!(
        "the queue's values look like the codec {name}, which could not read this one: pass --codec \
         {name}, or open the queue with that codec"
    )
}
