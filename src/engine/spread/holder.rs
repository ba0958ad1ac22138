//! One rank's slab: it carries out the orders of rank 0, and exchanges spins with the other slabs.

use std::ops::Range;

use super::orders::{Itinerary, Order};
use crate::engine::contract::SlabEngine;
use crate::engine::copies::Copies;
use crate::engine::cut::Cut;
use crate::engine::hardware::Placement;
use crate::engine::path::Path;
use crate::engine::ranges::{overlap, scaled};
use crate::engine::{Setup, Sums, Survey};
use crate::error::Result;
use crate::model::Layers;
use crate::ranks::{Post, Spins};

/// The packed words of all chains that visit another rank at a time, to be paired with its own.
const VISITING_WORDS: usize = if cfg!(test) { 1 << 6 } else { 1 << 19 };

/// Ranges of sheets, each with the rank that it goes to or comes from.
#[derive(Default)]
struct Routes {
    sheets: Vec<Range<usize>>,
    spins: Spins,
}

impl Routes {
    /// Takes these `routes`, and keeps its buffers.
    fn set(&mut self, routes: impl IntoIterator<Item = (usize, Range<usize>)>) {
        (self.spins.ranks, self.sheets) = routes.into_iter().unzip();
        self.spins.words.resize(self.spins.words.len().max(self.sheets.len()), Vec::new());
    }
}

pub(super) struct Holder {
    engine: Box<dyn SlabEngine>,
    setup: Setup,
    cut: Cut,
    post: Post,
    /// The own sheets that lie in the halos of others, and the sheets of its own halos.
    halos: [Routes; 2],
    /// The same for the rows that visit, to be paired.
    visitors: [Routes; 2],
}

impl Holder {
    /// `placement` must have slabs.
    pub(super) fn new(setup: &Setup, placement: &Placement) -> Result<Self> {
        let (ranks, cut) = placement.slabs.as_ref().expect("all ranks cut a lattice alike");
        let (rank, slab) = (ranks.rank(), cut.slab(ranks.rank()));
        let routes = |ends: &dyn Fn(usize) -> [usize; 2]| {
            let of_other = |other| {
                let [owner, user] = ends(other);
                Vec::from_iter(
                    cut.slab(user).within(cut.own(owner)).map(|halo| (other, halo.whole)),
                )
            };
            let mut routes = Routes::default();
            routes.set((0..cut.slabs).filter(|&other| other != rank).flat_map(of_other));
            routes
        };
        Ok(Self {
            engine: placement.slab_engine(setup, (cut.sheets.axis, &slab))?,
            setup: setup.clone(),
            cut: cut.clone(),
            post: ranks.post().clone(),
            halos: [routes(&|other| [rank, other]), routes(&|other| [other, rank])],
            visitors: Default::default(),
        })
    }

    /// Whether a slab is whole rows of the packed lattice. In the lanes it has a part of every strip.
    pub(super) fn has_rows(&self) -> bool {
        matches!(Path::of(&self.setup), Path::Checkerboard(_))
    }

    /// Of the engines that have rows.
    fn rows(&self, sheets: &Range<usize>) -> Range<usize> {
        let (rows, cut) = (self.setup.model.shape().rows(), &self.cut.sheets);
        scaled(sheets, rows / cut.cells * cut.thickness, rows)
    }

    /// The packed words among which the sites of `rank` lie.
    pub(super) fn packed_words(&self, rank: usize) -> Range<usize> {
        let shape = self.setup.model.shape();
        let rows = if self.has_rows() { self.rows(&self.cut.own(rank)) } else { 0..shape.rows() };
        scaled(&rows, shape.row_words(), shape.words())
    }

    pub(super) fn sums(&self, tally: &[i64]) -> Sums {
        self.engine.sums(tally)
    }

