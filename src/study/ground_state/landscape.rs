//! A model as the annealer sees it, and the temperatures that suit it.

use crate::model::{Model, Network, with_network};

/// The factors for the hot and the cold end in [`Landscape::temperatures`], chosen on the Gset
/// graphs.
const HOT: f64 = 0.75;
const COLD: f64 = 0.3;

/// A model in units of its strongest bond or field, so that its scale cannot matter.
pub(super) struct Landscape {
    pub unit: f64,
    starts: Vec<u32>,
    bonds: Vec<(u32, f32)>,
    pub fields: Vec<f32>,
}

impl Landscape {
    pub(super) fn new(model: &Model) -> Self {
        with_network!(model, network => Self::of(model, &network))
    }

    fn of(model: &Model, network: &impl Network) -> Self {
        let bonds =
            |site| network.bonds(site).map(|(other, weight)| (other, model.coupling * weight));
        let (sites, field) = (0..network.sites(), |site| model.field + network.own_field(site));
        let strengths =
            sites.clone().flat_map(|site| bonds(site).map(|bond| bond.1).chain([field(site)]));
        let unit = Some(strengths.fold(0.0, |unit: f64, x| unit.max(x.abs())))
            .filter(|&unit| unit > 0.0)
            .unwrap_or(1.0);
        let mut landscape = Self { unit, starts: vec![0], bonds: Vec::new(), fields: Vec::new() };
        for site in sites {
            landscape.bonds.extend(
                bonds(site).map(|(other, coupling)| (other as u32, (coupling / unit) as f32)),
            );
            landscape.starts.push(landscape.bonds.len() as u32);
            landscape.fields.push((field(site) / unit) as f32);
        }
        landscape
    }

    #[inline(always)]
    pub(super) fn bonds(&self, site: usize) -> &[(u32, f32)] {
        &self.bonds[self.starts[site] as usize..self.starts[site + 1] as usize]
    }

    /// The hot and the cold end of the range in which the spins freeze. The hot end is `HOT` times
    /// the upper quartile of the sites' typical local fields √(Σ J² + h²). The cold end is `COLD`
    /// times the 20th percentile of the strengths of bonds and fields, and at most half the hot
    /// end.
    pub(super) fn temperatures(&self) -> [f64; 2] {
        let strengths = |site| {
            let all = self.bonds(site).iter().map(|bond| bond.1).chain([self.fields[site]]);
            all.map(|x| f64::from(x.abs())).filter(|&x| x > 0.0)
        };
        let quantile = |mut values: Vec<f64>, share: f64| {
            values.retain(|&value| value > 0.0);
            values.sort_unstable_by(f64::total_cmp);
            values.get((share * values.len() as f64) as usize).copied().unwrap_or(1.0)
        };
        let sites = (0..self.fields.len()).step_by(self.fields.len().div_ceil(100_000));
        let spreads = sites.clone().map(|site| strengths(site).map(|x| x * x).sum::<f64>().sqrt());
        let hot = HOT * quantile(spreads.collect(), 0.75);
        [hot, (COLD * quantile(sites.flat_map(strengths).collect(), 0.2)).min(hot / 2.0)]
    }
}
