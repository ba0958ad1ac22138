//! An option of a study does what it says, or is refused.

use crate::support::Sandbox;

const SCAN: &str = "scan --size 4 --temperatures 2,3 --sweeps 50 --seed 1";

#[test]
fn a_study_refuses_the_options_that_it_would_ignore() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{SCAN} --out scan"));
    for command in [SCAN, "slowing --sizes 4,8", "render scan"] {
        for option in [
            "--npy",
            "--crop 2x2",
            "--pixels 2",
            "--magnify 2",
            "--slice 0",
            "--staggered",
            "--colours red,blue",
        ] {
            sandbox.refuses(&format!("{command} {option}"), option.split(' ').next().unwrap());
        }
    }
    for (option, user) in [
        ("--ties half", "metropolis"),
        ("--magnetization 0", "kawasaki"),
        ("--order checkerboard", "glauber"),
    ] {
        sandbox.refuses(&format!("slowing --sizes 4,8 --algorithms wolff {option}"), user);
    }
    sandbox.refuses(&format!("{SCAN} --algorithm swendsen-wang --order random"), "glauber");
    assert!(!sandbox.output("scan --help", 0)[0].contains("--npy"));
}

#[test]
fn slowing_follows_auto_and_merge_keeps_the_colours_of_its_shares() {
    let sandbox = Sandbox::new();
    let slowing = sandbox.json("slowing --size 8 --algorithm auto --max-sweeps 200");
    assert_eq!(slowing["points"][0]["algorithm"], "swendsen-wang");
    let job = format!("{SCAN} --snapshots --colours red,blue");
    for (out, share) in [("whole", ""), ("a", "--shard 0/2"), ("b", "--shard 1/2")] {
        sandbox.json(&format!("{job} --out {out} {share}"));
    }
    sandbox.json("merge a b --out merged");
    let [merged, whole] = ["merged", "whole"]
        .map(|out| image::open(sandbox.path(&format!("{out}/strip.png"))).unwrap().into_rgb8());
    assert!(merged == whole);
}

#[test]
fn a_grid_that_falls_to_zero_ends_there() {
    for grid in ["0.1:0:4", "0.7:0:4"] {
        let scan = Sandbox::new().json(&format!("scan --size 4 --betas {grid} --sweeps 100"));
        assert_eq!(scan["points"][3]["beta"], 0.0);
    }
}
