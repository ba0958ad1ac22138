//! How a run, a quench and a study are started, or resumed from a checkpoint.

use std::path::Path;
use std::slice::{from_mut, from_ref};

use super::average::{Average, AverageSettings, Question};
use super::campaign::{Study, StudySettings};
use super::quench::{Quench, QuenchSettings};
use super::run::{Run, RunSettings};
use super::saved::Saved;
use crate::engine::{Hardware, Setup};
use crate::error::{Error, Result, invalid};
use crate::job::{Forecast, Plan, Rewind, Style, Unstated};
use crate::model::{Dynamics, Model, SpinFile, Start};

fn load(folder: &Path, hardware: &Hardware) -> Result<Saved> {
    let (saved, _) = Saved::load(folder, hardware)?;
    saved.require_same_start().map(|()| saved)
}

fn other_command(folder: &Path) -> Error {
    invalid!("{} holds the checkpoint of another command", folder.display())
}

fn inputs<'a>(models: &'a [Model], start: &'a Start) -> Vec<&'a Path> {
    models.iter().filter_map(Model::file).chain(start.file().map(SpinFile::path)).collect()
}

fn adopt(own: &mut Setup, stored: &Setup, unstated: Unstated) {
    let own = (&mut own.seed, from_mut(&mut own.dynamics), from_mut(&mut own.model));
    adopt_all(own, (stored.seed, &[stored.dynamics], from_ref(&stored.model)), unstated);
}

/// Takes from the stored seed, dynamics and models what the user has left open.
fn adopt_all(
    (seed, dynamics, models): (&mut u64, &mut [Dynamics], &mut [Model]),
    stored: (u64, &[Dynamics], &[Model]),
    unstated: Unstated,
) {
    if unstated.seed {
        *seed = stored.0;
        models.iter_mut().flat_map(|model| &mut model.disorder).for_each(|own| own.seed = stored.0);
    }
    dynamics.iter_mut().zip(stored.1).for_each(|(own, &stored)| adopt_order(own, stored, unstated));
    for (own, stored) in models.iter_mut().zip(stored.2) {
        own.order_parameter = own.order_parameter.or(stored.order_parameter);
    }
}

/// The default order of Kawasaki dynamics, and that of some quenches, was another in release 0.1.0.
fn adopt_order(own: &mut Dynamics, stored: Dynamics, unstated: Unstated) {
    match (own, stored) {
        (own @ Dynamics::Tempering { .. }, _)
            if unstated.algorithm && own.magnetization() == stored.magnetization() =>
        {
            *own = stored
        }
        _ if !unstated.order => {}
        (Dynamics::Kawasaki { order, .. }, Dynamics::Kawasaki { order: stored, .. }) => {
            *order = stored
        }
        (own, _) if !own.is_ordered() && stored == own.algorithm().into() => *own = stored,
        _ => {}
    }
}

impl Plan for RunSettings {
    type Job = Run;

    fn check(&self, hardware: &Hardware, style: &Style) -> Result<Option<Forecast>> {
        self.forecast(hardware)?.with_pictures(style).map(Some)
    }

    fn inputs(&self) -> Vec<&Path> {
        inputs(from_ref(&self.setup.model), &self.setup.start)
    }

    fn start(self, hardware: &Hardware) -> Result<Run> {
        Run::new(self, hardware)
    }

    fn resume(mut self, folder: &Path, hardware: &Hardware, unstated: Unstated) -> Result<Run> {
        let Saved::Run(mut run) = load(folder, hardware)? else {
            return Err(other_command(folder));
        };
        adopt(&mut self.setup, &run.settings().setup, unstated);
        run.extend(self).map(|()| *run)
    }
}

impl Plan for QuenchSettings {
    type Job = Quench;

    fn check(&self, hardware: &Hardware, style: &Style) -> Result<Option<Forecast>> {
        self.forecast(hardware)?.with_pictures(style).map(Some)
    }

    fn inputs(&self) -> Vec<&Path> {
        inputs(from_ref(&self.setup.model), &self.setup.start)
    }

    fn start(self, hardware: &Hardware) -> Result<Quench> {
        Quench::new(self, hardware)
    }

    fn resume(mut self, folder: &Path, hardware: &Hardware, unstated: Unstated) -> Result<Quench> {
        let Saved::Quench(mut quench) = load(folder, hardware)? else {
            return Err(other_command(folder));
        };
        adopt(&mut self.setup, &quench.settings().setup, unstated);
        quench.extend(self).map(|()| *quench)
    }
}

impl Plan for StudySettings {
    type Job = Study;

    fn check(&self, hardware: &Hardware, _: &Style) -> Result<Option<Forecast>> {
        self.forecast(hardware).map(Some)
    }

    fn inputs(&self) -> Vec<&Path> {
        inputs(&self.models, &self.start)
    }

    fn start(self, hardware: &Hardware) -> Result<Study> {
        Study::new(self, hardware)
    }

    fn resume(mut self, folder: &Path, hardware: &Hardware, unstated: Unstated) -> Result<Study> {
        let Saved::Study(mut study) = load(folder, hardware)? else {
            return Err(other_command(folder));
        };
        let stored = study.settings();
        let own = (&mut self.seed, &mut self.dynamics[..], &mut self.models[..]);
        adopt_all(own, (stored.seed, &stored.dynamics, &stored.models), unstated);
        study.refit(self).map(|()| *study)
    }
}

impl Plan for AverageSettings {
    type Job = Average;

    fn check(&self, hardware: &Hardware, style: &Style) -> Result<Option<Forecast>> {
        let forecast = self.forecast(hardware)?;
        if self.question == Question::Run { forecast.with_pictures(style) } else { Ok(forecast) }
            .map(Some)
    }

    fn inputs(&self) -> Vec<&Path> {
        inputs(&self.models, &self.start)
    }

    fn start(self, hardware: &Hardware) -> Result<Average> {
        Average::new(self, hardware)
    }

    fn resume(mut self, folder: &Path, hardware: &Hardware, unstated: Unstated) -> Result<Average> {
        let Saved::Average(mut average) = load(folder, hardware)? else {
            return Err(other_command(folder));
        };
        let stored = average.settings();
        let own = (&mut self.seed, &mut self.dynamics[..], &mut self.models[..]);
        adopt_all(own, (stored.seed, &stored.dynamics, &stored.models), unstated);
        average.extend(self).map(|()| *average)
    }
}

macro_rules! rewind_by_plan {
    ($($job:ty),+) => {$(
        impl Rewind for $job {
            fn rewind(&mut self, folder: Option<&Path>, hardware: &Hardware) -> Result<()> {
                let plan = self.settings().clone();
                *self = match folder {
                    Some(folder) => plan.resume(folder, hardware, Unstated::default()),
                    None => plan.start(hardware),
                }?;
                Ok(())
            }
        }
    )+};
}

rewind_by_plan!(Run, Quench, Study, Average);
