//! S(k) at one time over all directions, from the Fourier transform of each whole chain.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;
use realfft::RealFftPlanner;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::engine::Simulation;
use crate::model::{AXES, Cell, Lattice, Layers, Model, box_of};
use crate::stats::{Measured, Moments};

/// Rings are one smallest k wide up to this many of those, and then 4% of their k.
const NARROW_RINGS: f64 = 24.0;
/// The columns that are transformed together, which share their cache lines.
const COLUMNS: usize = 16;
/// The side of a picture.
const PIXELS: usize = 384;
/// A picture reaches this many times as far as the ring within which half of the power lies.
const REACH: f64 = 4.0;

/// The circular average of S at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spectrum {
    /// The time.
    pub sweep: u64,
    /// The mean distance k of each ring from the ordering wave vector, and S in it. That has an error if there are
    /// several chains.
    pub rings: Vec<(f64, Measured)>,
}

/// S in the plane of the first two axes, as a square picture around the ordering wave vector.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scattering {
    pub sweep: u64,
    /// The largest k_x and k_y.
    pub reach: f64,
    /// Row by row, from the top.
    pub pixels: Vec<f32>,
}

impl Scattering {
    pub(crate) fn side(&self) -> usize {
        self.pixels.len().isqrt()
    }
}

/// The memory of one transform.
pub(crate) fn spectrum_bytes(model: &Model) -> u64 {
    let Some([width, rest @ ..]) = model.lattice().map(Lattice::extent) else { return 0 };
    40 * (width as u64 / 2 + 1) * rest.iter().product::<usize>() as u64 + 32 * width as u64
}

/// The wave vectors that a real transform gives, which are those with k_x ≥ 0. They are stored with y running
/// fastest, then z and w, and x last.
struct Waves<'a>(&'a Lattice);

impl Waves<'_> {
    /// For each wave with `x` periods along x: its length, and how many waves it stands for.
    fn of_column(&self, x: usize) -> impl Iterator<Item = (f64, f64)> {
        let (sides @ [width, height, depth, length], cosine) =
            (self.0.extent(), self.0.cell().cosine);
        let twins = if x == 0 || 2 * x == width { 1.0 } else { 2.0 };
        box_of([height, depth, length, 1]).map(move |[y, z, w, _]| {
            let k: [f64; AXES] = std::array::from_fn(|axis| {
                let turns = [x, y, z, w][axis] as f64 / sides[axis] as f64;
                TAU * if turns > 0.5 { turns - 1.0 } else { turns }
            });
            let in_plane =
                (k[0] * k[0] + k[1] * k[1] - 2.0 * cosine * k[0] * k[1]) / (1.0 - cosine * cosine);
            ((in_plane + k[2] * k[2] + k[3] * k[3]).sqrt(), twins)
        })
    }

    /// The ring of the waves of length `k`.
    fn ring(&self, k: f64) -> usize {
        let steps = k / self.0.wave_number(self.0.longest_axis(), 1.0);
        let narrow = if steps <= NARROW_RINGS {
            steps
        } else {
            NARROW_RINGS * (1.0 + (steps / NARROW_RINGS).ln())
        };
        narrow.round() as usize
    }

    /// For each ring up to k = π, beyond which they are incomplete: its waves, and their sums of k and of power.
    fn rings(&self, amplitudes: &[Complex<f64>]) -> Vec<[f64; 3]> {
        let (count, columns) = (self.ring(PI) + 1, self.0.sides()[0] / 2 + 1);
        let column = amplitudes.len() / columns;
        // Fixed shares keep the sums the same for any number of threads.
        let share = columns.div_ceil(64);
        let shares =
            amplitudes.par_chunks(share * column).enumerate().map(|(index, amplitudes)| {
                let mut rings = vec![[0.0; 3]; count];
                let waves = (index * share..).flat_map(|x| self.of_column(x));
                for (amplitude, (k, twins)) in
                    amplitudes.iter().zip(waves).filter(|own| own.1.0 <= PI)
                {
                    let [waves, lengths, power] = &mut rings[self.ring(k)];
                    (*waves, *lengths, *power) = (
                        *waves + twins,
                        *lengths + twins * k,
                        *power + twins * amplitude.norm_sqr(),
                    );
                }
                rings
            });
        let add = |a: Vec<[f64; 3]>, b: Vec<[f64; 3]>| {
            a.iter().zip(b).map(|(a, b)| [0, 1, 2].map(|i| a[i] + b[i])).collect()
        };
        shares.collect::<Vec<_>>().into_iter().reduce(add).unwrap_or_default()
    }

    /// The transform of `spins`, which gives the sum of one cell.
    fn transform(&self, spins: impl Fn(Cell) -> f64 + Sync) -> Vec<Complex<f64>> {
        let [width, height, depth, length] = self.0.extent();
        let (along_x, columns) = (RealFftPlanner::new().plan_fft_forward(width), width / 2 + 1);
        let mut data = vec![Complex::ZERO; columns * height * depth * length];
        let buffers = || (along_x.make_input_vec(), along_x.make_scratch_vec());
        data.par_chunks_mut(columns).enumerate().for_each_init(
            buffers,
            |(line, scratch), (row, waves)| {
                let [y, z, w] = [row % height, row / height % depth, row / height / depth];
                line.iter_mut().enumerate().for_each(|(x, own)| *own = spins([x, y, z, w]));
                along_x
                    .process_with_scratch(line, waves, scratch)
                    .expect("the buffers come from the plan");
            },
        );
        // Each pass takes the slowest axis, and leaves it as the fastest.
        for side in [length, depth, height].into_iter().filter(|&side| side > 1) {
            let (fft, stride) = (FftPlanner::new().plan_fft_forward(side), data.len() / side);
            let mut turned = vec![Complex::ZERO; data.len()];
            turned.par_chunks_mut(COLUMNS * side).enumerate().for_each(|(block, lines)| {
                for (place, row) in data.chunks(stride).enumerate() {
                    let sources = lines.chunks_mut(side).zip(&row[COLUMNS * block..]);
                    sources.for_each(|(line, &value)| line[place] = value);
                }
                fft.process(lines);
            });
            data = turned;
        }
        data
    }

    /// From the mean `power` in the plane of k_x and k_y.
    fn picture(&self, power: &[f32], reach: f64) -> Vec<f32> {
        let ([width, height, ..], cosine) = (self.0.extent(), self.0.cell().cosine);
        let pixel = |index: usize| {
            let [right, down] = [index % PIXELS, index / PIXELS]
                .map(|at| reach * ((2 * at + 1) as f64 / PIXELS as f64 - 1.0));
            let along = [right, cosine * right - (1.0 - cosine * cosine).sqrt() * down];
            let periods = |sign: f64| {
                [(along[0], width), (along[1], height)].map(|(k, side)| {
                    ((sign * k / TAU * side as f64).round() as isize).rem_euclid(side as isize)
                        as usize
                })
            };
            let [x, y] = if 2 * periods(1.0)[0] <= width { periods(1.0) } else { periods(-1.0) };
            power[x * height + y]
        };
        (0..PIXELS * PIXELS).map(pixel).collect()
    }
}

