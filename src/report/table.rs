//! CSV files, with numbers at full precision and empty cells for what is unknown.

use serde::Serialize;
use serde_json::Value;

use crate::Result;
use crate::job::Folder;

pub(super) fn write_csv<R: Serialize>(
    folder: &Folder,
    name: &str,
    header: &[impl AsRef<[u8]>],
    rows: impl IntoIterator<Item = R>,
) -> Result<()> {
    folder.write(name, |file, blame| {
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        let written = csv
            .write_record(header)
            .and_then(|()| rows.into_iter().try_for_each(|row| csv.serialize(row)));
        written.map_err(std::io::Error::from).and_then(|()| csv.flush()).map_err(blame)
    })
}

/// Keeps a spreadsheet from running a user's text as a formula.
pub(super) fn as_text(text: &str) -> String {
    let formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if formula { format!("'{text}") } else { text.to_owned() }
}

/// Writes structures as a CSV file with a column for each field that any of them has.
pub fn write_rows(folder: &Folder, name: &str, rows: &[impl Serialize]) -> Result<()> {
    let fields = |row| serde_json::from_value(serde_json::to_value(row).ok()?).ok();
    let rows: Vec<serde_json::Map<_, _>> = rows.iter().filter_map(fields).collect();
    // A point that an earlier version finished lacks the observables that have been added since.
    let fullest = rows.iter().max_by_key(|row| row.len());
    let mut header: Vec<&String> =
        fullest.into_iter().chain(&rows).flat_map(|row| row.keys()).collect();
    let mut seen = std::collections::HashSet::new();
    header.retain(|&name| seen.insert(name));
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => as_text(text),
        Value::Array(sides) => sides.iter().map(Value::to_string).collect::<Vec<_>>().join("x"),
        other => other.to_string(),
    };
    write_csv(
        folder,
        name,
        &header,
        rows.iter().map(|row| Vec::from_iter(header.iter().map(|&name| row.get(name).map(cell)))),
    )
}
