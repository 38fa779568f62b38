//! Reads Java properties into documents.

use std::rc::Rc;

use encoding_rs::UTF_8;
use java_properties::{LineContent, PropertiesIter};

use super::document::Document;
use crate::{Error, Result};

pub(crate) fn parse(origin: &str, bytes: &[u8]) -> Result<Vec<Document>> {
    let origin = Rc::from(origin);
    // Only the lines' ASCII is looked at, which is the same in Latin-1.
    let source = UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let source: Vec<_> = source.split(['\n', '\r']).collect();
    let (mut documents, mut document) = (Vec::new(), Document::new(&origin));
    let mut last_comment = None;
    for line in PropertiesIter::new(bytes) {
        let number = match &line {
            Ok(line) => line.line_number(),
            Err(error) => error.line_number().unwrap_or_default(),
        };
        if let Ok(LineContent::KVPair(name, text)) = line.as_ref().map(|line| line.content()) {
            document.insert(name, text, number);
            continue;
        }
        let text = source.get(number.wrapping_sub(1)).copied().unwrap_or_default();
        let mark = text.chars().find(char::is_ascii_graphic);
        // The parser reads escapes in comments too, such as the one in `# C:\users`.
        if line.is_err() && !matches!(mark, Some('#' | '!')) {
            return Err(Error::invalid(format_args!(
                "{origin}, line {number}: a \\u escape is no whole character; \
                 write a backslash as \\\\"
            )));
        }

        // As in Spring, dashes are only a comment right below one that has the same mark, and any
        // comment before a document's first property joins it to the last document.
        let continues_comment = last_comment == Some((number.wrapping_sub(1), mark));
        if matches!(text.trim_end(), "#---" | "!---") && !continues_comment {
            if !document.is_empty() {
                documents.push(std::mem::replace(&mut document, Document::new(&origin)));
            }
        } else {
            last_comment = Some((number, mark));
            if let Some(last) = documents.pop_if(|_| document.is_empty()) {
                document = last;
            }
        }
    }
    documents.push(document);
    Ok(documents)
}
