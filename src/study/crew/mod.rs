//! A study on several ranks. Each has a *hand*, which runs the same job with only the tasks that it has been given.
//! The job of rank 0 does no work itself: it hands tasks out as hands come free, and collects the results.

mod contract;
mod hand;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_bytes::ByteBuf;

pub(super) use self::contract::Divisible;
use self::contract::{Report, Word, pack, unpack};
pub(super) use self::hand::work;
use crate::engine::Hardware;
use crate::error::Result;
use crate::job::{Background, Writer};
use crate::ranks::{Channel, Ranks, wait_for};

pub(super) struct Crew {
    ranks: Ranks,
    /// The tasks that no hand has had.
    queue: VecDeque<usize>,
    hands: Vec<Hand>,
    own_hand: Background<()>,
}

/// What rank 0 knows of a hand. See [`Report`].
#[derive(Clone, Default)]
struct Hand {
    held: usize,
    wanted: usize,
    is_waiting: bool,
    is_paused: bool,
}

/// A job that has a crew from its first step on, if it has several ranks.
pub(super) trait Crewed: Divisible {
    fn crew(&mut self) -> &mut Option<Crew>;

    /// The [step](crate::Job::step) of such a job.
    fn lead(&mut self, ranks: &Ranks, hardware: &Hardware, duration: Duration) -> Result<()> {
        let mut crew = self.crew().take().map_or_else(|| Crew::start(self, ranks, hardware), Ok)?;
        crew.lead(self, duration)?;
        *self.crew() = (!self.is_finished()).then_some(crew);
        Ok(())
    }

    /// Brings the states of all tasks here. The hands wait until the next step.
    fn recall(&mut self) -> Result<()> {
        let Some(mut crew) = self.crew().take() else { return Ok(()) };
        crew.pause(self).map(|()| *self.crew() = Some(crew))
    }
}

impl Crew {
    /// Sets the other `ranks` to `job`, and a thread of this one.
    fn start<J: Divisible>(job: &J, ranks: &Ranks, hardware: &Hardware) -> Result<Self> {
        let brief = ByteBuf::from(Writer::into_bytes(|writer| job.brief(writer))?);
        let (own, own_brief, hardware) = (ranks.clone(), brief.to_vec(), hardware.clone());
        let own_hand =
            Background::start(rayon::current_num_threads(), Default::default(), move || {
                own.or_abort(work::<J>(own.post(), own_brief, &hardware));
                Ok(())
            })?;
        (1..ranks.count())
            .for_each(|rank| ranks.post().send(Channel::Tasks, rank, &(J::KIND, &brief)));
        let hands = vec![Hand::default(); ranks.count()];
        Ok(Self { ranks: ranks.clone(), queue: job.tasks().into(), hands, own_hand })
    }

    /// Keeps the hands at work for `duration`, or until `job` has all its results.
    fn lead(&mut self, job: &mut impl Divisible, duration: Duration) -> Result<()> {
        let started = Instant::now();
        (0..self.hands.len()).try_for_each(|rank| self.deal(job, rank))?;
        while !job.is_finished() && started.elapsed() < duration {
            let report = wait_for(|| {
                self.poll().map(Some).or((started.elapsed() >= duration).then_some(None))
            });
            let Some((rank, report)) = report else { break };
            self.take(job, rank, report)?;
            self.deal(job, rank)?;
        }
        Ok(())
    }

    /// Stops the hands until the next [`Self::lead`], and gives `job` the states of their tasks.
    fn pause(&mut self, job: &mut impl Divisible) -> Result<()> {
        for (rank, _) in self.hands.iter().enumerate().filter(|(_, hand)| !hand.is_paused) {
            self.ranks.post().send(Channel::Tasks, rank, &Word::<()>::Pause);
        }
        // All answers are read in any case, so that none is taken for that to a later word.
        let mut taken = Ok(());
        while !self.hands.iter().all(|hand| hand.is_paused) {
            let (rank, report) = wait_for(|| self.poll());
            taken = taken.and(self.take(job, rank, report));
        }
        taken
    }

    fn poll<S: DeserializeOwned>(&mut self) -> Option<(usize, Report<S>)> {
        // This passes on a panic.
        _ = self.own_hand.wait(Duration::ZERO);
        self.ranks.post().poll(Channel::Reports, None)
    }

    fn take<J: Divisible>(
        &mut self,
        job: &mut J,
        rank: usize,
        report: Report<J::State>,
    ) -> Result<()> {
        let Report { results, held, wanted, paused } = report;
        self.hands[rank] = Hand { held, wanted, is_waiting: true, is_paused: paused.is_some() };
        job.take_in(&mut results.into_vec().into())?;
        paused.map_or(Ok(()), |parcel| unpack(job, parcel))
    }

    /// Sets a hand that is waiting to work, if there is any for it.
    fn deal(&mut self, job: &mut impl Divisible, rank: usize) -> Result<()> {
        let (Hand { held, wanted, is_waiting, .. }, ranks) =
            (self.hands[rank].clone(), self.hands.len());
        if !is_waiting {
            return Ok(());
        }
        let unfinished = self.queue.len() + self.hands.iter().map(|hand| hand.held).sum::<usize>();
        let room =
            match self.queue.front().map(|&next| job.flight(next, ranks)).transpose()?.flatten() {
                // A GPU would leave new tasks lying until it had done those that it has.
                Some(flight) => flight * usize::from(held == 0),
                None => wanted.min(unfinished.div_ceil(ranks)).saturating_sub(held),
            };
        let dealt = room.min(self.queue.len());
        if held + dealt > 0 {
            let word = Word::Work(pack(job, self.queue.drain(..dealt))?);
            self.ranks.post().send(Channel::Tasks, rank, &word);
            self.hands[rank] = Hand { held: held + dealt, ..Hand::default() };
        }
        Ok(())
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let post = self.ranks.post();
        for rank in 0..self.hands.len() {
            post.send(Channel::Tasks, rank, &Word::<()>::End);
        }
        for rank in 0..self.hands.len() {
            while post.receive::<Report<IgnoredAny>>(Channel::Reports, rank).paused.is_none() {}
        }
        _ = self.own_hand.wait(Duration::MAX);
    }
}
