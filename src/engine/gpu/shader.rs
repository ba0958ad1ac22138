//! Assembles WGSL sources for a lattice, a rule and a variant.

use super::quads::Quads;
use super::storage::Layout;
use super::template::{constants, fixed_table, for_classes, repeated, wgsl};
use super::variant::ShaderVariant;
use crate::engine::lanes::Programme;
use crate::engine::stack::{DIGIT, Plan};
use crate::engine::table::{Class, EAGER_DIGITS, Table};
use crate::model::{Shape, Shell};
use crate::rng::Purpose;

/// What a half-sweep counts. It is a constant of the shader, since lavapipe recompiles a shader
/// whenever a uniform that decides a branch changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Counting {
    Nothing,
    Spins,
    /// Every bond has exactly one end on an odd site, so the update of the odd sites counts all
    /// bonds.
    SpinsAndBonds,
}

/// The stages of `clusters.wgsl`, in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ClusterStage {
    Draw,
    Merge,
    Link,
    Flip,
    Count,
}

impl ClusterStage {
    pub(super) const ALL: [Self; 5] =
        [Self::Draw, Self::Merge, Self::Link, Self::Flip, Self::Count];
}

/// The stages of `stack.wgsl`, in the order of its constants.
#[derive(Clone, Copy)]
pub(super) enum StackStage {
    Moves,
    Count,
    Exchange,
    Swap,
}

impl StackStage {
    pub(super) const ALL: [Self; 4] = [Self::Moves, Self::Count, Self::Exchange, Self::Swap];
}

/// A kernel's `body` for these shells, after the functions that count each shell. Their
/// neighbours are numbered from `first_slot` on.
fn in_shells(body: &str, all: &[Shell], first_slot: usize) -> String {
    let (mut slots, mut shells) = (first_slot, String::new());
    for (number, shell) in all.iter().enumerate() {
        // Unrolled, the many neighbours of a dense graph would take long to compile.
        let unrolled = if shell.neighbours <= 12 { shell.neighbours } else { 0 };
        let sizes = constants([
            ("UNROLLED_$s", unrolled),
            ("NEIGHBOURS_$s", shell.neighbours),
            ("FIRST_SLOT_$s", slots),
        ]);
        let body =
            repeated(&repeated(wgsl!("shell"), "$k", 0..shell.neighbours), "$u", 0..unrolled);
        let source = format!("const OPEN_$s = {};\n{sizes}{body}", shell.open);
        shells += &source.replace("$s", &number.to_string());
        slots += shell.neighbours;
    }
    shells + &repeated(body, "$s", 0..all.len())
}

impl ShaderVariant {
    pub(super) fn ceiling(self, draw: bool) -> String {
        let constants = format!("const DRAW = {draw};\nconst WORKGROUP = {}u;\n", self.workgroup);
        [&constants, self.rounds(), wgsl!("digits_ahead", "counts", "ceilings")].concat()
    }

    fn philox(self) -> String {
        self.rounds().to_owned() + wgsl!("digits")
    }

