//! Which models have a critical point, where it is, and how slowly finite lattices approach it.

use super::{Boundary, Lattice, LatticeKind, Model, OrderParameter, Randomness};
use crate::error::{Result, invalid};
use crate::message::{COUPLING, FIELD, Message, ORDER_PARAMETER, SIZES, message};

/// Exponents that set the forms of the corrections to scaling.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Universality {
    pub dimension: usize,
    pub nu: f64,
    pub beta_over_nu: f64,
    /// Corrections in the bulk fall as L^−ω. An open boundary adds some in 1 / L.
    pub omega: f64,
    /// The Binder cumulant of the disordered phase: 0 for one component, and 1/3 for two.
    pub hot_binder: f64,
}

impl Lattice {
    /// The shortest side that has bonds along it. Unequal couplings stretch the correlations along
    /// the strong bonds, which has the effect of a shorter side.
    pub(crate) fn shortest_side(&self) -> f64 {
        let side =
            self.sides().iter().filter(|&&side| side > 1).min().map_or(1.0, |&side| side as f64);
        let weights = self
            .bonds()
            .nearest()
            .iter()
            .map(|bond| bond.weight.abs())
            .filter(|&weight| weight > 0.0);
        let ratio = weights.clone().reduce(f64::max).zip(weights.reduce(f64::min));
        side / ratio.map_or(1.0, |(strongest, weakest)| (strongest / weakest).sqrt())
    }

    /// The Ising class of the lattice's dimension, unless it is a chain. A side of 1 adds no dimension.
    pub(crate) fn universality(&self) -> Option<Universality> {
        let dimension = self.sides().iter().filter(|&&side| side > 1).count();
        let (nu, beta_over_nu, omega) = match dimension {
            // The analytic background of χ gives ω = γ/ν.
            2 => (1.0, 0.125, 1.75),
            // η = 0.03627 and ω = 0.832 (Hasenbusch, arXiv:1004.4486), and β/ν = (1 + η) / 2.
            3 => (0.63, 0.518_135, 0.83),
            // Mean-field exponents. A small ω stands in for their logarithmic corrections.
            4 => (0.5, 1.0, 0.3),
            _ => return None,
        };
        Some(Universality { dimension, nu, beta_over_nu, omega, hot_binder: 0.0 })
    }

    /// β_c for a coupling of ±1, with a weight for each direction. It is the root of the exact
    /// condition of Onsager or of Houtappel.
    fn anisotropic_critical_beta(&self) -> Option<f64> {
        let weights = Vec::from_iter(self.bonds().all().iter().map(|bond| bond.weight.abs()));
        let pairs = |[a, b, c]: [f64; 3]| a * b + b * c + c * a;
        let is_ordered = |beta: f64| match (self.kind(), &weights[..]) {
            (LatticeKind::Square, &[x, y]) => {
                Some(libm::sinh(2.0 * beta * x) * libm::sinh(2.0 * beta * y) > 1.0)
            }
            (LatticeKind::Triangular, &[a, b, c]) => {
                Some(pairs([a, b, c].map(|j| libm::exp(-2.0 * beta * j))) < 1.0)
            }
            (LatticeKind::Honeycomb, &[a, b, c]) => {
                Some(pairs([a, b, c].map(|j| libm::tanh(beta * j))) > 1.0)
            }
            _ => None,
        };
        // Couplings that are further apart would leave the condition to rounding.
        let strongest = weights.iter().copied().fold(0.0, f64::max);
        let strong = weights.iter().filter(|&&weight| weight > 1e-8 * strongest).count();
        let needed = if self.kind() == LatticeKind::Honeycomb { 3 } else { 2 };
        (strong >= needed).then_some(())?;
        let (mut hot, mut cold) = (0.0f64, 1e9 / strongest);
        for _ in 0..128 {
            let middle = hot.midpoint(cold);
            *if is_ordered(middle)? { &mut cold } else { &mut hot } = middle;
        }
        Some(cold)
    }
}

impl Model {
    /// β_c of the infinite lattice, where it is known.
    pub fn critical_beta(&self) -> Result<f64> {
        self.validate()?;
        let unknown =
            |why: &str| invalid!("`critical` is not known {why}; give the temperature as a number");
        let lattice = self.lattice().ok_or_else(|| unknown("for a graph"))?;
        let beta = match lattice.kind().critical_beta() {
            None => Err(unknown("for a chain, which has no phase transition")),
            _ if self.disorder.is_some() => Err(unknown("with disorder")),
            _ if self.coupling == 0.0 || self.field != 0.0 => {
                Err(unknown("except with a coupling and no field"))
            }
            _ if self.is_frustrated_in_bulk() => {
                Err(unknown("for a frustrated antiferromagnet, or for competing couplings"))
            }
            Some(beta) if lattice.bonds().couplings.is_none() => Ok(beta),
            Some(_) => {
                lattice.anisotropic_critical_beta().ok_or_else(|| unknown("for these couplings"))
            }
        };
        Ok(beta? / self.coupling.abs())
    }

