//! The oracle of the lanes: ordered flips and exchanges, one move at a time. It takes from the
//! programme only which moves are made, where their random bits lie, and the formula of a chance.

use super::{digit_planes, uniform};
use crate::engine::copies::mark_site;
use crate::engine::lanes::{Law, Move, Programme};
use crate::engine::{Course, Setup, Sums};
use crate::model::{Link, MAX_SHELLS, VACANT};
use crate::rng::{Purpose, Stream};

pub(crate) struct LanesTwin {
    programme: Programme,
    law: Law,
    /// The words and the moves of each class.
    classes: Vec<(usize, Vec<Move>)>,
    /// Chain c has sample c modulo their number.
    samples: Vec<Sites>,
}

/// The bonds and the sublattice of each site.
struct Sites {
    links: Vec<Vec<Link>>,
    labels: Vec<u8>,
}

impl Sites {
    /// For each shell, the sum of a site's neighbours, apart from its `partner`.
    fn around(&self, spins: &[i8], site: usize, partner: Option<usize>) -> [i8; MAX_SHELLS] {
        let mut sums = [0; MAX_SHELLS];
        for link in
            self.links[site].iter().filter(|link| partner.is_none() || link.end.at != partner)
        {
            sums[link.shell] += spin_at(link, spins);
        }
        sums
    }
}

impl LanesTwin {
    pub(crate) fn new(setup: &Setup) -> Self {
        let (model, programme) = (&setup.model, Programme::new(setup));
        let arrangement = &programme.arrangement;
        let sites = |sample| Sites {
            links: model.links(&programme.shells, sample),
            labels: model.sample_labels(sample),
        };
        Self {
            law: Law::new(setup),
            classes: (0..arrangement.classes())
                .map(|class| (arrangement.class_words(class), arrangement.moves(class)))
                .collect(),
            samples: (0..model.samples()).map(sites).collect(),
            programme,
        }
    }

    /// Returns the number of moves that changed the state.
    pub(super) fn sweep(
        &self,
        (spins, flipped): (&mut [i8], &mut [i8]),
        replica: usize,
        course: &Course,
        sweep: u64,
    ) -> u64 {
        let (group, first_lane) =
            self.programme.seats.of(course.first_chain + replica - course.replicas.start);
        let stream = Stream::new(course.seed, group, sweep, Purpose::Lanes);
        let (conditions, mut first_word, mut changed) = (course.stage(sweep).conditions, 0, 0);
        let (mut classes, sample) = (Vec::new(), &self.samples[replica % self.samples.len()]);
        self.programme.sweep(sweep, &mut classes);
        for (words, moves) in classes.into_iter().map(|class| &self.classes[class]) {
            let digits = Vec::from_iter(
                (first_word..first_word + words).map(|word| digit_planes(stream, word)),
            );
            first_word += words;
            for &Move { site, partner, word, strip } in moves {
                let mut sums = sample.around(spins, site, partner);
                if let Some(partner) = partner {
                    sums.iter_mut()
                        .zip(sample.around(spins, partner, Some(site)))
                        .for_each(|(sum, other)| *sum -= other);
                }
                let chance = self.programme.chance(self.law, conditions, spins[site], &sums);
                let hit = chance.happens(uniform(&digits[word], first_lane + strip));
                let is_movable = sample.labels[site] != VACANT
                    && partner.is_none_or(|partner| spins[partner] != spins[site]);
                if is_movable && hit != (!self.law.flips() && spins[site] > 0) {
                    for end in [site].into_iter().chain(partner) {
                        spins[end] *= -1;
                        mark_site(flipped, end, true);
                    }
                    changed += 1;
                }
            }
        }
        changed
    }

    pub(super) fn sums(&self, spins: &[i8], replica: usize, changed: u64) -> Sums {
        let sample = &self.samples[replica % self.samples.len()];
        let (mut totals, mut bonds) =
            (vec![0; self.programme.sublattices.count()], [0; MAX_SHELLS]);
        for (site, &spin) in spins.iter().enumerate().filter(|own| sample.labels[own.0] != VACANT) {
            totals[usize::from(sample.labels[site])] += i64::from(spin);
            for link in sample.links[site].iter().filter(|link| link.end.at < Some(site)) {
                bonds[link.shell] += i64::from(spin * spin_at(link, spins));
            }
        }
        self.programme.sums(&[&[changed as i64], &totals[..], &bonds].concat())
    }
}

/// The spin at the far end of a bond, times the sign of its coupling.
fn spin_at(Link { end, .. }: &Link, spins: &[i8]) -> i8 {
    end.at.map_or(1, |other| spins[other]) * if end.negated { -1 } else { 1 }
}
