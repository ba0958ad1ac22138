//! The bonds, moves and counters of a model, as tables of rows. All stacks of the model share them.

use std::ops::Range;

use crate::model::{
    Cell, MAX_CASES, MAX_SHELLS, Mode, Model, Network, OrderParameter, Randomness, Shell, Tie,
};

/// With more terms in a move, adding their couplings is quicker than counting them.
const MAX_PACKED_TERMS: usize = 32;
/// The bond that is always there, and the one that never is. Neither has a coupling.
const ALWAYS: u32 = 0;
const NEVER: u32 = 1;

/// The row of a fixed up spin. The sites follow it. After them comes a row that marks the replicas
/// which have been at the hottest rung since they were last at the coldest, and then a spare row.
pub(crate) const FIXED_ROW: u32 = 0;

pub(crate) fn row_of(site: usize) -> u32 {
    site as u32 + 1
}

/// Where the coupling of a bond comes from. A field is a bond to a fixed up spin.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Tie(Tie),
    /// A field that all samples have at this site.
    Field(usize, f64),
    UniformField(usize),
    RandomField(usize),
    /// No coupling: it only says whether this site is there.
    Site(usize),
    Constant(bool),
}

#[derive(Clone, Copy)]
pub(crate) struct Bond {
    pub rows: [u32; 2],
    pub origin: Origin,
    /// Its |J| in every sample that has it, unless that is Gaussian.
    strength: f64,
}

/// Two rows, and the bond whose sign and presence say when they are *unlike*.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Term {
    pub rows: [u32; 2],
    pub bond: u32,
}

/// A flip has the same row at both ends. An exchange flips its two ends if they differ.
pub(crate) struct Move {
    pub ends: [u32; 2],
    /// The bonds that it breaks or mends, shell by shell.
    pub terms: Range<usize>,
}

/// A sum over terms.
pub(crate) struct Counter {
    pub terms: Range<usize>,
    /// Whether a term counts where a copy and its partner differ in it.
    pub is_paired: bool,
}

pub(crate) struct Wiring {
    pub sites: usize,
    pub bonds: Vec<Bond>,
    /// `None` unless there are few. Every move then has the same number of terms in each.
    pub shells: Option<Vec<Shell>>,
    pub exchanges: bool,
    pub terms: Vec<Term>,
    pub moves: Vec<Move>,
    /// No move of a class changes a spin that another one reads.
    pub classes: Vec<Range<usize>>,
    pub counters: Vec<Counter>,
    /// The counters of the broken bonds of each shell, of the down spins of each sublattice, and of
    /// the link overlap.
    pub of_shells: Range<usize>,
    pub of_sublattices: Range<usize>,
    pub of_links: Option<usize>,
    /// For some axes, the counters of the overlap in each layer of cells, and within that at each place of a cell.
    pub of_layers: Vec<Range<usize>>,
    /// The longest wave of the order parameter, with the counters of its down spins. `None` if that is the overlap.
    pub mode: Option<(Mode, Range<usize>)>,
}

/// The two constant bonds, and then all that have a coupling.
fn bonds_of(model: &Model) -> Vec<Bond> {
    let constant =
        |is_there| Bond { rows: [FIXED_ROW; 2], origin: Origin::Constant(is_there), strength: 0.0 };
    let mut bonds = vec![constant(true), constant(false)];
    let spread = model.randomness(Randomness::GaussianJ);
    bonds.extend(model.ties().map(|tie| Bond {
        rows: [row_of(tie.from), tie.to.map_or(FIXED_ROW, row_of)],
        origin: Origin::Tie(tie),
        strength: (model.coupling * tie.weight).abs() + spread,
    }));
    let random =
        model.randomness(Randomness::PmField) + model.randomness(Randomness::GaussianField);
    for site in 0..model.sites() {
        let own = model.graph().map_or(0.0, |graph| graph.own_field(site));
        let fields = [
            (Origin::Field(site, own), own.abs()),
            (Origin::UniformField(site), model.field.abs()),
            (Origin::RandomField(site), random),
        ];
        let bond = |(origin, strength)| Bond { rows: [row_of(site), FIXED_ROW], origin, strength };
        bonds.extend(fields.into_iter().filter(|field| field.1 != 0.0).map(bond));
    }
    bonds.retain(|bond| bond.strength != 0.0 || matches!(bond.origin, Origin::Constant(_)));
    bonds
}

