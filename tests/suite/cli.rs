//! The command line: output, files, exit statuses and bad input.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::checkpoints::results;
use crate::support::{Sandbox, gpu, table};

#[test]
fn a_run_leaves_its_summary_series_and_pictures() {
    let sandbox = Sandbox::new();
    let summary =
        sandbox.json("run --size 16 --beta critical --algorithm glauber --seed 1 --out results");
    assert_eq!(
        summary,
        serde_json::from_slice::<Value>(&sandbox.read("results/summary.json")).unwrap()
    );
    assert_eq!(
        (&summary["backend"], &summary["chains"], &summary["converged"]),
        (&json!("cpu"), &json!(4), &json!(true))
    );
    for name in [
        "energy",
        "abs_magnetization",
        "specific_heat",
        "susceptibility",
        "abs_susceptibility",
        "binder",
    ] {
        assert!(summary["observables"][name]["error"].as_f64().unwrap() > 0.0, "{name}");
    }
    assert!(summary["observables"]["abs_magnetization"]["ess"].as_f64().unwrap() >= 2000.0);
    assert!(
        sandbox
            .read("results/series.csv")
            .starts_with(b"chain,sweep,energy,magnetization,acceptance\n0,1,")
    );
    assert_eq!(
        table(sandbox.path("results/series.csv")).len() as u64,
        4 * summary["sweeps"].as_u64().unwrap()
    );
    for name in ["trace", "autocorrelation"] {
        assert!(image::load_from_memory(&sandbox.read(&format!("results/{name}.png"))).is_ok());
        assert!(
            String::from_utf8(sandbox.read(&format!("results/{name}.svg")))
                .unwrap()
                .contains("(sweeps)")
        );
    }
}

#[test]
fn the_printed_seed_repeats_a_run_on_any_backend_and_thread_count() {
    let sandbox = Sandbox::new();
    let job = "run --size 12x6 --temperature 3 --coupling -0.5 --field -1e-1 --algorithm GLAUBER --ess 4e2";
    let first = sandbox.json(job);
    for place in ["--threads 1", "--threads 3", "--backend reference"]
        .into_iter()
        .chain(gpu().map(|_| "--backend gpu"))
    {
        assert_eq!(
            results(sandbox.json(&format!("{job} --seed {} {place}", first["seed"]))),
            results(first.clone())
        );
    }
}

#[test]
fn a_run_that_has_not_converged_says_so_and_shows_no_error() {
    let sandbox = Sandbox::new();
    let job = "run --size 512 --beta critical --algorithm metropolis";
    for [table, _] in [
        sandbox.output(&format!("{job} --sweeps 50"), 0),
        sandbox.output(&format!("{job} --time-limit 0.05s"), 3),
    ] {
        let row = table.lines().find(|line| line.starts_with("energy")).unwrap();
        assert!(
            row.contains("not converged") && !row.contains('(') && table.contains("Run longer"),
            "{table}"
        );
    }
}

#[test]
fn the_shortest_and_most_extreme_runs_have_no_nan() {
    let sandbox = Sandbox::new();
    for options in [
        "-T 0",
        "--beta 0",
        "-T inf",
        "-T 1e-300",
        "-T 2 --coupling 0",
        "-T 2 --field 1e100",
        "-T 2 --chains 1",
    ] {
        for job in [
            "run --size 2 --sweeps 1",
            "run --size 4 --sweeps 70",
            "quench --size 1 --boundary open --sweeps 2",
        ] {
            let [text, _] = sandbox.output(&format!("{job} {options} --out results --force"), 0);
            let series = String::from_utf8(sandbox.read("results/series.csv")).unwrap();
            assert!(
                ![text, series].iter().any(|text| text.contains("NaN") || text.contains("inf")),
                "{job} {options}"
            );
        }
    }
}

#[test]
fn bad_input_is_refused_with_its_cause_and_touches_nothing() {
    let sandbox = Sandbox::new();
    sandbox.json("run --size 4 -T 2 --sweeps 9 --out results");
    let before =
        ["summary.json", "checkpoint.bin"].map(|name| sandbox.read(&format!("results/{name}")));
    for (options, cause) in [
        ("--size 0 -T 2", "side of 0"),
        ("--size 8x1 -T 2", "periodic side of 1"),
        ("-T 2", "needs a size"),
        ("--size 8", "give a temperature"),
        ("--size 8 -T nan", "expected a number"),
        ("--size 8 -T -1", "cannot be negative"),
        ("--size 8 -T 2 --beta 0.5", "cannot be used with"),
        ("--size 8 -T 2 --field NaN", "not a finite number"),
        ("--size 8 -T 2 --coupling 1e300", "between 1e-100 and 1e100"),
        ("--size 8 -T critical --field 1", "no field"),
        ("--size 8 -T 2 --chains 0", "0 chains"),
        ("--size 8 -T 2 --sweeps 0", "--sweeps"),
        ("--size 8 -T 2 --sweeps 10 --burn-in 10", "no measurement"),
        ("--size 8 -T 2 --start sideways", "no such file"),
        ("--size 8 -T 2 --crop 9x9", "does not lie within"),
        ("--size 8x8 --lattice cubic -T 2", "3 dimension"),
        ("--size 1e9 -T 2", "beyond the limit"),
        ("--size 524288 --chains 1000 -T 2 --backend cpu", "of memory"),
        ("--size 8 -T 2 --device GPU-none", "no GPU has the PCI address or the UUID"),
        ("--size 8 -T 2 --backend cpu --device 0", "names a GPU"),
    ] {
        sandbox.refuses(&format!("run {options} --out results --force"), cause);
    }
    sandbox.refuses("run --size 8 -T 2 --out results", "--force");
    sandbox.refuses("run --size 8 -T 2 --out results/summary.json/below", "cannot be written");
    assert!(
        ["summary.json", "checkpoint.bin"].map(|name| sandbox.read(&format!("results/{name}")))
            == before
    );
}

