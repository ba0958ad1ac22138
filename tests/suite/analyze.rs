//! Tables of draws in all their forms.

use crate::support::{Sandbox, data, table};

#[test]
fn every_form_of_the_same_draws_gives_arvizs_diagnostics() {
    let (sandbox, path) = (Sandbox::new(), data("diagnostics/ar1_positive.csv"));
    let values: Vec<f64> = table(&path).iter().map(|row| row.get("value")).collect();
    let rows = |row: &dyn Fn(usize, f64) -> String| {
        values.iter().enumerate().map(|(i, &x)| row(i, x)).collect::<Vec<_>>()
    };
    sandbox.write("ours.csv", std::fs::read(&path).unwrap());
    sandbox.write(
        "sheet.csv",
        format!(
            "\u{feff}My draws;\r\n\r\nvalue;Chain\r\n{}",
            rows(&|i, x| format!("{x};c{}\r\n", i / 1000).replace('.', ",")).concat()
        ),
    );
    sandbox.write(
        "numpy.txt",
        format!(
            "#2D Ising, L=64\n# chain value\n{}",
            rows(&|i, x| format!("{:e}  {x:e}\n", (i / 1000) as f64)).concat()
        ),
    );
    for (chain, draws) in rows(&|_, x| format!("0.5,{x}\n")).chunks(1000).enumerate() {
        let head = "# model = m\n#     save_warmup = true\nstepsize__,value\n1,99\n1,98\n# Adaptation terminated\n";
        sandbox.write(
            &format!("stan{chain}.csv"),
            format!("{head}{}# \n#  Elapsed Time: 1 s\n", draws.concat()),
        );
    }
    sandbox.write_array("draws.npy", &[4, 1000], &values);
    for files in [
        "ours.csv --out figures",
        "sheet.csv",
        "numpy.txt",
        "stan0.csv stan1.csv stan2.csv stan3.csv",
        "draws.npy",
    ] {
        let observables = &sandbox.json(&format!("analyze {files}"))["observables"];
        assert_eq!(observables.as_object().unwrap().len(), 1, "{files}");
        assert!(
            (observables["value"]["ess_bulk"].as_f64().unwrap() - 151.476_710_382).abs() < 1e-6,
            "{files}"
        );
        assert!(observables["value"]["error"].is_null());
    }
}

#[test]
fn nans_constants_and_unequal_chains_are_named() {
    let sandbox = Sandbox::new();
    let rows: String = (0..30)
        .map(|i| format!("{},{},7,{}\n", i / 20, i % 3, if i == 25 { "NaN" } else { "1" }))
        .collect();
    sandbox.write("draws.csv", format!("chain,a,b,c\n{rows}"));
    let [text, _] = sandbox.output("analyze draws.csv", 0);
    for note in [
        "only the last 10 of each",
        "`b` is constant",
        "`c` was left out: draws.csv, line 27: `NaN`",
        "Not converged",
    ] {
        assert!(text.contains(note), "{text}");
    }
    for (content, cause) in [
        ("x\n1\nnan\n2\n3\n", "line 3"),
        ("x\n1\n2\n", "at least 4"),
        ("a,b\n1,2\n1,2,3\n", "line 3: it has 3 cells"),
        ("x\n#N/A\n1\n2\n3\n4\n", "line 2"),
        ("x\n987\n\"1,034\"\n990\n995\n", "line 3: a comma may be"),
        ("", "no columns"),
    ] {
        sandbox.write("bad.csv", content);
        sandbox.refuses("analyze bad.csv", cause);
    }
}

#[test]
fn a_comment_names_the_columns_even_with_numbers_and_never_costs_one() {
    let sandbox = Sandbox::new();
    let rows: String = (0..20).map(|i| format!("{}\t{}\n", i / 10, i % 3)).collect();
    for (comment, columns, chains) in
        [("# chain 2.2", 1, 2), ("#\tmy run", 2, 1), ("# Chain 1\n#", 2, 1)]
    {
        sandbox.write("draws.txt", format!("{comment}\n{rows}"));
        let summary = sandbox.json("analyze draws.txt");
        assert_eq!(summary["observables"].as_object().unwrap().len(), columns, "{comment}");
        assert_eq!(summary["chains"], chains, "{comment}");
    }
}

#[test]
fn a_transient_is_pointed_out_and_can_be_dropped() {
    let (sandbox, file) =
        (Sandbox::new(), std::fs::read(data("diagnostics/transient.csv")).unwrap());
    sandbox.write("draws.csv", file);
    assert!(sandbox.output("analyze draws.csv", 0)[0].contains("a longer `--burn-in`"));
    let found = &sandbox.json("analyze draws.csv --burn-in auto")["observables"]["value"];
    assert!(found["mean"].as_f64().unwrap().abs() < 3.0 * found["error"].as_f64().unwrap());
}

#[test]
fn names_that_look_like_numbers_still_head_their_columns() {
    let sandbox = Sandbox::new();
    for (text, name) in [
        ("theta.1\n3\n1\n4\n2\n", "theta.1"),
        (",0\n5,3\n6,1\n7,4\n8,2\n", "0"),
        (",2.27\n0,3\n1,1\n2,4\n3,2\n", "2.27"),
        ("My run 5\nstep energy\n1 3\n2 1\n3 4\n4 2\n", "energy"),
    ] {
        sandbox.write("draws.csv", text);
        assert_eq!(sandbox.json("analyze draws.csv")["observables"][name]["mean"], 2.5, "{text}");
    }
}