/// The ends of all moves, sorted into classes: each joins the first that it does not disturb.
fn classes_of(ends: Vec<[u32; 2]>, bonds: &[Bond], around: &[Vec<u32>]) -> Vec<Vec<[u32; 2]>> {
    let (mut classes, mut taken_by) = (Vec::<Vec<_>>::new(), Vec::new());
    let mut changed_by = vec![Vec::<u32>::new(); around.len()];
    for (number, ends) in ends.into_iter().enumerate() {
        let touched = ends.iter().flat_map(|&end| &around[end as usize]);
        for row in touched.flat_map(|&bond| bonds[bond as usize].rows).chain(ends) {
            changed_by[row as usize].iter().for_each(|&class| taken_by[class as usize] = number);
        }
        let class = taken_by.iter().position(|&taker| taker != number).unwrap_or(classes.len());
        classes.resize(classes.len().max(class + 1), Vec::new());
        taken_by.resize(classes.len(), number);
        classes[class].push(ends);
        ends.iter().for_each(|&end| changed_by[end as usize].push(class as u32));
    }
    classes
}

impl Wiring {
    /// For flips, or for Kawasaki's `exchanges`. `overlaps` adds the counters of pairs of chains.
    pub(crate) fn new(model: &Model, exchanges: bool, overlaps: bool) -> Self {
        let mut wiring = Self {
            sites: model.sites(),
            bonds: bonds_of(model),
            shells: None,
            exchanges,
            terms: Vec::new(),
            moves: Vec::new(),
            classes: Vec::new(),
            counters: Vec::new(),
            of_shells: 0..0,
            of_sublattices: 0..0,
            of_links: None,
            of_layers: Vec::new(),
            mode: None,
        };
        wiring.add_moves(model);
        wiring.add_counters(model, overlaps);
        wiring
    }

    fn term(&self, bond: u32) -> Term {
        Term { rows: self.bonds[bond as usize].rows, bond }
    }

