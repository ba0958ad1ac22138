//! The diagnostics against ArviZ's.

use isinglass::diagnose;

use crate::support::{data, table};

#[test]
fn diagnostics_match_arviz() {
    for expected in table(data("diagnostics/expected.csv")) {
        let draws = table(data(&format!("diagnostics/{}.csv", expected.text("series"))));
        let draws: Vec<f64> = draws.iter().map(|row| row.get("value")).collect();
        let found = diagnose(&draws.chunks(1000).collect::<Vec<_>>()).unwrap();
        for (column, value) in [
            ("mean", found.mean),
            ("sd", found.sd),
            ("rhat_rank", found.r_hat.unwrap()),
            ("ess_mean", found.ess.unwrap()),
            ("ess_bulk", found.ess_bulk.unwrap()),
            ("ess_tail", found.ess_tail.unwrap()),
            ("tau_arviz", 2.0 * found.tau_int.unwrap()),
            ("mcse_mean", found.error.unwrap_or(found.sd / found.ess.unwrap().sqrt())),
        ] {
            assert!(
                (value / expected.get(column) - 1.0).abs() < 1e-6,
                "{column} is {value} in {expected:?}"
            );
        }
        assert_eq!(found.error.is_some(), expected.text("series") == "ar1_negative");
        assert!(found.heavy_tailed || expected.text("series") != "heavy_tails");
    }
}

#[test]
fn constant_chains_have_converged_only_if_they_agree() {
    let same = diagnose(&[[2.0; 8], [2.0; 8]]).unwrap();
    assert_eq!((same.mean, same.error, same.r_hat, same.ess), (2.0, Some(0.0), None, None));
    assert!(!diagnose(&[[2.0; 8], [3.0; 8]]).unwrap().converged);
}
