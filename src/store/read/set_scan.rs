//! Reads a sorted set without scripts.

use crate::Result;
use crate::store::context::Context;
use crate::store::pending::entry::Row;

/// The score to start a walk at.
pub(in crate::store) fn lowest_score(from: Option<i64>) -> String {
    from.map_or("-inf".to_owned(), |score| score.to_string())
}

/// Walks a sorted set with plain commands. It goes on after the last member that it has read, so other
/// members may come and go between steps.
pub(in crate::store) struct SetScan {
    key: String,
    score: String,
    /// The last member read. It has `score`.
    last: Option<Vec<u8>>,
    /// How many members with `score` came before `last` when it was read.
    offset: usize,
    /// A step has reached the end. Another would only follow those who add members.
    is_over: bool,
}

impl SetScan {
    /// Starts at the score `from`.
    pub(in crate::store) fn new(key: &str, from: String) -> Self {
        Self { key: key.to_owned(), score: from, last: None, offset: 0, is_over: false }
    }

    /// The next `count` rows or so, and none at the end.
    pub(in crate::store) async fn step(
        &mut self,
        queue: &Context,
        count: usize,
    ) -> Result<Vec<Row>> {
        if self.is_over {
            return Ok(Vec::new());
        }
        // A page starts with a row that was read before, which shows that it skips none.
        let limit = count + usize::from(self.last.is_some());
        let mut retreat = limit;
        loop {
            let request = queue.query("ZRANGEBYSCORE", &self.key).arg(&self.score).arg("+inf");
            let request = request.arg("WITHSCORES").arg("LIMIT").arg(self.offset).arg(limit);
            let mut rows: Vec<Row> = queue.call(request).await?;
            let known = rows.iter().take_while(|row| self.has_passed(row)).count();
            if known == 0 && self.offset > 0 {
                self.offset = self.offset.saturating_sub(retreat);
                retreat *= 2;
            } else if known == limit {
                self.offset += limit - 1;
            } else {
                self.is_over = rows.len() < limit;
                self.advance(&rows);
                return Ok(rows.split_off(known));
            }
        }
    }

    fn has_passed(&self, row: &Row) -> bool {
        row.score == self.score && self.last.as_ref().is_some_and(|last| row.member <= *last)
    }

    fn advance(&mut self, page: &[Row]) {
        let Some(last) = page.last().filter(|row| !self.has_passed(row)) else { return };
        let tied_before = page.iter().filter(|row| row.score == last.score).count() - 1;
        self.offset = tied_before + if last.score == self.score { self.offset } else { 0 };
        self.score.clone_from(&last.score);
        self.last = Some(last.member.clone());
    }
}
