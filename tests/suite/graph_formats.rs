//! The formats in which other programs save graphs and QUBOs.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn anneal(name: &str, text: &str, options: &str) -> (Value, String) {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    let line = format!("anneal --graph {name} --sweeps 100 --seed 1 --json {options}");
    let [result, account] = sandbox.output(&line, 0);
    assert_eq!(account.lines().count(), 1, "{account}");
    (serde_json::from_str(&result).unwrap(), account)
}

#[test]
fn every_format_of_one_weighted_graph_gives_its_largest_cut() {
    // A triangle of 3, 1 and 2, with a tail of 4.
    for (name, text, options, said) in [
        ("g", "1 2 3\n2 1 3\n2 3 1\n1 3 2\n3 4 4\n4 3 4\n", "", "(2 listed in both directions)"),
        ("g", "# ids\n32 117 3\n117 594 1\n594 32 2\n594 755 4\n", "", "skipped 1 comment(s)"),
        (
            "g",
            "9007199254740992 9007199254740993 3\n9007199254740993 5 1\n5 9007199254740992 2\n5 6 4\n",
            "",
            "left out are no spins",
        ),
        ("g", "weight,a,b\n3,0,1\n1,1,2\n2,0,2\n4,2,3\n", "", "column(s) `a`, `b`, `weight`"),
        ("g", "# weight source target\n3 0 1\n1 1 2\n2 0 2\n4 2 3\n", "", "`target`, `weight`"),
        ("g", "s 0 3\n0 1\n1 s 2\n1 2 4\n", "--format edges", "(1 without a weight, taken as 1)"),
        ("g", "x,u,v,w,h\nu,,3,2,\nv,3,,1,\nw,2,1,,4\nh,,,4,\n", "", "8 empty cell(s)"),
        ("g", "4 4\n1 2 3\n2 3 1\n1 3 2\n3 4 4\n", "", "as a Gset file: 4 vertices, 4 edges"),
        ("g", "0 3 2 0\n3 0 1 0\n2 1 0 4\n0 0 4 0\n", "", "as a matrix of couplings"),
        ("g", ",d,a,b,c\na,0,0,3,2\nb,0,0,0,1\nc,4,0,0,0\nd,0,0,0,0\n", "", "header in line 1"),
        (
            "g",
            "%%MatrixMarket matrix coordinate real symmetric\n% c\n4 4 4\n2 1 3\n3 2 1\n3 1 2\n4 3 4\n",
            "",
            "Matrix Market",
        ),
        (
            "g",
            "%%MatrixMarket matrix array integer symmetric\n4 4\n0\n3\n2\n0\n0\n1\n0\n0\n4\n0\n",
            "",
            "Matrix Market",
        ),
        ("g.mtx", "4 4 4\n2 1 3\n3 2 1\n3 1 2\n4 3 4\n", "", "Matrix Market"),
        ("g", "4 4 4\n2 1 3\n3 2 1\n3 1 2\n4 3 4\n", "--format matrix-market", "Matrix Market"),
        (
            "g",
            "(0, 0) (0, 1) {'weight': 3}\n(0, 1) O'Hare {}\nO'Hare (0, 0) {'note': 'a, b: {', 'weight': 2.0}\nO'Hare d {'weight': np.float64(4.0)}\n",
            "",
            "skipped the attribute(s) `note`",
        ),
        (
            "g",
            "a,b,{'weight': 3}\nb,New York,{}\na,New York,{'J': 2}\nNew York,d,{'weight': 4}\n",
            "",
            "NetworkX",
        ),
        (
            "g",
            "Trees of 2024\nx y z\na b 3\nb c 1\na c 2\nc d 4\n",
            "--header 2",
            "all above line 2",
        ),
        ("g", "kind,from,to,weight\nx,a,b,3\nx,b,c,1\nx,a,c,2\nx,c,d,4\n", "", "column(s) `kind`."),
    ] {
        let (result, account) = anneal(name, text, &format!("--max-cut {options}"));
        assert_eq!(
            (&result["cut"], &result["graph"]["vertices"]),
            (&json!(9.0), &json!(4)),
            "{text}"
        );
        assert!(account.contains(said), "{text}: {account}");
    }
}

