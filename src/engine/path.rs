//! Which kernels can run a setup, what they need, and how they split it.

use super::backend::{Backend, Tuning};
use super::cpu::{Clusters, Lanes};
use super::cut::Sheets;
use super::gpu::Kernel;
use super::lanes::Programme;
use super::setup::Setup;
use super::stack::{LANES, Plan};
use crate::error::{Result, invalid};
use crate::message::{ALGORITHM, BACKEND};
use crate::model::{Dynamics, Lattice, Order};

/// For the memory of tempering, before its ladder is known.
pub(super) const USUAL_RUNGS: usize = 64;

/// The family of kernels that a job needs.
pub(super) enum Path<'a> {
    Checkerboard(&'a Lattice),
    Clusters(&'a Lattice),
    /// Ordered flips of any other model with few shells, and ordered exchanges.
    Lanes,
    Tempering,
    /// With what rules out the others.
    General(String),
}

impl<'a> Path<'a> {
    pub(super) fn of(Setup { model, dynamics, .. }: &'a Setup) -> Self {
        let (rows, exchanges) =
            (model.lattice().filter(|_| model.is_packed_in_rows()), dynamics.is_conserving());
        match (dynamics.order(), dynamics, rows) {
            (_, Dynamics::Tempering { .. }, _) => Self::Tempering,
            (Some(Order::Checkerboard), _, Some(lattice))
                if model.has_checkerboard() && !exchanges =>
            {
                Self::Checkerboard(lattice)
            }
            (Some(Order::Checkerboard), ..) if model.shells(exchanges).is_some() => Self::Lanes,
            (Some(Order::Checkerboard), ..) if model.is_gaussian() => {
                Self::General("Gaussian disorder".into())
            }
            (Some(Order::Checkerboard), ..) => {
                Self::General("so many different couplings or neighbours".into())
            }
            (None, Dynamics::SwendsenWang, Some(lattice)) => Self::Clusters(lattice),
            (None, Dynamics::SwendsenWang, None) => {
                Self::General(format!("{dynamics} on anything but a clean chain, square or cube"))
            }
            (Some(Order::Random) | None, ..) => Self::General(dynamics.to_string()),
        }
    }

    /// The GPU's engine for this path, or an error if it has none. Tempering needs none, since it
    /// only hands its stacks over.
    pub(super) fn kernel(&self, setup: &Setup, tuning: &Tuning) -> Result<Option<Kernel>> {
        match *self {
            Self::Checkerboard(lattice) => {
                Ok(Some(Kernel::for_checkerboard(setup, lattice, tuning.slab_bytes)))
            }
            Self::Clusters(_) => Ok(Some(Kernel::for_clusters(tuning.slab_bytes))),
            Self::Lanes => Ok(Some(Kernel::Lanes)),
            Self::Tempering => Ok(None),
            Self::General(ref why) => {
                Err(invalid!("there is no GPU path for {why}; use `{BACKEND} cpu`"))
            }
        }
    }

    /// How the model is sliced for so many `ranks`. A chain or a graph is not, and has `None`.
    pub(super) fn sheets(&self, setup: &Setup, ranks: usize) -> Result<Option<Sheets>> {
        let lattice = setup.model.lattice().filter(|lattice| lattice.dimension() > 1);
        let why = match self {
            Self::Checkerboard(_) => return Ok(lattice.map(Sheets::of_rows)),
            Self::Lanes => {
                return Ok(lattice.map(|lattice| Programme::sheets(setup, lattice, ranks)));
            }
            Self::General(why) if setup.dynamics.algorithm().is_local() => {
                return Err(invalid!(
                    "a lattice cannot be split over ranks with {why}; run it on one"
                ));
            }
            Self::Clusters(_) | Self::Tempering | Self::General(_) => setup.dynamics.algorithm(),
        };
        Err(invalid!(
            "a lattice cannot be split over ranks with {why}, which is not local; run it on one, or use `{ALGORITHM} metropolis`"
        ))
    }

    pub(super) fn cpu_bytes(&self, setup: &Setup, backend: Backend) -> u64 {
        let (shape, chains) = (setup.model.shape(), setup.chains as u64);
        let (sites, running) =
            (shape.sites() as u64, chains.min(rayon::current_num_threads() as u64));
        // Each sample is a graph of its own, off the fast path.
        let graphs = setup.model.disorder.map_or(0, |disorder| {
            disorder.samples as u64 * (16 * sites + 40 * setup.model.bond_count() as u64)
        });
        let spins = match (self, backend) {
            (Self::Checkerboard(_), Backend::Reference) => sites * chains,
            (Self::Lanes, Backend::Reference) => sites * (chains + 1024),
            (Self::Lanes, _) => Lanes::bytes(setup),
            (Self::Tempering, _) => {
                let [shared, each] = Plan::bytes(setup, USUAL_RUNGS);
                shared + each * chains.div_ceil(LANES as u64)
            }
            (Self::Clusters(_), Backend::Reference) => sites * (chains + 64),
            (Self::Checkerboard(_), _) => 8 * shape.words() as u64 * chains,
            (Self::Clusters(_), _) => Clusters::bytes(setup),
            (Self::General(_), _) if setup.dynamics.algorithm().is_local() => sites * (chains + 14),
            (Self::General(_), _) => {
                let summed_fields = if setup.model.has_own_fields() { 8 } else { 0 };
                sites * (chains + 2 + (4 + summed_fields) * running)
            }
        };
        let is_packed =
            matches!(self, Self::Lanes | Self::Tempering) && backend != Backend::Reference;
        spins + if is_packed { 0 } else { graphs }
    }
}
