//! Sets of configurations: their labels, their law, and that nothing is lost or changed by a resume.

use std::time::Duration;

use isinglass::job::{Ending, Style};
use isinglass::model::{Boundary, Disorder, Randomness};
use isinglass::study::{Average, AverageSettings, Question, RunSettings, Saved};
use isinglass::{
    Aim, Algorithm, Backend, Folder, Job, Length, Model, Quench, QuenchSettings, Report, Run,
    Study, StudySettings,
};

use crate::checkpoints::relay_on;
use crate::disorder::disordered;
use crate::support::{Row, Sandbox, gibbs, gpu, index_of, model, p_value, table, torus};

/// The shape of the array under `stem`, and each configuration with its labels.
fn read(sandbox: &Sandbox, stem: &str) -> (Vec<u64>, Vec<(Row, Vec<i8>)>) {
    let bytes = sandbox.read(&format!("{stem}.npy"));
    let array = npyz::NpyFile::new(&bytes[..]).unwrap();
    let (shape, rows) = (array.shape().to_vec(), table(sandbox.path(&format!("{stem}.csv"))));
    let spins: Vec<i8> = array.into_vec().unwrap();
    assert_eq!(rows.len() as u64, shape[0]);
    let each = spins.len() / rows.len();
    (shape, rows.into_iter().zip(spins.chunks(each).map(<[i8]>::to_vec)).collect())
}

#[test]
fn every_command_labels_each_configuration_with_its_own_energy_and_magnetisation() {
    let plain = model(&[6, 4], Boundary::Periodic, 1.0, 0.0);
    let cubic = model(&[3, 4, 5], Boundary::Open, -1.0, 0.3);
    let diluted = "--size 6x4 --coupling 1 --disorder site-dilution:0.2 --disorder gaussian-j:0.5";
    let kinds = [(Randomness::SiteDilution, 0.2), (Randomness::GaussianJ, 0.5)];
    let cases = [
        ("run --size 6x4 -T 2 --configurations 10".to_owned(), &plain, 10),
        ("run --lattice cubic --size 3x4x5 --boundary open --coupling=-1 --field 0.3 -T 4 --configurations 9".into(), &cubic, 9),
        ("scan --size 6x4 --temperatures 1.8,3 --free-energy --configurations 7".into(), &plain, 14),
        ("scan --size 6x4 --temperatures 1.8,3 --algorithm tempering --configurations 150".into(), &plain, 300),
        ("exact --size 6x4 -T 2 --configurations 12".into(), &plain, 12),
        ("quench --size 6x4 -T 2 --sweeps 7 --chains 3 --configurations".into(), &plain, 24),
        (format!("run {diluted} -T 2 --samples 40 --configurations 50"), &plain, 50),
        (format!("quench {diluted} -T 2 --samples 3 --sweeps 100 --configurations 2"), &plain, 6),
    ];
    for (line, clean, count) in cases {
        let sandbox = Sandbox::new();
        sandbox.json(&format!("{line} --seed 1 --out set"));
        let (shape, all) = read(&sandbox, "set/configurations");
        let sides = clean.lattice().unwrap().sides().iter().rev().map(|&side| side as u64);
        assert_eq!(shape, Vec::from_iter([count].into_iter().chain(sides)), "{line}");
        for (row, spins) in all {
            let mut model = clean.clone();
            if line.contains("disorder") {
                let mut disorder = Disorder::new(&kinds, 1).unwrap();
                disorder.first_sample = row.get("sample") as usize;
                model = model.with_disorder(disorder).unwrap();
            }
            let (sites, total) =
                (spins.len() as f64, spins.iter().map(|&spin| f64::from(spin)).sum::<f64>());
            assert!(
                (model.energy(&spins) / sites - row.get("energy")).abs() < 1e-12,
                "{line} {row:?}"
            );
            assert!((total / sites - row.get("magnetization")).abs() < 1e-12, "{line} {row:?}");
            assert!(["1.8", "2.0", "3.0", "4.0"].contains(&row.text("temperature")), "{row:?}");
        }
    }
}

