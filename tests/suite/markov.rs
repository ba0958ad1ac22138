//! Kernels, regeneration and random walks.

use isinglass::markov::States;
use isinglass::markov::{LogDensity, Matrix};
use isinglass::{MarkovChain, Metropolis, Philox, Regeneration, Target, WalkSettings, diagnose};
use rand::{RngExt, SeedableRng};

use crate::support::{Sandbox, p_value};

fn square(states: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Matrix {
    (0..states).map(|x| (0..states).map(|y| entry(x, y)).collect()).collect()
}

fn random_kernel(states: usize, generator: &mut Philox) -> Matrix {
    let normalised = |row: Vec<f64>| row.iter().map(|p| p / row.iter().sum::<f64>()).collect();
    square(states, |_, _| generator.random_range(0.05..1.0)).into_iter().map(normalised).collect()
}

fn cycle(states: usize, strength: f64) -> Matrix {
    square(states, |x, y| {
        strength * (f64::from((x + 1) % states == y) - f64::from((y + 1) % states == x))
    })
}

#[test]
fn random_kernels_keep_their_target_with_the_given_vorticity() {
    let mut generator = Philox::seed_from_u64(1);
    for states in (3..12).cycle().take(60) {
        let target =
            Target::new(&(0..states).map(|_| generator.random_range(0.1..9.0)).collect::<Vec<_>>())
                .unwrap();
        let (m, q) = (target.law(), random_kernel(states, &mut generator));
        let r = cycle(
            states,
            (0..states)
                .map(|x| m[(x + 1) % states] * q[(x + 1) % states][x])
                .chain((0..states).map(|x| m[x] * q[x][(x + 1) % states]))
                .fold(1.0, f64::min),
        );
        let chain = target.metropolis_hastings(Some(&q), Some(&r)).unwrap();
        let (p, solved) = (chain.rows(), chain.stationary().unwrap());
        for y in 0..states {
            assert!(
                ((0..states).map(|x| m[x] * p[x][y]).sum::<f64>() - m[y]).abs() < 1e-12
                    && (solved[y] - m[y]).abs() < 1e-12
            );
            assert!((0..states).all(|x| (m[x] * p[x][y] - m[y] * p[y][x] - r[x][y]).abs() < 1e-12));
        }
    }
}

#[test]
fn each_special_kernel_is_metropolis_hastings_with_itself_as_the_proposal() {
    let target = Target::new(&[1.0, 2.0, 3.0, 10.0]).unwrap();
    let a = square(4, |x, y| 0.01 * (1 + x * y) as f64);
    for chain in [
        target.independent(),
        target.heat_bath(None),
        target.heat_bath(Some(0.1)),
        target.symmetric(&a),
    ]
    .map(Result::unwrap)
    {
        let again = target.metropolis_hastings(Some(chain.rows()), None).unwrap();
        assert!(
            again
                .rows()
                .concat()
                .iter()
                .zip(chain.rows().concat())
                .all(|(a, b)| (a - b).abs() < 1e-12)
        );
        assert!(chain.properties(target.law(), &[0.0; 4]).unwrap().reversible);
    }
    assert_eq!(target.heat_bath(None).unwrap().rows()[0][0], 0.0);
}

#[test]
fn properties_match_closed_forms_and_vorticity_lowers_the_variance_on_a_ring() {
    // Two states: λ = 1 − a − b, and σ² = var · (1 + λ) / (1 − λ).
    let found = MarkovChain::new(vec![vec![0.9, 0.1], vec![0.3, 0.7]])
        .unwrap()
        .properties(&[0.75, 0.25], &[0.0, 1.0])
        .unwrap();
    assert!(
        (found.spectral_gap.unwrap() - 0.4).abs() < 1e-12
            && (found.asymptotic_variance.unwrap() - 0.75).abs() < 1e-12
    );
    assert!((found.distances[3] - 0.75 * 0.6f64.powi(3)).abs() < 1e-12);
    let (target, states): (_, Vec<f64>) =
        (Target::new(&[1.0; 10]).unwrap(), (0..10).map(f64::from).collect());
    let q = square(10, |x, y| cycle(10, 0.5)[x][y].abs());
    let [plain, turning] = [0.0, 0.04].map(|r| {
        target
            .metropolis_hastings(Some(&q), Some(&cycle(10, r)))
            .unwrap()
            .properties(target.law(), &states)
            .unwrap()
    });
    assert_eq!(
        (plain.period, plain.reversible, turning.period, turning.reversible),
        (Some(2), true, Some(1), false)
    );
    assert!(turning.asymptotic_variance.unwrap() < 0.7 * plain.asymptotic_variance.unwrap());
}

#[test]
fn the_worked_example_is_built_and_each_broken_condition_is_named() {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("m", "weight\n5\n5\n5\n"),
        ("r", "0;1/12;-1/12\n-1/12;0;1/12\n1/12;-1/12;0\n"),
        ("strong", "0 0.2 -0.2\n-0.2 0 0.2\n0.2 -0.2 0\n"),
        ("lopsided", "0 0.1 0\n0 0 0\n0 0 0\n"),
        ("leaking", "0 0.1 0\n-0.1 0 0\n0 0 0\n"),
        ("thirds", "0.333,0.333,0.333\n1,0,0\n1,0,0\n"),
        ("apart", "1,0,0\n0,1,0\n0.5,0.5,0\n"),
        ("zero", "1,0,2\n"),
        ("many", &"1\n".repeat(2001)),
    ] {
        sandbox.write(name, text);
    }
    let built = sandbox.json("markov build --target m --vorticity r --out built");
    assert_eq!(
        (&built["kernel"][0], &built["reversible"]),
        (&serde_json::json!([0.25, 0.5, 0.25]), &false.into())
    );
    assert_eq!(sandbox.json("markov run built/kernel.csv --seed 1 --out ran")["converged"], true);
    for (line, cause) in [
        ("build --target m --vorticity strong", "R[1,3] is -0.2, below its bound"),
        ("build --target m --vorticity lopsided", "R[1,2] is 0.1 and R[2,1] is 0"),
        ("build --target m --vorticity leaking", "row 1 of R sums to 0.1"),
        ("build --target m --symmetric lopsided", "A must be symmetric"),
        ("build --target m --kernel heat-bath --epsilon 1", "at most 0.5"),
        ("build --target zero", "m[2] is 0"),
        ("build --target many", "2001 states"),
        ("exact thirds", "row 1 of P sums to 0.999"),
        ("exact apart", "2 closed classes"),
    ] {
        sandbox.refuses(&format!("markov {line}"), cause);
    }
}

