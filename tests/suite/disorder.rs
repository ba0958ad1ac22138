//! Averages over disorder and overlaps: against enumeration, a transfer matrix and exact identities.

use std::collections::BTreeMap;

use isinglass::model::{Boundary, Disorder, Dynamics, LatticeKind, OrderParameter, Randomness};
use isinglass::study::{Average, AverageSettings, AverageSummary, Question};
use isinglass::{
    Algorithm, Backend, Graph, Lattice, Length, Model, Observable, Setup, Simulation, Start,
};

use crate::calibration::transfer::{States, by_order};
use crate::support::{BETA_C, Sandbox, data, gibbs, model, sigmas, state, table};
use Observable::*;
use Randomness::*;

pub fn disordered(clean: Model, kinds: &[(Randomness, f64)], samples: usize) -> Model {
    let mut disorder = Disorder::new(kinds, 1).unwrap();
    disorder.samples = samples;
    clean.with_disorder(disorder).unwrap()
}

fn settings(model: Model, beta: f64) -> AverageSettings {
    AverageSettings::new(Question::Run, vec![model], vec![beta], 1)
}

fn finish(settings: AverageSettings) -> AverageSummary {
    Average::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap()
}

#[track_caller]
fn assert_agrees(summary: &AverageSummary, exact: &BTreeMap<Observable, f64>) {
    let point = &summary.points[0];
    assert!(point.converged, "{}: {}", summary.title(), point.verdict.with_options());
    for (observable, &exact) in exact {
        let found = &point.observables[observable];
        assert!(
            sigmas(found, exact) < 4.0,
            "{}, {}: {observable} is {found:?}, not {exact}",
            summary.title(),
            point.algorithm
        );
    }
}

/// The thermal averages e, c, ⟨|m|⟩, ⟨q²⟩, ⟨q⁴⟩, ⟨|q(k)|²⟩ and ⟨q_l⟩ of one small system, by enumeration.
/// A missing site has a `presence` of 0, and k runs along rows of `width` sites.
fn enumerated(
    edges: &[(usize, usize, f64)],
    fields: &[f64],
    presence: &[f64],
    width: usize,
    beta: f64,
) -> [f64; 7] {
    let (sites, n) = (fields.len(), fields.len() as f64);
    let spins = |index| {
        Vec::from_iter(state(index, sites).iter().zip(presence).map(|(&s, p)| f64::from(s) * p))
    };
    let energy = |s: &[f64]| {
        -edges.iter().map(|&(u, v, j)| j * s[u] * s[v]).sum::<f64>()
            - s.iter().zip(fields).map(|(s, h)| s * h).sum::<f64>()
    };
    let energies = Vec::from_iter((0..1 << sites).map(|index| energy(&spins(index))));
    let total: f64 = energies.iter().map(|e| (-beta * e).exp()).sum();
    let weights = Vec::from_iter(energies.iter().map(|e| (-beta * e).exp() / total));
    let mean = |of: &dyn Fn(usize) -> f64| {
        weights.iter().enumerate().map(|(index, w)| w * of(index)).sum::<f64>()
    };
    // The weight with which two chains agree exactly on the set bits of each pattern.
    let all = (1 << sites) - 1;
    let paired = Vec::from_iter((0..=all).map(|agree| mean(&|index| weights[index ^ all ^ agree])));
    let of_pairs = |of: &dyn Fn(&[f64]) -> f64| {
        paired.iter().enumerate().map(|(agree, w)| w * of(&spins(agree))).sum::<f64>()
    };
    let overlap = |q: &[f64]| q.iter().sum::<f64>() / n;
    let wave = |q: &[f64], f: fn(f64) -> f64| {
        q.iter()
            .enumerate()
            .map(|(site, q)| {
                q * f(std::f64::consts::TAU * (site % width) as f64 / width as f64) / n
            })
            .sum::<f64>()
    };
    let links =
        Vec::from_iter(edges.iter().filter(|&&(u, v, j)| j * presence[u] * presence[v] != 0.0));
    let e = mean(&|index| energies[index]);
    [
        e / n,
        beta * beta * mean(&|index| (energies[index] - e).powi(2)) / n,
        mean(&|index| overlap(&spins(index)).abs()),
        of_pairs(&|q| overlap(q).powi(2)),
        of_pairs(&|q| overlap(q).powi(4)),
        of_pairs(&|q| wave(q, f64::cos).powi(2) + wave(q, f64::sin).powi(2)),
        of_pairs(&|q| {
            links.iter().map(|&&(u, v, _)| q[u] * q[v]).sum::<f64>() / links.len().max(1) as f64
        }),
    ]
}