    fn rounds(self) -> &'static str {
        if self.wide_multiply {
            wgsl!("multiply_wide", "philox")
        } else {
            wgsl!("multiply_limbs", "philox")
        }
    }

    pub(super) fn known_answers(self) -> String {
        self.philox() + wgsl!("known_answers")
    }

    /// The kernel for one chain a dispatch if `singly` is set, and otherwise for any number.
    pub(super) fn sweep(
        self,
        layout: &Layout,
        singly: bool,
        classes: &[Class],
        counting: Counting,
        fixed: Option<&Table>,
    ) -> String {
        let quads = Quads {
            fixed,
            count: self.thread_quads(layout),
            team: self.team(),
            ..quads_of_rows(layout, classes)
        };
        let body = quads.around(wgsl!("update", "counts", "records", "sweep"));
        let digits = if singly { wgsl!("digits_ahead") } else { wgsl!("digits") };
        let (spins, bonds) = (counting != Counting::Nothing, counting == Counting::SpinsAndBonds);
        let constants = format!("const COUNT_SPINS = {spins};\nconst COUNT_BONDS = {bonds};\n");
        [&constants, &fixed_table(fixed), &self.grid(layout), self.rounds(), digits, &body].concat()
    }

    pub(super) fn resident(self, layout: &Layout, classes: &[Class]) -> String {
        let workgroup =
            self.workgroup.min((layout.layers * layout.layer_quads()).next_multiple_of(8) as u32);
        let body = quads_of_rows(layout, classes).around(wgsl!("update", "counts", "resident"));
        [
            "const COUNT_BONDS = true;\n",
            &Self { workgroup, ..self }.grid(layout),
            &self.philox(),
            &body,
        ]
        .concat()
    }

    /// The threads of a workgroup of this stage of `clusters.wgsl`.
    pub(super) fn cluster_threads(self, layout: &Layout, stage: ClusterStage) -> usize {
        match stage {
            ClusterStage::Merge => layout.patch().iter().product(),
            _ => self.workgroup as usize,
        }
    }

    pub(super) fn clusters(self, layout: &Layout, stage: ClusterStage, field: bool) -> String {
        let (Shape { height, depth, .. }, [columns, rows]) = (layout.shape, layout.patch());
        let sizes = constants([
            ("STAGE", stage as usize),
            ("HEIGHT", height),
            ("DEPTH", depth),
            ("PATCH_COLUMNS", columns),
            ("PATCH_ROWS", rows),
        ]);
        let grid =
            Self { workgroup: self.cluster_threads(layout, stage) as u32, ..self }.grid(layout);
        let body =
            for_counted_shells(wgsl!("seam", "counts", "records", "forest", "clusters"), &[]);
        let labels = match stage {
            ClusterStage::Flip => wgsl!("labels_plain"),
            _ => wgsl!("labels_atomic"),
        };
        format!("const HAS_FIELD = {field};\n{sizes}{grid}{}{labels}{body}", self.philox())
    }

    /// The kernel that makes moves with these `classes` or, without any, the one that counts.
    pub(super) fn lanes(
        self,
        programme: &Programme,
        classes: Option<&[Class]>,
        fixed: Option<&Table>,
        measured: bool,
    ) -> String {
        let tile = self.lane_tile(programme);
        let sizes = constants([
            ("WORKGROUP", self.workgroup as usize),
            ("EAGER_BLOCKS", self.eager_blocks as usize),
            ("RECORD_PARTS", programme.counters().div_ceil(3)),
            ("TILE", tile.words),
            ("ENDS", programme.ends()),
            ("SLOTS", programme.slots()),
        ]);
        let flags = [
            ("MOVES", classes.is_some()),
            ("MEASURED", measured),
            ("SIGNED", programme.is_signed || classes.is_none()),
            ("DISORDERED", programme.planes.count > 1),
        ];
        let flags = flags.map(|(name, value)| format!("const {name} = {value};\n")).concat();
        let quads = Quads {
            shells: programme.shells.iter().map(|shell| shell.neighbours).collect(),
            classes: classes.unwrap_or_default(),
            fixed,
            count: 1,
            words: tile.words / tile.threads,
            stride: tile.threads,
            team: self.team().filter(|_| classes.is_some() && tile.words > tile.threads),
        };
        let body = wgsl!("bits", "counts", "records", "lanes");
        let ahead = programme.ends()..if quads.words > 1 { programme.slots() } else { 0 };
        let body = in_shells(&repeated(body, "$n", ahead), &programme.shells, programme.ends());
        let body = quads.around(&body);
        [flags, sizes, fixed_table(fixed), self.philox(), body].concat()
    }

    pub(super) fn stack(self, Plan { wiring, tables, .. }: &Plan, stage: StackStage) -> String {
        let shells = wiring.shells.as_deref().unwrap_or_default();
        let sizes = constants([
            ("STAGE", stage as usize),
            ("WORKGROUP", self.workgroup as usize),
            ("EAGER_BLOCKS", EAGER_DIGITS / 4),
            ("SHELLS", shells.len()),
            ("ENTRIES", tables.classes.len() + 1),
            ("DIGIT", DIGIT),
            ("STACK", Purpose::Stack as usize),
            ("STACK_DIGITS", Purpose::StackDigits as usize),
            ("EXCHANGES", Purpose::Exchange as usize),
        ]);
        [
            sizes,
            self.philox(),
            for_counted_shells(
                &in_shells(wgsl!("seam", "counts", "stack"), shells, 0),
                &tables.classes,
            ),
        ]
        .concat()
    }

    pub(super) fn pairs(self, layout: &Layout) -> String {
        self.grid(layout) + wgsl!("counts", "pairs")
    }

    pub(super) fn combs(self) -> String {
        constants([("WORKGROUP", self.workgroup as usize)]) + wgsl!("counts", "combs")
    }

    pub(super) fn copies(self) -> String {
        constants([("WORKGROUP", self.workgroup as usize)]) + wgsl!("counts", "copies")
    }

    pub(super) fn halos(self) -> String {
        constants([("WORKGROUP", self.workgroup as usize)]) + wgsl!("counts", "halos")
    }

    pub(super) fn overview(self, layout: &Layout) -> String {
        self.grid(layout) + wgsl!("counts", "overview")
    }

    /// Sizes are constants, so that the driver turns divisions into multiplications.
    fn grid(self, layout: &Layout) -> String {
        let constants = constants([
            ("WORKGROUP", self.workgroup as usize),
            ("EAGER_BLOCKS", self.eager_blocks as usize),
            ("DIMENSION", layout.dimension),
            ("WIDTH", layout.shape.width),
            ("LAYER_ROWS", layout.layer_rows),
            ("LAYERS", layout.layers),
            ("RECORD_PARTS", layout.records().parts),
            ("RECORD_COPIES", layout.records().copies),
        ]);
        format!("const PERIODIC = {};\n{constants}{}", layout.periodic, wgsl!("bits", "grid"))
    }
}