    pub(super) fn obey(&mut self, order: Order) -> Result<Vec<u64>> {
        let nothing = |()| Vec::new();
        match order {
            Order::Open(..) | Order::Close => Ok(Vec::new()),
            Order::Advance(itinerary) => self.advance(&itinerary).map(bytemuck::cast_vec),
            Order::Measure(replicas) => {
                self.exchange_halos()?;
                Ok(bytemuck::cast_vec(self.engine.tally_now(replicas)?.concat()))
            }
            Order::Read { replica, words } => {
                let mut found = vec![0; words.len()];
                self.engine.read(replica, words.start, &mut found).map(|()| found)
            }
            Order::Write { replica, first, bytes } => self
                .engine
                .write(replica, first, &bytemuck::pod_collect_to_vec(&bytes))
                .map(nothing),
            Order::CountLayers { axis, shift, replicas } => {
                let mut layers = Layers::across(&self.setup.model, axis, 1);
                layers.shift = shift;
                self.engine.count_layers(&layers, replicas)
            }
            Order::CountPairs(survey) => self.unlike_pairs(&survey),
            Order::SumBlocks(window) => {
                Ok(self.engine.block_sums(&window)?.into_iter().flatten().map(u64::from).collect())
            }
            Order::AddCopy => self.copies()?.add_copy().map(nothing),
            Order::Xor(copy, target) => self.copies()?.xor(copy, target).map(nothing),
            Order::WatchFlips => self.copies()?.watch_flips().map(nothing),
        }
    }

    fn copies(&mut self) -> Result<Box<dyn Copies + '_>> {
        Ok(self.engine.copies()?.expect("local dynamics has a physical time"))
    }

    fn exchange_halos(&mut self) -> Result<()> {
        let mut received = exchange(&mut *self.engine, &self.post, &mut self.halos)?;
        received.try_for_each(|(sheets, words)| self.engine.import(sheets, words))
    }

    /// Returns the tallies of one replica after another. The spins may have been changed before, so it starts
    /// with an exchange.
    fn advance(&mut self, itinerary: &Itinerary) -> Result<Vec<i64>> {
        let mut series = vec![Vec::new(); itinerary.replicas.len()];
        for first in itinerary.sweeps.clone().step_by(self.cut.sweeps as usize) {
            self.exchange_halos()?;
            let sweeps = first..itinerary.sweeps.end.min(first + self.cut.sweeps);
            let tallies = self.engine.tally(&itinerary.leg(&self.setup, sweeps))?;
            series.iter_mut().zip(tallies).for_each(|(series, own)| series.extend(own));
        }
        Ok(series.concat())
    }

    /// A pair is counted where it starts. The rows in which it may end visit that rank, a few at a time.
    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Vec<u64>> {
        let mut counts =
            self.engine.unlike_pairs(survey)?.expect("the engines of rows count pairs");
        let (rank, slabs) = (self.post.rank(), self.cut.slabs);
        let sheet_words = self.rows(&(0..1)).len() * survey.shape.row_words() * self.setup.chains;
        let together = (VISITING_WORDS / sheet_words).max(1);
        let rounds = (self.cut.sheets.full().div_ceil(slabs) + 1).div_ceil(together);
        for (apart, round) in
            (1..slabs).flat_map(|apart| (0..rounds).map(move |round| (apart, round)))
        {
            // The sheets that go to `host` in this round, if any pair needs them.
            let visitor = |host: usize| {
                let own = (host + apart < slabs).then(|| self.cut.own(host + apart))?;
                let first = own.start + round * together;
                let sheets = overlap(&own, &(first..first + together));
                let (starts, ends) = (self.rows(&self.cut.own(host)), self.rows(&sheets));
                let is_reached = |&probe| !survey.leading(probe, &starts, &ends).is_empty();
                survey.probes.iter().any(is_reached).then_some(sheets)
            };
            let (leaving, coming) = (rank.checked_sub(apart).and_then(visitor), visitor(rank));
            self.visitors[0].set(leaving.map(|sheets| (rank - apart, sheets)));
            self.visitors[1].set(coming.map(|sheets| (rank + apart, sheets)));
            for (sheets, words) in exchange(&mut *self.engine, &self.post, &mut self.visitors)? {
                let found = self.engine.unlike_pairs_with(survey, (sheets, words))?;
                counts.iter_mut().zip(found).for_each(|(count, own)| *count += own);
            }
        }
        Ok(counts)
    }
}

/// Sends the sheets of the first routes, and returns those of the second with their words.
fn exchange<'a>(
    engine: &mut dyn SlabEngine,
    post: &Post,
    [sent, received]: &'a mut [Routes; 2],
) -> Result<impl Iterator<Item = (&'a Range<usize>, &'a Vec<u32>)> + use<'a>> {
    sent.spins.words.iter_mut().for_each(Vec::clear);
    engine.export(&sent.sheets, &mut sent.spins.words)?;
    post.swap(&sent.spins, &mut received.spins);
    Ok(received.sheets.iter().zip(&received.spins.words))
}
