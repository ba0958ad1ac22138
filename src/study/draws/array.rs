//! Reads draws from NumPy arrays.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::Column;
use super::layout::Axis;
use super::sheet::{MAX_COLUMNS, Sheet, unnamed};
use crate::error::{Result, invalid, require};
use crate::formats::npy;
use crate::message::AXES;

/// What the axes of this shape are, if the user has not said. Chains are fewer than draws.
fn usual_axes(shape: &[usize]) -> &'static [Axis] {
    match *shape {
        [_] => &[Axis::Draw],
        [chains, draws] if chains < draws => &[Axis::Chain, Axis::Draw],
        [_, _] => &[Axis::Draw, Axis::Column],
        [chains, draws, _] if chains <= draws => &[Axis::Chain, Axis::Draw, Axis::Column],
        _ => &[],
    }
}

pub(super) fn read<'a>(path: &'a Path, axes: &[Axis]) -> Result<Sheet<'a>> {
    let unusable = |cause: String| invalid!("{} cannot be read: {cause}", path.display());
    let file = File::open(path).map_err(|cause| unusable(cause.to_string()))?;
    let array = npy::open(BufReader::new(file)).map_err(unusable)?;
    let shape: Vec<usize> = array.shape().iter().map(|&side| side as usize).collect();
    require!(!shape.contains(&0), "{} cannot be read: it is empty", path.display());
    let axes = if axes.is_empty() { usual_axes(&shape) } else { axes };
    let places = [Axis::Chain, Axis::Draw, Axis::Column]
        .map(|axis| axes.iter().position(|&own| own == axis));
    require!(
        axes.len() == shape.len()
            && places.iter().flatten().count() == axes.len()
            && places[1].is_some(),
        "{} has the shape {shape:?}; name each axis once, one of them `draw`, as in emcee's `{AXES} draw,chain,column`",
        path.display()
    );
    let sides @ [chains, draws, count] = places.map(|place| place.map_or(1, |place| shape[place]));
    require!(count <= MAX_COLUMNS, "{} has more than {MAX_COLUMNS} columns", path.display());
    let strides: [usize; 3] = places.map(|place| match (place, array.order()) {
        (None, _) => 1,
        (Some(place), npyz::Order::C) => shape[place + 1..].iter().product(),
        (Some(place), npyz::Order::Fortran) => shape[..place].iter().product(),
    });
    let column = |at| Column {
        name: unnamed(at, count),
        chains: vec![vec![0.0; draws]; chains],
        problem: None,
    };
    let mut columns: Vec<_> = (0..count).map(column).collect();
    for (index, value) in npy::values(array).map_err(unusable)?.enumerate() {
        let [chain, draw, column] = [0, 1, 2].map(|axis| index / strides[axis] % sides[axis]);
        columns[column].chains[chain][draw] = value.map_err(unusable)?;
    }
    let names: Vec<_> = axes.iter().map(Axis::to_string).collect();
    let format = format!("an array {shape:?} of ({})", names.join(", "));
    Ok(Sheet { path, format, columns, skipped: Vec::new() })
}
