//! The tables and the figures of G(r) and S(k) in equilibrium.

use super::figure::{Figure, Panel, Series};
use super::labels::WAVE_NUMBER;
use super::table::write_csv;
use crate::Result;
use crate::job::{Files, Folder};
use crate::stats::Measured;
use crate::study::Correlations;

/// More values of k than this are drawn at logarithmic intervals.
const MAX_WAVES: usize = 200;

impl Files {
    /// With those of this module, if they are `wanted`.
    pub(super) fn and_correlations(self, wanted: bool) -> Self {
        let files = self.and_if(wanted, &["correlation.csv", "structure_factor.csv"]);
        files.and_figures(if wanted { &["correlation", "structure_factor"] } else { &[] })
    }
}

/// Nothing is written without any curves.
pub(super) fn write_correlations(folder: &Folder, all: &[Correlations]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let rows = all
        .iter()
        .flat_map(|own| own.correlation.iter().map(|(r, g)| (r, g.mean, g.error, &own.axes)));
    write_csv(
        folder,
        "correlation.csv",
        &["distance", "correlation", "correlation_error", "axes"],
        rows,
    )?;
    let rows = all
        .iter()
        .flat_map(|own| own.structure_factor.iter().map(|(k, s)| (k, s.mean, s.error, &own.axes)));
    let header = ["wave_number", "structure_factor", "structure_factor_error", "axes"];
    write_csv(folder, "structure_factor.csv", &header, rows)
}

/// `of` says what the curves are of, unless that is the spins.
pub(super) fn figures(all: &[Correlations], title: &str, of: &str) -> [Figure; 2] {
    let panel = |x: &str, y: &str, points: &dyn Fn(&Correlations) -> Vec<(f64, Measured)>| {
        let series = all.iter().enumerate().map(|(index, own)| {
            let names = Vec::from_iter(own.axes.chars().map(String::from)).join(", ");
            Series::points(points(own)).colour(index).label(format!("along {names}"))
        });
        Panel::new(x, format!("{y}{of}"), series)
    };
    let pairs =
        |own: &Correlations| Vec::from_iter(own.correlation.iter().map(|&(r, g)| (r as f64, g)));
    // On a logarithmic axis, the decay shows until it is lost in the noise.
    let resolved = |own: &Correlations| {
        let moduli =
            pairs(own).into_iter().map(|(r, g)| (r, Measured { mean: g.mean.map(f64::abs), ..g }));
        moduli.take_while(|(_, g)| g.mean > g.error.map(|error| 2.0 * error)).collect()
    };
    let waves = |own: &Correlations| {
        let is_drawn = |periods: usize| periods.trailing_zeros() + 3 >= periods.max(1).ilog2();
        let all = own.structure_factor.iter().copied().enumerate();
        all.filter(|wave| own.structure_factor.len() <= MAX_WAVES || is_drawn(wave.0))
            .map(|wave| wave.1)
            .collect()
    };
    let distance = "distance r (cells)";
    let decay =
        [panel(distance, "correlation G(r)", &pairs), panel(distance, "|G(r)|", &resolved).log_y()];
    let peak = panel(WAVE_NUMBER, "structure factor S(k)", &waves).log_x().log_y();
    [Figure::new("correlation", title, decay), Figure::new("structure_factor", title, [peak])]
}