/// One quad a thread. `update.wgsl` counts six neighbours in any dimension.
fn quads_of_rows<'a>(layout: &Layout, classes: &'a [Class]) -> Quads<'a> {
    let words = layout.shape.row_words().min(4);
    Quads { shells: vec![6], classes, fixed: None, count: 1, words, stride: 1, team: None }
}

/// A kernel that makes its classes straight from the counts of `shell.wgsl`.
fn for_counted_shells(body: &str, classes: &[Class]) -> String {
    let count = |shell, n| format!("shell_{shell}.count[{n}]");
    for_classes(body, classes, count, |shell| format!("shell_{shell}.edge"))
}

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;
    use crate::engine::{Course, Setup};
    use crate::model::{Algorithm, Boundary, Lattice, LatticeKind, Model};

    fn translate(source: &str, shader_model: hlsl::ShaderModel) {
        let module = naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::SHADER_INT64)
            .validate(&module)
            .unwrap();
        let options = msl::Options { lang_version: (2, 3), ..Default::default() };
        let (metal, entries) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(
            metal.contains("kernel void") && entries.entry_point_names.iter().all(Result::is_ok)
        );
        let (mut direct, options) =
            (String::new(), hlsl::Options { shader_model, ..Default::default() });
        let entries = hlsl::Writer::new(&mut direct, &options, &Default::default())
            .write(&module, &info, None)
            .unwrap();
        assert!(
            direct.contains("numthreads") && entries.entry_point_names.iter().all(Result::is_ok)
        );
    }

    #[test]
    fn every_shader_translates_to_msl_and_hlsl() {
        let lattice = Lattice::new(LatticeKind::Cubic, &[9], Boundary::Open).unwrap();
        let layout = Layout::from(&lattice);
        let setup =
            Setup::new(Model { field: 0.3, ..Model::new(lattice) }, Algorithm::Metropolis, 0.2, 1);
        let table = Table::new(&Course::first_update(&setup), setup.model.lattice().unwrap());
        let layered = setup.model.clone().with_couplings(&[1.0, 1.0, -0.5], 0.0).unwrap();
        let programme = Programme::new(&Setup::new(layered, Algorithm::Kawasaki, 0.2, 1));
        let mut classes = [Class::default(), Class { up: true, ..Class::default() }];
        (classes[0].unlike[0], classes[1].unlike[0], classes[1].edge[0]) = (1, 6, true);
        // Without DXC, DirectX 12 compiles for shader model 5.1, which has no 64-bit integers.
        let models = [(true, hlsl::ShaderModel::V6_0), (false, hlsl::ShaderModel::V5_1)];
        let builds = |(int64, model)| {
            ShaderVariant::all(int64).into_iter().map(move |variant| (variant, model))
        };
        for (variant, model) in models.into_iter().flat_map(builds) {
            let fixed = Some(&table).filter(|_| variant.fixes_table);
            let sweeps = [(true, Counting::Nothing), (false, Counting::SpinsAndBonds)].map(
                |(singly, counting)| {
                    variant.sweep(&layout, singly, &table.class_list(), counting, fixed)
                },
            );
            let others = [
                variant.known_answers(),
                variant.lanes(&programme, Some(&classes), None, true),
                variant.lanes(&programme, None, None, true),
                variant.resident(&layout, &classes),
                variant.pairs(&layout),
                variant.overview(&layout),
                variant.combs(),
                variant.copies(),
                variant.halos(),
            ];
            let clusters = ClusterStage::ALL.map(|stage| variant.clusters(&layout, stage, true));
            let ceilings = [true, false].map(|draw| variant.ceiling(draw));
            sweeps
                .into_iter()
                .chain(others)
                .chain(clusters)
                .chain(ceilings)
                .for_each(|source| translate(&source, model));
        }
    }
}
