//! The example commands of the documentation work as written.

use std::path::Path;

use crate::support::Sandbox;

#[cfg(unix)]
#[test]
fn the_examples_in_the_docs_run() {
    let (root, long) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        std::env::var_os("ISINGLASS_LONG_EXAMPLES").is_some(),
    );
    let binary = Path::new(env!("CARGO_BIN_EXE_isinglass")).parent().unwrap().display();
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.chain([root.join("README.md")]).filter(|page| page.is_file()) {
        for block in std::fs::read_to_string(&page).unwrap().split("```").skip(1).step_by(2) {
            let (language, script) = block.split_once('\n').unwrap();
            // Batch scripts need a scheduler, and `cargo test` would never end.
            if !(language == "sh" || language == "bash" && long) || script.starts_with("#!") {
                continue;
            }
            let lines = script.replace("cargo run --release --", "isinglass");
            let script: Vec<_> = lines.lines().filter(|line| !line.starts_with("cargo")).collect();
            let (sandbox, mut shell) = (Sandbox::new(), std::process::Command::new("sh"));
            shell
                .args(["-ec", &format!("PATH='{binary}':$PATH\n{}", script.join("\n"))])
                .current_dir(sandbox.path(""));
            let output = shell.output().unwrap();
            assert!(
                output.status.success(),
                "{}: {script:?}\n{}",
                page.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            count += 1;
        }
    }
    assert!(count >= 15);
}
