//! Splits a row that has quotes, which the `csv` crate reads.
//!
//! `csv` gets one cell at a time, because it knows a quote only as a cell's first byte, and people
//! put spaces before it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{Cursor, SeekFrom};

pub(super) struct Cell<'a> {
    /// Without its quotes.
    pub text: Cow<'a, str>,
    /// As the row has it.
    pub source: &'a str,
    /// Whether the row ends within its quotes.
    pub is_open: bool,
}

pub(super) struct Splitter {
    separator: u8,
    /// Building a reader takes far longer than reading a row, so there is only one.
    csv: RefCell<(csv::Reader<Cursor<Vec<u8>>>, csv::StringRecord)>,
}

impl Splitter {
    pub(super) fn new(separator: char) -> Self {
        // The separator ends a record, and no text has a NUL, so each record is one cell.
        let reader = csv::ReaderBuilder::new()
            .terminator(csv::Terminator::Any(separator as u8))
            .delimiter(0)
            .buffer_capacity(256)
            .from_reader(Cursor::default());
        Self { separator: separator as u8, csv: RefCell::new((reader, csv::StringRecord::new())) }
    }

    pub(super) fn split<'a>(&self, row: &'a str) -> Vec<Cell<'a>> {
        let (reader, record) = &mut *self.csv.borrow_mut();
        // A closed cell ends at the first of these two separators, and an open one takes in both.
        *reader.get_mut().get_mut() = [row.as_bytes(), &[self.separator; 2]].concat();
        let (mut cells, mut rest) = (Vec::new(), row.trim_start_matches(' '));
        while !rest.is_empty() {
            let cell = if rest.starts_with('"') {
                let start = SeekFrom::Start((row.len() - rest.len()) as u64);
                reader
                    .seek_raw(start, csv::Position::new())
                    .and_then(|()| reader.read_record(record))
                    .expect("the row is valid text in memory");
                let end = reader.position().byte() as usize - 1;
                let is_open = end > rest.len();
                let text = &record[0][..record[0].len() - if is_open { 2 } else { 0 }];
                Cell { text: text.to_owned().into(), source: &rest[..end.min(rest.len())], is_open }
            } else {
                let source = &rest[..rest.find(self.separator as char).unwrap_or(rest.len())];
                Cell { text: source.into(), source, is_open: false }
            };
            rest = rest.get(cell.source.len() + 1..).unwrap_or("").trim_start_matches(' ');
            cells.push(cell);
        }
        cells
    }
}
