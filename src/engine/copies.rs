//! Copies of the spins that stay where the spins are, for comparing them with an earlier time.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// While flips are watched, the first copy is up where a spin has flipped, and the second holds the spins
/// as they were before.
pub(super) const FLIPPED: usize = 0;
pub(super) const UNFLIPPED: usize = 1;
/// The words that one thread marks at a time.
const SHARE: usize = 1 << 16;

/// Which of the spins and a copy is changed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Target {
    Spins,
    Copy,
}

/// An engine's numbered copies of all its replicas. Copying, swapping and comparing are all made
/// of [`Self::xor`].
pub(crate) trait Copies {
    /// Adds a copy with all spins down.
    fn add_copy(&mut self) -> Result<()>;

    /// Sets `target` up where the spins and `copy` differ, and down elsewhere.
    fn xor(&mut self, copy: usize, target: Target) -> Result<()>;

    /// From now on, marks every flip in the copy [`FLIPPED`].
    fn watch_flips(&mut self) -> Result<()>;
}

/// A word of packed spins, or one spin as ±1.
pub(super) trait Spins: Copy + Send + Sync {
    const DOWN: Self;

    fn xor(self, other: Self) -> Self;

    fn or(self, other: Self) -> Self;
}

impl Spins for u32 {
    const DOWN: Self = 0;

    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    fn or(self, other: Self) -> Self {
        self | other
    }
}

impl Spins for i8 {
    const DOWN: Self = -1;

    fn xor(self, other: Self) -> Self {
        -(self * other)
    }

    fn or(self, other: Self) -> Self {
        self.max(other)
    }
}

/// The copies of an engine on the host. Its spins are some *stores*: replicas, or groups of them.
pub(super) struct Kept<T> {
    stores: usize,
    /// The length of one store.
    length: usize,
    copies: Vec<Vec<T>>,
    pub is_watching: bool,
}

/// Those with the engine's stores.
pub(super) struct OnHost<'a, T>(pub &'a mut Kept<T>, pub Vec<&'a mut [T]>);

impl<T: Spins> Copies for OnHost<'_, T> {
    fn add_copy(&mut self) -> Result<()> {
        self.0.copies.push(vec![T::DOWN; self.0.stores * self.0.length]);
        Ok(())
    }

    fn xor(&mut self, copy: usize, target: Target) -> Result<()> {
        let Self(kept, stores) = self;
        for (spins, copy) in stores.iter_mut().zip(kept.copies[copy].chunks_mut(kept.length)) {
            let spins = &mut **spins;
            let (changed, other) =
                if target == Target::Spins { (spins, copy) } else { (copy, spins) };
            changed.iter_mut().zip(other).for_each(|(own, other)| *own = own.xor(*other));
        }
        Ok(())
    }

    fn watch_flips(&mut self) -> Result<()> {
        self.0.is_watching = true;
        Ok(())
    }
}

/// The flips of one store. Both are empty unless those are watched.
pub(super) struct Flips<'a, T> {
    pub flipped: &'a mut [T],
    unflipped: &'a [T],
}

impl<T: Spins> Kept<T> {
    pub(super) fn new(stores: usize, length: usize) -> Self {
        Self { stores, length, copies: Vec::new(), is_watching: false }
    }

    pub(super) fn flips_of(&mut self, store: usize) -> Flips<'_, T> {
        let own = store * self.length..(store + 1) * self.length;
        match &mut self.copies[..] {
            [flipped, unflipped, ..] if self.is_watching => {
                Flips { flipped: &mut flipped[own.clone()], unflipped: &unflipped[own] }
            }
            _ => Flips { flipped: &mut [], unflipped: &[] },
        }
    }

    /// Those of each store in turn.
    pub(super) fn flips(&mut self) -> impl Iterator<Item = Flips<'_, T>> {
        let (flipped, unflipped): (&mut [T], &[T]) = match &mut self.copies[..] {
            [flipped, unflipped, ..] if self.is_watching => (flipped, unflipped),
            _ => Default::default(),
        };
        let mut both = flipped.chunks_mut(self.length).zip(unflipped.chunks(self.length));
        (0..self.stores).map(move |_| {
            let (flipped, unflipped) = both.next().unwrap_or_default();
            Flips { flipped, unflipped }
        })
    }
}

/// Sets `site` up in `flipped` if it `has_flipped`, and if flips are watched.
#[inline(always)]
pub(super) fn mark_site(flipped: &mut [i8], site: usize, has_flipped: bool) {
    if let Some(mark) = flipped.get_mut(site) {
        *mark = mark.or(2 * i8::from(has_flipped) - 1);
    }
}

impl<T: Spins> Flips<'_, T> {
    /// Marks the `spins` that have flipped, which are the store's from `first` on. None may have flipped
    /// twice since the last call.
    #[inline]
    pub(super) fn mark(&mut self, first: usize, spins: &[T]) {
        let mark = |(flipped, (unflipped, spins)): (&mut [T], (&[T], &[T]))| {
            for (flipped, (&before, &now)) in flipped.iter_mut().zip(unflipped.iter().zip(spins)) {
                *flipped = flipped.or(before.xor(now));
            }
        };
        if self.flipped.is_empty() {
            return;
        }
        let (flipped, unflipped) = (&mut self.flipped[first..], &self.unflipped[first..]);
        if spins.len() <= SHARE {
            return mark((flipped, (unflipped, spins)));
        }
        let others = unflipped.par_chunks(SHARE).zip(spins.par_chunks(SHARE));
        flipped.par_chunks_mut(SHARE).zip(others).for_each(mark);
    }
}
