//! Decides whether `--backend auto` should take the GPU.

use std::sync::Mutex;
use std::time::Duration;

use super::backend::Backend;
use super::ensemble::Seat;
use super::lock::locked;
use super::timing::rates;
use super::{Hardware, Setup, Simulation};
use crate::Result;
use crate::message::{Message, message};
use crate::model::Order;

/// So few updates a thread take the CPU less time than opening a GPU does.
const SHORT_JOB: f64 = 2e9;
const TRIAL: Duration = Duration::from_millis(100);

/// What a job will ask of its chains.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload {
    /// The sweeps of each chain, if they are known.
    pub sweeps: Option<u64>,
    pub measure_every: u64,
}

/// `hardware`, with `Auto` turned into `Cpu` unless a GPU works and is faster.
pub(crate) fn resolve(hardware: &Hardware, setup: &Setup, work: Workload) -> Result<Hardware> {
    static TRIED: Mutex<Vec<(String, Option<Message>)>> = Mutex::new(Vec::new());
    let cpu = Hardware { backend: Backend::Cpu, ..hardware.clone() };
    if !hardware.is_automatic() {
        return Ok(hardware.clone());
    }
    setup.validate()?;
    let weight = if setup.dynamics.algorithm().is_local() { 1.0 } else { 20.0 };
    let updates = work.sweeps.map_or(f64::INFINITY, |sweeps| {
        weight * sweeps as f64 * setup.model.sites() as f64 * setup.chains as f64
    });
    if updates < SHORT_JOB * rayon::current_num_threads() as f64
        || hardware.place(setup)?.backend != Backend::Gpu
    {
        return Ok(cpu);
    }
    // All that the speed depends on, but for the temperature above 0, so that a scan needs one trial.
    let Setup { model, dynamics, protocol, chains, .. } = setup;
    let costs = [model.field != 0.0, protocol.beta.is_infinite(), protocol.settles_at() > 0];
    let job =
        format!("{chains} {} {dynamics} {costs:?} {}", model.bonds_text(true), work.measure_every);
    let known = locked(&TRIED).iter().find(|tried| tried.0 == job).map(|tried| tried.1.clone());
    let objection = known.unwrap_or_else(|| {
        let [on_gpu, on_cpu] = [Backend::Gpu, Backend::Cpu].map(|backend| {
            trial(setup, &Hardware { backend, ..cpu.clone() }, work.measure_every, TRIAL)
        });
        let objection = match (on_gpu, on_cpu.unwrap_or(0.0)) {
            (Ok(on_gpu), on_cpu) if on_gpu > on_cpu => None,
            (Ok(on_gpu), on_cpu) => Some(message!(
                "in a trial the GPU did {on_gpu:.3} updates/ns, and the CPU {on_cpu:.3}"
            )),
            (Err(fault), _) => Some(fault.cause()),
        };
        locked(&TRIED).push((job.clone(), objection.clone()));
        objection
    });
    let Some(why) = objection else { return Ok(hardware.clone()) };
    hardware.notes.pass_over_gpu(why);
    Ok(cpu)
}

/// For a job from a checkpoint. It may yet be extended, so its remaining sweeps say nothing of its
/// length.
pub(crate) fn seat_again(setup: &Setup, hardware: &Hardware, measure_every: u64) -> Result<Seat> {
    Seat::alone(setup, &resolve(hardware, setup, Workload { sweeps: None, measure_every })?)
}

/// The updates/ns of one rank on the job itself, with its own measurements. A large one is shrunk to what still
/// fills the hardware.
pub(crate) fn trial(
    setup: &Setup,
    hardware: &Hardware,
    measure_every: u64,
    duration: Duration,
) -> Result<f64> {
    let sites = match hardware.backend {
        Backend::Gpu if setup.dynamics.algorithm().is_single_spin() => 1 << 28,
        Backend::Gpu => 1 << 24,
        Backend::Reference => 1 << 14,
        _ if setup.dynamics.order() == Some(Order::Checkerboard) => 1 << 22,
        _ => 1 << 20,
    };
    let sites = if hardware.place(setup)?.is_software_gpu() { sites / 4 } else { sites };
    let mut trial = setup.shrunk(sites);
    // A small lattice costs about as much as one of 4,096 sites.
    let fitting = sites / trial.model.sites().max(4096);
    let fewest = if hardware.backend == Backend::Gpu { 1 } else { rayon::current_num_threads() };
    trial.chains = setup.chains.min(fitting.max(fewest));
    let trial = trial.with_fewer_samples();
    Ok(rates(&mut Simulation::new(&trial, &hardware.alone())?, [measure_every], duration)?[0])
}
