//! The travelling salesman: moves, files and hard cases.

use std::collections::HashMap;
use std::time::Duration;

use isinglass::job::Ended;
use isinglass::tsp::{ClassicChain, Move};
use isinglass::{
    Annealer, Budget, Cities, Cooling, CoolingShape, Metric, Philox, Problem, TspSettings,
};
use rand::{RngExt, SeedableRng};

use crate::checkpoints::results;
use crate::support::{Sandbox, corpus, data, p_value, table};

const CLASSIC: [Move; 3] = [Move::Swap, Move::Adjacent, Move::Reverse];

fn asymmetric(count: usize, seed: u64) -> Cities {
    let mut generator = Philox::seed_from_u64(seed);
    Cities::from_matrix(
        &(0..count).map(|_| (0..count).map(|_| generator.random()).collect()).collect::<Vec<_>>(),
    )
    .unwrap()
}

fn permutations(count: usize) -> Vec<Vec<usize>> {
    let insert = |shorter: Vec<usize>| {
        (0..count).map(move |place| [&shorter[..place], &[count - 1], &shorter[place..]].concat())
    };
    if count == 0 {
        vec![vec![]]
    } else {
        permutations(count - 1).into_iter().flat_map(insert).collect()
    }
}

fn steps(kind: Move, steps: u64) -> TspSettings {
    TspSettings { kind, budget: Budget::new(Some(steps), None), ..TspSettings::new(1) }
}

#[test]
fn the_change_of_every_move_equals_a_recount() {
    for count in 2..=8 {
        let points = [Metric::Euclidean, Metric::Squared, Metric::Manhattan]
            .map(|metric| Cities::random(count, metric, 1).unwrap());
        for (cities, kind) in points
            .iter()
            .chain([&asymmetric(count, 1)])
            .flat_map(|cities| CLASSIC.map(|kind| (cities, kind)))
        {
            let Ok(mut chain) = ClassicChain::new(cities, kind, (0..count).collect()) else {
                assert!(kind == Move::Reverse && cities.costs().contains("asymmetric"));
                continue;
            };
            for positions in (0..count).flat_map(|j| (0..j).map(move |i| (i, j))) {
                let (before, change) = (chain.cost(), chain.change(positions));
                chain.accept(positions);
                assert!(
                    (chain.cost() - before - change).abs() < 1e-12,
                    "{kind} at {positions:?} of {count}"
                );
            }
        }
    }
}

#[test]
fn each_classic_chain_has_the_gibbs_law_at_a_fixed_temperature() {
    let (cities, beta) = (Cities::random(6, Metric::Euclidean, 1).unwrap(), 2.0);
    // Tours that differ only by their start or direction have one length, and count as one.
    let key = |length: f64| (length * 1e9).round() as u64;
    let lengths: HashMap<u64, f64> = permutations(6)
        .iter()
        .map(|tour| cities.length(tour))
        .map(|length| (key(length), length))
        .collect();
    assert_eq!(lengths.len(), 60);
    for kind in CLASSIC {
        let (mut chain, mut counts) =
            (ClassicChain::new(&cities, kind, (0..6).collect()).unwrap(), HashMap::new());
        for seed in 0..if kind == Move::Adjacent { 100_000 } else { 200_000 } {
            let budget = Budget::new(Some(if kind == Move::Adjacent { 100 } else { 50 }), None);
            Annealer {
                cooling: Cooling { from: beta, to: beta, shape: CoolingShape::Linear },
                budget,
                seed,
            }
            .run(&mut chain)
            .unwrap();
            *counts.entry(key(chain.cost())).or_insert(0) += 1;
        }
        let (counts, weights): (Vec<u64>, Vec<f64>) = lengths
            .iter()
            .map(|(key, length)| (counts.get(key).copied().unwrap_or(0), (-beta * length).exp()))
            .unzip();
        assert!(p_value(&counts, &weights) > 1e-3, "{kind}");
    }
}

