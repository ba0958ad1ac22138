//! Only what isinglass wrote is deleted or replaced, and a refused command changes nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use isinglass::Folder;
use isinglass::job::Files;
use isinglass::report::write_rows;
use serde_json::json;

use crate::support::{Sandbox, data};

const RUN: &str = "run --size 4 -T 3 --sweeps 9 --seed 1";
const RECORD: &str = ".isinglass.files";

/// Every file and folder below `root`, with the contents of the files.
fn tree(root: &Path) -> BTreeMap<String, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            let below = tree(&entry.path()).into_iter();
            all.extend(below.map(|(inner, content)| (format!("{name}/{inner}"), content)));
        }
        all.insert(name, fs::read(entry.path()).ok());
    }
    all
}

/// The files that are not hidden.
fn visible(root: &Path) -> Vec<String> {
    let files =
        tree(root).into_iter().filter(|(name, file)| file.is_some() && !name.starts_with('.'));
    files.map(|(name, _)| name).collect()
}

fn put(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn copy(from: &Path, to: &Path) {
    for (name, content) in tree(from) {
        content.into_iter().for_each(|content| put(&to.join(&name), content));
    }
}

#[track_caller]
fn refuses_untouched(sandbox: &Sandbox, line: &str, cause: &str) {
    let before = tree(&sandbox.path(""));
    sandbox.refuses(line, cause);
    assert!(tree(&sandbox.path("")) == before, "{line} changed something");
}

#[test]
fn every_command_knows_its_names_beforehand_and_its_files_afterwards() {
    for job in [
        "run --size 4 -T 3 --sweeps 200 --npy",
        "quench --size 16 -T 2 --sweeps 9 --stop-at-magnetization 0.1 --npy",
        "quench --size 4 -T 2 --field-schedule 0:1,2:-1,4:1 --cycles 2",
        "quench --size 64 --beta critical --start up --sweeps 9",
        "scan --sizes 4,8 --temperatures 2:2.5:4 --snapshots",
        "slowing --sizes 4,6 --precision 0.15",
        "exact --size 4 -T 3 --samples 2 --save --npy",
        "anneal --size 4 --sweeps 9 --npy",
        "tsp --random 5 --compare --steps 9 --animate",
        "markov build --target law.csv",
        "markov exact p.csv",
        "markov run p.csv",
        "markov walk --log-density -x^2",
        "analyze draws.csv",
        "bench --backend cpu --sizes 64 --duration 1ms",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("law.csv", "1,2,3");
        sandbox.write("p.csv", "0.5,0.5\n0.3,0.7\n");
        sandbox
            .write("draws.csv", (0..200).map(|i| format!("{}\n", i * i % 17)).collect::<String>());
        let seed = ["markov build", "analyze", "bench"].iter().all(|name| !job.starts_with(name));
        let job = format!("{job} {}", if seed { "--seed 1" } else { "" });
        sandbox.json(&format!("{job} --out ours"));
        for name in visible(&sandbox.path("ours")) {
            put(&sandbox.path("theirs").join(&name), "mine");
            let line = format!("{job} --out theirs --force");
            // 0.1.0 let a run and a quench share a folder with the user's own report.
            if name == "report.html" && ["run", "quench"].iter().any(|own| job.starts_with(own)) {
                sandbox.json(&line);
                assert!(sandbox.read("theirs/report.html") == b"mine");
                assert!(sandbox.path("theirs/isinglass-1-report.html").exists());
            } else {
                refuses_untouched(&sandbox, &line, "is in the way");
            }
            fs::remove_dir_all(sandbox.path("theirs")).unwrap();
        }
        sandbox.json("markov exact p.csv --out ours --force");
        assert_eq!(
            visible(&sandbox.path("ours")),
            ["counts.csv", "counts.png", "counts.svg", "figures.json", "summary.json"]
        );
    }
}

#[test]
fn files_that_only_look_like_results_outlive_every_command() {
    let sandbox = Sandbox::new();
    let mine = [
        "energy.png",
        "report.html",
        "counts.csv",
        "final.npy",
        ".report.html.backup",
        ".checkpoint.bin.backup",
        "frames/frame-000001.png",
    ];
    mine.iter().for_each(|name| put(&sandbox.path("job").join(name), "mine"));
    sandbox.json(&format!("{RUN} --out job"));
    refuses_untouched(&sandbox, &format!("{RUN} --out job"), "already holds results");
    refuses_untouched(&sandbox, "render job --npy", "final.npy is in the way");
    for line in ["resume job --sweeps 20", "render job", "anneal --size 4 --out job --force"] {
        sandbox.json(line);
    }
    assert!(mine.iter().all(|name| sandbox.read(&format!("job/{name}")) == b"mine"));
    assert!(!sandbox.path("job/checkpoint.bin").exists());
}

#[test]
fn a_copied_result_is_still_ours_and_an_edited_one_is_not() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{RUN} --out first"));
    copy(&sandbox.path("first"), &sandbox.path("job"));
    sandbox.json("resume job --sweeps 20");
    // A checkpoint may be restored from a copy.
    sandbox.write("job/checkpoint.bin", sandbox.read("first/checkpoint.bin"));
    sandbox.json("resume job --sweeps 15");
    let mut edited = sandbox.read("job/series.csv");
    edited[50] ^= 1;
    sandbox.write("job/series.csv", &edited);
    for line in ["resume job --sweeps 30", "render job", &format!("{RUN} --out job --force")] {
        refuses_untouched(&sandbox, line, "series.csv is in the way");
    }
    sandbox.json("resume job");
    sandbox.json("anneal --size 4 --out job --force");
    assert!(sandbox.read("job/series.csv") == edited && !sandbox.path("job/trace.png").exists());
}

