//! Regular lattices: their sides, edges and critical points.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Shape;
use crate::choice::choices;
use crate::error::{Result, require};
use crate::message::BOUNDARY;
use crate::rng::MAX_WORDS;

choices! {
    /// The pattern of bonds.
    pub enum LatticeKind {
        /// One side, two neighbours.
        Chain = "chain",
        /// Two sides, four neighbours.
        Square = "square",
        /// Three sides, six neighbours.
        Cubic = "cubic",
        /// Two sides at 120°, six neighbours.
        Triangular = "triangular",
        /// Two sides, counted in cells of two sites; three neighbours.
        Honeycomb = "honeycomb",
    }
}

impl LatticeKind {
    /// The number of sides.
    pub fn dimension(self) -> usize {
        match self {
            Self::Chain => 1,
            Self::Square | Self::Triangular | Self::Honeycomb => 2,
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
            // ln(3) / 4 and ln(2 + √3) / 2: Houtappel, Physica 16, 425 (1950).
            Self::Triangular => Some(0.274_653_072_167_027_45),
            Self::Honeycomb => Some(0.658_478_948_462_408_4),
        }
    }

    /// Whether all bonds run along the axes, as the packed kernels need.
    pub(crate) fn is_hypercubic(self) -> bool {
        matches!(self, Self::Chain | Self::Square | Self::Cubic)
    }

    pub(crate) fn coordination(self) -> usize {
        match self {
            Self::Triangular => 6,
            Self::Honeycomb => 3,
            _ => 2 * self.dimension(),
        }
    }
}

choices! {
    /// What lies beyond the last site of a side.
    #[derive(Default)]
    pub enum Boundary {
        /// The first site again. A side of 2 doubles its bonds.
        #[default]
        Periodic = "periodic",
        /// Nothing.
        Open = "open",
    }
}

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
             use sides of at least 2, or `{BOUNDARY} open`"
        );
        let words = sides[1..].iter().try_fold(self.shape().row_words(), |n, &s| n.checked_mul(s));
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

    /// Whether the parity of x + y + z colours the lattice.
    pub(crate) fn has_checkerboard(&self) -> bool {
        self.kind.is_hypercubic()
            && (!self.is_periodic() || self.sides.iter().all(|side| side % 2 == 0))
    }

    pub(crate) fn is_bipartite(&self) -> bool {
        self.has_checkerboard() || self.kind == LatticeKind::Honeycomb
    }

    /// Which site of its cell stands at `x`.
    pub(crate) fn basis_site(&self, x: usize) -> usize {
        if self.kind == LatticeKind::Honeycomb { x % 2 } else { 0 }
    }

    /// The sublattice of the first site of `row`. Along a row the two alternate.
    pub(crate) fn sublattice(&self, row: usize) -> usize {
        if self.kind == LatticeKind::Honeycomb { 0 } else { self.shape().parity(row) }
    }

    /// The number of bonds of a hypercubic lattice.
    pub(crate) fn bonds(&self) -> usize {
        self.sides
            .iter()
            .map(|side| self.sites() / side * (side - usize::from(!self.is_periodic())))
            .sum()
    }

    pub(super) fn neighbours(&self, place: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
        const AXES: [[isize; 3]; 6] =
            [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];
        let mut steps = AXES;
        match self.kind {
            LatticeKind::Triangular => [steps[4], steps[5]] = [[1, 1, 0], [-1, -1, 0]],
            LatticeKind::Honeycomb => steps[2] = [[1, -1, 0], [-1, 1, 0]][place[0] % 2],
            _ => {}
        }
        let sides = self.shape().sides();
        steps.into_iter().take(self.kind.coordination()).filter_map(move |step| {
            let moved =
                [0, 1, 2].map(|axis| (place[axis] + sides[axis]).wrapping_add_signed(step[axis]));
            let inside = (0..3).all(|axis| moved[axis] / sides[axis] == 1);
            (inside || self.is_periodic()).then(|| [0, 1, 2].map(|axis| moved[axis] % sides[axis]))
        })
    }

    pub(crate) fn shape(&self) -> Shape {
        let cells = Shape::new(&self.sides);
        Shape { width: cells.width.saturating_mul(1 + self.basis_site(1)), ..cells }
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
