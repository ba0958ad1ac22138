//! Graph files, as people write them and as they go wrong.

use isinglass::{Graph, Model};

use crate::checkpoints::results;
use crate::support::{Sandbox, corpus, state, table};

fn read(text: impl AsRef<[u8]>) -> isinglass::Result<Graph> {
    let sandbox = Sandbox::new();
    sandbox.write("graph.txt", text);
    Graph::read(&sandbox.path("graph.txt"))
}

fn energies(graph: Graph) -> Vec<f64> {
    let model = Model::new(graph);
    (0..1 << model.sites()).map(|index| model.energy(&state(index, model.sites()))).collect()
}

#[test]
fn every_usual_way_to_write_a_graph_gives_the_same_model() {
    let expected = energies(Graph::new(4, &[(0, 1, 1.0), (1, 2, -0.5)], &[0.0, 0.25]).unwrap());
    let utf16: Vec<u8> = "\u{feff}0\t1\t1\r\n1\t2\t-0.5\r\n1\t1\t0.25\r\n3\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(energies(read(utf16).unwrap()), expected);
    for text in [
        "0 1\n1 2 -0.5\n1 1 0.25\n3\n",
        "# one-based\n1 2 1.0\n\n2   3\t-5e-1 # a bond\n2 2 .25\n4\n",
        "4 3 \r\n1 2 1\r\n2 3 -0.5\r\n2 2 0.25\r\n",
        "a b\nb c -0.5\nb b 0.25\nd\n",
        "\u{feff}Source,Target,Weight\r\n\"Ann, Jr\",bob,1\r\nbob,cy,-0.5\r\n,,\r\nbob,bob,0.25\r\ndee,,\r\n",
        "My small graph;;\n\nu;v;J\n1;2;1\n2;3;-0,5\n2;2;0,25\n4;;\n",
        "weight,label,to,from\n1,x,1,0\n-0.5,y,2,1\n0.25,z,1,1\n0,z,3,3\n",
        "u,v,J\n#1 Depot,b,1\nb,c,-0.5\nb,b,0.25\nd\n",
        "#,u,v,J\n7,1,2,1\n8,2,3,-0.5\n9,2,2,0.25\n10,4,4,0\n",
        "#\tfrom\tto\n1\t2\t1\n2\t3\t-0.5\n2\t2\t0.25\n4\n",
        "u,v,weight,note\na,b,1,x\nb,c,-0.5,\"\nb,b,0.25,\"\nd\n",
        "J,i,j\n1,1,2 # a bond\n-0.5,2,3\n0.25,2,2\n0,4,4\n",
        "1 2 1\r2 3 −0,5\r2 2 0,25\r4 4 0\r",
    ] {
        assert_eq!(
            energies(read(text).unwrap_or_else(|error| panic!("{text}: {error}"))),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_row_of_units_below_the_header_is_no_edge() {
    assert_eq!(read("u,v\n(id),(id)\n1,2\n2,3\n").unwrap().vertices(), 3);
}

#[test]
fn a_bad_graph_is_refused_with_the_cause_and_the_line() {
    for (text, message) in [
        ("1 2 1\n2 3 1\n2 1 -1\n", "line 3: the edge 2 1 is repeated from line 1 with another"),
        ("1 2\n2 1\n2 1\n", "line 3: the edge 2 1 is repeated from line 1"),
        ("1 2\n1 2\n", "line 2: the edge 1 2 is repeated from line 1"),
        ("1 2 1\n2 3 NaN\n", "line 2: the weight `NaN` is not a finite number"),
        (
            "3 3\n1 2 1\n2 3 1\n",
            "line 1: the file is truncated: the header promises 3 edges, and 2 follow",
        ),
        ("3 2\n1 2 1\n2 3", "line 3: this edge has no weight"),
        ("1 2 5\n2 3 5\n3 4", "line 3: the file ends within this line"),
        ("3 2\n1 2 1\n2 4 1\n", "line 3: a vertex lies beyond the 3"),
        ("3 2\n1 2\n1 3\n", "line 1: `3 2` may be an edge or a header"),
        ("1 2\n2 3\n3 4O\n", "line 3: a vertex is not a whole number"),
        ("1 2\n2 2\n", "line 2: a vertex cannot be its own neighbour"),
        ("1 2 3 4\n", "line 1: expected `u v J`"),
        ("99999999999 1\n1 2 1\n", "it promises 99999999999 vertices"),
        ("1;2;1,000\n2;3;0.5\n", "may group thousands"),
        ("a b\nb c\nc d NA\n", "line 3: the weight `NA`"),
        ("a b 5\n1 2 1\n2 3 1\n", "line 1: a vertex is not a whole number"),
        ("u v\nv w\nw u\n", "line 2: `v` is both a vertex and a name in the header"),
        ("source,target,weight\n1,2,3\n2,3,\n", "line 3: the weight `` is not"),
        ("u,v,J,h\n1,2,1,1\n", "a column of fields"),
        ("%%MatrixMarket matrix\n2 2 1\n2 1 1\n", "line 1: a Matrix Market file must hold"),
        ("# nothing\n", "no vertices"),
        ("a,#b,1\n#b,c,2\nc,a,1\n", "line 2: `#b` is a vertex, but also starts a comment"),
    ] {
        let error = read(text).expect_err(text).to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn gset_files_give_the_cut_between_odd_and_even_vertices() {
    let Some(folder) = corpus("gset") else { return };
    for row in table(folder.join("best.csv")) {
        let model =
            Model::new(Graph::read(&folder.join(format!("{}.txt", row.text("name")))).unwrap());
        let spins: Vec<i8> = [1, -1].into_iter().cycle().take(model.sites()).collect();
        assert_eq!(
            (row.get("total_weight") + model.energy(&spins)) / 2.0,
            row.get("odd_even_cut"),
            "{row:?}"
        );
    }
}

#[test]
fn a_checkpoint_holds_its_graph_and_wolffs_warm_up() {
    let sandbox = Sandbox::new();
    sandbox.write("graph.txt", "a b 1\nb c -0.5\nc a 0.7\nc d 2\nd d 0.3\n");
    let job = "run --graph graph.txt -T 2 --algorithm wolff --seed 1";
    let whole = sandbox.json(&format!("{job} --sweeps 900"));
    sandbox.json(&format!("{job} --sweeps 50 --out job"));
    sandbox.write("graph.txt", "a b 1\nb c -0.5\nc a 0.7\nc d 2\nd d 0.4\n");
    sandbox.refuses(&format!("{job} --sweeps 900 --out job --resume"), "its checksum is");
    assert_eq!(results(sandbox.json("resume job --sweeps 900")), results(whole));
}

#[test]
fn the_heading_of_a_graph_shows_its_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("graph.txt", "a b 1\nb c 1\na a -0.25\nc c 2\n");
    for (job, fields) in [
        ("anneal", "own fields from -0.25 to 2\n"),
        ("run -T 2 --field 0.5", "own fields from -0.25 to 2 plus h = 0.5, T = 2"),
        ("quench -T 2 --field-schedule 0:1,5:0", "own fields from -0.25 to 2, scheduled field"),
    ] {
        let [text, _] = sandbox.output(&format!("{job} --graph graph.txt --sweeps 5"), 0);
        assert!(text.starts_with(&format!("graph.txt (3 vertices, 2 edges), {fields}")), "{text}");
    }
}