#[test]
fn every_format_of_one_unweighted_graph_gives_its_largest_cut() {
    for (name, text, options) in [
        ("g", "#make.py\n# GMT Mon Jan  1 00:00:00 2024\n# \n0 1 4\n1 2\n2 3\n3 4\n4\n", ""),
        ("g.adjlist", "a,b,New York\nb,c\nc,d\nd,New York\nNew York\n", ""),
        ("g", "c a {}\n# c x {}\nc b {} # note\nb d {}\nd e {}\ne a {}\n", ""),
        ("g", "(0, 0) (0, 1)\n(0, 1) (1, 1) 1\n(1, 1) x\nx y\ny (0, 0)\n", ""),
        ("g", "# GMT offsets\n1 2 1 # {a}\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n", ""),
        ("g.adjlist", "0 1 4\n1 0 2\n2 1 3\n3 2 4\n4 0 3\n", ""),
        ("g", "0 1 4\n1 2\n2 3\n3 4\n", "--format adjacency-list"),
        (
            "g",
            "%%MatrixMarket matrix coordinate pattern symmetric\n5 5 5\n2 1\n3 2\n4 3\n5 4\n5 1\n",
            "",
        ),
        ("g", "5 5\n1 2\n2 3\n3 4\n4 5\n5 1\n", "--format gset"),
        ("g", "tree1,tree2\na,b\nb,c\nc,d\nd,e\ne,a\n", "--header 1"),
        ("g", "u v\nv w\nw x\nx y\ny u\n", "--header none"),
    ] {
        let (result, _) = anneal(name, text, &format!("--max-cut {options}"));
        assert_eq!((&result["cut"], &result["graph"]["edges"]), (&json!(4.0), &json!(5)), "{text}");
    }
}

#[test]
fn every_format_of_one_qubo_gives_its_minimum_in_its_own_variables() {
    // −x₀ − 2x₁ + x₂ + 6x₀x₁ − 4x₀x₂ is −4 at (1, 0, 1), and −2 at best elsewhere.
    let terms = "0 0 -1\n1 1 -2\n2 2 1\n0 1 6\n0 2 -4\n";
    for (text, options) in [
        (&*format!("c made up\np qubo 0 3 3 2\n{terms}c end\n"), ""),
        (&format!("# vartype=BINARY\n{terms}"), ""),
        ("# vartype=BINARY\n0 0 -1\n1 1 -3\n1 1 1\n2 2 1\n0 1 3\n1 0 3\n0 2 -4\n", ""),
        (&format!("c-----\np qubo 0 3 3 2\n{terms}"), ""),
        (terms, "--format coo-binary"),
        ("i,j,Q\na,a,-1\nb,b,-2\nc,c,1\na,b,6\nc,a,-4\n", "--format qubo"),
        ("-1 6 -4\n0 -2 0\n0 0 1\n", "--format qubo-matrix"),
        ("-1 3 -2\n3 -2 0\n-2 0 1\n", "--format qubo-matrix"),
        (
            "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n1 1 -1\n2 2 -2\n3 3 1\n2 1 3\n3 1 -2\n",
            "--format qubo-matrix",
        ),
    ] {
        let (result, account) = anneal("q", text, options);
        assert_eq!(
            (&result["energy"], &result["assignment"]),
            (&json!(-4.0), &json!([1, 0, 1])),
            "{text}"
        );
        assert!(account.contains("3 variables, 2 pairs"), "{account}");
    }
}

#[test]
fn dimods_spins_keep_their_signs() {
    // 2 s₀ s₁ + s₀ is lowest at (−1, 1).
    let (result, _) = anneal("s", "# vartype=SPIN\n0 0 1\n0 1 2\n", "");
    assert_eq!((&result["energy"], &result["spins"]), (&json!(-3.0), &json!([-1, 1])));
}

#[test]
fn results_carry_the_names_and_only_a_stated_size_has_spins_in_its_gaps() {
    assert_eq!(anneal("g", "30 7\n7 12\n", "").0["names"], json!(["7", "12", "30"]));
    assert_eq!(anneal("g", "002 001\n002 010\n", "").0["names"], json!(["001", "002", "010"]));
    assert_eq!(anneal("g", "4 1\n1 3 1\n", "").0["names"], json!(["1", "2", "3", "4"]));
    let sandbox = Sandbox::new();
    sandbox.write("g", "30 7\n7 12\n");
    sandbox.json("run --graph g -T 2 --sweeps 5 --out job");
    assert_eq!(sandbox.read("job/vertices.csv"), b"index,vertex\n0,7\n1,12\n2,30\n");
    sandbox.write("q", "# vartype=BINARY\n3 3 -1\n8 8 1\n");
    let [text, _] = sandbox.output("anneal --graph q --sweeps 5 --out best", 0);
    assert!(text.contains("Variables that are 1: 3\nLowest objective found: -1"), "{text}");
    assert_eq!(sandbox.read("best/spins.csv"), b"vertex,spin,assignment\n3,1,1\n8,-1,0\n");
}