fn observables(
    [e, c, m, square, fourth, wave, link]: [f64; 7],
    width: Option<usize>,
) -> BTreeMap<Observable, f64> {
    let binder = 1.0 - fourth / (3.0 * square * square);
    let length = width.map(|width| {
        (square / wave - 1.0).sqrt() / (2.0 * (std::f64::consts::PI / width as f64).sin())
    });
    let values = [
        (Energy, e),
        (SpecificHeat, c),
        (AbsMagnetization, m),
        (OverlapSquared, square),
        (OverlapBinder, binder),
        (LinkOverlap, link),
    ];
    values.into_iter().chain(length.map(|length| (OverlapCorrelationLength, length))).collect()
}

/// A ladder of 3 × 2 sites whose rows are rings.
fn prism() -> (Model, Vec<(usize, usize)>) {
    let lattice =
        Lattice::bounded(LatticeKind::Square, &[3, 2], &[Boundary::Periodic, Boundary::Open])
            .unwrap();
    let rings = (0..6).map(|site| (site, site / 3 * 3 + (site + 1) % 3));
    (Model::new(lattice), rings.chain((0..3).map(|site| (site, site + 3))).collect())
}

#[test]
fn averages_over_all_samples_of_a_tiny_lattice_are_exact() {
    let ((clean, bonds), beta) = (prism(), 0.6);
    for (kind, value, field) in
        [(PmJ, 0.3, 0.0), (BondDilution, 0.3, 0.0), (SiteDilution, 0.25, 0.2), (PmField, 0.8, 0.3)]
    {
        let (count, share) = if let PmJ | BondDilution = kind {
            (9, value)
        } else {
            (6, if kind == PmField { 0.5 } else { value })
        };
        let mut exact = [0.0; 7];
        for pattern in 0..1u32 << count {
            let is = |own, index: usize| kind == own && pattern >> index & 1 == 1;
            let coupling =
                |index| if is(PmJ, index) { -1.0 } else { f64::from(!is(BondDilution, index)) };
            let edges = Vec::from_iter(
                bonds.iter().enumerate().map(|(index, &(u, v))| (u, v, coupling(index))),
            );
            let random =
                |site| if is(PmField, site) { -value } else { value * f64::from(kind == PmField) };
            let fields = Vec::from_iter((0..6).map(|site| field + random(site)));
            let presence = Vec::from_iter((0..6).map(|site| f64::from(!is(SiteDilution, site))));
            let weight = share.powi(pattern.count_ones() as i32)
                * (1.0 - share).powi(count - pattern.count_ones() as i32);
            exact
                .iter_mut()
                .zip(enumerated(&edges, &fields, &presence, 3, beta))
                .for_each(|(sum, own)| *sum += weight * own);
        }
        let model = disordered(Model { field, ..clean.clone() }, &[(kind, value)], 12_000);
        let summary = finish(AverageSettings {
            dynamics: vec![Algorithm::Glauber.into()],
            chains: Some(4),
            measure_every: Some(1),
            ..settings(model, beta)
        });
        assert_agrees(&summary, &observables(exact, (field == 0.0).then_some(3)));
        // β off by 1% would move the energy by c / 100β.
        assert!(summary.points[0].observables[&Energy].error.unwrap() < exact[1] / beta / 100.0);
    }
}

