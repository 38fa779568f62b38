//! Reads Java properties into documents.

use std::rc::Rc;

use java_properties::{LineContent, PropertiesIter};

use super::document::Document;
use crate::{Error, Result};

pub(super) fn parse(origin: &str, bytes: &[u8]) -> Result<Vec<Document>> {
    let origin = Rc::from(origin);
    let source: Vec<_> = bytes.split(|byte| *byte == b'\n').collect();
    let (mut documents, mut document) = (Vec::new(), Document::new(&origin));
    for line in PropertiesIter::new(bytes) {
        match line {
            Ok(line) => match line.content() {
                LineContent::KVPair(name, text) => document.insert(name, text, line.line_number()),
                LineContent::Comment(text) if text.trim() == "---" => {
                    documents.push(std::mem::replace(&mut document, Document::new(&origin)));
                }
                LineContent::Comment(_) => {}
            },
            Err(error) => {
                // The parser reads escapes in comments too, such as the one in `# C:\users`.
                let number = error.line_number().unwrap_or_default();
                let line = source.get(number.wrapping_sub(1)).copied().unwrap_or_default();
                if !matches!(line.iter().find(|byte| byte.is_ascii_graphic()), Some(b'#' | b'!')) {
                    return Err(Error::invalid(format_args!(
                        "{origin}, line {number}: a \\u escape is no whole character; \
                         write a backslash as \\\\"
                    )));
                }
            }
        }
    }
    documents.push(document);
    Ok(documents)
}