#[test]
fn a_name_that_is_taken_during_the_work_loses_neither_file() {
    let sandbox = Sandbox::new();
    let folder = Folder::create(&sandbox.path("job"), false).unwrap();
    folder.require_free(&Files::new(&["rows.csv"])).unwrap();
    sandbox.write("job/rows.csv", "mine");
    for value in [1, 2] {
        write_rows(&folder, "rows.csv", &[json!({"x": value})]).unwrap();
    }
    assert_eq!(visible(folder.path()), ["isinglass-1-rows.csv", "rows.csv"]);
    assert_eq!(sandbox.read("job/rows.csv"), b"mine");
    assert_eq!(sandbox.read(&format!("job/{}", folder.renamed()["rows.csv"])), b"x\n2\n");
}

#[test]
fn force_removes_no_input_even_if_we_wrote_it() {
    let sandbox = Sandbox::new();
    sandbox.json("exact --size 4 -T 3 --save --npy --out job");
    for line in [
        "run -T 3 --start job/final.png",
        "quench -T 3 --sweeps 1 --start job/samples/sample-000000.npy",
        "scan --temperatures 2,3 --start job/../job/final.npy",
    ] {
        refuses_untouched(&sandbox, &format!("{line} --out job --force"), "replace the input");
    }
    let edges = [json!({"u": 1, "v": 2, "weight": 1})];
    write_rows(&Folder::create(&sandbox.path("job"), true).unwrap(), "edges.csv", &edges).unwrap();
    for line in ["run -T 3", "exact -T 3", "anneal"] {
        let line = format!("{line} --graph job/edges.csv --out job --force");
        refuses_untouched(&sandbox, &line, "replace the input");
    }
}

#[test]
fn a_late_refusal_leaves_no_folder_and_no_lock() {
    let sandbox = Sandbox::new();
    for out in ["new/deep", "."] {
        refuses_untouched(&sandbox, &format!("tsp --random 5 --chains 0 --out {out}"), "--chains");
    }
}

#[cfg(unix)]
#[test]
fn the_record_leads_nowhere_outside_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{RUN} --out job"));
    let series = sandbox.read("job/series.csv");
    put(&sandbox.path("outside/series.csv"), &series);
    std::os::unix::fs::symlink("../outside", sandbox.path("job/frames")).unwrap();
    let record = String::from_utf8(sandbox.read(&format!("job/{RECORD}"))).unwrap();
    let absolute = sandbox.path("outside/series.csv").display().to_string();
    let forged = ["../outside/series.csv", "frames/series.csv", &absolute]
        .map(|name| record.replace("series.csv", name));
    sandbox.write(&format!("job/{RECORD}"), forged.concat() + &record + "[\"half a li");
    let quench = "quench --size 4 -T 2 --sweeps 1 --out job --force";
    refuses_untouched(&sandbox, quench, "frames is in the way");
    sandbox.json("anneal --size 4 --out job --force");
    assert!(
        sandbox.read("outside/series.csv") == series && !sandbox.path("job/series.csv").exists()
    );
}

#[test]
fn a_folder_without_a_record_resumes_renders_and_takes_force() {
    let job = "quench --size 4 -T 2 --seed 1 --npy --sweeps 3 --out job";
    let other = "tsp --random 5 --out job --force";
    for line in ["resume job --sweeps 3", "render job", &format!("{job} --resume"), other] {
        for has_summary in [true, false] {
            let sandbox = Sandbox::new();
            copy(&data("unrecorded"), &sandbox.path("job"));
            if !has_summary {
                fs::remove_file(sandbox.path("job/summary.json")).unwrap();
            }
            // One is ours under another command's name, and one is foreign under this command's.
            let picture = sandbox.read("job/final.png");
            sandbox.write("job/energy.png", &picture);
            sandbox.write("job/hysteresis.png", "mine");
            refuses_untouched(&sandbox, job, "already holds");
            sandbox.json(line);
            sandbox.json(other);
            assert_eq!(
                visible(&sandbox.path("job")).join(" "),
                "best.tour convergence.csv convergence.png convergence.svg energy.png \
                 figures.json hysteresis.png summary.json tour.csv tour.png tour.svg"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_system_without_locks_can_be_used() {
    let sandbox = Sandbox::new();
    // ENOLCK and ENOTSUPP, as NFS answers without its lock daemon.
    for code in [37, 524] {
        let body = format!("write(2, \"no lock\", 7); errno = {code}; return -1;");
        let headers = "#include <errno.h>\n#include <unistd.h>";
        sandbox.write("nfs.c", format!("{headers}\nint flock(int file, int how) {{ {body} }}"));
        let prelude = "cc -shared -fPIC nfs.c -o nfs.so; export LD_PRELOAD=$PWD/nfs.so";
        let mut job = sandbox.command_after(prelude, &format!("{RUN} --out job --force"));
        let output = job.output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && notes.contains("no lock"), "{notes}");
    }
}