#[test]
fn one_sample_has_its_exact_overlaps_with_every_algorithm() {
    use Algorithm::*;
    let (sandbox, beta) = (Sandbox::new(), 0.7);
    for (index, (options, kinds, algorithms)) in [
        ("pm-j:0.4", &[(PmJ, 0.4)][..], &[Tempering, Metropolis][..]),
        ("gaussian-j:1 --coupling 1", &[(GaussianJ, 1.0)], &[Tempering, Metropolis, Glauber]),
        (
            "bond-dilution:0.2,site-dilution:0.2",
            &[(BondDilution, 0.2), (SiteDilution, 0.2)],
            &[SwendsenWang, Wolff],
        ),
        (
            "gaussian-field:1,site-dilution:0.2",
            &[(GaussianField, 1.0), (SiteDilution, 0.2)],
            &[Tempering, SwendsenWang],
        ),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.json(&format!("quench --size 3 --disorder {options} -T 1 --sweeps 1 --seed 1 --save-disorder --out {index}"));
        let text =
            String::from_utf8(sandbox.read(&format!("{index}/disorder/L3-sample-000000.txt")))
                .unwrap();
        let lines = text
            .lines()
            .skip(1)
            .map(|line| Vec::from_iter(line.split(' ').map(|word| word.parse::<f64>().unwrap())));
        let (fields, edges): (Vec<_>, Vec<_>) = lines
            .map(|own| (own[0] as usize, own[1] as usize, own[2]))
            .partition(|own| own.0 == own.1);
        let model = disordered(model(&[3, 3], Boundary::Periodic, 1.0, 0.0), kinds, 1);
        let spins =
            Simulation::new(&Setup::new(model.clone(), Glauber, beta, 1), &Backend::Cpu.into())
                .unwrap()
                .spins(0)
                .unwrap();
        let (fields, presence) = (
            Vec::from_iter(fields.iter().map(|own| own.2)),
            Vec::from_iter(spins.into_iter().map(f64::from)),
        );
        assert_eq!(presence.contains(&0.0), options.contains("site"));
        let exact = observables(enumerated(&edges, &fields, &presence, 3, beta), None);
        for &algorithm in algorithms {
            let summary = finish(AverageSettings {
                dynamics: vec![algorithm.into()],
                length: Length::Sweeps(16_000),
                ..settings(model.clone(), beta)
            });
            assert_agrees(&summary, &exact);
            assert!(
                3.0 * summary.points[0].observables[&Energy].error.unwrap()
                    < exact[&SpecificHeat] / beta / 100.0,
                "{options} {algorithm}"
            );
        }
    }
}

#[test]
fn single_glasses_match_a_transfer_matrix_down_to_a_temperature_of_0_4() {
    let sandbox = Sandbox::new();
    for (disorder, size) in [("pm-j:0.5", "4x16"), ("gaussian-j:1", "4x8")] {
        let scan = format!(
            "scan --size {size} --disorder {disorder} --temperatures 0.4,0.7,1.2 --ess 3e4 --seed 2 --save-disorder --out glass --force"
        );
        let summary = sandbox.json(&scan);
        assert_eq!(
            (&summary["sizes"][0]["tempering"]["houdayer"], &summary["converged"]),
            (&true.into(), &true.into())
        );
        let graph = Graph::read(&sandbox.path("glass/disorder/L4-sample-000000.txt")).unwrap();
        let (edges, sites) = (Vec::from_iter(graph.edges()), graph.vertices());
        for row in table(sandbox.path("glass/scan.csv")) {
            let beta = row.get("beta");
            let all = by_order(&edges, &vec![0.0; sites], &vec![1; sites], beta)
                .into_iter()
                .fold(States::default(), States::and);
            let [energy, heat] =
                [all.energy, beta * beta * all.variance].map(|total| total / sites as f64);
            for (name, exact) in [("energy", energy), ("specific_heat", heat)] {
                assert!(
                    (row.get(name) - exact).abs() < 4.0 * row.get(&format!("{name}_error")),
                    "{disorder}: {row:?}, not {exact}"
                );
            }
            assert!(row.get("energy_error") < heat / beta / 100.0, "{row:?}");
        }
    }
}

#[test]
fn the_nishimori_identities_hold() {
    for (sides, share, samples) in [(&[4, 4, 4][..], 0.3, 3000), (&[8, 8], 0.12, 1500)] {
        let (glass, beta) = (
            disordered(model(sides, Boundary::Periodic, 1.0, 0.0), &[(PmJ, share)], samples),
            f64::atanh(1.0 - 2.0 * share),
        );
        let summary = finish(settings(glass, beta));
        assert_agrees(&summary, &[(Energy, -(sides.len() as f64) * (1.0 - 2.0 * share))].into());
        // [m²] = [q²].
        let [chi, overlap] =
            [Susceptibility, OverlapSquared].map(|name| summary.points[0].observables[&name]);
        let [square, error] = [chi.mean, chi.error].map(|own| own.unwrap() / (beta * 64.0));
        assert!(
            (square - overlap.mean.unwrap()).abs() < 4.0 * error.hypot(overlap.error.unwrap())
                && error < 0.02 * square,
            "{chi:?} {overlap:?}"
        );
    }
}

