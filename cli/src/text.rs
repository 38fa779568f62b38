//! Text that a user gives: UTF-8, or UTF-16 with its byte order mark, as PowerShell saves it.
//!
//! The UTF-8 decoder of `encoding_rs` switches to UTF-16 if the byte order mark says so, and drops
//! the mark. Bytes that are not valid text are an error.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Decoder, DecoderResult, UTF_8};

const READ_AHEAD: usize = 1 << 20;
const NO_TEXT: &str = "is not text in UTF-8, nor in UTF-16 with a byte order mark";

/// The text of a whole file.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    ensure!(!is_malformed, "it {NO_TEXT}");
    Ok(text.into_owned())
}

/// The lines of a stream, without their LF or CRLF. Each batch has all that have arrived, so a lone
/// line is not held back. An error is the last item.
pub struct Batches<R> {
    input: BufReader<R>,
    max_line_bytes: usize,
    /// None once the input has ended or failed.
    decoder: Option<Decoder>,
    /// The start of the next line.
    unfinished: String,
    lines_given: usize,
}

impl<R: Read> Batches<R> {
    pub fn new(input: R, max_line_bytes: usize) -> Self {
        Self {
            input: BufReader::with_capacity(READ_AHEAD, input),
            max_line_bytes,
            decoder: Some(UTF_8.new_decoder()),
            unfinished: String::new(),
            lines_given: 0,
        }
    }

    /// Reads once, which may finish no line.
    fn read(&mut self, mut decoder: Decoder) -> Result<Vec<String>> {
        let bytes = self.input.fill_buf().context("cannot read the input")?;
        let is_last = bytes.is_empty();
        let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(room.context("the input comes in too large a piece")?);
        let (result, used) =
            decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        self.input.consume(used);

        let mut lines = Vec::new();
        for piece in text.split_inclusive('\n') {
            self.unfinished += piece;
            if self.unfinished.len() > self.max_line_bytes {
                let (number, limit) = (self.lines_given + 1, self.max_line_bytes >> 20);
                bail!("line {number} is above the limit of {limit} MiB");
            }
            if piece.ends_with('\n') {
                lines.push(self.finish_line());
            }
        }
        if let DecoderResult::Malformed(..) = result {
            bail!("line {} {NO_TEXT}", self.lines_given + 1);
        }
        if !is_last {
            self.decoder = Some(decoder);
        } else if !self.unfinished.is_empty() {
            lines.push(self.finish_line());
        }
        Ok(lines)
    }

    fn finish_line(&mut self) -> String {
        let mut line = std::mem::take(&mut self.unfinished);
        for end in ['\n', '\r'] {
            line.truncate(line.strip_suffix(end).map_or(line.len(), str::len));
        }
        self.lines_given += 1;
        line
    }
}

impl<R: Read> Iterator for Batches<R> {
    type Item = Result<Vec<String>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let decoder = self.decoder.take()?;
            match self.read(decoder) {
                Ok(lines) if lines.is_empty() => {}
                outcome => return Some(outcome),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives a few bytes at a time, as a pipe may.
    struct Trickle<'a>(&'a [u8], fastrand::Rng);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut buffer[..self.1.usize(1..6)])
        }
    }

    #[test]
    fn lines_are_the_same_in_each_encoding_wherever_the_input_is_cut() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let pieces = ["a", "é", "订", "😀", "\u{fffd}", "\n", "\r\n"];
            let text: String = (0..12).map(|_| random.choice(pieces).unwrap()).collect();
            let marked = format!("\u{feff}{text}");
            let utf_16 =
                |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
            let (little, big) = (utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes));
            for bytes in [text.clone().into_bytes(), marked.clone().into_bytes(), little, big] {
                let batches = Batches::new(Trickle(&bytes, random.fork()), 100);
                let lines: Vec<_> = batches.flat_map(Result::unwrap).collect();
                assert_eq!(lines, text.lines().collect::<Vec<_>>());
                assert_eq!(decode(&bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn a_line_without_an_end_is_refused_at_the_limit() {
        let mut batches = Batches::new(b"a\n".chain(std::io::repeat(b'b')), 2 << 20);
        assert_eq!(batches.next().unwrap().unwrap(), ["a"]);
        let error = batches.next().unwrap().unwrap_err();
        assert_eq!(error.to_string(), "line 2 is above the limit of 2 MiB");
        assert!(batches.next().is_none());
    }
}
