//! The processes that share one job through MPI, and the messages between them.

#[cfg(feature = "mpi")]
mod library;
#[cfg(test)]
mod mock;
mod node;
mod post;
mod watch;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::de::IgnoredAny;

#[cfg(test)]
pub(crate) use self::mock::on_ranks;
pub(crate) use self::node::Node;
pub(crate) use self::post::{Post, Spins, encode};
pub(crate) use self::watch::Fault;
use self::watch::Watch;
use self::wire::Wire;
pub(crate) use self::wire::{Channel, wait_for};
use crate::error::{Error, Result};

/// The processes that `mpirun` or `srun` has started, as one of them sees them.
///
/// Rank 0 runs jobs as usual, with these in its [`Hardware`](crate::Hardware). All others call
/// [`serve`](crate::study::serve), and do the share that it gives them.
///
/// ```no_run
/// use isinglass::{Algorithm, Hardware, Lattice, Model, Ranks, Setup, Simulation};
///
/// let ranks = Ranks::join(Default::default(), |fault| {
///     eprintln!("{fault}");
///     1
/// })?;
/// let hardware = Hardware { ranks: Some(ranks.clone()), ..Hardware::default() };
/// if ranks.rank() == 0 {
///     let setup = Setup::new(Model::new(Lattice::square(65_536)?), Algorithm::Glauber, 0.5, 1);
///     println!("{:?}", Simulation::new(&setup, &hardware)?.advance(100, 100)?);
/// } else {
///     isinglass::study::serve(&hardware);
/// }
/// ranks.leave();
/// # Ok::<(), isinglass::Error>(())
/// ```
#[derive(Clone)]
pub struct Ranks {
    joined: Arc<Joined>,
    /// Set for work that this rank does by itself, though on its own share of the machine.
    is_alone: bool,
}

struct Joined {
    post: Post,
    node: Node,
    watch: Watch,
}

impl Ranks {
    /// Starts MPI, which a process can do once. Setting `signalled` on any rank sets the
    /// [`Self::stop_flag`] of rank 0.
    ///
    /// If a rank fails during the work or falls silent, one process calls `on_fault`, and all end with the
    /// exit status that it returns.
    pub fn join(signalled: Arc<AtomicBool>, on_fault: fn(&Error) -> u8) -> Result<Self> {
        Self::over(connect()?, signalled, on_fault)
    }

    fn over(
        wire: Arc<dyn Wire>,
        signalled: Arc<AtomicBool>,
        on_fault: fn(&Error) -> u8,
    ) -> Result<Self> {
        let post = Post(wire);
        let node = Node::find(&post);
        let watch = Watch::start(&post, signalled, on_fault)?;
        Ok(Self { joined: Arc::new(Joined { post, node, watch }), is_alone: false })
    }

    /// The number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.post().rank()
    }

    /// The number of processes.
    pub fn count(&self) -> usize {
        self.post().count()
    }

    /// This rank's share of the cores that it may use.
    pub fn threads(&self) -> usize {
        self.node().threads
    }

    /// For the [`Driver`](crate::Driver) of rank 0.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.joined.watch.stop_flag()
    }

    /// Ends MPI, on the thread that started it. Rank 0 must have dropped its jobs, and thereby releases the
    /// others from [`serve`](crate::study::serve).
    pub fn leave(self) {
        self.joined.watch.end();
        self.post().0.end();
    }

    pub(crate) fn alone(&self) -> Self {
        Self { is_alone: true, ..self.clone() }
    }

    /// Whether there are others with whom to share the work.
    pub(crate) fn are_several(&self) -> bool {
        !self.is_alone && self.count() > 1
    }

    pub(crate) fn post(&self) -> &Post {
        &self.joined.post
    }

    pub(crate) fn node(&self) -> &Node {
        &self.joined.node
    }

    /// Whether rank 0 has left.
    pub(crate) fn is_released(&self) -> bool {
        self.joined.watch.is_released()
    }

    /// In the place of [`serve`](crate::study::serve): ends all ranks with `error` if rank 0 asks for any work.
    pub(crate) fn refuse(&self, error: Error) {
        let is_asked = || {
            [Channel::Orders, Channel::Tasks]
                .iter()
                .any(|&own| self.post().poll::<IgnoredAny>(own, Some(0)).is_some())
        };
        wait_for(|| match is_asked() {
            true => watch::report(self.post(), self.fault(&error)),
            false => self.is_released().then_some(()),
        });
    }

    /// `error` as rank 0 is to report it.
    pub(crate) fn fault(&self, error: &Error) -> Fault {
        Fault::new(self.rank(), &self.node().name, error)
    }

    /// The value of `result`. An error ends all processes, since others may be waiting for this one.
    pub(crate) fn or_abort<T>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| watch::report(self.post(), self.fault(&error)))
    }
}

#[cfg(feature = "mpi")]
fn connect() -> Result<Arc<dyn Wire>> {
    Ok(Arc::new(library::Mpi::start()?))
}

#[cfg(not(feature = "mpi"))]
fn connect() -> Result<Arc<dyn Wire>> {
    Err(crate::error::invalid!(
        "this isinglass was built without MPI. Install an MPI library with its headers, and libclang, \
         and then run `cargo install --locked --features mpi --path .` in the source folder"
    ))
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.count())
    }
}
