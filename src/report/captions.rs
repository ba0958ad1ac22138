//! What a report says under each figure.

/// Names of figures with their captions, in the order of a report.
pub(super) type Captions = &'static [(&'static str, &'static str)];

pub(super) const EQUILIBRIUM: Captions = &[
    (
        "trace",
        "The first chains against time. In equilibrium they overlap, and show no drift after the burn-in.",
    ),
    ("autocorrelation", "How long a chain remembers its state. The area under ρ(t) is τ_int."),
    (
        "distribution",
        "The probability densities of the order parameter, unless it is fixed, and of the energy per site, pooled over the chains.",
    ),
];

const SCAN: Captions = &[
    (
        "binder",
        "The Binder cumulant of each size. Where there is a transition the curves cross near T_c, which a dotted line marks once it is found. Points are runs, and lines are reweighted between them.",
    ),
    (
        "collapse",
        "The same data in the variables of finite-size scaling, with the exponents stated above each panel. Near T_c all sizes should fall on one curve.",
    ),
    (
        "distribution",
        "The probability densities of the order parameter and of the energy per site, for the largest size.",
    ),
];

const SLOWING: Captions = &[(
    "autocorrelation",
    "The autocorrelation of the order parameter against the lag, in units of each size's own τ_int. A straight line is an exponential decay.",
)];

pub(super) const SAMPLES: Captions = &[
    (
        "binder",
        "The Binder cumulant of each size. Where there is a transition the curves cross near T_c, which a dotted line marks once it is found. Lines only join the points.",
    ),
    (
        "distribution",
        "The probability density of the overlap q between two chains of one sample. Two peaks show order, and weight between them shows many competing states.",
    ),
];

pub(super) const QUENCH: Captions = &[
    (
        "growth",
        "The domain size against time, on logarithmic axes. Where there is a line, it is the fit of ℓ ∝ t^n, over the times that it spans.",
    ),
    (
        "relaxation",
        "The decay of the order parameter at the critical point, on logarithmic axes. Where there is a line, it is the fit of m ∝ t^(−β/νz).",
    ),
    (
        "hysteresis",
        "The magnetisation against the field, over the first cycles. The area of the loop is the work done on a site in one cycle.",
    ),
    ("first_passage", "The share of the chains that have not yet reached the given magnetisation."),
    ("trace", "The averages over the chains against time."),
    ("correlation", "The equal-time correlation C(r, t) = ⟨s(x) s(x + r)⟩ at several times."),
    (
        "collapse",
        "The same against r / ℓ. If the pattern changes only in scale, all times fall on one curve.",
    ),
    (
        "structure_factor",
        "The structure factor at several times, and the same scaled by the domain size ℓ.",
    ),
    (
        "ageing",
        "The correlation between the spins at time t and at the waiting time t_w. Under simple ageing the curves agree against t / t_w.",
    ),
    (
        "persistence",
        "The share of the spins that have never flipped. Where there is a line, it is the fit of P ∝ t^−θ.",
    ),
];

/// Those of figures that mean the same in every report.
const COMMON: Captions = &[
    (
        "tau",
        "Autocorrelation times against size, on logarithmic axes. The slope of a line is the effective z, and the legend gives its limit for large sizes. Any crosses are points that have not converged.",
    ),
    (
        "cost",
        "Independent samples gained in a second of one thread. The highest curve is the best algorithm at that size.",
    ),
    (
        "correlation_length",
        "The second-moment correlation length over the side of the lattice. Where there is a transition, the curves of different sizes cross near T_c.",
    ),
    (
        "overlap",
        "The mean squared overlap between two chains of one sample, and the overlap of their bonds.",
    ),
    (
        "magnetization",
        "The mean modulus of the order parameter. Any dashed curve is Yang's exact result for the infinite lattice.",
    ),
    (
        "susceptibility",
        "The susceptibility χ = β N (⟨m²⟩ − ⟨|m|⟩²). Near a transition its peak grows with the size.",
    ),
    (
        "energy",
        "The energy per site. Any dashed curves are Kaufman's exact results for the same sizes.",
    ),
    (
        "specific_heat",
        "The specific heat per site. Any dashed curves are Kaufman's exact results for the same sizes.",
    ),
    (
        "free_energy",
        "The free energy and the entropy per site, from the integral of the energy over β.",
    ),
    (
        "order_distribution",
        "The probability densities of the order parameter and of the energy per site, pooled over all that was simulated.",
    ),
    (
        "distribution_collapse",
        "The density of the order parameter in units of its root mean square, at the temperature nearest to T_c. At T_c it is the same for all sizes.",
    ),
    (
        "correlation",
        "The correlation G(r) between spins at a distance r. On the logarithmic axis it is shown until it is lost in the noise.",
    ),
    ("structure_factor", "The structure factor S(k), which is the Fourier transform of G(r)."),
    (
        "tempering",
        "The share of the exchanges between neighbouring temperatures that were accepted. A rate near 0 would cut the ladder in two.",
    ),
];

/// The subject and the captions of a scan, or else of a study of slowing down.
pub(super) fn of_study(is_scan: bool) -> (&'static str, Captions) {
    if is_scan { ("Scan in temperature", SCAN) } else { ("Critical slowing down", SLOWING) }
}

/// With its place among all captions. A report's `own` come first.
pub(super) fn caption(own: Captions, name: &str) -> (usize, &'static str) {
    let mut all = own.iter().chain(COMMON).enumerate();
    all.find(|found| found.1.0 == name).map_or((usize::MAX, ""), |(place, found)| (place, found.1))
}