#[test]
fn regeneration_has_the_solved_law() {
    let ring = |x: usize, y: usize| {
        f64::from((x + 1) % 6 == y) * [0.3, 0.8][x % 2]
            + f64::from((y + 1) % 6 == x) * [0.7, 0.2][x % 2]
    };
    let lazy_path = square(7, |x, y| {
        0.6 * f64::from(y == (x + 1).min(6)) + 0.4 * f64::from(y == x.saturating_sub(1))
    });
    let transient = vec![vec![0.0, 1.0, 0.0], vec![0.0, 0.5, 0.5], vec![0.0, 0.9, 0.1]];
    type Case = (Matrix, fn(&Regeneration) -> bool);
    let cases: [Case; 5] = [
        (vec![vec![0.2, 0.3, 0.5]; 3], |found| found.epsilon == 1.0),
        (random_kernel(20, &mut Philox::seed_from_u64(1)), |found| {
            found.power == 1 && found.epsilon < 1.0
        }),
        (lazy_path, |found| found.power > 1 && !found.lazy),
        (square(6, ring), |found| found.lazy),
        (transient, |found| found.power == 1),
    ];
    for (rows, is_the_case) in cases {
        let chain = MarkovChain::new(rows).unwrap();
        let sampler = Regeneration::new(&chain, 1_000_000).unwrap();
        assert!(
            is_the_case(&sampler)
                && p_value(&sampler.counts(1_000_000, 1).unwrap(), &chain.stationary().unwrap())
                    > 1e-3,
            "{chain:?}"
        );
    }
}

#[test]
fn the_walk_recovers_a_normal_at_the_best_acceptance_rates() {
    for (dimension, rate) in [(1, 0.44), (20, 0.234)] {
        let walk = WalkSettings::new(vec![0.0; dimension], 1)
            .walk(|x| x.iter().map(|x| -(x - 3.0).powi(2) / 8.0).sum())
            .unwrap();
        let found = diagnose(&walk.draws[0]).unwrap();
        assert!(
            (found.mean - 3.0).abs() < 4.0 * found.error.unwrap() && (found.sd - 2.0).abs() < 0.06,
            "{found:?}"
        );
        assert!((walk.acceptance - rate).abs() < 0.025, "{}", walk.acceptance);
    }
}