#[test]
fn they_have_the_gibbs_law_and_share_nothing_with_the_next_or_with_another_temperature() {
    let (sandbox, tiny) = (Sandbox::new(), model(&[3, 2], Boundary::Open, 1.0, 0.0));
    let line = "--size 3x2 --boundary open --seed 1 --algorithm glauber --configurations";
    sandbox.json(&format!("run {line} 200000 --beta 0.8 --out cold"));
    sandbox.json(&format!("run {line} 20000 --beta 0.801 --out near"));
    let [cold, near] =
        ["cold", "near"].map(|name| read(&sandbox, &format!("{name}/configurations")).1);
    let mut counts = [0; 64];
    cold.iter().for_each(|(_, spins)| counts[index_of(spins)] += 1);
    assert!(
        p_value(&counts, &gibbs(&tiny, 0.8)) > 1e-3
            && p_value(&counts, &gibbs(&tiny, 0.808)) < 1e-3
    );
    for (others, column) in [&cold[4..], &near[..]]
        .into_iter()
        .flat_map(|own| [(own, "energy"), (own, "magnetization")])
    {
        let (count, mean) =
            (others.len() as f64, cold.iter().map(|own| own.0.get(column)).sum::<f64>() / 2e5);
        let deviation = |own: &(Row, _)| own.0.get(column) - mean;
        let product: f64 = cold.iter().zip(others).map(|(a, b)| deviation(a) * deviation(b)).sum();
        let correlation = product / others.iter().map(|own| deviation(own).powi(2)).sum::<f64>();
        assert!(correlation.abs() < 4.0 / count.sqrt(), "{column} {correlation}");
    }
}

#[test]
fn they_change_no_result_and_a_run_that_has_not_converged_says_so() {
    let sandbox = Sandbox::new();
    let line = "run --size 16 -T 2.3 --algorithm metropolis --seed 1";
    let (plain, drawn) =
        (sandbox.json(line), sandbox.json(&format!("{line} --configurations 8 --out a")));
    assert!(plain["observables"] == drawn["observables"] && plain["sweeps"] == drawn["sweeps"]);
    let spacing = drawn["configurations"]["spacing"].as_f64().unwrap();
    assert!(
        spacing >= 10.0 * drawn["observables"]["abs_magnetization"]["tau_int"].as_f64().unwrap()
    );
    let first = read(&sandbox, "a/configurations").1;
    assert_eq!(first[4].0.get("sweep") - first[0].0.get("sweep"), spacing);
    sandbox.json(&format!("{line} --configurations 20 --out a --resume"));
    let more = read(&sandbox, "a/configurations").1;
    assert!(more.len() == 20 && first.iter().zip(more).all(|(a, b)| a.1 == b.1));
    sandbox.refuses(&format!("{line} --configurations 5 --out a --resume"), "configurations");
    let short = sandbox.json(&format!("{line} --sweeps 100 --configurations 8 --out b"));
    assert!(short["notes"].to_string().contains("out of equilibrium"));
    assert_eq!(read(&sandbox, "b/configurations").1[0].0.text("converged"), "false");
    sandbox.refuses(&format!("{line} --configurations 5"), "--out");
    sandbox.refuses("run --size 65536 -T 3 --configurations 1e9 --chains 1 --out c", "is free");
}

#[test]
fn shards_and_added_samples_give_the_set_of_one_job() {
    let sandbox = Sandbox::new();
    let line = "scan --sizes 4,6 --temperatures 2,3 --configurations 70 --seed 1";
    for (name, more) in [("clean", ""), ("glass", "--disorder pm-j:0.5 --samples 64")] {
        sandbox.json(&format!("{line} {more} --out {name}"));
        (0..2).for_each(|shard| {
            _ = sandbox.json(&format!("{line} {more} --shard {shard}/2 --out {name}{shard}"))
        });
        sandbox.json(&format!("merge {name}1 {name}0 --out {name}-merged"));
    }
    sandbox.json(&format!("{line} --disorder pm-j:0.5 --samples 40 --out grown"));
    sandbox.json("resume grown --samples 64");
    for [a, b] in [["clean", "clean-merged"], ["glass", "glass-merged"], ["glass", "grown"]] {
        for file in [
            "configurations-4.npy",
            "configurations-6.npy",
            "configurations-6.csv",
            "distribution.csv",
        ] {
            assert!(
                sandbox.read(&format!("{a}/{file}")) == sandbox.read(&format!("{b}/{file}")),
                "{b}/{file}"
            );
        }
    }
}

