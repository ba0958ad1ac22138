//! Means and variances that can be merged without losing digits.

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// The count, mean and spread of some values. Adding two pools their values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub count: f64,
    pub mean: f64,
    /// Σ (x − mean)². Exactly 0 if all values are equal.
    pub squares: f64,
}

impl Moments {
    pub(crate) fn of(values: &[f64]) -> Self {
        let Some(&first) = values.first() else { return Self::default() };
        let count = values.len() as f64;
        let mean = first + values.iter().map(|x| x - first).sum::<f64>() / count;
        Self { count, mean, squares: values.iter().map(|x| (x - mean).powi(2)).sum() }
    }

    /// `count` copies of one value.
    pub(crate) fn repeated(value: f64, count: f64) -> Self {
        Self { count, mean: value, squares: 0.0 }
    }

    /// The same distribution with `count` values.
    pub(crate) fn scaled_to(self, count: f64) -> Self {
        Self { count, squares: self.variance() * count, ..self }
    }

    /// Whether the values differ by no more than rounding.
    pub(crate) fn is_constant(self) -> bool {
        self.squares <= self.count * (1e-14 * self.mean).powi(2)
    }

    /// ⟨x²⟩ − ⟨x⟩².
    pub(crate) fn variance(self) -> f64 {
        self.squares / self.count
    }

    /// The unbiased variance of independent values.
    pub(crate) fn sample_variance(self) -> f64 {
        self.squares / (self.count - 1.0)
    }
}

impl Add for Moments {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.count == 0.0 {
            return other;
        }
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let weight = other.count / count;
        let squares = self.squares + other.squares + gap * gap * self.count * weight;
        Self { count, mean: self.mean + gap * weight, squares }
    }
}

impl Sum for Moments {
    fn sum<I: Iterator<Item = Self>>(moments: I) -> Self {
        moments.fold(Self::default(), Add::add)
    }
}
