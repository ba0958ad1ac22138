//! Ground states and maximum cuts.

use isinglass::model::Boundary;
use isinglass::{AnnealSettings, Budget, Graph, Model, anneal};

use crate::checkpoints::results;
use crate::support::{Sandbox, corpus, model, random_graph, state, table};

fn settings(model: Model, sweeps: u64) -> AnnealSettings {
    AnnealSettings { budget: Budget::new(Some(sweeps), None), ..AnnealSettings::new(model, 1) }
}

#[test]
fn small_ground_states_are_those_of_enumeration() {
    let lattices = [
        model(&[3, 5], Boundary::Periodic, -1.0, 0.5),
        model(&[14], Boundary::Periodic, 1.0, 0.0),
        model(&[2, 2], Boundary::Open, 0.0, 0.0),
    ];
    for model in (0..20).map(|seed| random_graph(seed, false)).chain(lattices) {
        let energies =
            (0..1 << model.sites()).map(|index| model.energy(&state(index, model.sites())));
        let (lowest, found) =
            (energies.fold(f64::MAX, f64::min), anneal(&settings(model.clone(), 300)).unwrap());
        assert_eq!([found.energy, model.energy(&found.spins)], [lowest; 2], "{model}");
    }
}

#[test]
fn gset_cuts_are_good_recounted_and_independent_of_the_scale() {
    let Some(folder) = corpus("gset") else { return };
    for row in table(folder.join("best.csv")) {
        let graph = Graph::read(&folder.join(format!("{}.txt", row.text("name")))).unwrap();
        let search = |coupling| {
            anneal(&AnnealSettings {
                max_cut: true,
                ..settings(Model { coupling, ..Model::new(graph.clone()) }, 500)
            })
            .unwrap()
        };
        let found = search(1.0);
        let cut: f64 = graph
            .edges()
            .filter(|&(u, v, _)| found.spins[u] != found.spins[v])
            .map(|edge| edge.2)
            .sum();
        assert_eq!((found.cut, found.energy), (Some(cut), row.get("total_weight") - 2.0 * cut));
        assert!((0.975..=1.0).contains(&(cut / row.get("best_cut"))), "{row:?}: {cut}");
        assert_eq!(search(0.001).spins, found.spins);
    }
}

#[test]
fn the_best_state_is_written_with_its_names_as_text_whatever_the_threads() {
    let sandbox = Sandbox::new();
    sandbox.write("graph.csv", "from,to,weight\n=1+1,b,2\nb,c,3\nc,=1+1,1\n");
    let summary = sandbox.json("anneal --graph graph.csv --max-cut --seed 1 --sweeps 50 --out cut");
    assert_eq!(summary["cut"], 5.0);
    assert_eq!(
        results(
            sandbox.json("anneal --graph graph.csv --max-cut --seed 1 --sweeps 50 --threads 3")
        ),
        results(summary.clone())
    );
    let rows = table(sandbox.path("cut/spins.csv"));
    assert_eq!(
        (rows[0].text("vertex"), rows[1].get("spin")),
        ("'=1+1", summary["spins"][1].as_f64().unwrap())
    );
    assert!(sandbox.path("cut/convergence.svg").exists());
    sandbox.refuses("anneal --size 8 --max-cut --field 1", "no fields");
}
