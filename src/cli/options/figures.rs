//! The options that say how figures and films are written.

use anyhow::Result;
use clap::Args;

use super::values;
use crate::job::{Film, Paper};

#[derive(Args)]
#[command(next_help_heading = "Figures")]
pub struct FigureOptions {
    /// Also write each figure as a PDF
    #[arg(long, requires = "out")]
    pdf: bool,
    /// The width of the figures: column (86mm), page (178mm), or a length in mm, cm, in or pt
    #[arg(long, value_name = "WIDTH", value_parser = values::millimetres, requires = "out")]
    width: Option<f64>,
    /// Leave out the titles of the figures
    #[arg(long, requires = "out")]
    no_title: bool,
}

/// For a command that draws none.
#[derive(Args)]
pub struct NoFigures {}

impl FigureOptions {
    /// `paper`, changed where an option was given.
    pub fn over(&self, paper: Paper) -> Result<Paper> {
        let (pdf, title) = (self.pdf || paper.pdf, !self.no_title && paper.title);
        let paper = Paper { pdf, title, millimetres: self.width.or(paper.millimetres) };
        Ok(paper.validate().map(|()| paper)?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Films")]
pub struct FilmOptions {
    /// The number of frames of the film
    #[arg(long, value_name = "N", value_parser = values::count::<usize>, requires = "out")]
    frames: Option<usize>,
    /// Also write the film as animation.gif
    #[arg(long, requires = "out")]
    gif: bool,
}

impl FilmOptions {
    /// `film`, changed where an option was given.
    pub fn over(&self, film: Film) -> Result<Film> {
        let film = Film { frames: self.frames.or(film.frames), gif: self.gif || film.gif };
        Ok(film.validate().map(|()| film)?)
    }
}

/// Lets `command` take these options without `--out`.
pub fn in_place(command: clap::Command) -> clap::Command {
    let free = |arg: clap::Arg| arg.requires(clap::builder::Resettable::Reset);
    let is_ours = |arg: &clap::Arg| matches!(arg.get_help_heading(), Some("Figures" | "Films"));
    command.mut_args(|arg| if is_ours(&arg) { free(arg) } else { arg })
}
