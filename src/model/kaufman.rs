//! The exact solution on a finite torus (Kaufman, Phys. Rev. 76, 1232 (1949)).

use std::f64::consts::{LN_2, PI};
use std::ops::{Add, Mul};

/// Exact equilibrium values, per site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exact {
    /// ⟨H⟩ / N.
    pub energy: f64,
    /// β² var(H) / N.
    pub specific_heat: f64,
    /// (ln Z + β ⟨H⟩) / N.
    pub entropy: f64,
}

/// The energy, specific heat and entropy of the `width` × `height` torus with J = 1 and no field.
///
/// ```
/// let exact = isinglass::kaufman(4, 4, 0.4);
/// assert!((exact.energy + 1.379_116_482_259).abs() < 1e-12);
/// ```
pub fn kaufman(width: usize, height: usize, beta: f64) -> Exact {
    // Outside this range of β the formula loses its digits to cancellation or overflows. There the
    // leading term of the high- or low-temperature expansion is as good as exact.
    const HOT: f64 = 1e-5;
    const COLD: f64 = 20.0;
    if beta < HOT {
        let (hot, ratio) = (kaufman(width, height, HOT), beta / HOT);
        let energy = hot.energy * ratio + 0.0;
        return Exact {
            energy,
            specific_heat: 0.0 - beta * energy,
            entropy: LN_2 + beta * energy / 2.0,
        };
    }
    let sites = width as f64 * height as f64;
    if beta > COLD {
        return Exact { energy: -2.0, specific_heat: 0.0, entropy: LN_2 / sites };
    }
    let log_z = log_partition_function(width.min(height), width.max(height) as f64, beta);
    Exact {
        energy: -log_z.slope / sites,
        specific_heat: (beta * beta * log_z.curvature / sites).max(0.0),
        entropy: (log_z.value - beta * log_z.slope) / sites,
    }
}

/// ln Z, as a sum of four products over the modes of the short side.
fn log_partition_function(modes: usize, length: f64, beta: f64) -> Jet {
    let (sinh, cosh) = ((2.0 * beta).sinh(), (2.0 * beta).cosh());
    let s = Jet { value: sinh, slope: 2.0 * cosh, curvature: 4.0 * sinh };
    // sinh(γ₀ / 2), which passes through 0 at β_c.
    let gap = (s + -1.0) * (s * 2.0).powf(-0.5);
    let sign = 1f64.copysign(gap.value);
    let half_exponent = |mode: usize| {
        let sine = (PI * mode as f64 / (2 * modes) as f64).sin();
        let sinh = if mode == 0 { gap * sign } else { (gap * gap + sine * sine).powf(0.5) };
        sinh.asinh() * length
    };
    // Each of Kaufman's four products is exp(Σ exponents) times a correction. The factors are
    // summed as logarithms, except for that of the zero mode, which can vanish or be negative.
    let zero = Jet::constant(0.0);
    let (mut odd_sum, mut even_excess) = (zero, zero);
    let [mut odd_cosh, mut odd_sinh, mut even_cosh, mut even_sinh] = [zero; 4];
    let mut zero_mode = zero;
    for pair in 0..modes {
        let [even, odd] = [2 * pair, 2 * pair + 1].map(half_exponent);
        let [even_decay, odd_decay] = [even, odd].map(|x| (x * -2.0).exp());
        odd_sum = odd_sum + odd;
        even_excess = even_excess + (even + odd * -1.0);
        odd_cosh = odd_cosh + (odd_decay + 1.0).ln();
        odd_sinh = odd_sinh + (odd_decay * -1.0 + 1.0).ln();
        even_cosh = even_cosh + (even_decay + 1.0).ln();
        if pair == 0 {
            zero_mode = (even_decay * -1.0 + 1.0) * sign;
        } else {
            even_sinh = even_sinh + (even_decay * -1.0 + 1.0).ln();
        }
    }
    let corrections = odd_cosh.exp()
        + odd_sinh.exp()
        + (even_excess + even_cosh).exp()
        + (even_excess + even_sinh).exp() * zero_mode;
    (s * 2.0).ln() * (modes as f64 * length / 2.0) + odd_sum + corrections.ln() + -LN_2
}

/// The value of a function of β with its first two derivatives, for automatic differentiation.
/// Finite differences would lose too many digits.
#[derive(Clone, Copy)]
struct Jet {
    value: f64,
    slope: f64,
    curvature: f64,
}

impl Jet {
    fn constant(value: f64) -> Self {
        Self { value, slope: 0.0, curvature: 0.0 }
    }

    /// The chain rule, given f, f′ and f″ at `self.value`.
    fn then(self, value: f64, first: f64, second: f64) -> Self {
        let curvature = first * self.curvature + second * self.slope * self.slope;
        Self { value, slope: first * self.slope, curvature }
    }

    fn exp(self) -> Self {
        let y = self.value.exp();
        self.then(y, y, y)
    }

    fn ln(self) -> Self {
        let x = self.value;
        self.then(x.ln(), 1.0 / x, -1.0 / (x * x))
    }

    fn powf(self, p: f64) -> Self {
        let (x, y) = (self.value, self.value.powf(p));
        self.then(y, p * y / x, p * (p - 1.0) * y / (x * x))
    }

    fn asinh(self) -> Self {
        let (x, root) = (self.value, self.value.hypot(1.0));
        self.then(x.asinh(), 1.0 / root, -x / root.powi(3))
    }
}

impl From<f64> for Jet {
    fn from(value: f64) -> Self {
        Self::constant(value)
    }
}

impl<T: Into<Jet>> Add<T> for Jet {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self {
            value: self.value + other.value,
            slope: self.slope + other.slope,
            curvature: self.curvature + other.curvature,
        }
    }
}

impl<T: Into<Jet>> Mul<T> for Jet {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let (a, b) = (self, other.into());
        Self {
            value: a.value * b.value,
            slope: a.slope * b.value + a.value * b.slope,
            curvature: a.curvature * b.value + 2.0 * a.slope * b.slope + a.value * b.curvature,
        }
    }
}
