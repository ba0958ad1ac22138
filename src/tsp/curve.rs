//! A rough tour along a space-filling curve, for when there is no time for a better one.

use rayon::prelude::*;

use super::Cities;

/// The 2-opt moves of `untangle` reverse only stretches of fewer cities than this.
const WINDOW: usize = 12;

/// Orders the cities along a Hilbert curve. It splits at medians and not at midpoints, so it adapts
/// to clustered cities.
pub(super) fn curve_order(cities: &Cities) -> Vec<usize> {
    let mut points: Vec<_> = cities.points.iter().map(|&[x, y, _]| [x, y]).zip(0..).collect();
    // Four Hilbert curves, one in each quarter, form a closed loop. A single curve would end a
    // whole side away from its start.
    let (left, right) = halves(&mut points, 0, true);
    let ((a, b), (c, d)) = (halves(left, 1, true), halves(right, 1, false));
    rayon::join(
        || [a, b].map(|quarter| arrange(quarter, 1, [false, true])),
        || [c, d].map(|quarter| arrange(quarter, 1, [true, false])),
    );
    points.par_chunks_mut(4096).for_each(|stretch| (0..2).for_each(|_| untangle(stretch)));
    points.into_iter().map(|(_, city)| city).collect()
}

type Point = ([f64; 2], usize);

/// Makes the 2-opt moves that reverse only a short stretch.
fn untangle(points: &mut [Point]) {
    let distance =
        |a: &Point, b: &Point| ((a.0[0] - b.0[0]).powi(2) + (a.0[1] - b.0[1]).powi(2)).sqrt();
    for i in 0..points.len() {
        for j in i + 2..(i + WINDOW).min(points.len() - 1) {
            let [a, b, c, d] = [i, i + 1, j, j + 1].map(|at| &points[at]);
            if distance(a, c) + distance(b, d) < distance(a, b) + distance(c, d) {
                points[i + 1..=j].reverse();
            }
        }
    }
}

fn halves(points: &mut [Point], axis: usize, rising: bool) -> (&mut [Point], &mut [Point]) {
    let (middle, sign) = (points.len() / 2, if rising { 1.0 } else { -1.0 });
    if !points.is_empty() {
        points.select_nth_unstable_by(middle, |a, b| {
            (sign * a.0[axis]).total_cmp(&(sign * b.0[axis]))
        });
    }
    points.split_at_mut(middle)
}

/// Sorts `points` along one Hilbert curve, whose ends lie apart along `axis` and which bulges along
/// the other axis. `rising` says for each axis whether the curve starts at its low end.
fn arrange(points: &mut [Point], axis: usize, rising: [bool; 2]) {
    if points.len() > 1 {
        let other = 1 - axis;
        let (near, far) = halves(points, axis, rising[axis]);
        let (a, b) = halves(near, other, rising[other]);
        let (c, d) = halves(far, other, !rising[other]);
        arrange(a, other, rising);
        arrange(b, axis, rising);
        arrange(c, axis, rising);
        arrange(d, other, rising.map(|rising| !rising));
    }
}
