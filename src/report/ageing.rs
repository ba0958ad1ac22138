//! The table and the figure of a quench's two-time correlations.

use super::figure::{Panel, Series};
use super::table::write_csv;
use crate::Result;
use crate::job::Folder;
use crate::study::Ageing;

pub(super) fn write_ageing(folder: &Folder, all: &[Ageing]) -> Result<()> {
    let rows = all.iter().flat_map(|own| {
        own.correlations
            .iter()
            .map(|(sweep, found)| (own.waiting_time, sweep, found.mean, found.error))
    });
    write_csv(
        folder,
        "ageing.csv",
        &["waiting_time", "sweep", "correlation", "correlation_error"],
        rows,
    )
}

/// C against the lag, where older systems decay later, and against t / t_w, where they should agree.
pub(super) fn panels(all: &[Ageing]) -> Vec<Panel> {
    let panel = |label, x: fn(f64, f64) -> f64| {
        let series = all.iter().enumerate().map(|(index, own)| {
            let later = own.correlations.iter().filter(|point| point.0 > own.waiting_time);
            let points =
                later.map(|&(sweep, found)| (x(sweep as f64, own.waiting_time as f64), found));
            Series::points(points).colour(index).label(format!("t_w = {}", own.waiting_time))
        });
        Panel::new(label, "correlation C(t, t_w)", series).log_x()
    };
    vec![
        panel("lag t − t_w (sweeps)", |time, waited| time - waited),
        panel("t / t_w", |time, waited| time / waited).log_y(),
    ]
}
