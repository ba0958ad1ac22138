//! `report.html`: one self-contained page.

use std::fmt::Display;

use base64::Engine;
use html_escape::{encode_double_quoted_attribute as escape_attribute, encode_text as escape};

use super::captions::{Captions, caption};
use super::markup::{Level, Span, spans, verbatim};
use super::{Table, terms};
use crate::job::Folder;
use crate::{Message, Result};

const STYLE: &str = "\
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; color: #222; background: #fff; overflow-wrap: break-word }
h1 { font-size: 1.7rem; line-height: 1.2; margin-bottom: .3rem }
h2 { font-size: 1.2rem; margin-top: 2rem; break-after: avoid }
header p { margin-top: 0; color: #555 }
section { border-left: 4px solid #0072b2; background: #f2f7fb; padding: .1rem 1rem }
pre { background: #f4f4f4; padding: .8rem; white-space: pre-wrap; overflow-wrap: anywhere }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .15rem .55rem; text-align: left; white-space: nowrap; border-bottom: 1px solid #ddd }
sub, sup { line-height: 0 }
figure { margin: 2rem 0; break-inside: avoid }
img { max-width: 100%; display: block; margin: auto }
figcaption { font-size: 14px; margin-top: .5rem }
dt { font-weight: 600; break-after: avoid }
dd { margin: 0 0 .5rem 1rem }
@page { margin: 18mm }
@media print {
  body { font-size: 10pt; margin: 0; max-width: none }
  div { overflow: visible }
  table { font-size: 7.5pt }
  th, td { padding: 1pt 3pt; white-space: normal }
  tr { break-inside: avoid }
  figure { margin: 1rem 0 }
  figcaption { font-size: 9pt }
  img { max-height: 200mm }
}";

const SHORT_TABLE: usize = 16;

/// All text is escaped on its way in, and has the [markup](super::markup) of symbols.
pub(super) struct Page {
    html: String,
    /// All its text, in which the terms to define are looked for.
    text: String,
    figures: usize,
}

fn styled(text: &str) -> String {
    String::from_iter(spans(text).into_iter().map(|Span { text, level, is_italic }| {
        let text =
            if is_italic { format!("<i>{}</i>", escape(&text)) } else { escape(&text).into() };
        match level {
            Level::Base => text,
            Level::Subscript => format!("<sub>{text}</sub>"),
            Level::Superscript => format!("<sup>{text}</sup>"),
        }
    }))
}

impl Page {
    /// It opens with the paragraphs of its `lead`, which state the result.
    pub(super) fn new(
        subject: &str,
        (model, seed): (&dyn Display, u64),
        lead: Vec<String>,
        notes: &[Message],
    ) -> Self {
        let head = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">";
        let title = format!("{subject}: {model}");
        let html = format!(
            "{head}\n<style>\n{STYLE}\n</style>\n<title>{}</title>\n<header>\n",
            escape(&title)
        );
        let mut page = Self { html, text: String::new(), figures: 0 };
        page.element("h1", subject);
        page.paragraph(&verbatim(&format!("{model}. Seed {seed}.")));
        page.html += "</header>\n<section>\n";
        lead.iter().for_each(|own| page.paragraph(own));
        page.html += "</section>\n";
        notes.iter().for_each(|note| page.paragraph(&note.with_options()));
        page
    }

    fn element(&mut self, tag: &'static str, text: &str) {
        self.html += &format!("<{tag}>{}</{tag}>\n", styled(text));
        self.text += &format!("{text}\n");
    }

    pub(super) fn paragraph(&mut self, text: &str) {
        self.element("p", text);
    }

    /// Each under its heading.
    pub(super) fn tables(&mut self, tables: impl IntoIterator<Item = (&'static str, Table)>) {
        for (heading, table) in tables {
            self.element("h2", heading);
            self.html += "<div><table>\n";
            for (index, row) in table.cells().enumerate() {
                self.html += if index == 0 { "<thead><tr>" } else { "<tr>" };
                row.iter()
                    .for_each(|(cell, _)| self.element(if index == 0 { "th" } else { "td" }, cell));
                self.html += if index == 0 { "</tr></thead>\n" } else { "</tr>\n" };
            }
            self.html += "</table></div>\n";
        }
    }

    /// Adds the short ones of `tables`, the conclusions first, and returns those that would bury the figures.
    pub(super) fn short_tables(
        &mut self,
        tables: Vec<(&'static str, Table)>,
    ) -> Vec<(&'static str, Table)> {
        let (short, long): (Vec<_>, _) =
            tables.into_iter().partition(|own| own.1.rows() <= SHORT_TABLE);
        self.tables(short.into_iter().rev());
        long
    }

    /// From their names and their SVG, in the order of the `captions`.
    pub(super) fn figures(&mut self, figures: Vec<(String, String)>, captions: Captions) {
        let mut figures = Vec::from_iter(
            figures.into_iter().map(|(name, svg)| (caption(captions, &name), name, svg)),
        );
        figures.sort_by_key(|own| own.0.0);
        self.element("h2", "Figures");
        for ((_, caption), name, svg) in figures {
            self.figure(&format!("{name}.svg"), "svg+xml", svg.as_bytes(), caption);
        }
    }

    /// Pictures of the spins as a PNG, if there are any.
    pub(super) fn strip(&mut self, png: Option<Vec<u8>>, caption: &str) {
        png.iter().for_each(|png| self.figure("strip.png", "png", png, caption));
    }

    fn figure(&mut self, file: &str, kind: &'static str, bytes: &[u8], caption: &str) {
        let data = base64::engine::general_purpose::STANDARD.encode(bytes);
        self.figures += 1;
        self.html += &format!(
            "<figure>\n<img alt=\"{}\" src=\"data:image/{kind};base64,{data}\">\n",
            escape_attribute(file)
        );
        self.element(
            "figcaption",
            &format!("Figure {}. {caption} ({})", self.figures, verbatim(file)),
        );
        self.html += "</figure>\n";
    }

    /// Ends it with its `methods`, the `command` if that is known, and the terms that it has used.
    pub(super) fn write(mut self, folder: &Folder, methods: &str, command: &str) -> Result<()> {
        self.element("h2", "Methods");
        self.paragraph(methods);
        if !command.is_empty() {
            self.html += &format!("<pre>{}</pre>\n", escape(command));
        }
        self.element("h2", "Terms");
        self.html += "<dl>\n";
        for (term, meaning) in Vec::from_iter(terms::used_in(&self.text)) {
            self.element("dt", term);
            self.element("dd", meaning);
        }
        folder.write_bytes("report.html", (self.html + "</dl>\n</html>\n").as_bytes())
    }
}