#[test]
fn the_large_step_chain_finds_small_optima_and_keeps_count_of_its_cost() {
    for seed in 0..30 {
        let count = 1 + seed as usize % 8;
        for cities in
            [asymmetric(count, seed), Cities::random(count, Metric::Squared, seed).unwrap()]
        {
            let optimum =
                permutations(count).iter().map(|tour| cities.length(tour)).fold(f64::MAX, f64::min);
            assert!(
                (steps(Move::Auto, 1000).solve(&cities).unwrap().length - optimum).abs() < 1e-12,
                "{count} {}",
                cities.costs()
            );
        }
    }
    for cities in [asymmetric(200, 1), Cities::random(500, Metric::Euclidean, 1).unwrap()] {
        for attempt in steps(Move::Auto, 1000).solve(&cities).unwrap().attempts {
            assert!((attempt.history.last().unwrap().best - attempt.length).abs() < 1e-6);
        }
    }
}

#[test]
fn degenerate_instances_finish_with_every_move() {
    let line: Vec<_> = (0..30).map(|i| [f64::from(i * 7 % 30), 0.0]).collect();
    for (points, optimum) in [
        (&line[..1], 0.0),
        (&line[..2], 14.0),
        (&line[..3], 28.0),
        (&[[1.0, 2.0]; 100][..], 0.0),
        (&line[..], 58.0),
    ] {
        let cities = Cities::from_points(points, Metric::Euclidean).unwrap();
        for kind in CLASSIC.into_iter().chain([Move::Auto]) {
            let found =
                steps(kind, if kind == Move::Auto { 100 } else { 50_000 }).solve(&cities).unwrap();
            assert!(
                found.tour.len() == points.len()
                    && (found.length == optimum
                        || points.len() == 30 && ![Move::Auto, Move::Reverse].contains(&kind))
            );
        }
    }
}

#[test]
fn tsplib_files_give_their_canonical_lengths_and_optima() {
    let Some(folder) = corpus("tsplib") else { return };
    let read = |name: &str| {
        ["tsp", "atsp"]
            .iter()
            .find_map(|ending| Cities::read(&folder.join(format!("{name}.{ending}")), None).ok())
            .expect(name)
    };
    for row in table(folder.join("canonical.csv")) {
        let cities = read(row.text("name"));
        assert_eq!(
            cities.length(&(0..cities.count()).collect::<Vec<_>>()),
            row.get("canonical_length"),
            "{row:?}"
        );
    }
    assert_eq!(read("gr666").cost(1, 607), 7590.0);
    for row in table(folder.join("optima.csv")) {
        let (name, optimum) = (row.text("name"), row.get("optimum"));
        let (cities, tour) = (read(name), folder.join(format!("{name}.opt.tour")));
        assert!(
            !tour.exists() || cities.length(&cities.read_tour(&tour).unwrap().0) == optimum,
            "{name}"
        );
        if cities.count() <= 1002 {
            let found =
                TspSettings { chains: Some(2), ..steps(Move::Auto, 4000) }.solve(&cities).unwrap();
            // This optimum is that of a path, which the fixed edge closes.
            let excess = found.length / if name == "linhp318" { 45_214.0 } else { optimum } - 1.0;
            assert!(
                cities.honours_fixed_edges(&found.tour) && (0.0..0.025).contains(&excess),
                "{name}: {excess}"
            );
        }
    }
}

fn length_of(text: &str, options: &str) -> f64 {
    let sandbox = Sandbox::new();
    sandbox.write("cities", text);
    sandbox.json(&format!("tsp cities --steps 300 {options}"))["length"].as_f64().unwrap()
}

