//! Regular lattices: their sides, edges and critical points.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Shape;
use crate::error::{Result, require};
use crate::rng::MAX_WORDS;

/// The pattern of bonds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum LatticeKind {
    /// One side, two neighbours.
    Chain,
    /// Two sides, four neighbours.
    Square,
    /// Three sides, six neighbours.
    Cubic,
}

impl LatticeKind {
    /// The number of sides.
    pub fn dimension(self) -> usize {
        match self {
            Self::Chain => 1,
            Self::Square => 2,
            Self::Cubic => 3,
        }
    }

    /// β_c of the infinite lattice for |J| = 1 and no field. A chain has none.
    pub fn critical_beta(self) -> Option<f64> {
        match self {
            Self::Chain => None,
            // ln(1 + √2) / 2, as a literal so that no platform rounds it differently.
            Self::Square => Some(0.440_686_793_509_771_5),
            // Ferrenberg, Xu and Landau, Phys. Rev. E 97, 043301 (2018).
            Self::Cubic => Some(0.221_654_626),
        }
    }
}

/// What lies beyond the last site of a side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Boundary {
    /// The first site again. A side of 2 doubles its bonds.
    #[default]
    Periodic,
    /// Nothing.
    Open,
}

crate::display_as_option!(LatticeKind, Boundary);

/// A finite lattice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lattice {
    #[serde(rename = "lattice")]
    kind: LatticeKind,
    #[serde(rename = "size")]
    sides: Vec<usize>,
    boundary: Boundary,
}

impl Lattice {
    /// A lattice with the given sides, x first. One side stands for all.
    pub fn new(kind: LatticeKind, sides: &[usize], boundary: Boundary) -> Result<Self> {
        let sides = match sides {
            &[side] => vec![side; kind.dimension()],
            _ => sides.to_vec(),
        };
        let lattice = Self { kind, sides, boundary };
        lattice.validate()?;
        Ok(lattice)
    }

    /// The periodic square lattice of side `side`.
    pub fn square(side: usize) -> Result<Self> {
        Self::new(LatticeKind::Square, &[side], Boundary::Periodic)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let (kind, sides, size) = (self.kind, &self.sides, self.size());
        require!(
            sides.len() == kind.dimension(),
            "the size {size} does not fit a {kind} lattice, which has {} dimension(s)",
            kind.dimension()
        );
        require!(!sides.contains(&0), "the size {size} has a side of 0; every side needs sites");
        require!(
            !self.is_periodic() || !sides.contains(&1),
            "the size {size} has a periodic side of 1, which would bond a spin to itself; \
             use sides of at least 2, or `--boundary open`"
        );
        require!(
            self.has_checkerboard(),
            "the size {size} has an odd periodic side, which has no checkerboard; \
             use even sides, or `--boundary open`"
        );
        let words = sides[1..].iter().try_fold(sides[0].div_ceil(64), |n, &s| n.checked_mul(s));
        require!(
            words.is_some_and(|words| words as u64 <= MAX_WORDS),
            "the size {size} is beyond the limit of 2^38 spins (524288x524288, 32 GiB of memory \
             a chain); use a smaller lattice"
        );
        Ok(())
    }

    /// The pattern of bonds.
    pub fn kind(&self) -> LatticeKind {
        self.kind
    }

    /// The sides, x first.
    pub fn sides(&self) -> &[usize] {
        &self.sides
    }

    /// Whether the sides wrap around.
    pub fn is_periodic(&self) -> bool {
        self.boundary == Boundary::Periodic
    }

    /// The number of spins.
    pub fn sites(&self) -> usize {
        self.shape().sites()
    }

    pub(crate) fn dimension(&self) -> usize {
        self.kind.dimension()
    }

    /// Whether the parity of x + y + z colours the lattice, as the fast kernels need.
    pub(crate) fn has_checkerboard(&self) -> bool {
        !self.is_periodic() || self.sides.iter().all(|side| side % 2 == 0)
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape::new(&self.sides)
    }

    /// Halves the longest side, keeping its parity, until there are at most `sites` sites.
    pub(crate) fn shrunk(&self, sites: usize) -> Self {
        let mut shrunk = self.clone();
        while shrunk.sites() > sites
            && let Some(side) = shrunk.sides.iter_mut().max().filter(|side| **side >= 8)
        {
            *side = *side / 4 * 2 + *side % 2;
        }
        shrunk
    }

    fn size(&self) -> String {
        self.sides.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
    }
}

impl fmt::Display for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.size(), self.boundary, self.kind)
    }
}
