//! The options that say how lattices are drawn.

use crate::Aim;
use anyhow::Result;
use clap::Args;

use super::{bad, values};
use crate::engine::{Crop, View};
use crate::job::Style;

#[derive(Args)]
#[command(next_help_heading = "Pictures")]
pub struct PictureOptions {
    /// Draw only this rectangle of sites, such as 512x512+1000+2000
    #[arg(long, value_name = "WxH+X+Y", value_parser = values::crop)]
    crop: Option<Crop>,
    /// Block-average a side with more sites than this [default: 8192]
    #[arg(long, value_name = "N", value_parser = values::count::<usize>)]
    pixels: Option<usize>,
    /// Draw each pixel as a square of this side
    #[arg(long, value_name = "K", value_parser = values::count::<usize>)]
    magnify: Option<usize>,
    /// The plane of a 3D lattice to draw, from 0 [default: the middle one]
    #[arg(long, value_name = "Z", value_parser = values::count::<usize>)]
    slice: Option<usize>,
    /// The colours of up and down spins, as CSS names or #rrggbb [default: white,black]
    #[arg(long, alias = "colors", value_name = "UP,DOWN", value_parser = values::colours)]
    colours: Option<[[u8; 3]; 2]>,
    /// Reverse one sublattice, to show the domains of an antiferromagnet
    #[arg(long)]
    staggered: bool,
    /// Also write the spins of chain 0 as final.npy
    #[arg(long)]
    npy: bool,
}

impl PictureOptions {
    /// The options that only a single lattice can follow.
    const OF_ONE_LATTICE: [&str; 6] = ["crop", "pixels", "magnify", "slice", "staggered", "npy"];

    /// Leaves those out of the help of a study.
    pub fn hide_from_study(command: clap::Command) -> clap::Command {
        let hide = |command: clap::Command, name| command.mut_arg(name, |arg| arg.hide(true));
        Self::OF_ONE_LATTICE.into_iter().fold(command, hide)
    }

    /// Refuses the options that would do nothing in a study.
    pub fn require_apply_to(&self, aim: &Aim) -> Result<()> {
        let Self { crop, pixels, magnify, slice, colours, staggered, npy } = *self;
        let given =
            [crop.is_some(), pixels.is_some(), magnify.is_some(), slice.is_some(), staggered, npy];
        if let Some((name, _)) = Self::OF_ONE_LATTICE.iter().zip(given).find(|(_, given)| *given) {
            return Err(bad!(
                "`--{name}` does not apply to a study, which keeps no spins; repeat a point with `run`"
            ));
        }
        if colours.is_some() && !matches!(aim, Aim::Scan { snapshots: true, .. }) {
            return Err(bad!(
                "`--colours` applies to a study only if it is a scan with `--snapshots`"
            ));
        }
        Ok(())
    }

    /// `style`, changed where an option was given.
    pub fn over(&self, style: Style) -> Style {
        Style {
            view: View {
                crop: self.crop.or(style.view.crop),
                slice: self.slice.or(style.view.slice),
                staggered: self.staggered || style.view.staggered,
            },
            pixels: self.pixels.unwrap_or(style.pixels),
            magnify: self.magnify.unwrap_or(style.magnify),
            colours: self.colours.unwrap_or(style.colours),
            npy: self.npy || style.npy,
            ..style
        }
    }
}
