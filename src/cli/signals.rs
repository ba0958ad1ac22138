//! The signals that ask a job to save and stop.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use signal_hook::{consts, flag};

/// Has SIGINT, SIGTERM, SIGUSR1 and SIGHUP set `stop`. A second Ctrl-C ends the process at once; a
/// second SIGTERM does not, since schedulers may send several.
pub fn stop_on_signals(stop: &Arc<AtomicBool>) -> Result<()> {
    flag::register_conditional_default(consts::SIGINT, Arc::clone(stop))?;
    flag::register(consts::SIGINT, Arc::clone(stop))?;
    flag::register(consts::SIGTERM, Arc::clone(stop))?;
    #[cfg(unix)]
    {
        flag::register(consts::SIGUSR1, Arc::clone(stop))?;
        if !may_be_under_nohup() {
            flag::register(consts::SIGHUP, Arc::clone(stop))?;
        }
    }
    Ok(())
}

/// `nohup` has SIGHUP ignored, and a handler would undo that. Linux lists the ignored signals.
/// Elsewhere, all that is known without unsafe code is that `nohup` leaves no terminal on stdout.
#[cfg(unix)]
fn may_be_under_nohup() -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask >> (consts::SIGHUP - 1) & 1 == 1,
        None => !std::io::stdout().is_terminal(),
    }
}