#[test]
fn the_weight_types_and_formats_that_no_real_file_uses_are_read() {
    for (kind, points, length) in [
        ("EUC_3D", "1 0 0 0\n2 1 2 2.4", 6.0),
        ("MAN_2D", "1 0 0\n2 1.3 2.3", 8.0),
        ("MAN_3D", "2 0 0 0\n1 1 2 -3", 12.0),
        ("MAX_2D", "1 0 0\n2 1 2.5", 6.0),
        ("MAX_3D", "1 0 0 0\n2 1 2 7", 14.0),
    ] {
        assert_eq!(
            length_of(
                &format!(
                    "type: tsp\r\nDIMENSION: 2\nEDGE_WEIGHT_TYPE : {kind}\nNODE_COORD_SECTION\n{points}\n"
                ),
                ""
            ),
            length
        );
    }
    let sandbox = Sandbox::new();
    for (format, weights) in [
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ] {
        sandbox.write("cities", format!("DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {format}\nEDGE_WEIGHT_SECTION\n{weights}\nEOF"));
        let cities = Cities::read(&sandbox.path("cities"), None).unwrap();
        assert_eq!(
            [(1, 0), (0, 2), (3, 0), (1, 2), (3, 1), (2, 3)].map(|(a, b)| cities.cost(a, b)),
            [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
            "{format}"
        );
    }
    let square = "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nFIXED_EDGES_SECTION\n3 1\n-1\nNODE_COORD_SECTION\n1 0 0\n2 0 3\n3 4 3\n4 4 0\n";
    assert_eq!(
        ["auto", "swap", "reverse"].map(|kind| length_of(square, &format!("--move {kind}"))),
        [16.0; 3]
    );
}

#[test]
fn tables_are_read_as_people_save_them() {
    for text in [
        "0 0\n0 1.5\n2 1.5\n2 0\n",
        "1,0,0\n2,0,1.5\n3,2,1.5\n4,2,0\n",
        "\u{feff}My trip;;\r\n\r\nY (km);Name;X (km)\r\n0;\"A; a\";0\r\n1,5;B;0\r\n;;\r\n1,5;C;2\r\n0;D;2\r\n",
        "New York\t0\t0\nB\t0\t1.5\nC\t2\t1.5\nD\t2\t0\n",
        ",A,B,C,D\nA,,1.5,2.5,2\nB,1.5,,2,2.5\nC,2.5,2,,1.5\nD,2,2.5,1.5,\n",
        "0 1 9\n9 0 2\n4 9 0\n",
        "id,x,y,demand\n1,0,0,5\n2,0,1.5,6\n3,2,1.5,7\n4,2,0,8\n",
        "X,x,y,z_score\n1,0,0,5\n2,0,1.5,6\n3,2,1.5,7\n4,2,0,9\n",
        "Trip of 2024\nname x y\nA 0 0\nB 0 1.5\nC 2 1.5\nD 2 0\nTotal 4 3\n",
        "name,x,y\nA,0,0\nB,0,1.5\nC,2,1.5\nD,2,0\nSum,4,3\nAverage,1,0.8\n",
        "name,\"x\n(km)\",y\n\"Gate 2\nA\",0,0\n5\" pipe,0,1.5\nC,2,1.5\nD,2,0\n",
        "x,y,note\n0,0,\"12\\\" pipe\"\n0,1.5,\"b\"\n2,1.5,\"open\n2,0,c\n",
        "x,y,note\n0,0,same\n0,1.5,\"\n2,1.5,\"\n2,0,\"Flat 1,\n\"\"Mill\"\", 5\"\n",
        "\"x\" \"y\"\n\"#1 Depot\" 0 0\n\"B\" 0 1.5\n\"C\" 2 1.5\n\"D\" 2 0\n",
        "x,y\n1,0,0\n2,0,1.5\n3,2,1.5\n4,2,0\n",
        "# x y coordinates\n2 0 1.5\n1 0 0\n4 2 0\n3 2 1.5\n",
        "# from x to y\n99 1.5 2.5 2\n1.5 99 2 2.5\n2.5 2 99 1.5\n2 2.5 1.5 99\n",
        "x;y;note\n0;0;a\n0;1,5;\"\n2;1,5;\"\n2;0;\"floors\n1; 2; 3; 4\"\n",
        "name;x;y;pop\nA;0;0;1.200\nB;0;1,5;900\nC;2;1,5;2.500\nD;2;0;400\nTotal;;;5.000\n",
        "# x y coordinates\n1 0 0\n2 0 1.5\n3 2 1.5\n4 2 0\n",
        "# X Y coordinates\nA 0 0\nB 0 1.5\nC 2 1.5\nD 2 0\n",
        "# id x y demand\n1 0 0 5\n2 0 1.5 6\n3 2 1.5 7\n4 2 0 8\n",
        "#\tmy cities\n0\t0\n0\t1.5\n2\t1.5\n2\t0\n",
        "x;y;people\n0;0;1.200\n0;1,5;900\n2;1,5;12.500\n2;0;7\n",
        "name;x;y\nA;0.000;0.000\nB;0.000;1.500\nC;2.000;1.500\nD;2.000;0.000\n",
        "id,2,1,4,3\n1,1.5,0,2,2.5\n2,0,1.5,2.5,2\n3,2,2.5,1.5,0\n4,2.5,2,0,1.5\n",
    ] {
        assert_eq!(length_of(text, ""), 7.0, "{text}");
    }
    for text in [
        "stop_name,stop_lat,stop_lon\npole,90,0\nequator,0,77\n",
        "#,lat,lon\n1,90,0\n2,0,77\n",
        "#;Name;Lat;Lon\n1;pole;90;0\n2;equator;0;77\n",
        "# name,lat,lon\npole,90,0\nequator,0,77\n",
        "#2 cities\n# lat lon\n# -------\n90 0\n0 77\n",
        "My trip\n# lat lon\n90 0\n0 77\n",
        "# lat lon\npole 90 0\nequator 0 77\n",
        "#\tlat\tlon\n1\t90\t0\n2\t0\t77\n",
        "Trip,,,\n,,,\n#,lat,lon,note\n# checked\n1,90,0,\n2,0,77,warm\n",
    ] {
        assert!((length_of(text, "") - 20_015.1).abs() < 0.1, "{text}");
    }
}

#[test]
fn bad_instances_are_refused_with_the_cause() {
    let (sandbox, head) = (Sandbox::new(), "TYPE: TSP\nEDGE_WEIGHT_TYPE: EUC_2D\nDIMENSION:");
    for (text, options, cause) in [
        (format!("{head} 3\nNODE_COORD_SECTION\n1 0 0\n2 1"), "", "truncated"),
        (format!("{head} 2\nNODE_COORD_SECTION\n1 0 0\n2 NaN 1"), "", "line 6: `NaN`"),
        (
            format!("{head} 1000000000000\nNODE_COORD_SECTION\n1 0 0"),
            "",
            "DIMENSION `1000000000000`",
        ),
        (format!("{head} 2\nNODE_COORD_SECTION\n1 0 0\n1 1 1"), "", "listed twice"),
        (
            format!(
                "{head} 4\nFIXED_EDGES_SECTION\n1 2 1 3 1 4 -1\nNODE_COORD_SECTION\n1 0 0 2 1 1 3 2 2 4 3 3\n"
            ),
            "",
            "fixed edges",
        ),
        (format!("{head} 1").replace("EUC_2D", "XRAY1"), "", "XRAY1"),
        (format!("{head} 1").replace("EUC_2D", "SPECIAL"), "", "SPECIAL"),
        (format!("{head} 1").replace("TSP", "CVRP"), "", "CVRP"),
        ("0 1 9\n9 0 2\n4 9 0\n".into(), "--move reverse", "symmetric costs"),
        ("x,y\n1,2\n3,nan\n".into(), "", "line 3: the coordinate `nan`"),
        (format!("{head} 2\nNODE_COORD_SECTION\n1 0 0\n2 1 2"), "", "truncated"),
        ("A,3,0\nB,0,0\nD,NA,NA\nE,1,1\nF,2,2\n".into(), "", "line 3: the coordinate `NA`"),
        ("name,x,y\nA,,\nB,3,0\nC,1,1\n".into(), "", "line 2: the coordinate"),
        ("0 1 9\n0 0 2\n0 0 0\n".into(), "", "one triangle"),
        ("5 1 2\n9 3 4\n".into(), "", "name the coordinates"),
        ("x y\n2 0 0\n3 3 0\n5 3 4\n8 0 4\n".into(), "", "one name too few"),
        ("id x y\n1 11 0 0\n2 12 3 0\n3 13 3 4\n".into(), "", "one name too few"),
        (
            "# lat (deg) lon (deg)\n52 13 34\n48 2 35\n51 0 11\n41 12 21\n".into(),
            "",
            "name the coord",
        ),
        ("name,region,x,y\nA,N,0,0\nB,\",3,0\nC,\",3,4\n".into(), "", "line 3"),
        ("a,52,13\nb,50,8\n".into(), "--metric great-circle", "could be the latitude"),
        ("name;x;y\nA;0;0\nB;1.200;900\n".into(), "", "line 3: a point may be"),
        ("name,x,y\nShell,50,8\nEsso,48,11\nTotal,53,9\n".into(), "", "line 4: `Total` is not"),
    ] {
        sandbox.write("cities", text);
        sandbox.refuses(&format!("tsp cities {options}"), cause);
    }
}

#[test]
fn a_seed_and_steps_fix_the_tour_and_its_files_give_its_length() {
    let (sandbox, job) = (Sandbox::new(), "tsp --random 300 --seed 5");
    let found = results(sandbox.json(&format!("{job} --steps 200 --threads 1 --out route")));
    assert_eq!(results(sandbox.json(&format!("{job} --steps 200 --threads 3"))), found);
    for file in ["best.tour", "tour.csv"] {
        assert_eq!(
            sandbox.json(&format!("{job} --evaluate route/{file}"))["length"],
            found["length"]
        );
    }
}

#[test]
fn a_comparison_puts_reverse_ahead_of_swap_and_adjacent_last() {
    let sandbox = Sandbox::new();
    let summary =
        sandbox.json("tsp --random 50 --compare --steps 1e5 --seed 1 --animate --out moves");
    let [swap, adjacent, reverse] =
        [2, 5, 8].map(|attempt| summary["attempts"][attempt]["length"].as_f64().unwrap());
    assert!(reverse < swap && swap < adjacent && summary["attempts"][8]["beta"]["to"] == 100.0);
    let film = png::Decoder::new(std::io::Cursor::new(sandbox.read("moves/animation.png")))
        .read_info()
        .unwrap();
    assert!(
        film.info().animation_control.unwrap().num_frames > 20
            && sandbox.path("moves/moves.svg").exists()
    );
}

#[test]
fn a_name_may_start_with_a_number_sign_and_a_row_may_still_be_commented_out() {
    for (text, length) in [
        ("name,x,y\n#1 Depot,0,0\nMill,3,0\nPort,3,4\n", 12.0),
        ("name;x;y\r\n\"#1; Depot\";0;0\r\n#2;3;0\r\n#3;3;4\r\n", 12.0),
        ("#1,0,0\n#2,3,0\n#3,3,4\n", 12.0),
        ("#3 cities\nname,x,y\n#Depot,0,0\n# 1 Depot,0,0\nMill,3,0\nPort,3,4\n", 8.0),
        ("id,x,y\n#1,0,0\n2,3,0\n3,3,4\n", 8.0),
        ("#0,0\n3,0\n3,4\n", 8.0),
    ] {
        assert_eq!(length_of(text, ""), length, "{text}");
    }
}

#[test]
fn the_map_names_the_stops_and_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("cities", "id,customer,x,y\n7,<b>Mill & Co,0,0\n8,Port,3,0\n9,Fort,3,4\n");
    sandbox.json("tsp cities --steps 10 --out route");
    let map = String::from_utf8(sandbox.read("route/tour.svg")).unwrap();
    assert!(map.contains("1. &lt;b&gt;Mill &amp; Co") && map.contains(". Fort"));
    let png = png::Decoder::new(std::io::Cursor::new(sandbox.read("route/tour.png")))
        .read_info()
        .unwrap();
    let software =
        png.info().uncompressed_latin1_text.iter().filter(|chunk| chunk.keyword == "Software");
    assert_eq!(software.map(|chunk| &chunk.text[..9]).collect::<Vec<_>>(), ["isinglass"]);
}