#[test]
fn a_file_with_two_readings_or_a_broken_promise_is_refused_with_the_remedy() {
    let (sandbox, qubo) = (Sandbox::new(), "p qubo 0 2 1 1\n0 0 1\n0 1 2\n");
    for (name, text, options, cause) in [
        ("g", "3 3 2\n2 1\n3 1\n", "", "`--format matrix-market` or `--format edges`"),
        ("g", "3\n0 1\n1 2\n", "", "`3` may be a count or a vertex"),
        ("g", "0 1 1\n1 0 1\n1 1 0\n", "", "`--format matrix` or `--format edges`"),
        (
            "g",
            "5 1 0 0\n1 0 0 0\n0 0 0 1\n0 0 1 0\n",
            "",
            "`--format matrix` or `--format qubo-matrix`",
        ),
        ("g", "0 1 1 0\n1 0 0 0\n0 0 0 1\n0 0 1 0\n", "", "line 1: couplings must be symmetric"),
        ("g", "# i j Q\n0 1 2\n", "", "`--format qubo`"),
        ("g", "2 2\n0 0 -1\n0 1 -2\n", "--format qubo", "line 1: this may state the size"),
        ("g", "2 2 2\n1 1 -1\n1 2 -2\n", "--format qubo", "line 1: this may state the size"),
        ("g", "0,1,2\n1,2,0.5\n", "", "line 1: this may be an edge, or pandas's"),
        ("g", "0,1,2\n1,2,5\n", "", "line 1: this may be an edge, or pandas's"),
        ("g", "a b 2\nb c 3\nTotal 5\n", "", "line 3: `Total` may be a total"),
        ("g", "source,target,key\n0,1,0\n", "", "which column holds the couplings"),
        ("g", "a,b,c\n-1,2,0\n0,-1,2\n0,0,-1\n", "", "line 2: a vertex is not a whole number"),
        ("g", "0 1 {}\n#1 2 {}\n", "", "line 2: this may be a comment or an edge"),
        ("g", "i,j,Q\n0,1,2\n", "", "`--format qubo`"),
        ("g.coo", "0 1 2\n", "", "`--format coo-binary` or `--format coo-spin`"),
        ("g.qubo", "0 1 2\n", "", "no line `p qubo`"),
        ("g", "p qubo 0 2 1 2\n0 0 1\n0 1 2\n", "", "promises 1 diagonal entries and 2 pairs"),
        ("g", "p qubo 0 2 0 1\n1 2 2\n", "", "line 2: a vertex lies beyond the 2"),
        ("g", "p qubo 0 2 0 2\n0 1 2\n1 0 2\n", "", "line 3: the edge 1 0 is repeated"),
        ("g", qubo, "--max-cut", "a QUBO sets its own objective"),
        ("g", qubo, "--field 1", "a QUBO sets its own objective"),
        ("g", qubo, "--format edges", "has the marks of the format qbsolv"),
        ("g", "# vartype=SPIN\n0 1 1\n", "--max-cut", "does not apply"),
        (
            "g",
            "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n",
            "",
            "promises 2 entries",
        ),
        ("g", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "", "square matrix"),
        ("g", "0 1 {'length': 3}\n", "", "`length` may be the coupling"),
        ("g", "c DIMACS\np edge 2 1\ne 1 2\n", "", "DIMACS"),
    ] {
        sandbox.write(name, text);
        sandbox.refuses(&format!("anneal --graph {name} {options}"), cause);
    }
    sandbox.write("q", qubo);
    sandbox.refuses("run -T 1 --graph q", "only `isinglass anneal` takes");
}

#[test]
fn no_edge_or_vertex_is_lost_without_a_word() {
    let sandbox = Sandbox::new();
    sandbox.write("graph.csv", "u,v,weight\nGate # 1,B,-2\nA,Gate # 2,3 # new, and strong\n");
    assert_eq!(sandbox.json("anneal --graph graph.csv")["energy"], -5.0);
    for (text, cause) in [
        (&b"source,target,weight\n1,2,1,5\n2,3,-0,5\n"[..], "no column for `5`"),
        (b"0,00,1\n0,01,1\n1,10,1\n1,11,1\n", "same number"),
        (b"M\xfcller,A,-1\nA,B,-1\nB,M\xf6ller,-1\n", "not UTF-8"),
    ] {
        sandbox.write("graph.csv", text);
        sandbox.refuses("anneal --graph graph.csv --format edges", cause);
    }
}
