//! Follows the Redis protocol on one flow, far enough to know which pops have been answered.

use std::collections::VecDeque;

/// Enough of a string for a command's name, a count or a value's number.
const HEAD: usize = 12;

/// The first bytes of each string in one request or reply.
type Message = Vec<Vec<u8>>;

#[derive(Default)]
struct Reader {
    line: Vec<u8>,
    /// Bytes left of the current string, with its line break.
    in_string: usize,
    /// Elements that arrays have announced, and that have not started yet.
    announced: usize,
    message: Message,
}

impl Reader {
    /// Gives the messages that end in `bytes`.
    fn read(&mut self, mut bytes: &[u8]) -> Vec<Message> {
        let mut finished = Vec::new();
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.in_string > 0 {
                let (part, rest) = bytes.split_at(self.in_string.min(bytes.len()));
                let head = self.message.last_mut().unwrap();
                head.extend(part.iter().take(HEAD - head.len()));
                self.in_string -= part.len();
                bytes = rest;
            } else {
                self.line.push(byte);
                bytes = rest;
                if byte == b'\n' {
                    self.start_element();
                }
            }
            if self.line.is_empty() && self.in_string + self.announced == 0 {
                finished.push(std::mem::take(&mut self.message));
            }
        }
        finished
    }

    fn start_element(&mut self) {
        let line = std::mem::take(&mut self.line);
        self.announced = self.announced.saturating_sub(1);
        match (line[0], number(&line[1..])) {
            (b'*', Some(elements)) => self.announced += elements,
            (b'$', Some(size)) => {
                self.in_string = size + 2;
                self.message.push(Vec::new());
            }
            _ => {}
        }
    }
}

fn number(text: &[u8]) -> Option<usize> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&text[..digits]).ok()?.parse().ok()
}

#[derive(Default)]
pub struct Pops {
    requests: Reader,
    replies: Reader,
    /// For each request without a reply, how many values it may pop.
    waiting: VecDeque<usize>,
}

impl Pops {
    pub fn read_requests(&mut self, bytes: &[u8]) {
        for request in self.requests.read(bytes) {
            self.waiting.push_back(match &request[..] {
                [name, ..] if name.starts_with(b"BLPOP") => 1,
                [_eval, _script, _one, _key, end, most] if end.starts_with(b"front") => {
                    number(most).unwrap()
                }
                _ => 0,
            });
        }
    }

    /// Gives the numbers of the values in the pops' replies that end in `bytes`.
    pub fn read_replies(&mut self, bytes: &[u8]) -> Vec<usize> {
        let mut replies = self.replies.read(bytes);
        replies.retain(|_| self.waiting.pop_front().is_some_and(|most| most > 0));
        replies.concat().iter().filter_map(|head| number(head)).collect()
    }

    pub fn unanswered(&self) -> usize {
        self.waiting.iter().sum()
    }
}
