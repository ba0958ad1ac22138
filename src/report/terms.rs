//! The terms that a report defines.

/// A text whose presence calls for the term, the term, and its meaning.
const TERMS: &[(&str, &str, &str)] = &[
    (
        "",
        "Errors",
        "One standard deviation, in the last digits: 2.2696(3) is 2.2696 ± 0.0003. A value without one has no error that can be trusted.",
    ),
    (
        "",
        "Units",
        "Energies and temperatures are in the same unit as J and h, with k_B = 1 and β = 1 / T. There are N sites, and a lattice has the side L.",
    ),
    ("sweep", "Sweep", "The unit of time: on average, one attempt to change each spin."),
    ("chain", "Chain", "One simulation of the whole system, with random numbers of its own."),
    (
        "|m|",
        "e, m and c",
        "The energy H / N, the order parameter per site, and the specific heat β² N (⟨e²⟩ − ⟨e⟩²). For a ferromagnet, m = Σ s / N.",
    ),
    (
        "urn-in",
        "Burn-in",
        "The first sweeps of a chain, which still remember its start, and are left out of the averages.",
    ),
    (
        "converge",
        "Converged",
        "The chains agree with each other, and have run long enough for their errors to be known.",
    ),
    (
        "τ_int",
        "τ_int",
        "The integrated autocorrelation time 1/2 + Σ ρ(t), in sweeps. Measurements 2 τ_int apart count as independent.",
    ),
    ("τ_exp", "τ_exp", "The time in which the slowest correlation falls by a factor of 2.718."),
    (
        "ESS",
        "ESS",
        "The effective sample size: the number of independent measurements that would give the same error.",
    ),
    (
        "R-hat",
        "R-hat",
        "The ratio of the spread over all chains to the spread within one. It is close to 1 if they agree.",
    ),
    (
        "Binder",
        "Binder cumulant",
        "U = 1 − ⟨m⁴⟩ / (3 ⟨m²⟩²). It tends to 2/3 in an ordered phase, and at T_c it hardly depends on the size.",
    ),
    (
        "ξ",
        "ξ",
        "The second-moment correlation length, from the structure factor at the two smallest wave vectors.",
    ),
    (
        "ν",
        "ν, γ and β in β/ν",
        "Critical exponents: ξ ∝ |T − T_c|^−ν, χ ∝ |T − T_c|^−γ and m ∝ (T_c − T)^β.",
    ),
    (" z", "z", "The dynamic exponent: at T_c, the time to forget a state grows as L^z."),
    (
        "effective",
        "Effective value",
        "What the sizes or times that were run give, before any extrapolation.",
    ),
    (
        "systematic",
        "Systematic error",
        "What the data leave open about the corrections that were extrapolated away. The quoted error has it and the statistical one, in quadrature.",
    ),
    (
        "ℓ",
        "Domain size ℓ",
        "The distance at which the correlation C(r) has fallen to half its value at short range. It is proportional to a domain's width, and several times smaller.",
    ),
    (" samples", "Sample", "With disorder, one draw of the random bonds, sites or fields."),
    (
        "overlap q",
        "Overlap q",
        "Σ s s′ / N for two independent chains s and s′ of one sample. It is the order parameter of a spin glass.",
    ),
];

pub(super) fn used_in(text: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    TERMS.iter().filter(|own| text.contains(own.0)).map(|own| (own.1, own.2))
}