#[test]
fn gaussian_bonds_obey_the_link_overlap_identity() {
    let (glass, beta) = (
        disordered(model(&[3, 3, 3], Boundary::Periodic, 0.0, 0.0), &[(GaussianJ, 1.0)], 1500),
        1.0,
    );
    let summary = finish(AverageSettings { measure_every: Some(2), ..settings(glass, beta) });
    let [energy, link] = [Energy, LinkOverlap].map(|name| summary.points[0].observables[&name]);
    let error = energy.error.unwrap().hypot(3.0 * beta * link.error.unwrap());
    assert!(
        (energy.mean.unwrap() + 3.0 * beta * (1.0 - link.mean.unwrap())).abs() < 4.0 * error
            && error < 0.015,
        "{energy:?} {link:?}"
    );
}

#[test]
fn systems_in_one_word_are_uncorrelated() {
    // With a shared random number, the copies of one ferromagnet would merge and move as one.
    let (clean, diluted) = (model(&[4, 4], Boundary::Periodic, 1.0, 0.0), [(BondDilution, 0.02)]);
    let real = disordered(clean.clone(), &[(GaussianJ, 0.01)], 1);
    for (model, algorithm) in [
        (clean.clone(), Algorithm::Tempering),
        (real, Algorithm::Tempering),
        (disordered(clean, &diluted, 32), Algorithm::Glauber),
    ] {
        let setup = Setup { chains: 32, start: Start::Up, ..Setup::new(model, algorithm, 0.25, 1) };
        let series =
            Simulation::new(&setup, &Backend::Cpu.into()).unwrap().advance(20_000, 10).unwrap();
        let product = |a: usize, b: usize| {
            series[a]
                .iter()
                .zip(&series[b])
                .map(|(a, b)| a.magnetization * b.magnetization)
                .sum::<f64>()
        };
        let pairs = (0..32).flat_map(|a| (0..a).map(move |b| (a, b)));
        let largest = pairs
            .map(|(a, b)| (product(a, b) / (product(a, a) * product(b, b)).sqrt()).abs())
            .fold(0.0, f64::max);
        assert!(largest < 4.5 / 2000f64.sqrt(), "{algorithm}: {largest}");
    }
}

#[test]
fn a_run_that_is_too_short_gets_no_error_bars_and_keeps_its_slow_samples() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        ("--samples 40 -T 0.8 --sweeps 600", "not in equilibrium"),
        ("--samples 40 -T 0.5 --sweeps 20000 --algorithm metropolis", "--algorithm tempering"),
        ("--samples 3 -T 3", "too few"),
    ] {
        let status = if options.contains("sweeps") { 0 } else { 3 };
        let [out, _] = sandbox.output(
            &format!(
                "run --size 6x6x6 --disorder pm-j:0.5 {options} --seed 1 --json --out short --force"
            ),
            status,
        );
        let summary: serde_json::Value = serde_json::from_str(&out).unwrap();
        assert!(
            summary["converged"] == false && summary["verdict"].as_str().unwrap().contains(cause),
            "{summary}"
        );
        assert!(
            summary["observables"].as_object().unwrap().values().all(|own| own["error"].is_null())
        );
        let rows = table(sandbox.path("short/samples.csv"));
        let mean = rows.iter().map(|row| row.get("energy")).sum::<f64>() / rows.len() as f64;
        assert!(
            rows.len() == summary["samples"]
                && (mean - summary["observables"]["energy"]["mean"].as_f64().unwrap()).abs()
                    < 1e-12
        );
    }
}

#[test]
fn autocorrelation_times_are_exact() {
    let model = Model {
        order_parameter: Some(OrderParameter::Overlap),
        ..model(&[4, 4], Boundary::Periodic, 1.0, 0.0)
    };
    let exact = table(data("tau_4x4.csv"))
        .into_iter()
        .find(|row| (row.text("order"), row.text("rule")) == ("checkerboard", "heat_bath"))
        .unwrap();
    let usual = AverageSettings::new(Question::Slowing, vec![model], vec![BETA_C], 1);
    let summary =
        finish(AverageSettings { dynamics: vec![Dynamics::from(Algorithm::Glauber)], ..usual });
    for (observable, column) in [(Energy, "tau_int_e"), (AbsMagnetization, "tau_int_abs_m")] {
        let found = summary.points[0].times[&observable];
        assert!(
            (found.mean.unwrap() - exact.get(column)).abs() < 4.0 * found.error.unwrap()
                && found.error < Some(0.1),
            "{found:?}"
        );
    }
    assert!(summary.points[0].times[&OverlapSquared].error.is_some());
}

