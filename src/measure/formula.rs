//! What an observable is: the mean of a channel, or a function of the averages of any of them.

use std::cell::RefCell;

use super::channels::{Averages, Channel};
use crate::engine::Setup;
use crate::stats::Moments;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Definition {
    /// Only these have a τ_int, an ESS and an R-hat of their own.
    Mean(Channel),
    /// Its error is a jackknife. It must read the same channels whatever their values are.
    Function(fn(&Averaged) -> f64),
}

/// All that a [`Definition::Function`] can depend on.
pub(crate) struct Averaged<'a> {
    pub beta: f64,
    pub sites: f64,
    /// Whether a symmetry makes ⟨m⟩ vanish, and whether one does so for the order parameter.
    pub unbiased: bool,
    pub symmetric: bool,
    averages: &'a Averages,
    /// Set while a function is run to learn what it reads.
    log: Option<&'a RefCell<Vec<Input>>>,
}

/// A channel that a formula reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Input {
    pub channel: Channel,
    /// Whether it needs the variance, and not only the mean.
    pub is_fluctuation: bool,
}

impl Averaged<'_> {
    /// ⟨x⟩.
    pub(crate) fn mean(&self, channel: Channel) -> f64 {
        self.read(channel, false).mean
    }

    /// ⟨x²⟩ − ⟨x⟩².
    pub(crate) fn variance(&self, channel: Channel) -> f64 {
        self.read(channel, true).variance()
    }

    fn read(&self, channel: Channel, is_fluctuation: bool) -> Moments {
        if let Some(mut inputs) = self.log.map(RefCell::borrow_mut) {
            match inputs.iter_mut().find(|input| input.channel == channel) {
                Some(input) => input.is_fluctuation |= is_fluctuation,
                None => inputs.push(Input { channel, is_fluctuation }),
            }
        }
        self.averages[channel]
    }
}

/// A definition, applied to the model and the temperature of one run.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub definition: Definition,
    /// The checks of its error need to know these.
    pub inputs: Vec<Input>,
    beta: f64,
    sites: f64,
    unbiased: bool,
    symmetric: bool,
}

impl Formula {
    pub(crate) fn new(definition: Definition, setup: &Setup) -> Self {
        let formula = Self {
            definition,
            inputs: Vec::new(),
            beta: setup.protocol.beta,
            sites: setup.model.sites() as f64,
            unbiased: setup.is_unbiased(),
            symmetric: setup.is_symmetric(),
        };
        let log = RefCell::default();
        formula.evaluate(&Averages::from_fn(|_| Moments::default()), Some(&log));
        Self { inputs: log.into_inner(), ..formula }
    }

    pub(crate) fn of(&self, averages: &Averages) -> f64 {
        self.evaluate(averages, None)
    }

    fn evaluate(&self, averages: &Averages, log: Option<&RefCell<Vec<Input>>>) -> f64 {
        let Self { beta, sites, unbiased, symmetric, .. } = *self;
        let at = Averaged { beta, sites, unbiased, symmetric, averages, log };
        match self.definition {
            Definition::Mean(channel) => at.mean(channel),
            Definition::Function(function) => function(&at),
        }
    }
}
