//! Perfect samples: of the critical Ising model, and of a finite chain's invariant law.

use isinglass::{
    ExactSettings, Lattice, MarkovChain, Model, Observable, Regeneration, measured, sample_exactly,
};

fn main() -> isinglass::Result<()> {
    let model = Model::new(Lattice::square(16)?);
    let beta = model.critical_beta()?;
    let energy =
        sample_exactly(&ExactSettings::new(model, beta, 2000, 1))?.observables[&Observable::Energy];
    println!("e = {}, and Kaufman gives {:?}", measured(energy.into()), energy.exact);

    let chain = MarkovChain::new(vec![vec![0.9, 0.1], vec![0.3, 0.7]])?;
    let counts = Regeneration::new(&chain, 100_000)?.counts(100_000, 1)?;
    println!("{counts:?} samples, for the law {:?}", chain.stationary()?);
    Ok(())
}
