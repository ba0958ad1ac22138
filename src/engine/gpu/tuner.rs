//! Finds the fastest shader variant during the first sweeps of a long job.

use super::variant::ShaderVariant;

/// The second variant is tried once the job has spent this many seconds on sweeps, and each further
/// one when it has run four times as long. Compiling them then takes a small share of any job.
const LONG: f64 = 2.0;
/// A batch that takes fewer seconds than this is ignored, since it times the host more than the
/// kernel.
const SHORTEST: f64 = 0.02;
/// The number of batches for which each variant is timed.
const BATCHES: usize = 2;

/// All variants give the same bits, so the trials are ordinary sweeps of the job.
pub(super) struct Tuner {
    /// Each variant with the best rate that it has reached, in sweeps a second.
    rates: Vec<(ShaderVariant, f64)>,
    seconds: f64,
    batches: usize,
}

impl Tuner {
    /// The first of `variants` is used until the job has run long enough for tuning to start.
    pub(super) fn new(variants: impl IntoIterator<Item = ShaderVariant>) -> Self {
        Self {
            rates: variants.into_iter().map(|variant| (variant, 0.0)).collect(),
            seconds: 0.0,
            batches: 0,
        }
    }

    /// The number of the variant that is being timed, if one is.
    fn on_trial(&self) -> Option<usize> {
        let next = self.batches / BATCHES;
        (next < self.rates.len() && self.seconds > LONG * 4f64.powi(next as i32 - 1))
            .then_some(next)
    }

    /// The variant for the next batch.
    pub(super) fn variant(&self) -> ShaderVariant {
        let fastest = || {
            self.rates
                .iter()
                .fold(self.rates[0], |best, &rate| if rate.1 > best.1 { rate } else { best })
        };
        self.on_trial().map_or_else(fastest, |number| self.rates[number]).0
    }

    /// Drops the present variant unless it is the only one, and returns whether it did.
    pub(super) fn discard(&mut self) -> bool {
        let (present, others) = (self.variant(), self.rates.len() > 1);
        self.rates.retain(|rate| !others || rate.0 != present);
        others
    }

    pub(super) fn note(&mut self, sweeps: u64, seconds: f64) {
        if let Some(number) = self.on_trial().filter(|_| seconds > SHORTEST) {
            self.rates[number].1 = self.rates[number].1.max(sweeps as f64 / seconds);
            self.batches += 1;
        }
        self.seconds += seconds;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_job_tries_every_variant_and_keeps_the_fastest() {
        let variants = ShaderVariant::all(true);
        let (mut tuner, mut tried) = (Tuner::new(variants.clone()), Vec::new());
        for _ in 0..10_000 {
            tried.push(tuner.variant());
            tuner.note(if tuner.variant() == variants[2] { 11 } else { 10 }, 0.25);
        }
        let first_batch = |variant| tried.iter().position(|tried| tried == variant).unwrap();
        assert_eq!(Vec::from_iter(variants.iter().map(first_batch))[..4], [0, 9, 33, 129]);
        let others = tried[33..].iter().filter(|&&variant| variant != variants[2]);
        assert_eq!(others.count(), BATCHES * (variants.len() - 3));
    }
}
