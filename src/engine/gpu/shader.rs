//! Assembles WGSL sources for a lattice, a rule and a variant.

use std::fmt::{self, Write};

use super::adapters::Adapter;
use super::storage::Layout;
use crate::engine::table::{Class, Entry, Table};
use crate::model::Shape;

macro_rules! wgsl {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/", $name, ".wgsl"))),+)
    };
}

/// What a half-sweep counts. It is a constant of the shader, since lavapipe recompiles a shader
/// whenever a uniform that decides a branch changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Counting {
    Nothing,
    Spins,
    /// Every bond has one odd end, so the odd sites count them all.
    SpinsAndBonds,
}

/// One way to build the shaders. All give the same bits; which is fastest depends on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShaderVariant {
    pub(super) wide_multiply: bool,
    pub(super) checked: bool,
    pub(super) workgroup: u32,
}

impl ShaderVariant {
    /// Every variant that `adapter` can run, the default first.
    pub fn available(adapter: &Adapter) -> Vec<Self> {
        let mut variants = Vec::new();
        for wide_multiply in [true, false].into_iter().filter(|&wide| adapter.int64 || !wide) {
            for (workgroup, checked) in [(256, false), (64, false), (256, true)] {
                variants.push(Self { wide_multiply, checked, workgroup });
            }
        }
        variants
    }

    fn philox(self) -> &'static str {
        if self.wide_multiply {
            wgsl!("multiply_wide", "philox")
        } else {
            wgsl!("multiply_limbs", "philox")
        }
    }

    pub(super) fn known_answers(self) -> String {
        [self.philox(), wgsl!("known_answers")].concat()
    }

    pub(super) fn sweep(self, layout: &Layout, classes: &[Class], counting: Counting) -> String {
        let body = for_classes(wgsl!("seam", "update", "counts", "sweep"), classes);
        let (spins, bonds) = (counting != Counting::Nothing, counting == Counting::SpinsAndBonds);
        let constants = format!("const COUNT_SPINS = {spins};\nconst COUNT_BONDS = {bonds};\n");
        [&constants, &self.grid(layout), self.philox(), &body].concat()
    }

    pub(super) fn resident(self, layout: &Layout, classes: &[Class]) -> String {
        let workgroup =
            self.workgroup.min((layout.layers * layout.layer_quads()).next_multiple_of(8) as u32);
        let body = for_classes(wgsl!("seam", "update", "counts", "resident"), classes);
        [
            "const COUNT_BONDS = true;\n",
            &Self { workgroup, ..self }.grid(layout),
            self.philox(),
            &body,
        ]
        .concat()
    }

    pub(super) fn clusters(self, layout: &Layout, stage: u32, field: bool) -> String {
        let Shape { height, depth, .. } = layout.shape;
        let constants = format!(
            "const STAGE = {stage}u;\nconst HAS_FIELD = {field};\nconst HEIGHT = {height}u;\nconst DEPTH = {depth}u;\n"
        );
        [
            &constants,
            &self.grid(layout),
            self.philox(),
            &for_classes(wgsl!("seam", "counts", "clusters"), &[]),
        ]
        .concat()
    }

    pub(super) fn pairs(self, layout: &Layout) -> String {
        self.grid(layout) + wgsl!("counts", "pairs")
    }

    pub(super) fn overview(self, layout: &Layout) -> String {
        self.grid(layout) + wgsl!("counts", "overview")
    }

    /// Sizes are constants, so that the driver turns divisions into multiplications.
    fn grid(self, layout: &Layout) -> String {
        let constants = [
            ("WORKGROUP", self.workgroup as usize),
            ("DIMENSION", layout.dimension),
            ("WIDTH", layout.shape.width),
            ("LAYER_ROWS", layout.layer_rows),
            ("LAYERS", layout.layers),
        ];
        let constants: String =
            constants.map(|(name, value)| format!("const {name} = {value}u;\n")).concat();
        format!("const PERIODIC = {};\n{constants}{}", layout.periodic, wgsl!("grid"))
    }
}

impl fmt::Display for ShaderVariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let multiply = if self.wide_multiply { "u64" } else { "limbs" };
        let checked = if self.checked { "-checked" } else { "" };
        f.pad(&format!("{multiply}-{}{checked}", self.workgroup))
    }
}

/// Repeats each line with `$c` for each class. A loop would rely on the driver to unroll it.
fn for_classes(template: &str, classes: &[Class]) -> String {
    // WGSL has no empty arrays.
    let mut source = format!("const CLASSES = {}u;\n", classes.len().max(1));
    for (c, Class { unlike, edge, up }) in classes.iter().enumerate() {
        _ = writeln!(
            source,
            "const UNLIKE_{c} = {unlike}; const EDGE_{c} = {edge}; const UP_{c} = {up};"
        );
    }
    for line in template.lines() {
        for c in 0..if line.contains("$c") { classes.len() } else { 1 } {
            _ = writeln!(source, "{}", line.replace("$c", &c.to_string()));
        }
    }
    source
}

/// An `Entry` of `seam.wgsl`.
pub(super) fn entry_words(entry: Entry) -> [u32; 12] {
    let spread = |bit: bool| 0u32.wrapping_sub(bit.into());
    let rest =
        [entry.threshold() as u32, (entry.threshold() >> 32) as u32, spread(entry.certain()), 0];
    std::array::from_fn(|word| if word < 8 { spread(entry.digit(word)) } else { rest[word - 8] })
}

/// The base of a table, then the entry of each class.
pub(super) fn table_words(table: &Table) -> Vec<u32> {
    [table.base]
        .into_iter()
        .chain(table.classes.iter().map(|class| class.1))
        .flat_map(entry_words)
        .collect()
}
