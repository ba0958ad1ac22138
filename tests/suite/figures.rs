//! Figures, films and reports as their readers get them.

use serde_json::Value;

use crate::support::Sandbox;

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

/// What is left of some markup without its tags.
fn words(markup: &str) -> String {
    markup.split('<').map(|part| part.split_once('>').map_or(part, |own| own.1)).collect()
}

fn panels(sandbox: &Sandbox, folder: &str, name: &str) -> Vec<Value> {
    let stored: Value =
        serde_json::from_slice(&sandbox.read(&format!("{folder}/figures.json"))).unwrap();
    let figure = stored["figures"].as_array().unwrap().iter().find(|own| own["name"] == name);
    figure.unwrap()["panels"].as_array().unwrap().clone()
}

fn picture(sandbox: &Sandbox, name: &str) -> png::Info<'static> {
    png::Decoder::new(std::io::Cursor::new(sandbox.read(name))).read_info().unwrap().info().clone()
}

#[test]
fn render_redraws_the_folder_of_every_command_for_a_journal() {
    let sandbox = Sandbox::new();
    sandbox.write("chain.csv", "0.5,0.5\n0.2,0.8\n");
    let cases = [
        ("run --size 8 -T 3", "trace"),
        ("scan --size 8 --temperatures 2,3", "energy"),
        ("exact --size 4 -T 3", "coalescence"),
        ("anneal --size 6", "convergence"),
        ("tsp --random 12", "tour"),
        ("markov run chain.csv --steps 2000", "histogram"),
    ];
    for (line, name) in cases {
        let paper = "--pdf --width column --no-title";
        sandbox.json(&format!("{line} --seed 1 --out usual --force"));
        sandbox.json(&format!("{line} --seed 1 --out direct --force {paper}"));
        sandbox.json(&format!("render usual --out redrawn --force {paper}"));
        for kind in ["svg", "pdf"] {
            let [direct, redrawn] =
                ["direct", "redrawn"].map(|own| sandbox.read(&format!("{own}/{name}.{kind}")));
            assert!(direct == redrawn, "{line}: {kind}");
        }
        assert!(sandbox.read(&format!("redrawn/{name}.pdf")).starts_with(b"%PDF"));
        assert!(!sandbox.path(&format!("usual/{name}.pdf")).exists());
        // 86 mm at 600 dots an inch.
        assert_eq!(picture(&sandbox, &format!("redrawn/{name}.png")).width, 2031);
        // In place, the data stay, and a PDF does not go stale.
        let summary = sandbox.read("direct/summary.json");
        sandbox.json("render direct --plain");
        assert!(
            sandbox.read(&format!("direct/{name}.svg"))
                == sandbox.read(&format!("usual/{name}.svg")),
            "{line}"
        );
        assert!(
            sandbox.read(&format!("direct/{name}.pdf"))
                != sandbox.read(&format!("redrawn/{name}.pdf"))
        );
        assert!(sandbox.read("direct/summary.json") == summary);
    }
    sandbox.refuses("render usual --width 3", "86mm");
    sandbox.refuses("render usual --width 9000mm", "--width");
    sandbox.refuses("render usual --magnify 2", "no checkpoint");
    sandbox.write("usual/figures.json", "{");
    sandbox.refuses("render usual", "figures.json cannot be read");
}

#[test]
fn a_scan_marks_and_states_what_it_found() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json("scan --sizes 4,8,16 --temperatures 2.1:2.4:4 --seed 1 --out scan");
    let found = |name: &str| {
        let part = |part: &str| summary[name][part].as_f64().unwrap();
        isinglass::with_error(part("mean"), part("error"))
    };
    let (critical, page) = (found("critical_temperature"), text(&sandbox, "scan/report.html"));
    assert!(words(&text(&sandbox, "scan/binder.svg")).contains(&format!("Tc = {critical}")));
    assert!(panels(&sandbox, "scan", "binder")[0]["inset"].is_array());
    assert!(
        words(&text(&sandbox, "scan/collapse.svg"))
            .contains(&format!("γ/ν = {}", found("gamma_over_nu")))
    );
    let lead = words(page.split("</section>").next().unwrap());
    assert!(lead.contains(&format!("Tc = {critical}. The known value is 2.269185")), "{lead}");
    assert!(page.contains("<i>T</i><sub>c</sub>") && page.contains("<dt>Binder cumulant"));
    // Every figure has a caption between its number and its file.
    assert!(page.split("<figcaption>").skip(1).all(|own| words(own).find("svg)").unwrap() > 60));

    sandbox.json("scan --size 4 --betas 0:0.6:4 --seed 1 --out hot");
    assert_eq!(panels(&sandbox, "hot", "energy")[0]["labels"][0], "inverse temperature β");
}

