//! Reads the pixels of a picture off chain 0.

use super::picture::{Picture, Window};
use super::simulation::Simulation;
use crate::Result;

impl Simulation {
    /// A missing site is halfway between up and down.
    pub(crate) fn picture(&mut self, window: Window) -> Result<Picture> {
        if window.domains {
            return self.domains(window);
        }
        let Some(sums) = self.block_sums(&window)? else {
            return self.picture_of(window, |own, first, words| own.read(0, first, words));
        };
        let columns = window.pixels()[0];
        let level = |(i, &ups): (usize, &u32)| window.level(i % columns, i / columns, ups.into());
        Ok(Picture { window, levels: sums.iter().enumerate().map(level).collect() })
    }

    /// The same for the product of the spins of chains 0 and 1.
    pub(crate) fn overlap_picture(&mut self, window: Window) -> Result<Picture> {
        let mut other = Vec::new();
        self.picture_of(
            Window { staggered: false, domains: false, ..window },
            |own, first, words| {
                other.resize(words.len(), 0);
                own.read(0, first, words)?;
                own.read(1, first, &mut other)?;
                words.iter_mut().zip(&other).for_each(|(word, other)| *word ^= !other);
                Ok(())
            },
        )
    }

    /// The mean of two drawings of what `read` gives: with the missing sites down, and with them up.
    fn picture_of(
        &mut self,
        window: Window,
        mut read: impl FnMut(&mut Self, usize, &mut [u64]) -> Result<()>,
    ) -> Result<Picture> {
        let mut drawings = vec![Vec::new(); 1 + usize::from(!self.vacancies(0).is_empty())];
        for (levels, filling) in drawings.iter_mut().zip([0, !0]) {
            let filled = |own: &mut Self, first, words: &mut [u64]| {
                read(own, first, words)?;
                let vacancies = words.iter_mut().zip(own.vacancies(0).iter().skip(first));
                vacancies.for_each(|(word, vacant)| *word = *word & !vacant | filling & vacant);
                Ok(())
            };
            self.draw_words(&window, filled, |line| {
                levels.extend(line);
                Ok(())
            })?;
        }
        let both = drawings[0].iter().zip(&drawings[drawings.len() - 1]);
        Ok(Picture { window, levels: both.map(|(&a, &b)| u8::midpoint(a, b)).collect() })
    }

    /// Hands the levels of each row of pixels to `sink`, holding only a chunk of the lattice.
    pub(crate) fn draw(
        &mut self,
        window: &Window,
        sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.draw_words(window, |own, first, words| own.read(0, first, words), sink)
    }

    fn draw_words(
        &mut self,
        window: &Window,
        mut read: impl FnMut(&mut Self, usize, &mut [u64]) -> Result<()>,
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (shape, mut line) = (self.setup().model.shape(), Vec::new());
        window.count_ups(
            shape,
            0..window.crop.height,
            |first, words| read(self, first, words),
            |row, ups| {
                line.clear();
                line.extend(
                    ups.iter().enumerate().map(|(column, &ups)| window.level(column, row, ups)),
                );
                sink(&line)
            },
        )
    }
}