#[test]
fn stops_that_repeat_cost_no_more_than_their_places() {
    for (name, optimum) in [("addr30x20.csv", 502.048), ("dup300.csv", 8.0 + 2f64.sqrt())] {
        let cities = Cities::read(&data("tsp").join(name), None).unwrap();
        let found =
            TspSettings { chains: Some(1), ..steps(Move::Auto, 500) }.solve(&cities).unwrap();
        assert!((found.length - optimum).abs() < 1e-3, "{name}: {}", found.length);
    }
}

#[test]
fn near_repeats_and_repeats_in_a_matrix_cost_no_more_than_their_places() {
    let mut generator = Philox::seed_from_u64(1);
    let town: Vec<[f64; 2]> = (0..25).map(|_| generator.random()).collect();
    let with_depot = [&town[..], &[[30.0, 0.0]]].concat();
    let mut stops = |places: &[[f64; 2]], copies: usize, noise: f64| -> Vec<_> {
        let repeated = places.iter().cycle().take(copies * places.len());
        repeated.map(|place| place.map(|x| x + noise * generator.random::<f64>())).collect()
    };
    let plane = |points: &[[f64; 2]]| Cities::from_points(points, Metric::Euclidean).unwrap();
    // With a time at each stop, and a toll for going north.
    let matrix = |points: &[[f64; 2]], service: f64, toll: f64| {
        let cost = |a: &[f64; 2], b: &[f64; 2]| {
            let [x, y] = [b[0] - a[0], b[1] - a[1]];
            x.hypot(y) * if y > 0.0 { 1.0 + toll } else { 1.0 } + service
        };
        let rows = points.iter().map(|a| points.iter().map(|b| cost(a, b)).collect());
        Cities::from_matrix(&rows.collect::<Vec<_>>()).unwrap()
    };
    let length = |cities: &Cities| {
        let found =
            TspSettings { chains: Some(1), ..steps(Move::Auto, 300) }.solve(cities).unwrap();
        let mut visited = found.tour.clone();
        visited.sort_unstable();
        assert!(visited.into_iter().eq(0..cities.count()));
        found.length
    };
    for (index, (places, stops, service)) in [
        (plane(&town), plane(&stops(&town, 15, 1e-6)), 0.0),
        (plane(&town), plane(&[stops(&town[..6], 40, 0.0), town.clone()].concat()), 0.0),
        (plane(&with_depot), plane(&stops(&with_depot, 15, 0.0)), 0.0),
        (plane(&town), matrix(&stops(&town, 15, 1e-6), 0.0, 0.0), 0.0),
        (plane(&town), matrix(&stops(&town, 15, 0.0), 0.5, 0.0), 0.5 * 375.0),
        (matrix(&town, 0.0, 0.3), matrix(&stops(&town, 15, 0.0), 0.0, 0.3), 0.0),
    ]
    .iter()
    .enumerate()
    {
        let excess = length(stops) - service - length(places);
        assert!(excess.abs() < 1e-3, "case {index}: {excess}");
    }
}

