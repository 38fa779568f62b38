//! Lines of tab-separated columns, which get a header and are lined up for a person.

use anyhow::Result;

use super::terminal::{self, STDOUT_IS_TERMINAL};

/// A longer cell pushes the rest of its own line to the right, and no other line.
const WIDEST_COLUMN: usize = 80;

#[derive(clap::Args)]
pub struct HeaderArgs {
    /// Name the columns, and show the hosts of jobs, even if the output is no terminal
    #[arg(long, conflicts_with = "json")]
    header: bool,
}

/// Prints lines as they come, so a column can only grow wider.
pub struct Table {
    /// False for a script, which gets only the lines.
    pub has_header: bool,
    header: String,
    widths: Vec<usize>,
}

impl HeaderArgs {
    pub fn table(&self, is_json: bool) -> Table {
        let has_header = self.header || (*STDOUT_IS_TERMINAL && !is_json);
        Table { has_header, header: String::new(), widths: Vec::new() }
    }
}

impl Table {
    /// Prints whole `lines`, after the names of their `columns` unless those are still the same.
    pub fn print(&mut self, columns: &[&str], lines: &[u8]) -> Result<()> {
        if !self.has_header || lines.is_empty() {
            return terminal::print_raw(lines);
        }
        let (header, mut text) = (columns.join("\t").to_uppercase() + "\n", Vec::new());
        if header != self.header {
            text.extend(header.bytes());
            (self.header, self.widths) = (header, vec![0; columns.len().saturating_sub(1)]);
        }
        text.extend(lines);
        if *STDOUT_IS_TERMINAL {
            text = self.lined_up(&String::from_utf8_lossy(&text)).into_bytes();
        }
        terminal::print_raw(&text)
    }

    fn lined_up(&mut self, text: &str) -> String {
        let count = self.widths.len() + 1;
        for line in text.lines() {
            for (width, cell) in self.widths.iter_mut().zip(line.split('\t')) {
                *width = cell.chars().count().min(WIDEST_COLUMN).max(*width);
            }
        }
        let line = |line: &str| {
            let cell = |(at, cell): (usize, &str)| match self.widths.get(at) {
                Some(width) => format!("{cell:<width$}  "),
                None => format!("{cell}\n"),
            };
            line.splitn(count, '\t').enumerate().map(cell).collect::<String>()
        };
        text.lines().map(line).collect()
    }
}
