//! Figures. They are drawn only with the feature `figures`.

mod data;
#[cfg(feature = "figures")]
mod plot;

pub(super) use self::data::{Figure, Panel, Series};
#[cfg(feature = "figures")]
pub(crate) use self::plot::preload_font;
#[cfg(feature = "figures")]
pub(super) use self::plot::{labelled, write_figures};

/// Without plotting, a job's folder has its data and its pictures of spins, and no figures.
#[cfg(not(feature = "figures"))]
pub(super) fn write_figures(
    _: &crate::job::Folder,
    _: &[Figure],
    _: &super::png::Provenance,
) -> crate::Result<Vec<(&'static str, String)>> {
    Ok(Vec::new())
}