#[test]
fn many_cities_get_a_fair_tour_without_any_time_and_a_good_one_without_any_steps() {
    let cities = Cities::random(40_000, Metric::Euclidean, 1).unwrap();
    // Optimal tours of many uniform cities have about this length.
    let optimum = 0.7124 * 200.0;
    for (budget, excess) in
        [(Budget::new(None, Some(Duration::ZERO)), 0.45), (Budget::new(Some(1), None), 0.06)]
    {
        let settings = TspSettings { budget, chains: Some(1), ..TspSettings::new(1) };
        let mut found = settings.solve(&cities).unwrap();
        assert!(found.length < (1.0 + excess) * optimum, "{}", found.length);
        found.tour.sort_unstable();
        assert!(found.tour.into_iter().eq(0..40_000));
    }
}

#[test]
fn the_files_of_pandas_and_concorde_are_read_and_vehicle_routing_is_refused() {
    let (sandbox, rows) = (Sandbox::new(), "0.0,0.0\n0.0,1.5\n2.0,1.5\n2.0,0.0\n");
    for (top, skipped) in [("0,1", "the column numbers in line 1"), ("4", "the count in line 1")] {
        sandbox.write("cities.csv", format!("{top}\n{rows}"));
        assert_eq!(sandbox.json("tsp cities.csv")["length"], 7.0);
        let [_, account] = sandbox.output("tsp cities.csv", 0);
        assert!(
            account.contains("4 cities; used column(s) 1, 2") && account.contains(skipped),
            "{account}"
        );
    }
    for tour in ["4\n0 2 1 3 \n", "0 2 1 3", "4\n1 3 2 4\n", "4 2 3 1 4"] {
        sandbox.write("tour.sol", tour);
        assert_eq!(sandbox.json("tsp cities.csv --evaluate tour.sol")["length"], 9.0, "{tour}");
    }
    sandbox.write("cities.csv", format!("0,1\n{rows}"));
    assert_eq!(sandbox.json("tsp cities.csv --header none")["tour"].as_array().unwrap().len(), 5);
    sandbox.write("ids.csv", "id,x,y\n3,0,0\n1,0,1.5\n2,2,1.5\n4,2,0\n");
    sandbox.write("tour.csv", "3 1 2 4\n");
    sandbox.refuses("tsp ids.csv --evaluate tour.csv", "the cities' own numbers");
    sandbox.write("tour.csv", "city\n1\n2\n3\n4\n");
    assert_eq!(sandbox.json("tsp ids.csv --evaluate tour.csv")["length"], 7.0);
    let square = "0 1 9\n9 0 2\n4 9 0\n";
    assert_eq!(length_of(square, "--format matrix"), 7.0);
    assert_eq!(length_of(square, "--format coordinates --metric manhattan"), 54.0);
    sandbox.write("depot.vrp", "TYPE : CVRP\nDIMENSION : 1\nNODE_COORD_SECTION\n1 0 0\nEOF\n");
    sandbox.refuses("tsp depot.vrp", "vehicle routing");
}

