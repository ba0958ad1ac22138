//! The disorder of a lattice, stored like further copies of its spins.
//!
//! A group's words are its spins, and then one *plane* of as many words for each random property of a
//! site: the sign or the presence of one of its bonds, the sign of its field, or its own presence.

use crate::model::{Lattice, Model, Randomness};

/// The planes that hold the random sign and the presence of one term, if those vary.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Random {
    pub signs: Option<usize>,
    pub presence: Option<usize>,
}

/// The number of the first plane of each kind. Plane 0 is the spins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Planes {
    bond_signs: Option<usize>,
    bond_presence: Option<usize>,
    field_signs: Option<usize>,
    sites: Option<usize>,
    pub count: usize,
}

impl Planes {
    pub(crate) fn new(model: &Model) -> Self {
        let (bonds, mut count) = (model.lattice().map_or(0, |own| own.bonds().of(0).len()), 1);
        let mut add = |is_needed: bool, planes| {
            is_needed.then(|| {
                count += planes;
                count - planes
            })
        };
        let bond_signs = add(model.randomness(Randomness::PmJ) > 0.0, bonds);
        let bond_presence = add(model.kept_share() < 1.0, bonds);
        let field_signs = add(model.has_random_fields(), 1);
        let sites = add(model.has_vacancies(), 1);
        Self { bond_signs, bond_presence, field_signs, sites, count }
    }

    /// For the bond with this `place` among those of its site.
    pub(super) fn bond(self, place: usize) -> Random {
        let [signs, presence] =
            [self.bond_signs, self.bond_presence].map(|first| Some(first? + place));
        Random { signs, presence }
    }

    pub(super) fn field(self) -> Random {
        Random { signs: self.field_signs, presence: self.sites }
    }

    pub(super) fn site(self) -> Random {
        Random { signs: None, presence: self.sites }
    }

    /// All planes after the spins for one sample, as packed words.
    pub(crate) fn of_sample(self, model: &Model, index: usize) -> Vec<Vec<u64>> {
        let Some(lattice) = model.lattice().filter(|_| self.count > 1) else { return Vec::new() };
        let (sample, shape) = (model.sample(index), Lattice::shape(lattice));
        let mut planes = vec![vec![0; shape.words()]; self.count - 1];
        let mut set = |plane: Option<usize>, site: usize, is_set: bool| {
            let Some(plane) = plane.filter(|_| is_set) else { return };
            let (word, bit) = shape.place_of(site);
            planes[plane - 1][word] |= 1 << bit;
        };
        for tie in model.ties() {
            let Some(weight) = sample.weight(&tie) else { continue };
            for (site, place) in [tie.from].into_iter().chain(tie.to).zip(tie.places) {
                set(self.bond(place).signs, site, weight != tie.weight);
                set(self.bond(place).presence, site, true);
            }
        }
        for site in 0..shape.sites() {
            let Some(field) = sample.random_field(site) else { continue };
            set(self.field_signs, site, field < 0.0);
            set(self.sites, site, true);
        }
        planes
    }
}
