//! One lattice on several ranks. Rank 0 runs the job as usual, on an engine that passes each call on to all slabs,
//! and adds up their answers. So no other rank has a clock, a file or a decision of its own.

mod holder;
mod orders;
mod server;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_bytes::ByteBuf;

use self::holder::Holder;
use self::orders::Order;
pub(crate) use self::server::SlabServer;
use super::copies::{Copies, Target};
use super::cut::Cut;
use super::hardware::Placement;
use super::ranges::overlap;
use super::{Batch, Course, Engine, Setup, Sums, Survey, Window};
use crate::error::Result;
use crate::model::Layers;
use crate::ranks::{Channel, Fault, Ranks, encode};

pub(super) struct Spread {
    ranks: Ranks,
    /// A job may have several at a time.
    number: usize,
    /// For each slab, the packed words among which its sites lie.
    words: Vec<Range<usize>>,
    own: Holder,
}

impl Spread {
    /// Fails with the error of the first rank that cannot hold its slab.
    pub(super) fn open(
        setup: &Setup,
        placement: &Placement,
        (ranks, cut): &(Ranks, Cut),
    ) -> Result<Self> {
        static OPENED: AtomicUsize = AtomicUsize::new(0);
        let (number, post, others) =
            (OPENED.fetch_add(1, Ordering::Relaxed), ranks.post(), 1..cut.slabs);
        let open = (number, Order::Open(setup.clone().into(), placement.backend));
        others.clone().for_each(|rank| post.send(Channel::Orders, rank, &open));
        let own = Holder::new(setup, placement);
        let faults =
            others.clone().map(|rank| post.receive::<Option<Fault>>(Channel::Answers, rank));
        let fault = faults.fold(None, Option::or);
        let own = own.and_then(|own| fault.map_or(Ok(own), |fault| Err(fault.into())));
        let own = own.inspect_err(|_| close(ranks, number, others))?;
        let words = (0..cut.slabs).map(|rank| own.packed_words(rank)).collect();
        Ok(Self { ranks: ranks.clone(), number, words, own })
    }

    /// Gives each of some slabs its order, and returns their answers.
    fn ask_each(&mut self, orders: Vec<(usize, Order)>) -> Vec<Vec<u64>> {
        let (post, others) = (self.ranks.post(), orders.iter().filter(|(rank, _)| *rank > 0));
        let sent =
            Vec::from_iter(others.map(|(rank, order)| (*rank, encode(&(self.number, order)))));
        post.send_bytes(
            Channel::Orders,
            &Vec::from_iter(sent.iter().map(|(rank, bytes)| (*rank, &bytes[..]))),
        );
        let answer = |(rank, order)| match rank {
            0 => self.ranks.or_abort(self.own.obey(order)),
            _ => post.receive_words(Channel::Answers, rank),
        };
        orders.into_iter().map(answer).collect()
    }

    /// Gives all slabs one order, and returns the sum of their answers.
    fn ask(&mut self, order: Order) -> Vec<u64> {
        let answers =
            self.ask_each((0..self.words.len()).map(|rank| (rank, order.clone())).collect());
        let add = |mut sum: Vec<u64>, answer: Vec<u64>| {
            sum.iter_mut().zip(answer).for_each(|(sum, own)| *sum = sum.wrapping_add(own));
            sum
        };
        answers.into_iter().reduce(add).unwrap_or_default()
    }

    /// The sums of the `count` tallies that `order` asks for.
    fn ask_sums(&mut self, order: Order, count: usize) -> Vec<Sums> {
        let tallies: Vec<i64> = bytemuck::cast_vec(self.ask(order));
        tallies.chunks(tallies.len() / count).map(|tally| self.own.sums(tally)).collect()
    }

    /// The slabs that have sites among `count` packed words from `first` on, each with its part of those.
    fn holders(&self, first: usize, count: usize) -> Vec<(usize, Range<usize>)> {
        let parts = self.words.iter().map(|own| overlap(own, &(first..first + count)));
        parts.enumerate().filter(|(_, words)| !words.is_empty()).collect()
    }
}

fn close(ranks: &Ranks, number: usize, others: Range<usize>) {
    for rank in others {
        ranks.post().send(Channel::Orders, rank, &(number, Order::Close));
        ranks.post().receive_words(Channel::Answers, rank);
    }
}

impl Drop for Spread {
    fn drop(&mut self) {
        // After a panic the others may be waiting for this rank.
        if !std::thread::panicking() {
            close(&self.ranks, self.number, 1..self.words.len());
        }
    }
}

impl Engine for Spread {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let mut series = Vec::new();
        for course in courses {
            let sums =
                self.ask_sums(Order::Advance(course.into()), course.replicas.len() * course.rows());
            series.extend(sums.chunks(course.rows()).map(<[Sums]>::to_vec));
        }
        Ok(Box::new(series))
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        Ok(self.ask_sums(Order::Measure(replicas.clone()), replicas.len()))
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let holders = self.holders(first, words.len());
        let orders = holders
            .iter()
            .map(|(rank, words)| (*rank, Order::Read { replica, words: words.clone() }));
        words.fill(0);
        for (answer, (_, held)) in self.ask_each(orders.collect()).into_iter().zip(holders) {
            words[held.start - first..].iter_mut().zip(answer).for_each(|(word, own)| *word |= own);
        }
        Ok(())
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        let orders = self.holders(first, words.len()).into_iter().map(|(rank, held)| {
            let bytes =
                ByteBuf::from(bytemuck::cast_slice(&words[held.start - first..held.end - first]));
            (rank, Order::Write { replica, first: held.start, bytes })
        });
        self.ask_each(orders.collect());
        Ok(())
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        Ok(self.ask(Order::CountLayers { axis: layers.axis, shift: layers.shift, replicas }))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        Ok(Some(Box::new(self)))
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        Ok(self.own.has_rows().then(|| self.ask(Order::CountPairs(survey.clone()))))
    }

    fn block_sums(&mut self, window: &Window) -> Result<Option<Vec<u32>>> {
        let sums = self.ask(Order::SumBlocks(*window));
        Ok((!sums.is_empty()).then(|| sums.into_iter().map(|sum| sum as u32).collect()))
    }
}

impl Copies for &mut Spread {
    fn add_copy(&mut self) -> Result<()> {
        self.ask(Order::AddCopy);
        Ok(())
    }

    fn xor(&mut self, copy: usize, target: Target) -> Result<()> {
        self.ask(Order::Xor(copy, target));
        Ok(())
    }

    fn watch_flips(&mut self) -> Result<()> {
        self.ask(Order::WatchFlips);
        Ok(())
    }
}
