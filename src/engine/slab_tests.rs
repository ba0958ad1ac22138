//! Slabs against whole lattices, bit for bit.

use rand::{RngExt, SeedableRng};

use super::SlabServer;
use crate::choice::Choice;
use crate::engine::{
    Backend, Hardware, Probe, Setup, ShaderVariant, Simulation, Survey, View, adapter_or_skip,
};
use crate::model::{
    Algorithm, Boundary, Disorder, Lattice, LatticeKind, Layers, Model, Randomness, Schedule, Start,
};
use crate::ranks::{Ranks, on_ranks, wait_for};
use crate::rng::Philox;

/// On one of the first `kinds` of lattice, if that is valid. Every third one is a clean square or cube. One side
/// may be long enough for halos that last several sweeps.
fn random_setup(index: usize, kinds: usize) -> Option<Setup> {
    let random = &mut Philox::seed_from_u64(index as u64);
    let pick = |random: &mut Philox, count: usize| random.random_range(0..count);
    let is_plain = index.is_multiple_of(3);
    let kind = LatticeKind::ALL[1 + pick(random, if is_plain { 2 } else { kinds - 1 })];
    let dimension = kind.dimension();
    let mut sides =
        Vec::from_iter((0..dimension).map(|_| 3 + pick(random, [0, 0, 140, 12, 4][dimension])));
    let long = if is_plain { dimension - 1 } else { pick(random, dimension) };
    sides[long] = 8 + pick(random, [60, 400, 3000][index / 3 % 3]);
    let mut boundaries =
        Vec::from_iter(sides.iter().map(|_| Boundary::ALL[pick(random, 12).saturating_sub(6)]));
    if is_plain {
        boundaries.fill(Boundary::ALL[pick(random, 2)]);
        sides.iter_mut().filter(|_| boundaries[0].wraps()).for_each(|side| *side += *side % 2);
    }
    let (coupling, field) = ([1.0, -1.0][pick(random, 2)], [0.0, 0.3][pick(random, 2)]);
    let j2 = if !is_plain && pick(random, 5) == 0 { -0.5 } else { 0.0 };
    let clean = Model::new(Lattice::bounded(kind, &sides, &boundaries).ok()?);
    let mut model = Model { field, ..clean.with_couplings(&[coupling], j2).ok()? };
    let kinds =
        [Randomness::PmJ, Randomness::BondDilution, Randomness::SiteDilution, Randomness::PmField];
    if let Some(&kind) = kinds.get(pick(random, 10)).filter(|_| !is_plain) {
        model = model.with_disorder(Disorder::new(&[(kind, 0.25)], 1).ok()?).ok()?;
    }
    let algorithms = [Algorithm::Glauber, Algorithm::Metropolis, Algorithm::Kawasaki];
    let mut setup =
        Setup::new(model, algorithms[pick(random, 3 - usize::from(is_plain))], 0.2, index as u64);
    (setup.chains, setup.start) =
        (1 + pick(random, 3), [Start::Random, Start::Mixed][pick(random, 2)].clone());
    if pick(random, 3) == 0 {
        setup.protocol.schedule = Some(Schedule::new(vec![(0, 9.0), (20, 2.0)]).ok()?);
    }
    let is_packed = Hardware::default().place(&setup).ok()?.off_fast_path.is_none();
    is_packed.then_some(setup)
}

/// All that can be asked of the chains of `setup`, as text.
fn observe(setup: &Setup, hardware: &Hardware) -> Option<Vec<String>> {
    let (model, shape) = (&setup.model, setup.model.shape());
    let mut chains = Simulation::new(setup, hardware).ok()?;
    let mut seen = vec![format!("{:?}", chains.measure().unwrap())];
    chains.watch_flips().unwrap();
    seen.push(format!("{:?}", [chains.advance(23, 5).unwrap(), chains.advance(2, 1).unwrap()]));
    for axis in 0..model.lattice()?.dimension() {
        let layers = Layers::across(model, axis, 7);
        seen.push(format!(
            "{:?}",
            [chains.count_ups(&layers).unwrap(), chains.count_flipped(&layers).unwrap()]
        ));
    }
    let probes = shape.sides().into_iter().enumerate().flat_map(|(axis, side)| {
        let distances = [0, 1, side / 3, side / 2, side - 1].into_iter();
        let is_real = move |&distance: &usize| distance < side && (distance > 0 || axis == 0);
        distances.filter(is_real).map(move |distance| Probe { axis, distance })
    });
    let edge = if shape.depth > 1 { shape.depth / 3 * shape.height } else { shape.height / 3 };
    let (bands, probes) = (vec![0..edge, edge..shape.rows()], probes.collect());
    let survey =
        Survey { shape, staggered: true, gauge: None, groups: setup.chains.min(2), bands, probes };
    seen.push(format!("{:?}", chains.unlike_pairs(&survey).unwrap()));
    seen.push(format!("{:?}", chains.picture(View::default().window(model, 5).unwrap()).unwrap()));
    chains.exchange(0, setup.chains - 1).unwrap();
    seen.push(format!("{:?}", (chains.advance(3, 3).unwrap(), chains.measure().unwrap())));
    seen.extend((0..setup.chains).map(|chain| format!("{:?}", chains.words(chain).unwrap())));
    Some(seen)
}

/// On `count` ranks, for so many `cases` that are split.
fn compare(count: usize, hardware: Hardware, [kinds, cases]: [usize; 2]) {
    let on = move |ranks: &Ranks| Hardware { ranks: Some(ranks.clone()), ..hardware.clone() };
    let on_others = on.clone();
    let serve = move |ranks: &Ranks| {
        let (mut server, hardware) = (SlabServer::default(), on_others(ranks));
        while wait_for(|| {
            (server.serve(ranks, &hardware) || ranks.is_released()).then(|| !ranks.is_released())
        }) {}
    };
    on_ranks(count, serve, |ranks| {
        let setups = (1000 * count..).filter_map(|index| random_setup(index, kinds));
        let split = setups.filter(|setup| on(ranks).place(setup).unwrap().ranks > 1);
        for (setup, whole) in split
            .filter_map(|own| Some((own.clone(), observe(&own, &Backend::Cpu.into())?)))
            .take(cases)
        {
            let found = observe(&setup, &on(ranks)).unwrap();
            let wrong = whole.iter().zip(found).position(|(whole, found)| *whole != found);
            assert_eq!(
                wrong, None,
                "{count} ranks, seed {}: {}, {}",
                setup.seed, setup.model, setup.dynamics
            );
        }
    });
}

#[test]
fn slabs_on_the_cpu_give_what_a_whole_lattice_gives() {
    for count in [2, 3, 7] {
        compare(count, Backend::Cpu.into(), [LatticeKind::ALL.len(), 50]);
    }
}

#[test]
fn so_do_slabs_on_the_gpu() {
    let Some(adapter) = adapter_or_skip() else { return };
    for (count, slab_bytes) in [(2, None), (3, Some(4096))] {
        let mut hardware = Hardware::from(Backend::Gpu);
        (hardware.tuning.shader, hardware.tuning.slab_bytes) =
            (ShaderVariant::available(&adapter).pop(), slab_bytes);
        compare(count, hardware, [4, 5]);
    }
}
