//! Refuses jobs that would not fit in main memory.

use std::path::Path;

use crate::error::{Result, require};

/// Refuses a job that needs more main memory than is free.
pub(crate) fn require_memory(bytes: u64) -> Result<()> {
    // Asking the system takes longer than a small job.
    if bytes < 64 << 20 {
        return Ok(());
    }
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let limit = job_limit().unwrap_or(u64::MAX);
    let free = system.available_memory().min(limit);
    require!(
        bytes <= free || free == 0,
        "this job needs {} of memory and {} is free; use a smaller lattice or fewer chains",
        bytes_text(bytes),
        bytes_text(free)
    );
    Ok(())
}

pub(crate) fn bytes_text(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}

/// The tightest limit of this process's control groups, which is how Slurm and containers set one.
fn job_limit() -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let groups = groups
        .lines()
        .filter_map(|line| line.split_once(":/"))
        .flat_map(|(_, path)| Path::new(path).ancestors());
    let files = groups.flat_map(|group| {
        [("", "memory.max"), ("memory", "memory.limit_in_bytes")]
            .map(|(tree, file)| Path::new("/sys/fs/cgroup").join(tree).join(group).join(file))
    });
    files.filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}
