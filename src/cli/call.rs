//! Runs a command for a program, on threads of its own.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::caller::{Caller, Given, Told};
use super::commands::{self, Cli};
use super::keywords::{library_error, parse};
use crate::error::{Result, invalid};

/// That of a main thread, on which commands otherwise run.
const STACK_BYTES: usize = 8 << 20;

/// A command under way. It leaves the signals and the global threads of the process alone, and so
/// also works after a `fork`.
///
/// ```
/// use isinglass::cli::{Call, Given, Told};
///
/// let arguments = ["run", "--size=8", "--temperature=3", "--seed=1"].map(Into::into);
/// let call = Call::start(&arguments, "an example".into(), Given::default())?;
/// while let Some(told) = call.listen(std::time::Duration::from_millis(100)) {
///     if let Some(Told::Summary(json)) = told {
///         assert!(json.contains(r#""converged": true"#));
///     }
/// }
/// call.finish()?;
/// # Ok::<(), isinglass::Error>(())
/// ```
pub struct Call {
    told: Receiver<Told>,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<Result<()>>,
}

impl Call {
    /// `arguments` begin with the command's name, and `command` is how a report is to quote them.
    pub fn start(arguments: &[OsString], command: String, given: Given) -> Result<Self> {
        let cli: Cli = parse(commands::command(), arguments)?;
        let ((listener, told), stop) = (channel(), Arc::default());
        let program = Some((listener, Arc::clone(&stop)));
        let caller = Caller { json: true, command, given: given.into(), program, ranks: None };
        let no_threads =
            |cause: &dyn std::error::Error| invalid!("no threads could be started: {cause}");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.count());
        let pool = pool.stack_size(STACK_BYTES).build().map_err(|cause| no_threads(&cause))?;
        let work = move || pool.install(|| cli.execute(&caller)).map(drop).map_err(library_error);
        let thread = std::thread::Builder::new().spawn(work).map_err(|cause| no_threads(&cause))?;
        Ok(Self { told, stop, thread })
    }

    /// What the command has to tell within `duration`. `None` once it has ended and all is told.
    pub fn listen(&self, duration: Duration) -> Option<Option<Told>> {
        match self.told.recv_timeout(duration) {
            Ok(told) => Some(Some(told)),
            Err(RecvTimeoutError::Timeout) if !self.thread.is_finished() => Some(None),
            Err(_) => self.told.try_recv().ok().map(Some),
        }
    }

    /// Asks it to save and end.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Waits for its end.
    pub fn finish(self) -> Result<()> {
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