#[test]
fn a_scan_by_tempering_finds_the_critical_point_of_the_clean_square() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json("scan --sizes 4,8,12 --temperatures 2:2.6:7 --algorithm tempering --ess 2e4 --seed 1 --out scan");
    let distance = |own: &serde_json::Value, exact: f64| {
        (own["mean"].as_f64().unwrap() - exact).abs() / own["error"].as_f64().unwrap()
    };
    assert!(
        distance(&summary["critical_temperature"], 1.0 / BETA_C) < 3.0
            && distance(&summary["nu"], 1.0) < 3.0,
        "{}",
        summary["crossings"]
    );
    for energy in
        summary["points"].as_array().unwrap().iter().map(|point| &point["observables"]["energy"])
    {
        assert!(distance(energy, energy["exact"].as_f64().unwrap()) < 4.0, "{energy}");
    }
    // P(q) is normalised, and has the second moment that is reported.
    let bins = table(sandbox.path("scan/distribution.csv"));
    let moment = |power| {
        bins[..17]
            .iter()
            .map(|bin| bin.get("density") * bin.get("value").powi(power) / 8.0)
            .sum::<f64>()
    };
    assert!(
        (moment(0) - 1.0).abs() < 1e-12
            && (moment(2)
                - summary["points"][0]["observables"]["overlap_squared"]["mean"].as_f64().unwrap())
            .abs()
                < 1e-9
    );
}

#[test]
fn a_sample_depends_on_its_seed_and_number_alone_and_pictures_show_it() {
    let sandbox = Sandbox::new();
    let model = "--size 12 --disorder pm-j:0.5 --disorder site-dilution:0.3 --seed 5 --sweeps 4 --save-disorder";
    sandbox.json(&format!("quench {model} -T 1 --first-sample 33 --chains 2 --npy --out quench"));
    sandbox.json(&format!(
        "scan {model} --temperatures 1,2 --samples 40 --algorithm glauber --out scan"
    ));
    let file = |folder: &str, number| {
        sandbox.read(&format!("{folder}/disorder/L12-sample-0000{number}.txt"))
    };
    assert!(
        file("quench", 33) == file("scan", 33) && file("scan", 32)[60..] != file("scan", 33)[60..]
    );
    let spins: Vec<i8> =
        npyz::NpyFile::new(&sandbox.read("quench/final.npy")[..]).unwrap().into_vec().unwrap();
    assert!((25..62).contains(&spins.iter().filter(|&&spin| spin == 0).count()));
    for (name, is_signed) in [("lattice", true), ("overlap", false)] {
        let picture =
            image::open(sandbox.path(&format!("quench/{name}.png"))).unwrap().into_luma8();
        for (site, &spin) in (0..).zip(&spins) {
            let shown = picture.get_pixel(64 * (site % 12) + 32, 64 * (site / 12) + 32)[0];
            assert!(
                (shown == 127) == (spin == 0) && (!is_signed || (shown == 255) == (spin > 0)),
                "{name}"
            );
        }
    }
}

#[test]
fn bad_disorder_is_refused() {
    let sandbox = Sandbox::new();
    for (job, cause) in [
        ("run -T 1 --disorder pm-j:1.5", "a share from 0 to 1"),
        ("run -T 1 --disorder pm-j", "KIND:VALUE"),
        ("run -T 1 --disorder pm-j:0.5 --disorder pm-j:0.2", "twice"),
        ("run -T 1 --disorder gaussian-j:-1", "from 0 up"),
        ("run -T 1 --samples 4", "--disorder"),
        ("run -T 1 --disorder pm-j:0.5 --samples 0", "from 1 to"),
        ("run -T 0 --disorder pm-j:0.5 --samples 8", "a temperature above"),
        ("run -T 1 --disorder pm-j:0.5 --samples 8 --chains 3", "even number"),
        ("run -T 1 --disorder site-dilution:0.1 --algorithm kawasaki", "pieces"),
        ("run -T critical --disorder bond-dilution:0.1", "with disorder"),
        ("quench -T 1 --sweeps 5 --disorder pm-j:0.5 --samples 8 --chains 2", "one chain"),
        ("quench -T 1 --sweeps 5 --algorithm tempering", "no physical time"),
        ("scan --temperatures 1:2:600 --disorder pm-j:0.5", "512"),
    ] {
        sandbox.refuses(&format!("{job} --size 8"), cause);
    }
}

