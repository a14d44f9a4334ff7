//! A builder for terminal output. It wraps and colours lines, and escapes control characters.

use anstyle::{AnsiColor, Style};

use crate::model::finding::Severity;
use crate::util::text::printable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const BLUE: Style = AnsiColor::Cyan.on_default().bold();

pub fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Info => BLUE,
        Severity::Warn => YELLOW,
        Severity::Error => RED,
    }
}

pub fn style_of_score(score: u8) -> Style {
    match score {
        80.. => GREEN,
        60.. => YELLOW,
        _ => RED,
    }
}

pub struct Page {
    pub width: usize,
    text: String,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { width, text: String::new() }
    }

    /// Leaves one empty line.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// One line of styled pieces, not wrapped.
    pub fn line(&mut self, pieces: &[(Style, &str)]) {
        for (style, text) in pieces {
            self.text += &format!("{style}{}{style:#}", printable(text));
        }
        self.text.push('\n');
    }

    /// `text` wrapped to the width, after a `lead` under which it hangs.
    pub fn hang(&mut self, lead: (Style, &str), style: Style, text: &str) {
        let indent = " ".repeat(textwrap::core::display_width(lead.1));
        let options = textwrap::Options::new(self.width.saturating_sub(indent.len()).max(20))
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .word_separator(textwrap::WordSeparator::AsciiSpace);
        for (index, line) in textwrap::wrap(&printable(text), options).iter().enumerate() {
            self.line(&[if index == 0 { lead } else { (PLAIN, &indent) }, (style, line)]);
        }
    }

    /// A heading and its items, or nothing if there are none.
    pub fn list(&mut self, heading: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.gap();
            self.line(&[(BOLD, heading)]);
            items.iter().for_each(|item| self.hang((PLAIN, "  - "), PLAIN, item));
        }
    }

    /// A borderless table. Columns after the first are numbers, and aligned right.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = comfy_table::Table::new();
        table
            .load_style(comfy_table::presets::NOTHING)
            .set_width(self.width as u16 - 1)
            .set_content_arrangement(comfy_table::ContentArrangement::Dynamic);
        table.add_rows(
            rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
        );
        for column in table.column_iter_mut().skip(1) {
            column.set_cell_alignment(comfy_table::CellAlignment::Right);
        }
        for line in table.lines().filter(|line| !line.trim().is_empty()) {
            self.line(&[(PLAIN, " "), (PLAIN, line.trim_end())]);
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}
