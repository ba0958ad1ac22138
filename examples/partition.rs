//! A problem of one's own for the annealer: split numbers into two heaps of equal sum.

use isinglass::{Annealer, Budget, Cooling, CoolingShape, Philox, Problem};
use rand::RngExt;

/// Each number carries the sign of its heap.
struct Heaps {
    numbers: Vec<f64>,
    difference: f64,
}

impl Problem for Heaps {
    type Move = usize;
    type State = Vec<f64>;

    fn cost(&self) -> f64 {
        self.difference.abs()
    }

    fn state(&self) -> Vec<f64> {
        self.numbers.clone()
    }

    fn propose(&mut self, generator: &mut Philox) -> (usize, f64) {
        let index = generator.random_range(0..self.numbers.len());
        (index, (self.difference - 2.0 * self.numbers[index]).abs() - self.cost())
    }

    fn accept(&mut self, index: usize) {
        self.difference -= 2.0 * self.numbers[index];
        self.numbers[index] *= -1.0;
    }
}

fn main() -> isinglass::Result<()> {
    let numbers: Vec<f64> = (1..=40).map(|n| f64::from(n * n)).collect();
    let mut heaps = Heaps { difference: numbers.iter().sum(), numbers };
    let cooling = Cooling { from: 1e-3, to: 1.0, shape: CoolingShape::Geometric };
    let found =
        Annealer { cooling, budget: Budget::new(Some(100_000), None), seed: 1 }.run(&mut heaps)?;
    let first: Vec<_> = found.best.iter().filter(|&&number| number > 0.0).collect();
    println!("The heap {first:?} differs from the rest by {}.", found.end.best);
    Ok(())
}
