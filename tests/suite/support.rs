//! What the tests share: reference tables, small models, the GPU and the binary.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use isinglass::engine::{Adapter, adapters};
use isinglass::model::{Boundary, Dynamics, LatticeKind};
use isinglass::study::{Estimate, RunSettings, RunSummary};
use isinglass::{Backend, Graph, Lattice, Length, Model, Philox, Run, Setup};
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use statrs::distribution::{ChiSquared, ContinuousCDF};

pub const BETA_C: f64 = 0.440_686_793_509_771_5;

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

/// A row of a CSV file.
#[derive(Clone, Debug)]
pub struct Row(HashMap<String, String>);

impl Row {
    pub fn text(&self, column: &str) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    pub fn get(&self, column: &str) -> f64 {
        self.0[column].parse().unwrap()
    }
}

pub fn table(path: impl AsRef<Path>) -> Vec<Row> {
    csv::Reader::from_path(path).unwrap().deserialize().map(|row| Row(row.unwrap())).collect()
}

pub fn model(sides: &[usize], boundary: Boundary, coupling: f64, field: f64) -> Model {
    let kind = [LatticeKind::Chain, LatticeKind::Square, LatticeKind::Cubic][sides.len() - 1];
    Model { coupling, field, ..Model::new(Lattice::new(kind, sides, boundary).unwrap()) }
}

pub fn torus(side: usize, dynamics: impl Into<Dynamics>, beta: f64, seed: u64) -> Setup {
    Setup::new(Model::new(Lattice::square(side).unwrap()), dynamics, beta, seed)
}

pub fn start_run(setup: Setup, length: Length) -> Run {
    Run::new(RunSettings { length, ..setup.into() }, &Backend::Cpu.into()).unwrap()
}

pub fn run(setup: Setup, length: Length) -> RunSummary {
    start_run(setup, length).finish().unwrap()
}

/// The distance of an estimate from `exact`, in its own standard errors.
pub fn sigmas(estimate: &Estimate, exact: f64) -> f64 {
    (estimate.mean.unwrap() - exact).abs() / estimate.error.expect("an error bar")
}

/// The GPU to test. Without one the test is skipped, except under CI.
pub fn gpu() -> Option<Adapter> {
    let adapter = adapters().into_iter().next();
    if adapter.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI needs a GPU adapter, such as lavapipe");
        skip("there is no GPU adapter");
    }
    adapter
}

/// A file of the public corpus. Without one the test is skipped, except under CI.
pub fn corpus(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("ISINGLASS_CORPUS");
    if folder.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI needs ISINGLASS_CORPUS");
        skip("ISINGLASS_CORPUS is not set");
    }
    Some(Path::new(&folder?).join(name))
}

/// A connected graph of 7 vertices, with fields and couplings of both signs unless `ferromagnet`.
pub fn random_graph(seed: u64, ferromagnet: bool) -> Model {
    let mut generator = Philox::seed_from_u64(seed);
    let low = if ferromagnet { 0.1 } else { -1.0 };
    let pairs = (0..7).flat_map(|v| (0..v).map(move |u| (u, v)));
    let pairs: Vec<_> = pairs.filter(|&(u, v)| u + 1 == v || generator.random_bool(0.4)).collect();
    let edges: Vec<_> =
        pairs.into_iter().map(|(u, v)| (u, v, generator.random_range(low..1.0))).collect();
    let fields: Vec<f64> = (0..7).map(|_| generator.random_range(low..1.0) / 2.0).collect();
    Model::new(Graph::new(7, &edges, &fields).unwrap())
}

/// The state in which the set bits of `index` are up.
pub fn state(index: usize, sites: usize) -> Vec<i8> {
    (0..sites).map(|site| if index >> site & 1 == 1 { 1 } else { -1 }).collect()
}

pub fn index_of(spins: &[i8]) -> usize {
    spins.iter().rfold(0, |index, &spin| index << 1 | usize::from(spin > 0))
}

/// The Boltzmann weight of every state.
pub fn gibbs(model: &Model, beta: f64) -> Vec<f64> {
    (0..1 << model.sites())
        .map(|index| (-beta * model.energy(&state(index, model.sites()))).exp())
        .collect()
}

/// The p-value of Pearson's χ² for independent draws. Cells that expect under 10 are pooled.
pub fn p_value(counts: &[u64], weights: &[f64]) -> f64 {
    let scale = counts.iter().sum::<u64>() as f64 / weights.iter().sum::<f64>();
    let cells = counts.iter().zip(weights).map(|(&count, weight)| (count as f64, weight * scale));
    let (mut cells, rare): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.1 >= 10.0);
    let pooled = rare.iter().fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1));
    cells.extend((pooled != (0.0, 0.0)).then_some(pooled));
    let chi_squared: f64 =
        cells.iter().map(|(count, expected)| (count - expected).powi(2) / expected).sum();
    ChiSquared::new(cells.len() as f64 - 1.0).unwrap().sf(chi_squared)
}

/// Says so past the test harness, which hides `eprintln!`.
pub fn skip(reason: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("SKIPPED in {test}: {reason}\n").as_bytes()).unwrap();
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::default()
    }
}

/// A folder in which to run the binary.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn write_array(&self, name: &str, shape: &[u64], values: &[f64]) {
        use npyz::WriterBuilder;
        let file = std::fs::File::create(self.path(name)).unwrap();
        let options = npyz::WriteOptions::new().default_dtype().shape(shape);
        let mut writer = options.writer(file).begin_nd().unwrap();
        writer.extend(values.iter().copied()).unwrap();
        writer.finish().unwrap();
    }

    pub fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_isinglass"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The same from a shell, after `prelude`.
    pub fn command_after(&self, prelude: &str, line: &str) -> std::process::Command {
        let script = format!("{prelude}; exec '{}' {line}", env!("CARGO_BIN_EXE_isinglass"));
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script]).current_dir(self.0.path());
        command
    }

    /// Stdout and stderr of a command that must end with `status`.
    #[track_caller]
    pub fn output(&self, line: &str, status: i32) -> [String; 2] {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}\n{out}\n{err}");
        [out, err]
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.output(&format!("{line} --json"), 0)[0]).unwrap()
    }

    /// The command must be refused as bad input, with a message that holds `cause`.
    #[track_caller]
    pub fn refuses(&self, line: &str, cause: &str) {
        let [out, err] = self.output(line, 2);
        assert!(out.is_empty() && err.contains(cause), "{line}\nexpected `{cause}` in: {err}");
    }
}
