//! Jobs under `mpirun`, or under the launcher that `MPIRUN` names, against those of one process.

use std::process::{Child, Command};

use serde_json::Value;

use crate::checkpoints::{assert_same_files, results, started};
use crate::support::{Sandbox, gpu};

/// For Open MPI, and then MPICH: more ranks than cores, as any user, and no network but the loopback.
const ENVIRONMENT: [(&str, &str); 9] = [
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,tcp"),
    ("OMPI_MCA_btl_tcp_if_include", "lo"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("HYDRA_IFACE", "lo"),
    ("UCX_TLS", "self,sm"),
];

/// `line` may use `$rank`. Each rank leaves its process number in a file.
fn on_ranks(sandbox: &Sandbox, ranks: usize, line: &str) -> Command {
    let script = format!(
        "rank=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; echo $$ > pid$rank; exec '{}' {line} --mpi",
        env!("CARGO_BIN_EXE_isinglass")
    );
    let mut command = Command::new(std::env::var_os("MPIRUN").unwrap_or("mpirun".into()));
    command.args(["-n", &ranks.to_string(), "sh", "-c", &script]);
    command.envs(ENVIRONMENT).current_dir(sandbox.path(""));
    command
}

#[track_caller]
fn json(sandbox: &Sandbox, ranks: usize, line: &str) -> Value {
    let output = on_ranks(sandbox, ranks, &format!("{line} --json")).output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn assert_same_on_ranks(job: &str, backend: &str, counts: &[usize]) {
    let sandbox = Sandbox::new();
    let whole = results(sandbox.json(&format!("{job} --seed 1 --out whole")));
    for &ranks in counts {
        let found =
            json(&sandbox, ranks, &format!("{job} --seed 1 --backend {backend} --out {ranks}"));
        assert_eq!(found["ranks"].as_u64().unwrap_or(1), ranks as u64, "{job}");
        assert_eq!(results(found), whole, "{job}");
        assert_same_files(&sandbox, [&ranks.to_string(), "whole"]);
    }
}

/// No side divides evenly by three ranks.
const QUENCH: &str =
    "quench --size 650x530 -T 1.5 --sweeps 60 --persistence --waiting-times 5 --correlations";
const KAWASAKI: &str =
    "quench --size 134 --lattice triangular --algorithm kawasaki -T 2 --sweeps 20 --chains 2";

#[test]
fn a_split_lattice_gives_the_same_files() {
    for job in [
        QUENCH,
        KAWASAKI,
        "quench --size 21x19x23 --boundary open --coupling -1 --schedule 0:6,30:3 --sweeps 40 --npy --configurations 2",
        "quench --size 101 --lattice honeycomb --coupling -1 --disorder site-dilution:0.1 -T 1 --sweeps 20",
        "run --size 22 -T 2.8 --algorithm metropolis --ess 500 --correlations --configurations 5",
    ] {
        assert_same_on_ranks(job, "cpu", &[1, 2, 3]);
    }
    // Its rows travel in several pieces.
    assert_same_on_ranks("quench --size 8192x4100 -T 1.5 --sweeps 3", "cpu", &[2]);
}

#[test]
fn so_it_does_on_a_gpu() {
    if gpu().is_some() {
        assert_same_on_ranks(QUENCH, "gpu", &[3]);
        assert_same_on_ranks(KAWASAKI, "gpu", &[2]);
    }
}

const SCAN: &str = "scan --sizes 8,16 --temperatures 2.1:2.5:5 --configurations 3";
const GLASS: &str = "scan --size 4 --lattice cubic --disorder pm-j:0.5 --samples 150 --temperatures 1.2:2:3 --configurations 300";

/// A study's summary and figures quote its command, and `slowing.csv` has times.
fn assert_same_study(sandbox: &Sandbox, [found, whole]: [Value; 2], folder: &str) {
    let [found, whole] = [found, whole].map(|mut summary| {
        summary["settings"]["command"].take();
        results(summary)
    });
    assert!(found == whole, "{}", whole["settings"]);
    let names =
        std::fs::read_dir(sandbox.path("whole")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    for name in names
        .filter(|name| name != "slowing.csv" && (name.ends_with("csv") || name.ends_with("npy")))
    {
        assert!(
            sandbox.read(&format!("{folder}/{name}")) == sandbox.read(&format!("whole/{name}")),
            "{name}"
        );
    }
}

#[test]
fn a_study_that_is_handed_out_has_the_numbers_of_one_machine() {
    let on_gpu = gpu().map(|_| "scan --size 16 --temperatures 2.5:3:5 --algorithm metropolis --sweeps 300 --backend gpu");
    for job in [SCAN, GLASS, "slowing --sizes 8,12 --algorithms glauber,wolff --precision 0.1"]
        .into_iter()
        .chain(on_gpu)
    {
        let sandbox = Sandbox::new();
        let whole = sandbox.json(&format!("{job} --seed 1 --out whole"));
        for ranks in [2, 3] {
            let found = json(&sandbox, ranks, &format!("{job} --seed 1 --out {ranks}"));
            assert_same_study(&sandbox, [found, whole.clone()], &ranks.to_string());
        }
    }
}

#[test]
fn a_study_goes_on_with_any_number_of_ranks() {
    for job in [format!("{SCAN} --sweeps 1e5"), format!("{GLASS} --sweeps 1e5")] {
        let (sandbox, job) = (Sandbox::new(), format!("{job} --seed 1"));
        let line = format!("{job} --out job --resume --time-limit 0.1s --checkpoint-every 0.03s");
        let mut stops =
            [3, 1, 2].map(|ranks| on_ranks(&sandbox, ranks, &line).output().unwrap().status.code());
        stops.sort();
        assert_eq!(stops[2], Some(75), "{job} was too short to be stopped");
        let [found, whole] =
            [json(&sandbox, 3, "resume job"), sandbox.json(&format!("{job} --out whole"))];
        assert_same_study(&sandbox, [found, whole], "job");
    }
}

/// Three ranks at `job`, once they have saved it, after `signal` has been sent to `rank`.
fn signalled(sandbox: &Sandbox, job: &str, signal: &str, rank: usize) -> Child {
    let line = format!("{job} --sweeps 1e9 --checkpoint-every 0.05s --out job");
    let child =
        started(on_ranks(sandbox, 3, &line), || sandbox.path("job/checkpoint.bin").exists());
    let script = format!("kill -{signal} $(cat pid{rank})");
    assert!(
        Command::new("sh")
            .args(["-c", &script])
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    child
}

#[test]
fn a_signal_to_any_rank_saves_all_and_a_killed_one_leaves_the_last_checkpoint() {
    for (signal, rank, later_ranks) in
        [("TERM", 2, 2), ("USR1", 1, 1), ("INT", 0, 2), ("KILL", 1, 3), ("KILL", 0, 2)]
    {
        let (sandbox, job) = (Sandbox::new(), "quench --size 500 -T 2 --persistence --seed 1");
        let status = signalled(&sandbox, job, signal, rank).wait().unwrap();
        assert!(
            !status.success() && (status.code() == Some(75)) == (signal != "KILL"),
            "{signal}: {status}"
        );
        let sweeps = sandbox.json("render job")["sweeps"].as_u64().unwrap() + 20;
        sandbox.json(&format!("resume job --sweeps {}", sweeps - 10));
        let resumed = json(&sandbox, later_ranks, &format!("resume job --sweeps {sweeps}"));
        assert_eq!(
            results(resumed),
            results(sandbox.json(&format!("{job} --sweeps {sweeps} --out whole")))
        );
        assert_same_files(&sandbox, ["job", "whole"]);
    }
    let sandbox = Sandbox::new();
    assert_eq!(signalled(&sandbox, SCAN, "TERM", 1).wait().unwrap().code(), Some(75));
}

#[test]
fn a_fault_is_reported_once() {
    let (quench, scan) = (
        "quench --size 64 -T 2 --sweeps 9",
        format!("{SCAN} --algorithm metropolis --sweeps 1e9 --out job"),
    );
    let mut cases = vec![
        (format!("{quench} --bogus"), "unexpected argument '--bogus'"),
        (format!("{quench} --order random"), "cannot be split"),
        ("run --size 64 -T 2 --algorithm wolff".into(), "cannot be split"),
        (format!("{quench} --threads $((2 - rank))"), "rank 2 on"),
    ];
    let elsewhere = "--backend gpu --device $((99 * rank))";
    cases.extend(gpu().into_iter().flat_map(|_| {
        [quench, &scan].map(|job| (format!("{job} {elsewhere}"), "there is no device"))
    }));
    for (line, cause) in cases {
        let output = on_ranks(&Sandbox::new(), 3, &line).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.matches(cause).count() == 1, "{line}\n{said}");
    }
}
