//! What a repair has done, in words.

use redisson_queue::inspect::Repairs;

pub fn describe(repairs: Repairs) -> String {
    let Repairs { rewritten, junk_set_aside, rescored, listed, unlisted, .. } = repairs;
    let mut line = format!(
        "{rewritten} rewritten, {junk_set_aside} junk set aside, {rescored} rescored, \
         {listed} added to the order list, {unlisted} dropped from it"
    );
    let Repairs { recovered, rows_dropped, .. } = repairs;
    if recovered + rows_dropped > 0 {
        line += &format!(
            ", {recovered} stranded values recovered, {rows_dropped} rows without a value dropped"
        );
    }
    line
}
