//! No reader panics, hangs or trusts a header, whatever has happened to its file.

use std::path::Path;

use isinglass::markov::{LogDensity, read_matrix};
use isinglass::model::{Boundary, SpinFile};
use isinglass::study::{Draws, Saved};
use isinglass::{Algorithm, Backend, Cities, Graph, MarkovChain, Setup, Simulation, Start};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{Sandbox, data, model, seeded};

const TOKENS: [&[u8]; 14] = [
    b"\n",
    b",",
    b" ",
    b"\"",
    b"-",
    b"0",
    b"9999999999999",
    b"1e308",
    b"nan",
    b"\xff\xff\xff\xff",
    b"\0",
    b";",
    b"#",
    b"",
];

/// Each edit replaces up to 3 bytes with a token or any byte. The file may be cut short too.
fn mutate(name: &str, original: &[u8], read: impl Fn(&Path)) {
    let sandbox = Sandbox::new();
    let replacement = prop_oneof![
        select(&TOKENS[..]).prop_map(<[u8]>::to_vec),
        any::<u8>().prop_map(|byte| vec![byte])
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..4usize, replacement), 0..4);
    proptest!(seeded(1500), |(edits in edits, cut in prop::option::weighted(0.25, any::<Index>()))| {
        let mut bytes = original.to_vec();
        for (place, length, replacement) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), replacement);
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len() + 1)));
        sandbox.write(name, bytes);
        read(&sandbox.path(name));
    });
}

#[test]
fn graphs_survive_damage() {
    for text in ["4 3\n1 2 1\n2 3 -1\n4 4 0.5\n", "title\nu,v,J\n\"a\",b,1\nb,c,2\nd\n"] {
        mutate("graph", text.as_bytes(), |path| drop(Graph::read(path)));
    }
}

#[test]
fn cities_tours_and_matrices_survive_damage() {
    for text in [
        "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nFIXED_EDGES_SECTION\n1 2 -1\nNODE_COORD_SECTION\n1 0 0\n2 1 5\n3 2 2\nTOUR_SECTION\n1 3 2 -1\nEOF\n",
        "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3\n",
        "name,x,y\na,0,1\nb,2,3\nc,1,1\n",
        ",a,b\na,1/2,0.5\nb,1,0\n",
    ] {
        mutate("cities", text.as_bytes(), |path| {
            if let Ok(cities) = Cities::read(path, None) {
                assert!(
                    cities
                        .length(
                            &cities
                                .read_tour(path)
                                .unwrap_or_else(|_| (0..cities.count()).collect())
                        )
                        .is_finite()
                );
            }
            drop(read_matrix(path).and_then(MarkovChain::new).and_then(|chain| chain.stationary()));
        });
    }
}

#[test]
fn tables_of_draws_and_formulas_survive_damage() {
    let rows: String = (0..10).map(|i| format!("{},{i},{}\n", i / 5, i % 3)).collect();
    mutate("draws", format!("# note\nchain,a,b\n{rows}").as_bytes(), |path| {
        drop(Draws::read(&[path]).and_then(|draws| draws.diagnose(draws.automatic_burn_in())));
    });
    mutate("formula", b"if(x, -x^2/2 + max(y, 1e-3), -inf)", |path| {
        drop(LogDensity::new(&String::from_utf8_lossy(&std::fs::read(path).unwrap())));
    });
}

#[test]
fn pictures_and_arrays_survive_damage() {
    let sandbox = Sandbox::new();
    sandbox.json("run --size 6x4 -T 3 --sweeps 1 --npy --colours red,blue --out job");
    for name in ["final.png", "final.npy"] {
        mutate(name, &sandbox.read(&format!("job/{name}")), |path| {
            let setup =
                Setup::new(model(&[6, 4], Boundary::Open, 1.0, 0.0), Algorithm::Glauber, 0.3, 1);
            drop(SpinFile::open(path).and_then(|file| {
                Simulation::new(&Setup { start: Start::File(file), ..setup }, &Backend::Cpu.into())
            }));
            drop(Draws::read(&[path]));
        });
    }
}

#[test]
fn checkpoints_survive_damage_even_under_a_matching_checksum() {
    for name in ["run-1.bin", "quench-1.bin"] {
        let whole = std::fs::read(data(&format!("checkpoints/{name}"))).unwrap();
        mutate("checkpoint.bin", &whole[..whole.len() - 4], |path| {
            let load = || Saved::load(path.parent().unwrap(), &Backend::Cpu.into());
            assert!(load().is_err());
            let bytes = std::fs::read(path).unwrap();
            std::fs::write(path, [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat())
                .unwrap();
            drop(load());
        });
    }
}

/// Each of these looks at its file twice, and would lose the start of a stream.
#[cfg(unix)]
#[test]
fn a_stream_is_refused_by_the_readers_that_look_twice() {
    for command in ["anneal --graph", "analyze", "tsp"] {
        Sandbox::new().refuses(&format!("{command} /dev/stdin"), "is a pipe");
    }
}

#[test]
fn a_quoted_cell_keeps_its_separators_spaces_and_quotes() {
    let (sandbox, names) = (Sandbox::new(), [r#"A, "q" x"#, r#"B, "r""#, r#"C; "s" | "t""#, "D,"]);
    for separator in [",", ", ", ",   ", ";", "; ", " | ", "\t", " "] {
        let row = |(index, name): (usize, &&str)| {
            let quoted = format!("\"{}\"", name.replace('"', "\"\""));
            [index.to_string(), (index * index).to_string(), quoted].join(separator) + "\n"
        };
        let rows: String = names.iter().enumerate().map(row).collect();
        sandbox.write("cities.csv", ["x", "y", "name\n"].join(separator) + &rows);
        let cities = Cities::read(&sandbox.path("cities.csv"), None).unwrap();
        assert_eq!([0, 1, 2, 3].map(|city| cities.name_of(city)), names, "{separator}");
    }
}
