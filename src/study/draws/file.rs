//! Reads files of draws, and joins their chains.

use std::path::Path;

use super::layout::{DrawsFormat, Layout};
use super::{Draws, array, table};
use crate::error::{Result, invalid, require};
use crate::formats::reading::Reading;
use crate::formats::table::Header;
use crate::message::{AXES, HEADER};

impl Draws {
    /// Reads text tables and `.npy` arrays. A `chain` column, or one file a chain, separates chains.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::read_as(paths, &Layout::default(), drop)
    }

    /// The same for any layout. `tell` gets the account of each file.
    pub fn read_as(
        paths: &[impl AsRef<Path>],
        layout: &Layout,
        mut tell: impl FnMut(Reading),
    ) -> Result<Self> {
        let mut all = Self { is_from_files: true, ..Self::default() };
        for path in paths.iter().map(AsRef::as_ref) {
            let (name, is_npy) =
                (path.display(), |ending: &std::ffi::OsStr| ending.eq_ignore_ascii_case("npy"));
            let is_array = (layout.format)
                .map_or(path.extension().is_some_and(is_npy), |format| format == DrawsFormat::Npy);
            let sheet = if is_array {
                require!(
                    layout.header == Header::Found,
                    "{name} is an array, so `{HEADER}` does not apply"
                );
                array::read(path, &layout.axes)?
            } else {
                require!(layout.axes.is_empty(), "{name} is a table, so `{AXES}` does not apply");
                table::read(path, layout)?
            };
            let (mut columns, reading) = sheet.arrange(layout)?;
            require!(!columns.is_empty(), "{name} holds no columns of numbers");
            tell(reading);
            if all.columns.is_empty() {
                all.columns = columns;
                continue;
            }
            let mismatch =
                || invalid!("{name} has other columns than {}", paths[0].as_ref().display());
            if columns.len() != all.columns.len() {
                return Err(mismatch());
            }
            for column in &mut all.columns {
                let same = columns
                    .iter_mut()
                    .find(|other| other.name == column.name)
                    .ok_or_else(mismatch)?;
                column.chains.append(&mut same.chains);
                column.problem = column.problem.take().or(same.problem.take());
            }
        }
        Ok(all)
    }
}
