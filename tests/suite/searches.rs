//! A search that is killed leaves its result so far.

use serde_json::Value;

use crate::checkpoints::{results, started};
use crate::support::{Sandbox, table};

/// Kills a job once its summary is `ready`, and returns the last summary.
fn killed(sandbox: &Sandbox, job: &str, ready: impl Fn(&Value) -> bool) -> Value {
    let summary = || {
        let bytes = std::fs::read(sandbox.path("job/summary.json")).ok()?;
        Some(serde_json::from_slice::<Value>(&bytes).unwrap())
    };
    let command = sandbox.command(&format!("{job} --seed 1 --out job"));
    let mut child = started(command, || summary().is_some_and(|summary| ready(&summary)));
    child.kill().unwrap();
    child.wait().unwrap();
    let summary = summary().unwrap();
    assert_eq!(summary["finished"], false);
    summary
}

#[test]
fn a_killed_anneal_leaves_its_lowest_state() {
    let (sandbox, job) = (Sandbox::new(), "anneal --size 40 --lattice chain --beta 2:9");
    let summary = killed(&sandbox, &format!("{job} --sweeps 1e13"), |now| now["energy"] == -40.0);
    let spins = table(sandbox.path("job/spins.csv"));
    assert!(spins.len() == 40 && spins.iter().all(|row| row.get("spin") == summary["spins"][0]));
    assert_eq!(sandbox.json(&format!("{job} --out job --force"))["finished"], true);
}

#[test]
fn a_killed_tsp_leaves_its_shortest_tour() {
    for kind in ["auto", "reverse"] {
        let sandbox = Sandbox::new();
        let summary =
            killed(&sandbox, &format!("tsp --random 60 --move {kind} --steps 1e14"), |_| true);
        let measured = sandbox.json("tsp --random 60 --seed 1 --evaluate job/best.tour");
        // The kill may have come between a better tour and its summary.
        assert!(measured["length"].as_f64().unwrap() <= summary["length"].as_f64().unwrap() + 1e-9);
        assert!(String::from_utf8(sandbox.read("job/best.tour")).unwrap().contains("unfinished"));
    }
}

#[test]
fn a_killed_exact_leaves_the_first_samples_of_the_whole_set() {
    let (sandbox, job) = (Sandbox::new(), "exact --size 128 -T 2.7 --save --npy");
    let endless = format!("{job} --samples 1e5 --checkpoint-every 20ms");
    let summary = killed(&sandbox, &endless, |now| now["samples"].as_u64() >= Some(6));
    assert!(summary["exact"] == false && summary["observables"]["energy"]["error"].is_null());
    let count = summary["samples"].as_u64().unwrap();
    let whole = format!("{job} --samples {count} --seed 1");
    assert_eq!(
        results(sandbox.json(&format!("{whole} --out often --checkpoint-every 1ms"))),
        results(sandbox.json(&format!("{whole} --out once --checkpoint-every 1h")))
    );
    for name in (0..count).flat_map(|i| ["png", "npy"].map(|kind| format!("sample-{i:06}.{kind}")))
    {
        let [cut, often, once] =
            ["job", "often", "once"].map(|job| sandbox.read(&format!("{job}/samples/{name}")));
        assert!(cut == once && often == once, "{name}");
    }
}

#[test]
fn a_long_search_without_a_folder_gets_one() {
    let sandbox = Sandbox::new();
    let folder = || Some(std::fs::read_dir(sandbox.path("")).unwrap().next()?.unwrap().path());
    let job = sandbox.command("anneal --size 8 --sweeps 1e13 --checkpoint-every 10ms");
    let mut child =
        started(job, || folder().is_some_and(|path| path.join("summary.json").exists()));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(table(folder().unwrap().join("spins.csv")).len(), 64);
}