#[test]
fn force_replaces_all_earlier_results_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "mine");
    sandbox.json("quench --size 8 -T 2 --sweeps 9 --out .");
    sandbox.write("frames/chosen.png", "mine");
    sandbox.json("run --size 8 -T 2 --sweeps 9 --out . --force");
    assert!(
        !sandbox.path("strip.png").exists() && !sandbox.path("frames/frame-000009.png").exists()
    );
    assert_eq!([sandbox.read("notes.txt"), sandbox.read("frames/chosen.png")], [b"mine"; 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_gpu_is_refused_and_auto_takes_the_cpu() {
    let sandbox = Sandbox::new();
    let without_drivers = |line: &str| {
        let output = sandbox
            .command(line)
            .envs(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, "none.json")))
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    for (line, status, text) in [
        ("run --size 8 -T 3 --backend gpu", 2, "no GPU adapter"),
        ("run --size 2048 -T 3 --sweeps 1", 0, "CPU"),
        ("devices", 0, "Vulkan loader"),
    ] {
        let (found, output) = without_drivers(line);
        assert!(found == Some(status) && output.contains(text), "{line}: {output}");
    }
}

#[test]
fn auto_never_takes_a_software_gpu() {
    let Some(adapter) = gpu() else { return };
    let summary = Sandbox::new().json("run --size 8192 -T 3 --algorithm glauber --dry-run");
    assert!(!adapter.is_software() || summary["backend"] == "cpu");
}

#[test]
fn a_dry_run_forecasts_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let forecast =
        sandbox.json("quench --size 32768 -T 2 --sweeps 1e6 --backend cpu --dry-run --out results");
    let bits = 8.0 * forecast["memory_bytes"].as_f64().unwrap() / 32_768f64.powi(2);
    assert!(
        (1.0..1.25).contains(&bits)
            && forecast["seconds"].as_f64().unwrap() > 0.0
            && !sandbox.path("results").exists()
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    for line in ["run --size 8 -T 3 --out results", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = sandbox
            .command(line)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .stdin(Stdio::null())
            .status();
        assert_eq!(status.unwrap().code(), Some(0));
    }
    assert!(sandbox.path("results/summary.json").exists());
}

#[test]
fn bench_and_completions_answer() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json("bench --backend cpu --sizes 64,8x8x8 --duration 1ms --out speeds");
    let rows = table(sandbox.path("speeds/bench.csv"));
    assert!(rows.len() >= 4 && rows.len() == summary["rows"].as_array().unwrap().len());
    assert!(
        rows.iter().all(|row| row.get("updates_per_ns") > 0.0) && rows[2].text("size") == "8x8x8"
    );
    for row in &rows {
        let lower = row.get("philox_ceiling").min(row.get("memory_ceiling"));
        let share = row.get("updates_per_ns") / lower;
        assert!(share > 0.0 && (share / row.get("share_of_ceiling") - 1.0).abs() < 1e-9);
    }
    assert!(sandbox.output("completions zsh", 0)[0].contains("--measure-every"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_beyond_a_limit_of_the_process_is_refused_and_one_within_it_runs() {
    let sandbox = Sandbox::new();
    for option in ["-v", "-d"] {
        let limited = |job: &str| {
            let line = format!("{job} --threads 2");
            let output =
                sandbox.command_after(&format!("ulimit {option} 400000"), &line).output().unwrap();
            (output.status.code(), String::from_utf8(output.stderr).unwrap())
        };
        for job in [
            "run --size 65536 -T 3 --sweeps 1 --chains 1 --backend cpu",
            "scan --size 40000 --temperatures 3,4 --sweeps 1 --chains 1 --backend cpu",
            "anneal --size 2000",
            "exact --size 2000 -T 2",
            "tsp --random 1e6",
        ] {
            let (status, notes) = limited(job);
            assert!(
                status == Some(2) && notes.contains(&format!("ulimit {option}")),
                "{job}: {notes}"
            );
        }
        for size in ["900 --plain", "300", "300 --disorder gaussian-j:1"] {
            let (status, notes) =
                limited(&format!("anneal --size {size} --sweeps 1 --restarts 1 --beta 9:9"));
            assert_eq!(status, Some(0), "{notes}");
        }
    }
}

#[cfg(not(feature = "mpi"))]
#[test]
fn without_mpi_its_option_says_how_to_get_it() {
    Sandbox::new().refuses("quench --size 8 -T 1 --sweeps 1 --mpi", "--features mpi");
}
