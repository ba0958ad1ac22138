//! No reader panics, hangs or trusts a header, whatever has happened to its file.

use std::path::Path;

use isinglass::markov::{LogDensity, Matrix, States};
use isinglass::model::{Boundary, GraphFile, SpinFile};
use isinglass::study::{Draws, Saved};
use isinglass::{Algorithm, Backend, Cities, Graph, Header, MarkovChain, Setup, Simulation, Start};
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

fn read_matrix(path: &Path) -> isinglass::Result<Matrix> {
    States::default().read_matrix(path).map(|(matrix, _)| matrix)
}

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
    for text in [
        "4 3\n1 2 1\n2 3 -1\n4 4 0.5\n",
        "title\nu,v,J\n\"a\",b,1\nb,c,2\nd\n",
        ",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
        "%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n",
        "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n",
        "p qubo 0 3 1 1\n0 0 1\n0 2 -1\n",
        "# vartype=SPIN\n0 0 1\n0 2 -1\n",
        "(0, 1) 'a' {'weight': np.float64(2), 'b': [1, 2]}\n",
        "# GMT\n0 1 2\n1 2\n2\n",
    ] {
        mutate("graph", text.as_bytes(), |path| drop(GraphFile::read(path, None, Header::Found)));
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
                                .map_or_else(|_| (0..cities.count()).collect(), |(tour, _)| tour)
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

#[test]
fn a_quoted_cell_may_take_twenty_lines() {
    let sandbox = Sandbox::new();
    let read = |lines: usize| {
        let name = vec!["a; \"\"b\"\""; lines].join("\r\n");
        let rows: String = (0..300).map(|x| format!("{x}, \"{name}\" ,1\n")).collect();
        sandbox.write("cities.csv", format!("x,name,y\n{rows}"));
        Cities::read(&sandbox.path("cities.csv"), None)
    };
    let cities = read(20).unwrap();
    assert_eq!((cities.count(), cities.name_of(299)), (300, ["a; \"b\""; 20].join(" ")));
    assert!(read(21).is_err());
}

#[test]
fn every_kind_of_table_finds_its_header_below_the_same_titles() {
    let sandbox = Sandbox::new();
    let (path, rows) = (sandbox.path("table.csv"), "1,2,5\n2,3,7\n3,4,6\n4,1,9\n");
    for title in ["", "Notes\n", "Notes of 2024,,\n,,\n", "Notes\nby me, at home\n", "2024\n"] {
        sandbox.write("table.csv", format!("{title}x,y,Na\n{rows}"));
        assert_eq!(Cities::read(&path, None).unwrap().cost(0, 1), 2f64.sqrt(), "{title}");
        assert_eq!(read_matrix(&path).unwrap()[0], [1.0, 2.0, 5.0], "{title}");
        let summary = Draws::read(&[&path]).unwrap().diagnose(0).unwrap();
        assert_eq!((summary.draws, &*summary.observables[2].0), (4, "Na"), "{title}");
        sandbox.write("table.csv", format!("{title}u,v,J\n{rows}"));
        assert_eq!(Graph::read(&path).unwrap().vertices(), 4, "{title}");
    }
}

#[test]
fn a_row_that_may_be_a_header_or_data_is_refused() {
    let sandbox = Sandbox::new();
    let numbered: String = (0..300).map(|i| format!("{i} {}\n", i + 1)).collect();
    let named: String = (0..400).map(|i| format!("a{i} b{i}\n")).collect();
    for (command, text, cause) in [
        ("tsp", "name,x,y\n,0,1\nB,3,4\nC,5,6\n", "line 2: this may be a header, or data"),
        ("tsp", "0,1\n30,40\n35,41\n32,47\n", "line 1: this may be data, or pandas's"),
        ("analyze", ",5\n3,2\n1,4\n2,2\n7,1\n", "line 1: this may be a header, or a draw"),
        ("analyze", "a,5\nb,oops\nc,4\nd,2\ne,1\nf,3\n", "line 1: this may be a title or a draw"),
        ("analyze", "None\n1\n2\n3\n4\n", "line 1: `None` is not a finite number"),
        ("markov build --target", "w\nO.5\n3\n2\n", "line 2: `O.5` may be a mistyped number"),
        ("anneal --graph", "u v\n1 2 5\n", "line 2: the header names no column for `5`"),
        ("anneal --graph", &("word\n".repeat(300) + "u v\na b\n"), "line 301: this may be an edge"),
        (
            "anneal --graph",
            "tree1,tree2\nash,elm\nelm,fir\n",
            "line 1: this may be a title, a header",
        ),
        ("anneal --graph", "Trees of 2024\nash elm 1\nelm fir 2\n", "line 1: this may be a title"),
        (
            "anneal --graph",
            "North Gate Mill 7\nMill Pond 2\n",
            "line 1: this may be a title or an edge",
        ),
        ("anneal --graph", &format!("a b\n{numbered}{named}"), "line 1: this may be a title or"),
    ] {
        sandbox.write("table", text);
        sandbox.refuses(&format!("{command} table"), cause);
    }
}

#[test]
fn a_first_row_0_1_below_an_empty_corner_is_data() {
    let sandbox = Sandbox::new();
    sandbox.write("m.csv", ",weight\n0,1\n1,2\n2,6\n");
    assert_eq!(read_matrix(&sandbox.path("m.csv")).unwrap(), [[1.0], [2.0], [6.0]]);
}

#[test]
fn a_start_may_have_axes_of_length_one() {
    let sandbox = Sandbox::new();
    let spins: Vec<f64> = (0..48).map(|site| if site % 5 < 2 { 1.0 } else { -1.0 }).collect();
    let series = |shape: &[u64]| {
        sandbox.write_array("spins.npy", shape, &spins);
        sandbox.json("run --start spins.npy -T 3 --sweeps 3 --seed 1 --out job --force");
        sandbox.read("job/series.csv")
    };
    let plain = series(&[6, 8]);
    for shape in [&[6, 8, 1][..], &[1, 6, 8], &[1, 6, 8, 1]] {
        assert_eq!(series(shape), plain, "{shape:?}");
    }
}