    fn add_moves(&mut self, model: &Model) {
        let mut around = vec![Vec::new(); row_of(self.sites) as usize];
        for (number, bond) in (0..).zip(&self.bonds) {
            // An exchange leaves the energy in a uniform field as it is.
            if !(self.exchanges && matches!(bond.origin, Origin::UniformField(_))) {
                let rows = bond.rows.into_iter().filter(|&row| row != FIXED_ROW);
                rows.for_each(|row| around[row as usize].push(number));
            }
        }
        let pair = |tie: Tie| Some([tie.from, tie.to.filter(|_| tie.is_nearest)?].map(row_of));
        let ends = match self.exchanges {
            true => model.ties().filter_map(pair).collect(),
            false => (0..self.sites).map(|site| [row_of(site); 2]).collect(),
        };
        let (classes, mut lists) = (classes_of(ends, &self.bonds, &around), Vec::new());
        for &ends @ [u, v] in classes.iter().flatten() {
            let all = ends[..1 + usize::from(u != v)].iter().flat_map(|&end| &around[end as usize]);
            let changes = |&bond: &u32| ![[u, v], [v, u]].contains(&self.bonds[bond as usize].rows);
            lists.push((ends, Vec::from_iter(all.copied().filter(changes))));
        }
        self.shells = self.few_shells(model, lists.iter().map(|own| &own.1[..]));
        for (ends, bonds) in lists {
            let first = self.terms.len();
            match &self.shells {
                None => {
                    self.terms.extend(Vec::from_iter(bonds.iter().map(|&bond| self.term(bond))))
                }
                Some(shells) => {
                    for shell in shells {
                        let own = bonds.iter().filter(|&&bond| self.is_in(bond, shell)).copied();
                        let padded = own.chain(std::iter::repeat(NEVER)).take(shell.neighbours);
                        self.terms.extend(Vec::from_iter(padded.map(|bond| self.term(bond))));
                    }
                }
            }
            self.moves.push(Move { ends, terms: first..self.terms.len() });
        }
        let sizes = classes.iter().map(Vec::len);
        self.classes =
            sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end)).collect();
    }

    fn is_in(&self, bond: u32, shell: &Shell) -> bool {
        self.bonds[bond as usize].strength == shell.strength
    }

    /// The shells of the moves with these `lists` of bonds, if they are few. Strengths are whole
    /// energies here, and fields share shells with bonds.
    fn few_shells<'a>(
        &self,
        model: &Model,
        lists: impl Iterator<Item = &'a [u32]> + Clone,
    ) -> Option<Vec<Shell>> {
        let mut shells = Vec::<Shell>::new();
        for &Bond { strength, .. } in self.bonds.iter().filter(|bond| bond.strength != 0.0) {
            if shells.iter().all(|shell| shell.strength != strength) {
                (shells.len() < MAX_SHELLS && !model.is_gaussian()).then_some(())?;
                let mut shell = Shell { strength, is_field: true, neighbours: 0, open: false };
                let count =
                    |list: &[u32]| list.iter().filter(|&&bond| self.is_in(bond, &shell)).count();
                let (fewest, most) =
                    (lists.clone().map(count).min(), lists.clone().map(count).max());
                shell.neighbours = most.unwrap_or(0);
                shell.open = shell.neighbours > 0 && (fewest != most || model.kept_share() < 1.0);
                shells.push(shell);
            }
        }
        let terms: usize = shells.iter().map(|shell| shell.neighbours).sum();
        (terms <= MAX_PACKED_TERMS && Shell::cases(&shells, true) <= MAX_CASES / 4)
            .then_some(shells)
    }

    fn add_counters(&mut self, model: &Model, overlaps: bool) {
        let coupled = Vec::from_iter((0..self.bonds.len() as u32).map(|bond| self.term(bond)));
        let of_shell = |shell| {
            Vec::from_iter(coupled.iter().filter(|term| self.is_in(term.bond, shell)).copied())
        };
        let shells = self.shells.iter().flatten().map(of_shell).collect();
        self.of_shells = self.add(shells, false);

        let mut of_site = |site| {
            let rows = [row_of(site), FIXED_ROW];
            if !model.has_vacancies() {
                return Term { rows, bond: ALWAYS };
            }
            self.bonds.push(Bond { rows, origin: Origin::Site(site), strength: 0.0 });
            Term { rows, bond: self.bonds.len() as u32 - 1 }
        };
        let sites = Vec::from_iter((0..model.sites()).map(&mut of_site));
        let sorted = |count, labels: &mut dyn Iterator<Item = usize>| {
            let mut parts = vec![Vec::new(); count];
            labels.zip(&sites).for_each(|(label, &term)| parts[label].push(term));
            parts
        };
        let (sublattices, labels) =
            (model.sublattices().count(), model.labels(model.sublattices()));
        self.of_sublattices = self.add(sorted(sublattices, &mut labels.map(usize::from)), false);
        if !overlaps {
            return;
        }
        let links = coupled.into_iter().filter(|term| !term.rows.contains(&FIXED_ROW)).collect();
        self.of_links = Some(self.add(vec![links], true).start);
        let cuts = match model.lattice().filter(|lattice| !lattice.wave_axes().is_empty()) {
            None => vec![vec![sites.clone()]],
            Some(lattice) => {
                let along = |axis: usize| {
                    let places = lattice.cell().sites();
                    let mut layers =
                        lattice.places().map(|(cell, within)| cell[axis] * places + within);
                    sorted(lattice.sides()[axis] * places, &mut layers)
                };
                lattice.wave_axes().into_iter().map(along).collect()
            }
        };
        self.of_layers = cuts.into_iter().map(|layers| self.add(layers, true)).collect();
        let is_spatial = model.order_parameter() != OrderParameter::Overlap;
        if let Some(lattice) = model.lattice_with_length(self.exchanges).filter(|_| is_spatial)
            && let Some(mode @ Mode { layers, .. }) = &Mode::new(model, &[])
        {
            let index = |(cell, within): (Cell, _)| {
                layers.index(cell[layers.axis], layers.part(cell, within))
            };
            let counters =
                self.add(sorted(layers.counts(), &mut lattice.places().map(index)), false);
            self.mode = Some((mode.clone(), counters));
        }
    }

    /// Appends a counter for each list of terms, and returns their numbers.
    fn add(&mut self, lists: Vec<Vec<Term>>, is_paired: bool) -> Range<usize> {
        let first = self.counters.len();
        for list in lists {
            let terms = self.terms.len()..self.terms.len() + list.len();
            self.terms.extend(list);
            self.counters.push(Counter { terms, is_paired });
        }
        first..self.counters.len()
    }
}
