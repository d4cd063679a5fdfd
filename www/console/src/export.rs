//! The audit log as a CSV file that a spreadsheet opens safely.

use csv::{QuoteStyle, Terminator, WriterBuilder};
use lock_core::api::AuditEntry;

use crate::cells::wire_name;

/// Without it Excel reads UTF-8 in the system's code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const COLUMNS: [&str; 11] = [
    "seq",
    "at",
    "event",
    "resource",
    "user_id",
    "user_name",
    "by_id",
    "by_name",
    "reason",
    "fence",
    "operation",
];

pub fn heading() -> csv::Result<Vec<u8>> {
    Ok([BYTE_ORDER_MARK.as_bytes(), &write([COLUMNS.map(String::from)])?].concat())
}

pub fn lines(entries: Vec<AuditEntry>) -> csv::Result<Vec<u8>> {
    write(entries.into_iter().map(|entry| {
        let (by_id, by_name) = entry.by.map(|by| (by.id, by.name)).unwrap_or_default();
        [
            entry.seq.to_string(),
            entry.at.to_string(),
            wire_name(entry.event),
            entry.resource.to_string(),
            entry.user.id,
            entry.user.name,
            by_id,
            by_name,
            entry.reason.unwrap_or_default(),
            entry.fence.map(|fence| fence.0.to_string()).unwrap_or_default(),
            entry.operation.unwrap_or_default(),
        ]
    }))
}

fn write(records: impl IntoIterator<Item = [String; COLUMNS.len()]>) -> csv::Result<Vec<u8>> {
    let mut writer = WriterBuilder::new()
        .quote_style(QuoteStyle::Always)
        .terminator(Terminator::CRLF)
        .from_writer(Vec::new());
    for record in records {
        writer.write_record(record.map(inert))?;
    }
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// Puts an apostrophe before text that a spreadsheet would run. East Asian versions run full-width signs too.
fn inert(text: String) -> String {
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let runs = text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(signs);
    if runs { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text() {
        for formula in ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t1", "\r1", "＝1+1"] {
            assert_eq!(inert(formula.into()), format!("'{formula}"));
        }
        for text in ["", "a=b", "李雷", "O'Neil", "ann@example.com"] {
            assert_eq!(inert(text.into()), text);
        }
    }
}