#[test]
fn the_defaults_reach_the_published_optima_and_find_them_again() {
    let Some(folder) = corpus("tsplib") else { return };
    // Clustered, on the globe, a matrix, with a fixed edge, and asymmetric.
    for (name, optimum) in [
        ("pcb442.tsp", 50778),
        ("gr666.tsp", 294_358),
        ("si175.tsp", 21407),
        ("linhp318.tsp", 45214),
        ("ftv70.atsp", 1950),
    ] {
        let cities = Cities::read(&folder.join(name), None).unwrap();
        // The result must not depend on how busy the machine is.
        let settings = TspSettings { patience: Duration::from_secs(3600), ..TspSettings::new(1) };
        let mut found = settings.solve(&cities).unwrap();
        assert_eq!((found.length, found.ended), (optimum.into(), Ended::FoundAgain), "{name}");
        assert!(cities.honours_fixed_edges(&found.tour));
        found.tour.sort_unstable();
        assert!(found.tour.into_iter().eq(0..cities.count()));
    }
}

#[test]
fn populations_keep_count_of_their_lengths_and_do_not_depend_on_the_threads() {
    let grid = Vec::from_iter((0..100).map(|city| [f64::from(city % 10), f64::from(city / 10)]));
    let plane = |points| Cities::from_points(points, Metric::Euclidean).unwrap();
    for (cities, optimum) in
        [(plane(&grid), 100.0), (plane(&grid[..9]), 16.0), (plane(&[[1.0, 2.0]; 50]), 0.0)]
    {
        assert_eq!(TspSettings::new(1).solve(&cities).unwrap().length, optimum);
    }
    let found =
        TspSettings::new(1).solve(&Cities::random(200, Metric::Squared, 1).unwrap()).unwrap();
    assert!(found.populations.iter().any(|own| own.length < own.history[0].1 - 1e-6));
    for own in &found.populations {
        assert!((own.history.last().unwrap().1 - own.length).abs() < 1e-9);
    }
    let sandbox = Sandbox::new();
    let [one, three] = [1, 3].map(|threads| {
        results(sandbox.json(&format!("tsp --random 150 --seed 1 --threads {threads}")))
    });
    assert!(one == three && one["ended"] == "found-again");
}

#[test]
fn crossing_the_chains_gives_a_shorter_tour_than_any_of_them() {
    let found =
        steps(Move::Auto, 500).solve(&Cities::random(3000, Metric::Euclidean, 1).unwrap()).unwrap();
    assert!(found.attempts.iter().all(|own| found.length < own.length));
}

#[test]
fn the_metric_chooses_among_coordinates_and_none_is_taken_for_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("both.csv", "city_x,city_y,name,lat,lon\n0,0,A,0,0\n3,0,B,0,90\n3,4,C,90,0\n");
    assert_eq!(sandbox.json("tsp both.csv --out plane")["length"], 12.0);
    assert!(String::from_utf8(sandbox.read("plane/tour.csv")).unwrap().contains('C'));
    // Three quarters of a great circle.
    let length = sandbox.json("tsp both.csv --metric great-circle")["length"].as_f64().unwrap();
    assert!((length - 30_023.0).abs() < 40.0, "{length}");
}
