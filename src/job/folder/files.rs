//! The names that a job needs in its folder.

use std::fs;
use std::path::Path;

use super::{CHECKPOINT, FIGURES, SUMMARY};

/// The files that a job may write, for [`super::Folder::require_free`].
#[derive(Clone, Debug)]
pub struct Files(Vec<String>);

impl Files {
    /// `summary.json` and these names, in which `#` stands for any number.
    pub fn new(names: &[&str]) -> Self {
        Self(vec![SUMMARY.to_owned()]).and(names)
    }

    pub(crate) fn none() -> Self {
        Self(Vec::new())
    }

    /// The same with a checkpoint.
    pub(crate) fn and_checkpoint(self) -> Self {
        self.and(&[CHECKPOINT])
    }

    pub(crate) fn and(mut self, names: &[&str]) -> Self {
        self.0.extend(names.iter().map(|&name| name.to_owned()));
        self
    }

    pub(crate) fn and_if(self, wanted: bool, names: &[&str]) -> Self {
        if wanted { self.and(names) } else { self }
    }

    /// Each figure is a PNG and an SVG.
    pub(crate) fn and_figures(mut self, stems: &[&str]) -> Self {
        self.0.extend(stems.iter().flat_map(|stem| [format!("{stem}.png"), format!("{stem}.svg")]));
        self.and_if(!stems.is_empty(), &[FIGURES])
    }

    /// With a PDF of each figure, if they are `wanted`.
    pub(crate) fn and_pdfs(mut self, wanted: bool) -> Self {
        let stems = self.0.iter().filter_map(|name| name.strip_suffix(".svg")).filter(|_| wanted);
        self.0.extend(Vec::from_iter(stems.map(|stem| format!("{stem}.pdf"))));
        self
    }

    /// What `folder` has under these names, or in the place of their subfolders.
    pub(super) fn existing(&self, folder: &Path) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(move |pattern| {
            let kind = |name: &str| fs::symlink_metadata(folder.join(name));
            let Some((subfolder, file)) = pattern.split_once('/') else {
                return Vec::from_iter(kind(pattern).ok().map(|_| pattern.clone()));
            };
            if kind(subfolder).is_ok_and(|kind| !kind.is_dir()) {
                return vec![subfolder.to_owned()];
            }
            let entries = fs::read_dir(folder.join(subfolder)).into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names
                .filter(|name| fits(file, name))
                .map(|name| format!("{subfolder}/{name}"))
                .collect()
        })
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((before, after)) = pattern.split_once('#') else { return pattern == name };
    let number = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}
