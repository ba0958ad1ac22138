//! Metropolis–Hastings with an asymmetric proposal: a Gamma(3) law, sampled by random factors.

use isinglass::{Metropolis, Philox, diagnose, with_error};
use rand::{RngExt, SeedableRng};

fn main() -> isinglass::Result<()> {
    let mut generator = Philox::seed_from_u64(1);
    let mut chain = Metropolis::new(1.0, |&x: &f64| 2.0 * x.ln() - x)?;
    let mut draws = Vec::new();
    for _ in 0..100_000 {
        // For y = x exp(u), q(x | y) / q(y | x) = y / x.
        let u: f64 = generator.random_range(-2.0..2.0);
        chain.step(chain.state() * u.exp(), u, &mut generator)?;
        draws.push(*chain.state());
    }
    let found = diagnose(&[draws])?;
    println!(
        "The mean is {}, and should be 3.",
        with_error(found.mean, found.error.unwrap_or(0.0))
    );
    Ok(())
}