#[test]
fn a_ladder_in_strong_fields_reaches_the_heat_that_frees_the_bonds() {
    let sandbox = Sandbox::new();
    for model in [
        "4x5 --disorder pm-field:2.7",
        "10 --disorder gaussian-field:3",
        "12 --disorder pm-j:0.5 --field 3",
    ] {
        let summary = sandbox.json(&format!("run --size {model} -T 0.1 --sweeps 10 --seed 1"));
        let ladder = summary["tempering"]["temperatures"].as_array().unwrap();
        assert!(ladder.last().unwrap().as_f64().unwrap() > 1.99, "{model}: {ladder:?}");
    }
}

#[test]
fn errors_allow_for_a_kind_of_sample_that_was_never_drawn() {
    // Half of all rings are frustrated, and one seed in eight draws four of one kind.
    let (sandbox, t) = (Sandbox::new(), 2f64.tanh());
    let exact = -[1.0, -1.0]
        .map(|sign| (t + sign * t.powi(7)) / (1.0 + sign * t.powi(8)))
        .iter()
        .sum::<f64>()
        / 2.0;
    for seed in 0..24 {
        let summary = sandbox.json(&format!(
            "run --lattice chain --size 8 -T 0.5 --disorder pm-j:0.5 --samples 4 --seed {seed}"
        ));
        let [mean, error] =
            ["mean", "error"].map(|key| summary["observables"]["energy"][key].as_f64().unwrap());
        assert!((mean - exact).abs() < 3.0 * error, "seed {seed}: {mean} ± {error}, not {exact}");
    }
}

#[test]
fn drift_is_seen_without_a_burn_in() {
    let options = "--algorithm metropolis --sweeps 1000 --burn-in 0 --start random --seed 1";
    let summary = Sandbox::new()
        .json(&format!("run --size 8 -T 2.5 --disorder pm-j:0 --samples 1000 {options}"));
    assert_eq!(summary["converged"], false);
}

#[test]
fn mostly_reversed_bonds_order_as_an_antiferromagnet() {
    let summary =
        Sandbox::new().json("run --size 8 -T 1.2 --disorder pm-j:0.98 --samples 32 --seed 1");
    assert!(summary["observables"]["abs_staggered_magnetization"]["mean"].as_f64().unwrap() > 0.9);
}

#[test]
fn the_length_of_the_overlap_knows_where_the_sites_of_a_cell_lie() {
    let (side, beta) = (3, 0.35);
    let clean =
        Model::new(Lattice::new(LatticeKind::Honeycomb, &[side], Boundary::Periodic).unwrap());
    let (sites, weights) = (clean.sites(), gibbs(&clean, beta));
    let correlation = |u: usize, v: usize| {
        let signed = |(state, weight): (usize, &f64)| {
            if (state >> u ^ state >> v) & 1 == 0 { *weight } else { -weight }
        };
        weights.iter().enumerate().map(signed).sum::<f64>() / weights.iter().sum::<f64>()
    };
    // The second site of a cell lies a third of the way to the next.
    let x = |site: usize| (site / 2 % side) as f64 + (site % 2) as f64 / 3.0;
    let k = std::f64::consts::TAU / side as f64;
    let [uniform, wave] = [0.0, k].map(|k| {
        let pairs = (0..2).flat_map(|u| (0..sites).map(move |v| (u, v)));
        pairs.map(|(u, v)| correlation(u, v).powi(2) * (k * (x(v) - x(u))).cos()).sum::<f64>()
    });
    let exact = (uniform / wave - 1.0).sqrt() * 0.75f64.sqrt() / (2.0 * (k / 2.0).sin());
    let run = Sandbox::new().json("run --lattice honeycomb --size 3 --beta 0.35 --order-parameter overlap --sweeps 1e5 --seed 1");
    let found = &run["observables"]["overlap_correlation_length"];
    let [mean, error] = ["mean", "error"].map(|key| found[key].as_f64().unwrap());
    assert!(
        (mean - exact).abs() < 4.0 * error && error < 0.002 * exact,
        "{mean} ± {error}, not {exact}"
    );
}

#[test]
fn exchanges_in_a_sample_stay_between_nearest_neighbours() {
    let job = "quench --size 32 -T 1 --algorithm kawasaki --disorder pm-j:0 --sweeps 20 --seed 1";
    let sandbox = Sandbox::new();
    // So weak a J2 changes no move, unless spins are exchanged along it.
    sandbox.json(&format!("{job} --npy --out plain"));
    sandbox.json(&format!("{job} --j2 1e-90 --npy --out further"));
    assert!(sandbox.read("plain/final.npy") == sandbox.read("further/final.npy"));
}
