//! Counters, walkers, weights and axes: draws must not pass for more independent than they are.

use isinglass::Philox;
use isinglass::study::Draws;
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use serde_json::Value;

use crate::support::Sandbox;

/// Stationary chains of unit variance, whose ESS is (1 − ρ)/(1 + ρ) of their draws.
fn chains(count: usize, draws: usize, rho: f64, seed: u64) -> Vec<Vec<f64>> {
    let mut generator = Philox::seed_from_u64(seed);
    let mut noise = move || -> f64 { StandardNormal.sample(&mut generator) };
    let chain = |_| {
        let first = noise();
        let next = |x: &f64| Some(rho * x + (1.0 - rho * rho).sqrt() * noise());
        std::iter::successors(Some(first), next).take(draws).collect()
    };
    (0..count).map(chain).collect()
}

/// As (draw, chain, value), with the chains taking turns.
fn turns(chains: &[Vec<f64>]) -> impl Iterator<Item = (usize, usize, f64)> {
    let row = move |draw| chains.iter().enumerate().map(move |(c, x)| (draw, c, x[draw]));
    (0..chains[0].len()).flat_map(row)
}

fn ess(summary: &Value) -> &Value {
    &summary["observables"].as_object().unwrap().values().next().unwrap()["ess"]
}

#[test]
fn walkers_give_their_true_ess_once_named_and_no_error_before() {
    let (sandbox, walkers) = (Sandbox::new(), chains(30, 400, 0.9, 1));
    let right = isinglass::diagnose(&walkers).unwrap().ess.unwrap();
    let flat: Vec<f64> = turns(&walkers).map(|row| row.2).collect();
    let rows: String = turns(&walkers).map(|(t, c, x)| format!("{t},{c},{x}\n")).collect();
    sandbox.write_array("flat.npy", &[12_000], &flat);
    sandbox.write_array("steps.npy", &[400, 30, 1], &flat);
    sandbox.write("walker.csv", format!("step,walker,a\n{rows}"));
    sandbox.write("long.csv", format!("draw,dim,a\n{rows}"));
    let block =
        |chain: &Vec<f64>| String::from_iter((0..).zip(chain).map(|(t, x)| format!("{t},{x}\n")));
    sandbox.write("concat.csv", format!(",a\n{}", String::from_iter(walkers.iter().map(block))));
    for named in [
        "concat.csv --stacked",
        "flat.npy --interleaved 30",
        "steps.npy --axes draw,chain,column",
        "walker.csv",
        "long.csv --chain-column dim",
    ] {
        assert_eq!(ess(&sandbox.json(&format!("analyze {named}"))), right, "{named}");
    }
    let summary = sandbox.json("analyze flat.npy");
    assert!(ess(&summary).is_null() && summary["notes"].to_string().contains("`--interleaved 30`"));
    sandbox.refuses("analyze steps.npy", "`--axes draw,chain,column`");
    sandbox.refuses("analyze long.csv", "the counter `draw` repeats or restarts at 0");
}

#[test]
fn swapped_axes_copies_and_shuffled_turns_get_no_error() {
    let (sandbox, walkers) = (Sandbox::new(), chains(100, 80, 0.9, 2));
    sandbox.write_array(
        "swapped.npy",
        &[80, 100, 1],
        &Vec::from_iter(turns(&walkers).map(|row| row.2)),
    );
    sandbox.write_array("one.npy", &[3000], &chains(1, 3000, 0.2, 3)[0]);
    for files in ["swapped.npy", "one.npy one.npy"] {
        let summary = sandbox.json(&format!("analyze {files}"));
        assert!(summary["converged"] == false && ess(&summary).is_null(), "{summary}");
        assert!(summary["notes"].to_string().contains("move together"), "{summary}");
    }
    sandbox.write_array("twice.npy", &[6000], &chains(1, 3000, 0.6, 3)[0].repeat(2));
    let summary = sandbox.json("analyze twice.npy");
    assert!(ess(&summary).is_null() && summary["notes"].to_string().contains("first 3000 draws"));
    // Fast noise with an alternating part ends the ESS's sum before it has seen the slow one.
    let (slow, fast) = (chains(1, 40_000, 0.995, 4).remove(0), chains(1, 40_000, 0.0, 5).remove(0));
    let wave = |t: usize| (t as f64 * 0.5).cos();
    let mixed: Vec<_> = (0..40_000).map(|t| 0.3 * slow[t] + fast[t] + wave(t)).collect();
    sandbox.write_array("mixed.npy", &[40_000], &mixed);
    assert!(sandbox.json("analyze mixed.npy")["notes"].to_string().contains("long batches"));
}

