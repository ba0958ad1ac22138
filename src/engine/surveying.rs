//! Counts the unlike pairs of a simulation, whatever layout its engine has.

use super::{Backend, Hardware, Seat, Setup, Simulation, Survey};
use crate::error::Result;
use crate::model::{Algorithm, Boundary, Lattice, LatticeKind, Model, Shape};
use crate::rng::{MAX_SWEEPS, Purpose, Stream};

impl Simulation {
    /// The counts that `survey` asks for.
    pub(crate) fn unlike_pairs(&mut self, survey: &Survey) -> Result<Vec<u64>> {
        if self.seat.is_alone()
            && survey.gauge.is_none()
            && let Some(counts) = self.seat.engine().unlike_pairs(survey)?
        {
            return Ok(counts);
        }
        let mut counts = vec![0; survey.counts()];
        for chain in 0..self.setup.chains {
            let coins =
                Stream::new(self.setup.seed, chain, self.sweeps % MAX_SWEEPS, Purpose::Disorder);
            if self.placement().slabs.is_some() {
                let found =
                    self.in_rows(survey, chain, coins)?.unlike_pairs(&survey.of_one_chain())?;
                survey
                    .counts_of(chain, &mut counts)
                    .iter_mut()
                    .zip(found)
                    .for_each(|(sum, own)| *sum += own);
            } else {
                let words = self.words(chain)?;
                survey.count_packed(chain, &words, (self.vacancies(chain), coins), &mut counts);
            }
        }
        Ok(counts)
    }

    /// The [prepared](Survey::prepare) spins of one chain as a square or a cube of the same shape. That is split over
    /// the ranks by rows, so none has to hold it all.
    fn in_rows(&mut self, survey: &Survey, chain: usize, coins: Stream) -> Result<Self> {
        let Shape { width, height, depth } = survey.shape;
        let lattice = match depth {
            1 => Lattice::new(LatticeKind::Square, &[width, height], Boundary::Open),
            _ => Lattice::new(LatticeKind::Cubic, &[width, height, depth], Boundary::Open),
        };
        let setup =
            Setup { chains: 1, ..Setup::new(Model::new(lattice?), Algorithm::Glauber, 0.0, 0) };
        let hardware =
            Hardware { backend: Backend::Cpu, device: None, ..self.placement().hardware() };
        Self::filled(&setup, Seat::alone(&setup, &hardware)?, 0, |_, first, words| {
            let mut own = vec![0; words.len()];
            self.read(chain, first, &mut own)?;
            let prepared = survey.prepare(first, own.into_iter(), (self.vacancies(chain), coins));
            words.iter_mut().zip(prepared).for_each(|(word, own)| *word = own);
            Ok(())
        })
    }
}
