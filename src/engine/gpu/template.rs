//! Writes the parts of a shader that depend on the job: constants, repeated lines and tables.

use std::fmt::Write;

use super::uniforms::table_words;
use crate::engine::table::{Class, Table};

/// The text of these files in `shaders/`.
macro_rules! wgsl {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/", $name, ".wgsl"))),+)
    };
}
pub(super) use wgsl;

pub(super) fn constants<const N: usize>(values: [(&str, usize); N]) -> String {
    values.map(|(name, value)| format!("const {name} = {value}u;\n")).concat()
}

/// Repeats each line that contains `mark` for each of `numbers`, with the number in its place.
/// A loop in WGSL would rely on the driver to unroll it.
pub(super) fn repeated(
    template: &str,
    mark: &str,
    numbers: impl Iterator<Item = usize> + Clone,
) -> String {
    let mut source = String::new();
    for line in template.lines() {
        if !line.contains(mark) {
            _ = writeln!(source, "{line}");
            continue;
        }
        for number in numbers.clone() {
            _ = writeln!(source, "{}", line.replace(mark, &number.to_string()));
        }
    }
    source
}

/// Repeats each line that contains `$c` for each of `classes`. `$conditions` becomes the class's plane,
/// as an AND of `up`, and of the counts and edges that `count(shell, n)` and `edge(shell)` name.
pub(super) fn for_classes(
    template: &str,
    classes: &[Class],
    count: impl Fn(usize, u8) -> String,
    edge: impl Fn(usize) -> String,
) -> String {
    // WGSL has no empty arrays.
    let mut source = format!("const CLASSES = {}u;\n", classes.len().max(1));
    let conditions = |class: &Class| {
        let counts = class
            .unlike
            .iter()
            .enumerate()
            .filter(|shell| *shell.1 > 0)
            .map(|(shell, &n)| count(shell, n));
        let edges = (0..class.edge.len()).filter(|&shell| class.edge[shell]).map(&edge);
        Vec::from_iter(counts.chain(edges).chain(class.up.then(|| "up".into()))).join(" & ")
    };
    for line in template.lines() {
        if !line.contains("$c") {
            _ = writeln!(source, "{line}");
            continue;
        }
        for (number, class) in classes.iter().enumerate() {
            let line = line.replace("$conditions", &conditions(class));
            _ = writeln!(source, "{}", line.replace("$c", &number.to_string()));
        }
    }
    source
}

/// A table as code. Every call of `fixed_entry` has a constant index, so the driver folds it away.
pub(super) fn fixed_table(table: Option<&Table>) -> String {
    let flips = 0u32.wrapping_sub(table.is_some_and(|table| table.flips).into());
    let mut source = format!(
        "const FIXED_TABLE = {};\nconst FIXED_FLIPS = {flips}u;\nfn fixed_entry(index: u32) -> Entry {{\n",
        table.is_some()
    );
    for (index, words) in table.map(table_words).unwrap_or_default().chunks(12).enumerate() {
        let list =
            |words: &[u32]| Vec::from_iter(words.iter().map(|word| format!("{word}u"))).join(", ");
        let [first, second, threshold, certain] =
            [0..4, 4..8, 8..10, 10..11].map(|part| list(&words[part]));
        _ = writeln!(
            source,
            "if index == {index}u {{ return Entry(vec4({first}), vec4({second}), vec2({threshold}), {certain}); }}"
        );
    }
    source + "return Entry();\n}\n"
}
