//! Stopping and resuming changes nothing, and nothing is lost.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use isinglass::job::Style;
use isinglass::model::SpinFile;
use isinglass::study::{RunSettings, Saved};
use isinglass::{
    Algorithm, Backend, Folder, Hardware, Job, Length, Quench, QuenchSettings, Run, Setup, Start,
};
use serde_json::Value;

use crate::support::{Sandbox, gpu, torus};

/// A summary without what depends on the machine and the clock.
pub fn results(mut summary: Value) -> Value {
    let timing = |key: &str| {
        key.contains("second")
            || ["updates_per_ns", "backend", "device", "threads", "ranks", "version"].contains(&key)
    };
    match &mut summary {
        Value::Object(fields) => {
            fields.retain(|key, _| !timing(key));
            fields.values_mut().for_each(|field| *field = results(field.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = results(item.take())),
        _ => {}
    }
    summary
}

/// Saves and loads after every step, on each backend in turn.
fn relay(saved: Saved) -> Saved {
    let backends =
        [Backend::Reference, Backend::Cpu].into_iter().chain(gpu().map(|_| Backend::Gpu));
    relay_on(saved, &Vec::from_iter(backends))
}

pub fn relay_on(mut saved: Saved, backends: &[Backend]) -> Saved {
    let sandbox = Sandbox::new();
    let folder = Folder::create(&sandbox.path("job"), false).unwrap();
    for (turn, &backend) in (1..).zip(backends.iter().cycle()) {
        let job = &mut saved;
        for _ in 0..turn {
            if !job.is_finished() {
                job.step(Duration::from_micros(500)).unwrap();
            }
        }
        if job.is_finished() {
            assert!(turn > 2, "the job was too short to be interrupted");
            break;
        }
        folder.save(job.checkpoint().unwrap(), &Style::default()).unwrap();
        saved = Saved::load(folder.path(), &backend.into()).unwrap().0;
    }
    saved
}

#[test]
fn a_run_that_chooses_its_length_is_the_same_however_it_is_interrupted() {
    let settings = RunSettings {
        length: Length::Ess(400.0),
        measure_every: 3,
        ..torus(10, Algorithm::Glauber, 0.38, 5).into()
    };
    let new = || Run::new(settings.clone(), &Hardware::default()).unwrap();
    let (mut whole, Saved::Run(mut broken)) = (new(), relay(Saved::Run(new().into()))) else {
        panic!()
    };
    let [expected, found] = [&mut whole, &mut broken]
        .map(|run| results(serde_json::to_value(run.finish().unwrap()).unwrap()));
    assert_eq!(found, expected);
    for chain in 0..4 {
        assert!(whole.series(chain).eq(broken.series(chain)));
        assert_eq!(
            whole.simulation().spins(chain).unwrap(),
            broken.simulation().spins(chain).unwrap()
        );
    }
}

#[test]
fn a_quench_is_the_same_however_it_is_interrupted() {
    let settings = QuenchSettings {
        stop_at_magnetization: Some(0.5),
        ..QuenchSettings::new(torus(66, Algorithm::Metropolis, 0.6, 5), 150)
    };
    let new = || Quench::new(settings.clone(), &Hardware::default()).unwrap();
    let (mut whole, Saved::Quench(mut broken)) = (new(), relay(Saved::Quench(new().into()))) else {
        panic!()
    };
    let [expected, found] = [&mut whole, &mut broken]
        .map(|job| results(serde_json::to_value(job.finish().unwrap()).unwrap()));
    assert_eq!(found, expected);
    assert!(whole.series() == broken.series() && whole.correlations().eq(broken.correlations()));
}

pub fn assert_same_files(sandbox: &Sandbox, [a, b]: [&str; 2]) {
    let names = |folder: &str| {
        let entries = [folder.to_owned(), format!("{folder}/frames")]
            .into_iter()
            .flat_map(|path| std::fs::read_dir(sandbox.path(&path)));
        let paths =
            entries.flatten().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
        let mut names: Vec<_> = paths
            .map(|path| path.strip_prefix(sandbox.path(folder)).unwrap().display().to_string())
            .collect();
        names.sort();
        names
    };
    assert_eq!(names(a), names(b));
    let timed = ["checkpoint.bin", "summary.json", ".isinglass.files"];
    for name in names(a).iter().filter(|name| !timed.contains(&name.as_str())) {
        assert!(
            sandbox.read(&format!("{a}/{name}")) == sandbox.read(&format!("{b}/{name}")),
            "{name}"
        );
    }
}

#[test]
fn an_extended_job_equals_one_that_was_long_from_the_start() {
    let sandbox = Sandbox::new();
    for (index, job) in [
        "run --measure-every 7",
        "run --algorithm wolff",
        "run --algorithm glauber --order random --lattice triangular",
        "quench --magnetization 0.25",
        "quench",
        "quench --measure-every 2 --chains 2",
    ]
    .iter()
    .enumerate()
    {
        let (job, folders) = (
            format!("{job} --size 24 -T 2 --seed 3 --npy"),
            [0, 1].map(|i| format!("job{index}{i}")),
        );
        let whole = sandbox.json(&format!("{job} --sweeps 700 --out {}", folders[0]));
        sandbox.json(&format!("{job} --sweeps 333 --out {}", folders[1]));
        assert_eq!(
            results(
                sandbox.json(&format!("resume {} --sweeps 700 --backend reference", folders[1]))
            ),
            results(whole)
        );
        assert_same_files(&sandbox, [&folders[0], &folders[1]]);
        sandbox.refuses(&format!("resume {} --sweeps 100", folders[1]), "already done 700 sweeps");
    }
}

/// Starts an endless job, and returns once it has written a checkpoint.
fn endless(sandbox: &Sandbox, job: &str) -> Child {
    let job = sandbox.command(&format!("{job} {ENDLESS}"));
    started(job, || sandbox.path("job/checkpoint.bin").exists())
}

const ENDLESS: &str = "--sweeps 1e11 --checkpoint-every 0.05s --out job";

/// Starts a command, and returns once it is `ready`.
pub fn started(mut command: Command, ready: impl Fn() -> bool) -> Child {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_for(&mut child, ready);
    child
}

fn wait_for(child: &mut Child, ready: impl Fn() -> bool) {
    while !ready() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(unix)]
fn send(signal: &str, child: &Child) {
    let script = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_saves_the_job_unless_it_is_ignored() {
    let (job, checkpoint) = (format!("run --size 64 -T 2.6 {ENDLESS}"), "job/checkpoint.bin");
    // The tests themselves may be under nohup.
    let sandbox = Sandbox::new();
    let mut heeding = Command::new("env");
    heeding.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_isinglass")]);
    heeding.args(job.split(' ')).current_dir(sandbox.path(""));
    let mut child = started(heeding, || sandbox.path(checkpoint).exists());
    send("HUP", &child);
    assert_eq!(child.wait().unwrap().code(), Some(75));

    let sandbox = Sandbox::new();
    let ignoring = sandbox.command_after("trap '' HUP", &job);
    let mut child = started(ignoring, || sandbox.path(checkpoint).exists());
    send("HUP", &child);
    for _ in 0..4 {
        let last = sandbox.read(checkpoint);
        wait_for(&mut child, || sandbox.read(checkpoint) != last);
    }
    send("TERM", &child);
    assert_eq!(child.wait().unwrap().code(), Some(75));
}

#[cfg(unix)]
#[test]
fn signals_and_kills_lose_nothing_and_the_lock_dies_with_its_process() {
    for (command, signal, status) in [
        ("run", "INT", Some(75)),
        ("quench", "TERM", Some(75)),
        ("run", "USR1", Some(75)),
        ("quench", "KILL", None),
    ] {
        let (sandbox, job) = (Sandbox::new(), format!("{command} --size 256 -T 2.6 --seed 1"));
        let mut child = endless(&sandbox, &job);
        sandbox.refuses("resume job", "another process");
        sandbox.json("render job --out peek");
        sandbox.refuses(&format!("{job} --sweeps 9 --out job --force"), "another process");
        send(signal, &child);
        assert_eq!(child.wait().unwrap().code(), status);
        sandbox.write("job/.isinglass.partial.Ab12Cd", "half a checkpoint");
        let sweeps = sandbox.json("render job")["sweeps"].as_u64().unwrap() + 10;
        let resumed = sandbox.json(&format!("resume job --sweeps {sweeps}"));
        assert_eq!(
            results(resumed),
            results(sandbox.json(&format!("{job} --sweeps {sweeps} --out whole")))
        );
        assert_same_files(&sandbox, ["job", "whole"]);
    }
}

#[test]
fn a_requeued_job_starts_continues_and_then_does_nothing() {
    let sandbox = Sandbox::new();
    let job = "run --size 64 -T 2.4 --sweeps 2e4 --out job --resume";
    sandbox.output(&format!("{job} --time-limit 1ms"), 75);
    sandbox.refuses(&job.replace("2.4", "2.5"), "its beta is");
    sandbox.refuses(&job.replace("run", "quench"), "another command");
    sandbox.refuses(&job.replace("--resume", ""), "unfinished job");
    let finished = sandbox.json(job);
    sandbox.refuses(&job.replace("--resume", ""), "already holds results");
    assert_eq!(finished["sweeps"], 20_000);
    let written = || {
        ["checkpoint.bin", "series.csv"]
            .map(|name| sandbox.path("job").join(name).metadata().unwrap().modified().unwrap())
    };
    let before = written();
    assert_eq!((sandbox.json(job), written()), (finished, before));
    // As after a kill between the last checkpoint and the results.
    std::fs::remove_file(sandbox.path("job/summary.json")).unwrap();
    sandbox.json(job);
    assert!(sandbox.path("job/summary.json").exists());
}

#[test]
fn a_job_that_is_stopped_without_a_folder_gets_one() {
    let sandbox = Sandbox::new();
    let [_, notes] = sandbox.output("quench --size 64 -T 2 --sweeps 1e9 --time-limit 10ms", 75);
    let folder = notes.split("isinglass resume ").nth(1).unwrap().trim();
    assert!(sandbox.path(folder).join("checkpoint.bin").exists());
}

#[test]
fn a_damaged_checkpoint_is_refused_by_name_and_left_alone() {
    let sandbox = Sandbox::new();
    let job = "run --size 8 -T 2 --sweeps 20 --out job";
    sandbox.json(job);
    let whole = sandbox.read("job/checkpoint.bin");
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat();
    for damaged in [
        vec![],
        whole[..whole.len() - 1].to_vec(),
        whole[..14].to_vec(),
        flipped(0),
        flipped(12),
        flipped(whole.len() - 9),
    ] {
        sandbox.write("job/checkpoint.bin", &damaged);
        sandbox.refuses("resume job", "checkpoint.bin is damaged");
        sandbox.refuses(&format!("{job} --resume"), "checkpoint.bin is damaged");
        assert_eq!(sandbox.read("job/checkpoint.bin"), damaged);
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_keeps_the_last_checkpoint() {
    let sandbox = Sandbox::new();
    sandbox.json("run --size 512 -T 2 --sweeps 5 --out job");
    let before = sandbox.read("job/checkpoint.bin");
    // A limit on the size of files stands in for a full disk.
    let script = format!(
        "trap '' XFSZ; ulimit -f 16; exec '{}' resume job --sweeps 9",
        env!("CARGO_BIN_EXE_isinglass")
    );
    let output = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("checkpoint.bin")
    );
    assert!(sandbox.read("job/checkpoint.bin") == before);
}

#[test]
fn a_changed_start_file_is_never_used() {
    let sandbox = Sandbox::new();
    let starts = [1, 2].map(|seed| {
        sandbox.json(&format!("quench --size 16 -T 9 --sweeps 1 --seed {seed} --out s --force"));
        sandbox.read("s/final.png")
    });
    let scan = "scan --temperatures 3,4,5";
    for (index, command) in [scan, "run -T 3", "quench -T 3"].into_iter().enumerate() {
        let job = format!("{command} --start start.png --sweeps 300 --seed 1");
        let requeued = format!("{job} --out job{index} --resume");
        sandbox.write("start.png", &starts[0]);
        let whole = results(sandbox.json(&job));
        sandbox.output(&format!("{requeued} --time-limit 1ns"), 75);
        sandbox.write("start.png", &starts[1]);
        sandbox.refuses(&requeued, "has changed");
        if command == scan {
            sandbox.refuses("resume job0", "start.png has changed");
            sandbox.write("start.png", &starts[0]);
        }
        let mut resumed = results(sandbox.json(&format!("resume job{index}")));
        if command == scan {
            resumed["settings"]["command"] = whole["settings"]["command"].clone();
        }
        assert_eq!(resumed, whole);
    }

    // Nor in the middle of a job.
    let start = Start::File(SpinFile::open(&sandbox.path("start.png")).unwrap());
    sandbox.write("start.png", &starts[0]);
    let setup = Setup { start, ..torus(16, Algorithm::Glauber, 0.3, 1) };
    let refusal = Run::new(setup, &Backend::Cpu.into()).err().unwrap();
    assert!(refusal.to_string().contains("has changed"));
}

#[test]
fn a_job_that_was_extended_but_not_reported_writes_its_files_again() {
    for (job, option) in [
        ("run --size 8 -T 3", "--configurations"),
        ("scan --size 4 --temperatures 3 --disorder pm-j:0.5", "--samples"),
    ] {
        let (sandbox, job) = (Sandbox::new(), format!("{job} --sweeps 3000 --seed 1"));
        sandbox.json(&format!("{job} {option} 32 --out job"));
        sandbox.json(&format!("{job} {option} 64 --out longer"));
        sandbox.write("job/checkpoint.bin", sandbox.read("longer/checkpoint.bin"));
        let resumed = sandbox.json("resume job");
        assert!(
            serde_json::from_slice::<Value>(&sandbox.read("job/summary.json")).unwrap() == resumed,
            "{job}"
        );
        assert!(sandbox.output("resume job", 0)[1].contains("had already finished"), "{job}");
    }
}