#[test]
fn a_report_quotes_only_what_has_an_error() {
    let sandbox = Sandbox::new();
    let lead = |line: &str| {
        let summary = sandbox.json(&format!("{line} --seed 1 --out job --force"));
        (words(text(&sandbox, "job/report.html").split("</section>").next().unwrap()), summary)
    };
    let (said, summary) = lead("run --size 8 -T 3");
    let part = |part: &str| summary["observables"]["energy"][part].as_f64().unwrap();
    let (energy, exact) = (
        isinglass::with_error(part("mean"), part("error")),
        isinglass::report::number(part("exact"), 7),
    );
    assert!(said.contains(&format!("e = {energy}. The exact value is {exact}")), "{said}");
    for line in [
        "run --size 64 --beta critical --algorithm glauber --sweeps 200",
        "quench --size 16 -T 1.5 --sweeps 20",
    ] {
        let said = lead(line).0;
        assert!(
            said.contains("There is no") && said.contains("--sweeps") && !said.contains("Quote"),
            "{said}"
        );
    }
}

#[test]
fn a_film_has_the_frames_that_were_asked_for() {
    let sandbox = Sandbox::new();
    let sweeps = |folder: &str| {
        let chunks = picture(&sandbox, &format!("{folder}/animation.png")).uncompressed_latin1_text;
        chunks.into_iter().find(|own| own.keyword == "Sweeps").unwrap().text
    };
    let quench = "quench --size 16 --seed 1 --sweeps 1000";
    sandbox.json(&format!("{quench} -T 1.5 --algorithm kawasaki --frames 5 --gif --out log"));
    sandbox.json(&format!("{quench} -T 1.5 --measure-every 10 --frames 101 --out even"));
    sandbox.json("render even --frames 3 --out fewer");
    assert_eq!([sweeps("log"), sweeps("fewer")], ["0 1 10 100 1000", "0 500 1000"]);
    assert_eq!(sweeps("even").split(' ').count(), 101);
    let mut gif = gif::DecodeOptions::new()
        .read_info(std::io::Cursor::new(sandbox.read("log/animation.gif")))
        .unwrap();
    assert_eq!(std::iter::from_fn(|| gif.read_next_frame().unwrap().map(drop)).count(), 5);
    // A conserved m has no panel.
    assert_eq!(["log", "even"].map(|folder| panels(&sandbox, folder, "trace").len()), [1, 2]);
    sandbox.refuses(&format!("{quench} -T 1 --frames 1 --out one"), "--frames");
}

#[test]
fn the_picture_of_a_graph_is_folded_and_is_still_a_start() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "ring.txt",
        String::from_iter((0..23).map(|site| format!("{site} {}\n", (site + 1) % 23))),
    );
    for colours in ["white,black", "navy,gold"] {
        let quench = "quench --graph ring.txt -T 9 --sweeps 1 --seed 1 --force";
        sandbox.json(&format!("{quench} --npy --colours {colours} --out first"));
        let folded = picture(&sandbox, "first/final.png");
        assert_eq!([folded.width, folded.height], [5, 5]);
        for kind in ["png", "npy"] {
            sandbox.json(&format!(
                "{quench} --start first/final.{kind} --configurations --out {kind}"
            ));
        }
        assert!(sandbox.read("png/configurations.npy") == sandbox.read("npy/configurations.npy"));
    }
}
