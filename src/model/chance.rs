//! Probabilities as 64-bit thresholds, the same on every platform.

/// An event happens when a 64-bit uniform is below the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chance {
    Below(u64),
    /// Probability 1. It needs its own variant, since no 64-bit threshold lies above every uniform.
    Certain,
}

impl Chance {
    pub(crate) const NEVER: Self = Self::Below(0);

    /// The threshold ⌊2^64 p⌋, for a probability p of at most about 1/2.
    fn small(p: f64) -> u64 {
        (p * (1u128 << 64) as f64) as u64
    }

    /// The chance that this does not happen. Floating point holds only the smaller of p and 1 − p
    /// accurately, so the larger is always made as the complement of the smaller.
    pub(crate) fn complement(self) -> Self {
        match self {
            Self::NEVER => Self::Certain,
            Self::Certain => Self::NEVER,
            Self::Below(threshold) => Self::Below(!threshold),
        }
    }

    /// 1 / (1 + exp(−x)).
    pub(crate) fn logistic(x: f64) -> Self {
        let smaller = Self::Below(Self::small(1.0 / (1.0 + libm::exp(x.abs()))));
        if x > 0.0 { smaller.complement() } else { smaller }
    }

    /// min(1, exp(−x)).
    pub(crate) fn boltzmann(x: f64) -> Self {
        match x {
            ..=0.0 => Self::Certain,
            ..std::f64::consts::LN_2 => Self::Below(Self::small(-libm::expm1(-x))).complement(),
            _ => Self::Below(Self::small(libm::exp(-x))),
        }
    }

    /// tanh(x), for x ≥ 0.
    pub(crate) fn tanh(x: f64) -> Self {
        match libm::tanh(x) {
            small @ ..0.5 => Self::Below(Self::small(small)),
            _ => Self::Below(Self::small(2.0 / (1.0 + libm::exp(2.0 * x)))).complement(),
        }
    }

    pub(crate) fn halved(self) -> Self {
        match self {
            Self::Below(threshold) => Self::Below(threshold / 2),
            Self::Certain => Self::Below(1 << 63),
        }
    }

    #[inline]
    pub(crate) fn happens(self, uniform: u64) -> bool {
        match self {
            Self::Below(threshold) => uniform < threshold,
            Self::Certain => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_and_the_middle_are_exact() {
        assert_eq!(Chance::logistic(f64::NEG_INFINITY), Chance::NEVER);
        assert_eq!(Chance::logistic(0.0), Chance::Below(1 << 63));
        assert_eq!(Chance::logistic(f64::INFINITY), Chance::Certain);
        assert_eq!(Chance::boltzmann(f64::INFINITY), Chance::NEVER);
        assert_eq!(Chance::boltzmann(-3.0), Chance::Certain);
    }

    #[test]
    fn a_probability_within_1e_17_of_one_keeps_its_complement() {
        // exp(−40) · 2^64 = 78.37.
        assert_eq!(Chance::logistic(-40.0), Chance::Below(78));
        assert_eq!(Chance::logistic(40.0), Chance::Below(!78));
    }
}