#[test]
fn interruptions_and_backends_change_no_configuration_and_no_correlation() {
    let cpu = &Backend::Cpu.into();
    let jobs = || {
        let setup = torus(10, Algorithm::Glauber, 0.3, 5);
        let run = RunSettings {
            length: Length::Sweeps(600),
            correlations: true,
            configurations: 1001,
            ..setup.clone().into()
        };
        let usual = QuenchSettings::new(setup.clone(), 3000);
        let quench = QuenchSettings {
            persistence: true,
            waiting_times: vec![2, 50],
            correlations: true,
            configurations: 99,
            ..usual
        };
        let aim = Aim::Scan { length: Length::Sweeps(200), snapshots: false };
        let scan = StudySettings::new(aim, vec![setup.model.clone()], vec![0.1, 0.2, 0.3], 1);
        let glass: Model =
            disordered(model(&[4, 4], Boundary::Periodic, 1.0, 0.0), &[(Randomness::PmJ, 0.5)], 33);
        let average = AverageSettings {
            length: Length::Sweeps(300),
            ..AverageSettings::new(Question::Run, vec![glass], vec![0.3], 1)
        };
        [
            Saved::Run(Run::new(run, cpu).unwrap().into()),
            Saved::Quench(Quench::new(quench, cpu).unwrap().into()),
            Saved::Study(
                Study::new(StudySettings { configurations: 500, ..scan }, cpu).unwrap().into(),
            ),
            Saved::Average(
                Average::new(
                    AverageSettings { correlations: true, configurations: 9000, ..average },
                    cpu,
                )
                .unwrap()
                .into(),
            ),
        ]
    };
    let backends = Vec::from_iter([Backend::Cpu].into_iter().chain(gpu().map(|_| Backend::Gpu)));
    for (index, (whole, broken)) in jobs().into_iter().zip(jobs()).enumerate() {
        let sandbox = Sandbox::new();
        for (name, mut job) in [("whole", whole), ("broken", relay_on(broken, &backends))] {
            while !job.is_finished() {
                job.step(Duration::from_secs(1)).unwrap();
            }
            let (summary, folder) = (
                job.conclude(Ending::Finished).unwrap(),
                Folder::create(&sandbox.path(name), false).unwrap(),
            );
            job.report(&summary, &folder, &Style::default()).unwrap();
        }
        let files = [
            "configurations.npy",
            "configurations.csv",
            "structure_factor.csv",
            "correlation.csv",
            "ageing.csv",
            "series.csv",
        ];
        let files = Vec::from_iter(
            files.into_iter().filter(|file| sandbox.path(&format!("whole/{file}")).exists()),
        );
        assert_eq!(files.len(), [5, 6, 2, 4][index]);
        for file in files {
            assert!(
                sandbox.read(&format!("whole/{file}")) == sandbox.read(&format!("broken/{file}")),
                "{index} {file}"
            );
        }
    }
}

#[test]
fn under_kawasaki_the_longest_wave_is_forgotten_between_configurations_and_has_its_true_strength() {
    let sandbox = Sandbox::new();
    let line = "run --size 48x4 -T 5 --seed 1 --correlations";
    sandbox.json(&format!("{line} --algorithm kawasaki --configurations 1600 --out fixed"));
    sandbox.json(&format!("{line} --ess 4e4 --out free"));
    let wave = |spins: &[i8]| {
        let term = |(site, &spin): (usize, &i8)| {
            f64::from(spin) * (std::f64::consts::TAU * site as f64 / 48.0).cos()
        };
        spins.iter().enumerate().map(term).sum::<f64>()
    };
    let waves =
        Vec::from_iter(read(&sandbox, "fixed/configurations").1.iter().map(|own| wave(&own.1)));
    let product = |lag: usize| waves.iter().zip(&waves[lag..]).map(|(a, b)| a * b).sum::<f64>();
    assert!((product(4) / product(0)).abs() < 0.1, "{}", product(4) / product(0));
    // Away from k = 0, fixing m changes S only by a share of about 1 / N.
    let [fixed, free] = ["fixed", "free"].map(|own| {
        let row = table(sandbox.path(&format!("{own}/structure_factor.csv"))).swap_remove(1);
        [row.get("structure_factor"), row.get("structure_factor_error")]
    });
    assert!((fixed[0] - free[0]).abs() < 4.0 * fixed[1].hypot(free[1]), "{fixed:?} {free:?}");

    // A cold stripe stays in its place for far longer than its acceptance suggests.
    sandbox
        .json("run --size 8 -T 1.5 --algorithm kawasaki --configurations 800 --seed 1 --out cold");
    let cold =
        Vec::from_iter(read(&sandbox, "cold/configurations").1.into_iter().flat_map(|own| own.1));
    let later = &cold[4 * 64..];
    let overlap =
        cold.iter().zip(later).map(|(a, b)| f64::from(a * b)).sum::<f64>() / later.len() as f64;
    assert!(overlap.abs() < 0.07, "{overlap}");

    let short = sandbox.json(
        "run --size 64 -T 5 --algorithm kawasaki --sweeps 40000 --seed 1 --correlations --out short",
    );
    let rows = table(sandbox.path("short/structure_factor.csv"));
    assert!(
        short["converged"] == true
            && rows.iter().all(|row| row.text("structure_factor_error").is_empty())
    );
}
