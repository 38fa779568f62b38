//! Finds the [`Shape`] of a payload.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::json;
use super::shape::{CHUNKED, FST, NAMED, NO_REFERENCES, NUMBERED, REFERENCES, Shape};
use crate::any::name::{CodecName, WireFormat};
use crate::compress::Compression;
use crate::formats::kryo::probe::{Fit, probe};
use crate::tree::Tree;
use crate::{AnyCodec, detect};

impl Shape {
    /// The shape of `payload`. A codec that reads the queue lets it show more, such as its settings.
    pub fn of(payload: &[u8], codec: Option<&AnyCodec>) -> Self {
        let auto = AnyCodec::new(CodecName::AUTO);
        let codec = codec.unwrap_or(&auto);
        let (compression, plain) = decompress(payload, codec);
        Self::of_plain(&plain, codec).compressed(compression, payload)
    }

    /// The shape of what `codec` has written itself, which need not be guessed.
    pub(super) fn of_own(payload: &[u8], plain: &[u8], codec: &AnyCodec) -> Self {
        let shape = match codec.name().format() {
            Some(format) if format.is_text() => json::shape(plain, codec),
            _ => Self::of_plain(plain, codec),
        };
        shape.compressed(codec.name().compression, payload)
    }

    fn of_plain(plain: &[u8], codec: &AnyCodec) -> Self {
        // A few payloads fit two formats, so the one that the queue is meant to have goes first.
        let own = codec.name().format().filter(|format| !format.is_text());
        if let Some((shape, true)) = own.and_then(|format| Self::of_binary(plain, format, codec)) {
            return shape;
        }
        let format = match detect(plain).filter(|it| it.name.compression.is_none()) {
            Some(detected) => detected.name.format(),
            None => codec.kryo.has_allowed_classes().then_some(WireFormat::Kryo5),
        };
        if format.is_some_and(WireFormat::is_text) {
            return json::shape(plain, codec);
        }
        let shape = format.and_then(|format| Self::of_binary(plain, format, codec));
        shape.map(|(shape, _)| shape).unwrap_or_else(|| {
            let is_fst = matches!(plain, [0xf6 | 0xf7 | 0xfa..=0xfc, _, ..] | [0, 1..=0xff, _, ..]);
            Self { codec: None, class: None, marks: BTreeSet::new() }.marked(FST, is_fst)
        })
    }

    /// The shape of `plain` if it is in this binary format, and whether all of it decodes.
    fn of_binary(plain: &[u8], format: WireFormat, codec: &AnyCodec) -> Option<(Self, bool)> {
        if format == WireFormat::Kryo5 {
            let found = probe(&codec.kryo, plain);
            let decodes = found.fit == Fit::Whole;
            let shape = Self::new(format, found.class.as_deref())
                .marked(REFERENCES, found.references == Some(true))
                .marked(NO_REFERENCES, found.references == Some(false))
                .marked(NUMBERED, found.is_numbered)
                .marked(NAMED, plain.starts_with(&crate::formats::kryo::FIRST_NAMED_CLASS));
            return (decodes || found.class.is_some()).then_some((shape, decodes));
        }
        let mut tree = Tree::for_reading(&codec.schema, plain).ok()?;
        let root = codec.java_format(format)?.read(&mut tree, plain).ok();
        let class = root.map(|root| tree.class_name(root.class));
        Some((Self::new(format, class.as_deref()), root.is_some()))
    }

    fn compressed(self, compression: Option<Compression>, payload: &[u8]) -> Self {
        let Some(compression) = compression else { return self };
        let codec = self.codec.map(|name| name.with_compression(compression));
        Self { codec, ..self }.marked(CHUNKED, compression.is_chunked(payload))
    }
}

/// Undoes the compression of `codec` or, failing that, the one that is detected.
pub(super) fn decompress<'p>(
    payload: &'p [u8],
    codec: &AnyCodec,
) -> (Option<Compression>, Cow<'p, [u8]>) {
    let undo = |name: CodecName| {
        Some((Some(name.compression?.as_in(payload)), name.decompress(payload).ok()?))
    };
    undo(codec.name())
        .or_else(|| undo(detect(payload)?.name))
        .unwrap_or((None, Cow::Borrowed(payload)))
}
