//! The names of quantities on axes and in columns.

use crate::model::{Dynamics, Model, OrderParameter};

pub(super) const TIME: &str = "time t (sweeps)";
pub(super) const WAVE_NUMBER: &str = "distance k from the ordering wave vector";
pub(super) const ENERGY: &str = "energy per site e";

pub(super) fn order_label(model: &Model) -> &'static str {
    match model.order_parameter() {
        OrderParameter::Overlap => "overlap q",
        OrderParameter::Uniform => "magnetisation m",
        OrderParameter::Staggered => "staggered magnetisation",
        OrderParameter::Stripe => "stripe order",
        OrderParameter::ThreeSublattice => "three-sublattice order",
    }
}

/// The name of the order parameter's column, unless it is m.
pub(crate) fn order_column(model: &Model) -> Option<&'static str> {
    match model.order_parameter() {
        OrderParameter::Uniform | OrderParameter::Overlap => None,
        OrderParameter::Staggered => Some("staggered_magnetization"),
        OrderParameter::Stripe | OrderParameter::ThreeSublattice => Some("order_parameter"),
    }
}

/// The symbol of a study's sizes: a lattice has a side, and a graph a number of vertices.
pub(super) fn size_symbol(model: &Model) -> &'static str {
    if model.lattice().is_some() { "L" } else { "N" }
}

pub(super) fn size_label(model: &Model, size: usize) -> String {
    format!("{} = {size}", size_symbol(model))
}

/// Whether the order parameter can change under `dynamics`.
pub(super) fn has_free_order(model: &Model, dynamics: Dynamics) -> bool {
    !dynamics.is_conserving() || order_column(model).is_some()
}