#[test]
fn typed_densities_follow_the_usual_precedence_and_their_faults_are_shown() {
    let density = LogDensity::new("-x10^2/2 + 2^-x2 - 2**3^2").unwrap();
    assert_eq!((density.variables().join(" "), density.at(&[1.0, 3.0])), ("x2 x10".into(), -516.0));
    assert_eq!(LogDensity::new(".5*x - (1.5 + .25)").unwrap().at(&[4.0]), 0.25);
    for (formula, value) in [
        ("x - 2 - 1", 1.0),
        ("16 / x / 2", 2.0),
        ("2^-x * 32", 2.0),
        ("+x - -1e+1 % 4 + 2.5E-1 + 1.", 7.25),
        ("max(1, x, 3) - min (x) + if(-x, 5, atan2(0, 1))", 0.0),
    ] {
        assert_eq!(LogDensity::new(formula).unwrap().at(&[4.0]), value, "{formula}");
    }
    assert!(LogDensity::new("max(ln(x), 0)").unwrap().at(&[-1.0]).is_nan());
    let deep = format!("{}x", "(-".repeat(100_000));
    for formula in
        ["", "2x", "x y", "(x", "x)", "1e * x", "1..2 * x", "x, 1", "ln(x, 2)", "min()", &deep]
    {
        assert!(LogDensity::new(formula).is_err(), "{formula:.20}");
    }
    let sandbox = Sandbox::new();
    for modes in ["ln(exp(-(x-10)^2/2)+exp(-(x+10)^2/2))", "ln(exp(-x^2/2)+exp(-(x-25)^2/2))"] {
        let summary = sandbox.json(&format!("markov walk --log-density {modes} --seed 1"));
        assert!(summary["converged"] == false && summary["observables"]["x"]["error"].is_null());
    }
    let gamma = &sandbox
        .json("markov walk --log-density if(x,2*ln(x)-x,-inf) --start 1 --seed 1 --out gamma")["observables"]
        ["x"];
    assert!((gamma["mean"].as_f64().unwrap() - 3.0).abs() < 4.0 * gamma["error"].as_f64().unwrap());
    assert_eq!(sandbox.json("analyze gamma/series.csv")["observables"]["x"], *gamma);
    for (formula, cause) in [
        ("ln(x)-x", "NaN at [-"),
        ("-x^2/", "cannot be read"),
        ("foo(x)", "foo"),
        ("0*x", "cannot be normalised"),
    ] {
        sandbox.refuses(&format!("markov walk --log-density {formula} --seed 1"), cause);
    }
}

#[test]
fn the_hastings_factor_corrects_an_asymmetric_proposal_on_any_type() {
    let (weights, proposal) = ([1.0f64, 2.0, 5.0], [0.6f64, 0.3, 0.1]);
    let (mut generator, mut counts) = (Philox::seed_from_u64(1), [0; 3]);
    let mut chain = Metropolis::new(0usize, |&state: &usize| weights[state].ln()).unwrap();
    for step in 0..2_000_000 {
        let next = [0, 0, 0, 0, 0, 0, 1, 1, 1, 2][generator.random_range(0..10)];
        chain.step(next, (proposal[*chain.state()] / proposal[next]).ln(), &mut generator).unwrap();
        counts[*chain.state()] += u64::from(step % 50 == 49);
    }
    assert!(p_value(&counts, &weights) > 1e-3);
}

#[test]
fn labels_are_honoured_and_a_spoilt_first_value_is_no_header() {
    let sandbox = Sandbox::new();
    for text in [",b,a\na,0.8,0.2\nb,0.1,0.9\n", "0,1\n0.2,0.8\n0.9,0.1\n"] {
        sandbox.write("p.csv", text);
        let matrix = States::default().read_matrix(&sandbox.path("p.csv")).unwrap().0;
        assert_eq!(matrix, [[0.2, 0.8], [0.9, 0.1]], "{text}");
    }
    for text in [
        ",0\n0,5.0\n1,3.0\n2,2.0\n",
        "Good,5\nPoor,3\nAverage,2\nTotal,10\n",
        "state,weight\n1,5\n2,3\n3,2\n",
        "w\n5\n3\n2",
    ] {
        sandbox.write("m.csv", text);
        let vector = States::default().read_vector(&sandbox.path("m.csv")).unwrap().0;
        assert_eq!(vector, [5.0, 3.0, 2.0], "{text}");
    }
    for text in ["#DIV/0!\n3\n2\n", "O.5\n3\n2\n", "n/a,3,2\n", "1,000\n250\n500\n"] {
        sandbox.write("m.csv", text);
        sandbox.refuses("markov build --target m.csv", "line 1");
    }
}

#[test]
fn force_never_replaces_the_input() {
    let sandbox = Sandbox::new();
    sandbox.write("m.csv", "1,2,3");
    sandbox.output("markov build --target m.csv --out built", 0);
    sandbox.refuses("markov exact built/kernel.csv --out built --force", "replace the input");
    assert!(sandbox.path("built/kernel.csv").exists());
}

