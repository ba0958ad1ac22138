//! The names of quantities on axes and in columns.

use crate::model::{Model, OrderParameter};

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