    /// β_c without the field. Where it is not known, that of the clean lattice with the same Σ |J|.
    pub(super) fn rough_critical_beta(&self, lattice: &Lattice) -> f64 {
        let unbiased = Self { field: 0.0, order_parameter: None, disorder: None, ..self.clone() };
        let spread = self.randomness(Randomness::GaussianJ);
        let known = unbiased.critical_beta().ok().filter(|_| spread == 0.0);
        let undiluted = known.unwrap_or_else(|| {
            let mean =
                self.coupling.abs() * lattice.bonds().strength() / lattice.coordination() as f64;
            lattice.kind().critical_beta().unwrap_or(1.0) / mean.hypot(spread)
        });
        undiluted / self.kept_share()
    }

    /// The class of the transition at which the order parameter sets in, or why there is none.
    pub(crate) fn transition(&self) -> Result<Universality, Message> {
        let lattice = self.lattice().ok_or("a graph has no sizes to scale")?;
        let class = lattice.universality().ok_or("a chain has no phase transition")?;
        let (bonds, order) = (lattice.bonds(), self.order_parameter());
        let is_split =
            bonds.nearest().iter().any(|bond| bond.weight == 0.0) && self.critical_beta().is_err();
        let is_twisted = lattice.boundaries().contains(&Boundary::Antiperiodic);
        match () {
            () if self.coupling == 0.0 => {
                Err(message!("free spins have no phase transition; give a `{COUPLING}`"))
            }
            () if self.disorder.is_some() => {
                Err(message!("the exponents of this disorder are not known"))
            }
            () if is_split => {
                Err(message!("a `{COUPLING}` of 0 may split the lattice into independent parts"))
            }
            () if !self.has_known_phases() => {
                Err(message!("this frustrated model has no known order to scale"))
            }
            () if !self.has_natural_order() => Err(message!(
                "the model does not order in the chosen order parameter; leave out `{ORDER_PARAMETER}`"
            )),
            () if order == OrderParameter::ThreeSublattice && self.field == 0.0 => Err(message!(
                "without a `{FIELD}`, three sublattices order through Kosterlitz–Thouless transitions, which have no ν"
            )),
            () if order == OrderParameter::Stripe && self.stripes_set_in_abruptly(lattice) => {
                Err(message!("these stripes are expected to set in at a transition of first order"))
            }
            () if order == OrderParameter::Uniform && self.field != 0.0 => Err(message!(
                "a ferromagnet in a field has no phase transition; leave out `{FIELD}`"
            )),
            () if self.field.abs() >= bonds.strength() * self.coupling.abs() => {
                Err(message!("so strong a `{FIELD}` leaves no transition"))
            }
            () if !self.fits_its_order() && !is_twisted => Err(message!(
                "the ordered state does not fit a periodic side; use even `{SIZES}`, or multiples of 3 for three sublattices"
            )),
            () if order.is_vector() => Ok(self.vector_class(class)),
            () => Ok(class),
        }
    }

    /// Only the two directions of stripes in a plane are known to order continuously, and on the
    /// square lattice only from |J2| = 0.67 |J| on (Jin et al., arXiv:1110.5874).
    fn stripes_set_in_abruptly(&self, lattice: &Lattice) -> bool {
        let weights = lattice.bonds().couplings.as_ref();
        let is_weak =
            weights.is_some_and(|weights| weights.second.abs() < 0.67 * weights.nearest[0].abs());
        lattice.kind() != LatticeKind::Square || is_weak
    }

    /// Three sublattices order like the three-state Potts model, with ν = 5/6 and ω = 4/5. Stripes
    /// have exponents that vary with the couplings, around these, and slower corrections.
    fn vector_class(&self, ising: Universality) -> Universality {
        let is_stripe = self.order_parameter() == OrderParameter::Stripe;
        Universality {
            nu: ising.nu * 5.0 / 6.0,
            omega: ising.omega.min(if is_stripe { 0.5 } else { 0.8 }),
            hot_binder: 1.0 / 3.0,
            ..ising
        }
    }
}