/// The spectrum of the chains of a lattice as they are, and its picture if the lattice is no chain. The spins of a cell
/// are added up, each with its sign in the ordered state.
pub(crate) fn take_spectrum(
    simulation: &mut Simulation,
    lattice: &Lattice,
) -> Result<(Spectrum, Option<Scattering>)> {
    let (model, chains, sweep) =
        (simulation.setup().model.clone(), simulation.setup().chains, simulation.sweeps());
    let (waves, layers, sites) = (Waves(lattice), Layers::new(&model, 1), model.sites() as f64);
    let ([width, height, depth, _], row_words) = (lattice.extent(), model.shape().row_words());
    let (mut rings, mut spreads) = (Vec::new(), vec![Moments::default(); waves.ring(PI) + 1]);
    let mut plane = vec![0.0f32; (width / 2 + 1) * height];
    for chain in 0..chains {
        let (words, mut powers) = (simulation.words(chain)?, vec![0.0; spreads.len()]);
        let vacancies = simulation.vacancies(chain);
        for weights in layers.components() {
            let amplitudes = waves.transform(|cell @ [x, y, z, w]| {
                let spin = |within: usize| {
                    let site = x * layers.places + within;
                    let word = ((w * depth + z) * height + y) * row_words + site / 64;
                    let [up, vacant] = [words[word], vacancies.get(word).copied().unwrap_or(0)]
                        .map(|own| own >> (site % 64) & 1);
                    weights[layers.part(cell, within)] * ((2 * up + vacant) as i64 - 1) as f64
                };
                (0..layers.places).map(spin).sum()
            });
            rings = waves.rings(&amplitudes);
            powers
                .iter_mut()
                .zip(&rings)
                .for_each(|(power, ring)| *power += ring[2] / ring[0] / sites);
            for (plane, column) in
                plane.chunks_mut(height).zip(amplitudes.chunks(amplitudes.len() / (width / 2 + 1)))
            {
                let scaled =
                    column.iter().map(|own| (own.norm_sqr() / sites / chains as f64) as f32);
                plane.iter_mut().zip(scaled).for_each(|(sum, own)| *sum += own);
            }
        }
        spreads
            .iter_mut()
            .zip(powers)
            .for_each(|(spread, power)| *spread = *spread + Moments::repeated(power, 1.0));
    }
    let filled = Vec::from_iter(rings.iter().zip(spreads).filter(|own| own.0[0] > 0.0));
    let outer =
        || filled[1..].iter().map(|(ring, spread)| (ring[1] / ring[0], ring[0] * spread.mean));
    let reach = (REACH * median_ring(outer())).max(lattice.wave_number(0, 8.0)).min(PI);
    let picture =
        (height > 1).then(|| Scattering { sweep, reach, pixels: waves.picture(&plane, reach) });
    let ring = |(ring, spread): &(&[f64; 3], Moments)| {
        (
            ring[1] / ring[0],
            Measured::new(spread.mean, (spread.sample_variance() / spread.count).sqrt()),
        )
    };
    Ok((Spectrum { sweep, rings: filled.iter().map(ring).collect() }, picture))
}

/// The k within which half of the power of the `rings` lies.
fn median_ring(rings: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let half = rings.clone().map(|ring| ring.1).sum::<f64>() / 2.0;
    let mut within = rings.scan(0.0, |sum, (k, power)| {
        *sum += power;
        Some((k, *sum))
    });
    within.find(|ring| ring.1 >= half).map_or(PI, |ring| ring.0)
}
