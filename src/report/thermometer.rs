//! The axis of a scan: T, or β if the scan was laid out in that.

use super::extrapolated;
use super::figure::{Panel, Series};
use super::number;
use crate::stats::Extrapolated;
use crate::study::Point;

pub(super) const TEMPERATURE: &str = "temperature T (k_B = 1)";
/// Temperatures that span a larger ratio would leave the cold ones in a corner.
const WIDEST: f64 = 20.0;
/// The share of the axis on either side of T_c that an inset shows.
const INSET_REACH: f64 = 0.07;

#[derive(Clone, Copy)]
pub(super) struct Thermometer {
    shows_beta: bool,
    /// The lowest and the highest value on the axis.
    pub ends: [f64; 2],
}

impl Thermometer {
    pub(super) fn new(points: &[Point]) -> Self {
        let [temperatures, betas] =
            [|own: &Point| own.temperature, |own: &Point| own.beta].map(|of| {
                let mut values = Vec::from_iter(points.iter().filter_map(of));
                values.sort_by(f64::total_cmp);
                values.dedup();
                values
            });
        let ends = |own: &[f64]| [own.first(), own.last()].map(|end| end.copied().unwrap_or(1.0));
        let is_even = |own: &[f64]| {
            let is_straight =
                |own: &[f64]| (own[0].midpoint(own[2]) - own[1]).abs() < 1e-9 * own[2];
            own.len() > 2 && own.windows(3).all(is_straight)
        };
        let [coldest, hottest] = ends(&temperatures);
        let is_wide =
            hottest > WIDEST * coldest || points.iter().any(|own| own.temperature.is_none());
        let shows_beta = coldest > 0.0 && !is_even(&temperatures) && (is_even(&betas) || is_wide);
        Self { shows_beta, ends: ends(if shows_beta { &betas } else { &temperatures }) }
    }

    pub(super) fn of(self, point: &Point) -> Option<f64> {
        if self.shows_beta { point.beta } else { point.temperature }
    }

    /// From β to the axis, and back.
    pub(super) fn convert(self, value: f64) -> f64 {
        if self.shows_beta { value } else { 1.0 / value }
    }

    pub(super) fn panel(self, label: &str, series: impl IntoIterator<Item = Series>) -> Panel {
        Panel::new(
            if self.shows_beta { "inverse temperature β" } else { TEMPERATURE },
            label,
            series,
        )
    }

    /// Marks the `found` T_c or β_c, or else the known one, in a `panel` of crossing curves.
    pub(super) fn mark(
        self,
        panel: Panel,
        known_beta: Option<f64>,
        found: Option<[Extrapolated; 2]>,
    ) -> Panel {
        let name = if self.shows_beta { "β_c" } else { "T_c" };
        let found = found.map(|own| own[usize::from(self.shows_beta)]).unwrap_or_default();
        match (found.mean, known_beta.map(|beta| self.convert(beta))) {
            (Some(at), _) => {
                let reach = INSET_REACH * (self.ends[1] - self.ends[0]);
                // An inset that is narrower than the error would promise too much.
                let reach = Some(reach).filter(|&own| found.error.is_none_or(|error| error < own));
                panel.marked(at, format!("{name} = {}", extrapolated(found)), reach)
            }
            (None, Some(at)) => panel.marked(at, format!("known {name} = {}", number(at, 5)), None),
            (None, None) => panel,
        }
    }
}
