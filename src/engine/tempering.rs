//! Parallel tempering as the dynamics of ordinary chains. Each chain is a lane of a stack, with a
//! ladder of its own, and shows the coldest rung.

use std::ops::Range;

use super::contract::clear_vacancies;
use super::rungs::{Filling, find_rungs};
use super::stack::{LANES, Ladder, Ladders, Plan, Readings, Stack, State, Tally};
use super::stacker::{Running, Stacker};
use super::{Batch, Course, Engine, Setup, Sums};
use crate::error::{Result, require};
use crate::rng::derived_seed;

pub(super) struct Tempered {
    stacker: Stacker,
    stacks: Vec<Running>,
    /// The missing sites as packed words. A stack lets them flip.
    vacancies: Vec<u64>,
}

/// The plan of the chains of `setup`.
pub(super) fn plan_of(setup: &Setup) -> Result<Plan> {
    let betas = find_rungs(setup, &[setup.protocol.beta], 1, Filling::Free)?;
    Ok(Plan::new(setup, Ladder { exchanges: betas.len() > 1, betas, chains: 1, houdayer: false }))
}

impl Tempered {
    pub(super) fn new(stacker: Stacker) -> Self {
        let Plan { setup, wiring, ladder, .. } = &stacker.plan;
        let stack = |first: usize| {
            let state = State::new(wiring.sites, ladder, derived_seed(setup.seed, &[first as u64]));
            stacker.resume(state, vec![0; LANES.min(setup.chains - first)])
        };
        let stacks = (0..setup.chains).step_by(LANES).map(stack).collect();
        Self { stacks, vacancies: setup.model.sample(0).vacancies(), stacker }
    }
}

/// The sums of the chains of one stack.
struct Series {
    readings: Readings,
    chains: Vec<Vec<Sums>>,
}

impl Series {
    fn new(plan: &Plan, stack: &Stack) -> Self {
        Self { readings: Readings::new(plan, 1), chains: vec![Vec::new(); stack.samples.len()] }
    }

    fn add(&mut self, plan: &Plan, stack: &Stack, tally: &Tally) {
        let (Self { readings, chains }, sites) = (self, plan.wiring.sites as f64);
        for (lane, series) in chains.iter_mut().enumerate() {
            readings.take(plan, &stack.couplings, tally, lane);
            let total = (readings.magnetization[0] * sites).round();
            let energy = match plan.wiring.shells {
                Some(_) => readings.energy[0] * sites,
                None => stack.unrounded_energy(plan.ladder.width(), &plan.wiring, lane),
            };
            // The measurement subtracts the uniform field's share again.
            let weighted = [0.0, -energy - plan.setup.model.field * total];
            let (order, tried) = (readings.order[0] * sites, sites as u64);
            series.push(Sums { bonds: 0, total: total as i64, order, changed: 0, tried, weighted });
        }
    }
}

impl Engine for Tempered {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let (Self { stacker, stacks, .. }, course) = (self, &courses[0]);
        require!(
            courses.len() == 1 && course.stages[0].conditions.beta == stacker.plan.ladder.betas[0],
            "under tempering all chains have the one temperature of their setup"
        );
        let mut flight = Vec::from_iter(stacks.iter_mut().map(|running| {
            running.stack.state.sweeps = course.sweeps.start;
            let series = Series::new(&stacker.plan, &running.stack);
            (running, series)
        }));
        let (end, every) = (course.sweeps.end, course.measure_every);
        stacker.advance(&mut flight, [end, every], |series, stack, tally| {
            series.add(&stacker.plan, stack, tally)
        })?;
        for (running, series) in flight.iter_mut().filter(|_| !end.is_multiple_of(every)) {
            series.add(&stacker.plan, &running.stack, &stacker.count(&running.stack));
        }
        Ok(Box::new(Vec::from_iter(flight.into_iter().flat_map(|(_, series)| series.chains))))
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        let sums = self.stacks.iter().flat_map(|Running { stack, .. }| {
            let mut series = Series::new(&self.stacker.plan, stack);
            series.add(&self.stacker.plan, stack, &self.stacker.count(stack));
            series.chains.concat()
        });
        Ok(sums.skip(replicas.start).take(replicas.len()).collect())
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let shape = self.stacker.plan.setup.model.shape();
        self.stacks[chain / LANES].stack.state.read(shape, [chain % LANES, 0], first, words);
        clear_vacancies(words, first, &self.vacancies);
        Ok(())
    }

    /// Every rung of the chain gets these spins.
    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        let (Plan { setup, ladder, .. }, state) =
            (&self.stacker.plan, &mut self.stacks[chain / LANES].stack.state);
        (0..ladder.rungs())
            .for_each(|rung| state.write(setup.model.shape(), [chain % LANES, rung], first, words));
        Ok(())
    }

    fn ladders(&self) -> Option<Ladders> {
        let states = self.stacks.iter().map(|running| running.stack.state.clone()).collect();
        Some(Ladders { ladder: self.stacker.plan.ladder.clone(), states })
    }

    /// If another release has found another ladder, the hotter rungs start afresh from the coldest.
    fn set_ladders(&mut self, Ladders { ladder, states }: Ladders) {
        let sites = self.stacker.plan.wiring.sites;
        if ladder == self.stacker.plan.ladder
            && states.iter().all(|state| state.fits(sites, &ladder))
        {
            self.stacks
                .iter_mut()
                .zip(states)
                .for_each(|(running, state)| running.stack.state = state);
        }
    }
}