#[test]
fn a_missed_state_or_a_mode_off_the_axes_is_not_converged() {
    let sandbox = Sandbox::new();
    let (usual, rare) = ("0.5,0,0,0,0.5\n", "1e-9,0,0,0.999999999,0\n0.5,0,0,1e-7,0.4999999\n");
    sandbox.write("p.csv", usual.repeat(3) + rare);
    assert_eq!(sandbox.json("markov run p.csv --seed 1")["converged"], false);
    for seed in 0..10 {
        let modes = "ln(exp(-(x^2+y^2)/2)+exp(-((x-15)^2+(y+15)^2)/2))";
        let walk = sandbox.json(&format!("markov walk --seed {seed} --log-density {modes}"));
        assert_eq!(walk["converged"], false, "seed {seed}");
    }
}

#[test]
fn results_carry_the_names_of_the_states_and_files_are_matched_by_them() {
    let sandbox = Sandbox::new();
    sandbox.write("m.csv", "state,weight\nsun,1\n=rain,3\n");
    sandbox.write("q.csv", ",=rain,sun\n=rain,0.9,0.1\nsun,0.6,0.4\n");
    sandbox.write("f.csv", "=rain,sun\n10,2\n");
    let built = sandbox.json("markov build --target m.csv --proposal q.csv --out built");
    assert_eq!(built["states"], serde_json::json!(["sun", "=rain"]));
    // min(q_xy, m_y q_yx / m_x) is 0.3 from the sun, and 0.1 back.
    assert!((built["kernel"][0][1].as_f64().unwrap() - 0.3).abs() < 1e-12);
    let run = sandbox.json("markov run built/kernel.csv --observable f.csv --seed 1 --out run");
    assert_eq!(run["states"], built["states"]);
    assert!((run["exact_mean"].as_f64().unwrap() - 8.0).abs() < 1e-9);
    assert!(String::from_utf8(sandbox.read("run/counts.csv")).unwrap().ends_with(",'=rain\n"));
    sandbox.write("f.csv", "snow,sun\n10,2\n");
    sandbox.refuses("markov run built/kernel.csv --observable f.csv", "`=rain` is not among them");
}

#[test]
fn labels_match_by_number_in_any_case_and_from_a_comment() {
    let sandbox = Sandbox::new();
    for (matrix, values) in [
        (",0,1\n0,0.7,0.3\n1,0.1,0.9\n", ",0\n1,10\n0,2\n"),
        ("0.7,0.3\n0.1,0.9\n", ",f\n2,10\n1,2\n"),
        ("from,to_rain,to_sun\nsun,0.3,0.7\nrain,0.9,0.1\n", "Rain,Sun\n10,2\n"),
        ("from,RAIN,SUN\nsun,0.3,0.7\nrain,0.9,0.1\n", "# rain sun\n10 2\n"),
    ] {
        sandbox.write("p.csv", matrix);
        sandbox.write("f.csv", values);
        let run = sandbox.json("markov run p.csv --observable f.csv --seed 1");
        assert!((run["exact_mean"].as_f64().unwrap() - 8.0).abs() < 1e-9, "{matrix}");
    }
}

/// With the rates a and b between two states, the gap is a + b and the law is (b, a) / (a + b).
#[test]
fn a_given_matrix_is_described() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", ",dry,wet\ndry,0.9,0.1\nwet,0.3,0.7\n");
    let found = sandbox.json("markov describe p.csv --out described");
    let variance = 0.75 * 0.25 * (2.0 - 0.4) / 0.4;
    for (value, exact) in [
        (&found["spectral_gap"], 0.4),
        (&found["stationary"][1], 0.25),
        (&found["asymptotic_variance"], variance),
    ] {
        assert!((value.as_f64().unwrap() - exact).abs() < 1e-12, "{found}");
    }
    assert!(found["reversible"] == true && found["period"] == 1 && found["states"][1] == "wet");
    // A winning streak has the gap 1, but rounding gives its 50 eigenvalues any value.
    let streak = square(50, |x, y| 0.9 * f64::from(y == 49.min(x + 1)) + 0.1 * f64::from(y == 0));
    let streak = MarkovChain::new(streak).unwrap();
    let found = streak.properties(&streak.stationary().unwrap(), &[1.0; 50]).unwrap();
    assert!(found.spectral_gap.is_none() && found.asymptotic_variance.is_some());
    sandbox.write("cycle.csv", "0,1,0\n0,0,1\n1,0,0\n");
    let found = sandbox.json("markov describe cycle.csv");
    assert!(found["reversible"] == false && found["period"] == 3 && found["spectral_gap"] == 0.0);
}
