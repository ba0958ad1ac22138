//! Refuses jobs that would not fit in main memory.

use std::path::Path;
use std::sync::LazyLock;

use crate::error::{Result, require};

/// Refuses a job that needs more main memory than is free.
pub(crate) fn require_memory(bytes: u64) -> Result<()> {
    require_memory_for_each(bytes, 1)
}

/// The same for each of some `processes` on this machine.
pub(crate) fn require_memory_for_each(bytes: u64, processes: usize) -> Result<()> {
    require_address_space(bytes)?;
    let bytes = bytes.saturating_mul(processes as u64);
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

/// The limits of `ulimit`, each with the line of `/proc/self/status` that counts towards it.
const LIMITS: [(&str, &str, &str); 2] =
    [("-v", "Max address space", "VmSize:"), ("-d", "Max data size", "VmData:")];
/// For buffers, figures and the stacks of threads.
const HEADROOM: u64 = 32 << 20;

static SET: LazyLock<[Option<u64>; 2]> =
    LazyLock::new(|| LIMITS.map(|(_, name, _)| number_in("/proc/self/limits", name)));

/// The bytes that `ulimit -v` allows this process, if it is set. Only Linux tells.
pub(crate) fn address_space_limit() -> Option<u64> {
    SET[0]
}

/// Beyond a limit of the process an allocation fails, and that aborts.
pub(crate) fn require_address_space(bytes: u64) -> Result<()> {
    if bytes < 1 << 20 {
        return Ok(());
    }
    for (limit, (option, _, usage)) in SET.iter().zip(LIMITS) {
        let Some(limit) = limit else { continue };
        let used = 1024 * number_in("/proc/self/status", usage).unwrap_or(0);
        let free = limit.saturating_sub(used + HEADROOM);
        require!(
            bytes <= free,
            "this job needs {} of memory and `ulimit {option}` leaves {}; raise that limit, or use a smaller lattice, or fewer chains or threads",
            bytes_text(bytes),
            bytes_text(free)
        );
    }
    Ok(())
}

/// The number that follows `name` in a file of Linux. `None` for "unlimited", and elsewhere.
fn number_in(file: &str, name: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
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