#[test]
fn true_chains_keep_their_errors() {
    let sandbox = Sandbox::new();
    for seed in 0..240 {
        let (count, rho) = ([1, 2, 4, 16][seed % 4], [-0.9, -0.5, 0.0, 0.5, 0.9][seed % 5]);
        let mut draws = chains(count, 16_000 / count, rho, seed as u64);
        draws.iter_mut().flatten().for_each(|x| *x = [*x, *x * *x, f64::from(*x > 1.5)][seed % 3]);
        sandbox.write_array("draws.npy", &[count as u64, 16_000 / count as u64], &draws.concat());
        let summary = Draws::read(&[sandbox.path("draws.npy")]).unwrap().diagnose(0).unwrap();
        assert_eq!(
            summary.observables[0].1.error,
            isinglass::diagnose(&draws).unwrap().error,
            "{seed}"
        );
    }
}

#[test]
fn a_counter_is_known_by_its_values() {
    let (sandbox, draws) = (Sandbox::new(), chains(1, 1000, 0.0, 6).remove(0));
    let write = |header: &str, first: &dyn Fn(usize) -> String| {
        let rows: String = (0..1000).map(|t| format!("{}\t{}\n", first(t), draws[t])).collect();
        sandbox.write("draws.txt", format!("{header}\n{rows}"));
    };
    let counters: [(&str, &dyn Fn(usize) -> String); 5] = [
        ("time\tx", &|t| format!("{:.2}", t as f64 / 30.0)),
        ("[ID: 1]\nGen\tLnL", &|t| (500 * t).to_string()),
        ("# TimeStep v_rho", &|t| (100 + t * t).to_string()),
        ("time\tx", &|t| format!("{:.3}", t as f64 / 3.0)),
        ("#", &|t| (t + 40 * (t / 300)).to_string()),
    ];
    for (header, first) in counters {
        write(header, first);
        let [text, account] = sandbox.output("analyze draws.txt", 0);
        assert!(text.contains("Converged.") && account.contains("the counter(s) `"), "{account}");
    }
    write("step\tx", &|t| (draws[999 - t] * 3.0).round().to_string());
    assert!(sandbox.json("analyze draws.txt")["observables"]["step"]["error"].is_f64());
    write("n\tx", &|t| (t * 387 % 1000).to_string());
    sandbox.refuses("analyze draws.txt", "`n` is out of order");
    for back in [1, 200, 600] {
        write("n\tx", &|t| (t - back * usize::from(t >= 600)).to_string());
        sandbox.refuses("analyze draws.txt", &format!("`n` repeats or restarts at {}", 600 - back));
    }
    assert_eq!(sandbox.json("analyze draws.txt --columns n,x")["draws"], 1000);
}

#[test]
fn weights_are_used_as_repeats_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("draws.txt", "# weight x\n1 8\n3 0\n2 5\n4 3\n");
    sandbox.refuses("analyze draws.txt", "`--weights weight`");
    let summary = sandbox.json("analyze draws.txt --weights weight");
    assert!(summary["draws"] == 10 && summary["observables"]["x"]["mean"] == 3.0);
    assert_eq!(
        sandbox.json("analyze draws.txt --columns weight")["observables"]["weight"]["mean"],
        2.5
    );
    sandbox.write("draws.txt", "# weight x\n1 8\n0.5 0\n2 5\n4 3\n");
    sandbox.refuses("analyze draws.txt --weights weight", "the weight 0.5 is no count");
}

#[test]
fn cmdstans_warm_up_is_skipped_without_adaptation_too() {
    let sandbox = Sandbox::new();
    let settings =
        "# method = sample (Default)\n#  num_warmup = 3\n#  save_warmup = 1\n#  thin = 2\n";
    sandbox
        .write("stan.csv", format!("{settings}lp__,stepsize__\n99,1\n99,1\n3,1\n1,1\n4,1\n2,1\n"));
    assert_eq!(sandbox.json("analyze stan.csv")["observables"]["lp__"]["mean"], 2.5);
    assert!(
        sandbox.output("analyze stan.csv", 0)[1]
            .contains("2 draws of warm-up, the sampler's `stepsize__`")
    );
    assert_eq!(sandbox.json("analyze stan.csv --format table")["draws"], 6);
    sandbox.write("joined.csv", sandbox.read("stan.csv").repeat(2));
    sandbox.refuses("analyze joined.csv", "another run starts here");
}

#[test]
fn the_formats_of_other_fields_are_refused_by_name() {
    let (sandbox, rows) = (Sandbox::new(), "0 3\n1 1\n2 4\n3 2\n");
    for (name, top, cause) in [
        ("CODAchain1.txt", "", "CODA"),
        ("log.lammps", "LAMMPS (1 Jan 2024)\nrun 3\nStep Temp\n", "LAMMPS"),
        ("energy.xvg", "@TYPE xy\n@ s0 legend \"Potential\"\n", "GROMACS"),
        ("advi.csv", "# method = variational\nlp__ x\n", "no Markov chain"),
    ] {
        sandbox.write(name, format!("{top}{rows}"));
        sandbox.refuses(&format!("analyze {name}"), cause);
    }
}
