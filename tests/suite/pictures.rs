//! Pictures and arrays of the spins, written and read.

use image::{GrayImage, Rgb, RgbImage};
use npyz::WriterBuilder;

use crate::support::{Sandbox, gpu, table};

fn grey(sandbox: &Sandbox, name: &str) -> GrayImage {
    image::load_from_memory(&sandbox.read(name)).unwrap().into_luma8()
}

fn text_chunk(sandbox: &Sandbox, name: &str, keyword: &str) -> String {
    let reader = png::Decoder::new(std::io::Cursor::new(sandbox.read(name))).read_info().unwrap();
    reader
        .info()
        .uncompressed_latin1_text
        .iter()
        .find(|chunk| chunk.keyword == keyword)
        .unwrap()
        .text
        .clone()
}

fn npy(sandbox: &Sandbox, name: &str) -> (Vec<u64>, Vec<i8>) {
    let bytes = sandbox.read(name);
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

#[test]
fn the_energy_of_the_final_picture_is_the_last_row_of_the_series() {
    let sandbox = Sandbox::new();
    for command in ["run", "quench"] {
        sandbox.json(&format!("{command} --size 130x62 -T 2.2 --field 0.25 --sweeps 47 --measure-every 5 --out {command}"));
        let picture = grey(&sandbox, &format!("{command}/final.png"));
        let spin = |x: u32, y: u32| if picture[(x % 130, y % 62)][0] == 255 { 1.0 } else { -1.0 };
        let energy = |(x, y, _)| -spin(x, y) * (spin(x + 1, y) + spin(x, y + 1) + 0.25);
        let total: f64 = picture.enumerate_pixels().map(energy).sum();
        let series = table(sandbox.path(&format!("{command}/series.csv")));
        let last = series.iter().rfind(|row| matches!(row.text("chain"), "0" | "")).unwrap();
        assert_eq!((last.get("sweep"), last.get("energy")), (47.0, total / 8060.0));
    }
}

#[test]
fn crops_magnifications_overviews_and_colours_show_the_same_spins() {
    let sandbox = Sandbox::new();
    sandbox.json("quench --size 200x130 -T 2 --sweeps 10 --seed 77 --out whole");
    let whole = grey(&sandbox, "whole/final.png");
    sandbox.json("render whole --crop 70x20+61+9 --magnify 3 --colours #ff0000,navy --out crop");
    let colour = |x, y| {
        Rgb(if whole[(61 + x / 3, 9 + y / 3)][0] == 255 { [255, 0, 0] } else { [0, 0, 128] })
    };
    assert!(
        image::load_from_memory(&sandbox.read("crop/final.png")).unwrap().into_rgb8()
            == RgbImage::from_fn(210, 60, colour)
    );
    assert!(grey(&sandbox, "crop/frames/frame-000010.png") == grey(&sandbox, "crop/final.png"));

    sandbox.json("render whole --pixels 30 --out small");
    let block = |x: u32, y: u32| {
        let sites = whole.enumerate_pixels().filter(|site| (site.0 / 7, site.1 / 7) == (x, y));
        let levels: Vec<f64> = sites.map(|site| site.2[0].into()).collect();
        [(levels.iter().sum::<f64>() / levels.len() as f64).round() as u8].into()
    };
    assert!(grey(&sandbox, "small/final.png") == GrayImage::from_fn(29, 19, block));
    sandbox.refuses("render whole --crop 70x20+150+0", "does not lie within");
    for name in ["final", "strip", "animation", "growth", "frames/frame-000003"] {
        let name = format!("whole/{name}.png");
        assert_eq!(text_chunk(&sandbox, &name, "Seed"), "77");
        assert!(text_chunk(&sandbox, &name, "Parameters").contains("\"temperature\":2.0"));
    }
    let animation = png::Decoder::new(std::io::Cursor::new(sandbox.read("whole/animation.png")))
        .read_info()
        .unwrap();
    assert_eq!(animation.info().animation_control.unwrap().num_frames, 9);
}

#[test]
fn a_slice_is_a_plane_of_the_exported_array() {
    let sandbox = Sandbox::new();
    sandbox.json("run --size 67x5x4 --boundary open -T 4 --sweeps 9 --slice 3 --npy --out cube");
    let (shape, spins) = npy(&sandbox, "cube/final.npy");
    let plane: Vec<u8> =
        spins[3 * 335..].iter().map(|&spin| if spin == 1 { 255 } else { 0 }).collect();
    assert_eq!((shape, grey(&sandbox, "cube/final.png").into_raw()), (vec![4, 5, 67], plane));
}

#[test]
fn frames_from_the_gpu_equal_those_from_the_cpu() {
    let Some(_) = gpu() else { return };
    let sandbox = Sandbox::new();
    for backend in ["cpu", "gpu"] {
        let view = "--crop 333x90+65+3 --slice 1 --staggered --frame-pixels 9";
        sandbox.json(&format!("quench --size 400x96x2 --coupling -1 -T 2 --sweeps 8 --seed 1 {view} --backend {backend} --out {backend}"));
    }
    for name in ["animation.png", "series.csv", "correlation.csv", "final.png"] {
        assert!(
            sandbox.read(&format!("cpu/{name}")) == sandbox.read(&format!("gpu/{name}")),
            "{name}"
        );
    }
}

#[test]
fn a_film_stays_bounded() {
    let sandbox = Sandbox::new();
    sandbox.json("quench --size 8 -T 3 --sweeps 5001 --measure-every 1 --out film");
    assert!((32..=66).contains(&std::fs::read_dir(sandbox.path("film/frames")).unwrap().count()));
    assert_eq!(table(sandbox.path("film/series.csv")).len(), 5002);
}

#[test]
fn a_start_is_the_same_in_every_form_of_picture_and_array() {
    let sandbox = Sandbox::new();
    sandbox.json("quench --size 70x6 -T 3 --sweeps 2 --npy --out grey");
    sandbox.json("render grey --colours navy,gold --out dark");
    let (picture, (_, spins)) = (grey(&sandbox, "grey/final.png"), npy(&sandbox, "grey/final.npy"));
    let red_and_blue = RgbImage::from_fn(70, 6, |x, y| {
        Rgb(if picture[(x, y)][0] > 0 { [200, 0, 0] } else { [0, 0, 200] })
    });
    image::DynamicImage::from(red_and_blue).into_rgba16().save(sandbox.path("colour.png")).unwrap();
    let save = |name, order, values: Vec<f64>| {
        let file = std::fs::File::create(sandbox.path(name)).unwrap();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .order(order)
            .shape(&[6, 70])
            .writer(file)
            .begin_nd()
            .unwrap();
        writer.extend(values).unwrap();
        writer.finish().unwrap();
    };
    save("bits.npy", npyz::Order::C, spins.iter().map(|&spin| f64::from(spin > 0)).collect());
    save(
        "fortran.npy",
        npyz::Order::Fortran,
        (0..420).map(|i| spins[i % 6 * 70 + i / 6].into()).collect(),
    );
    for start in [
        "grey/final.png",
        "grey/final.npy",
        "dark/final.png",
        "colour.png",
        "bits.npy",
        "fortran.npy",
    ] {
        sandbox.json(&format!(
            "quench --start {start} -T 3 --chains 2 --sweeps 1 --out again --force"
        ));
        assert!(grey(&sandbox, "again/frames/frame-000000.png") == picture, "{start}");
    }
    save("halves.npy", npyz::Order::C, vec![0.5; 420]);
    sandbox.write("cut.npy", &sandbox.read("bits.npy")[..1000]);
    sandbox.json("render grey --magnify 2 --out large");
    for (start, cause) in [
        ("halves.npy", "element 0 is 0.5"),
        ("cut.npy", "truncated"),
        ("large/final.png", "one pixel a spin"),
        ("grey/series.csv", "neither a PNG nor"),
        ("colour.png --size 64", "holds 70x6 spins"),
    ] {
        sandbox.refuses(&format!("quench --start {start} -T 3 --sweeps 1"), cause);
    }
}

#[test]
fn a_picture_that_has_the_size_of_its_lattice_but_other_spins_is_no_start() {
    let sandbox = Sandbox::new();
    for view in ["--staggered", "--pixels 16 --magnify 2"] {
        sandbox.json(&format!(
            "quench --size 32 --coupling -1 -T 1 --sweeps 9 {view} --out job --force"
        ));
        sandbox.refuses("quench --start job/final.png -T 1 --sweeps 1", "one pixel a spin");
    }
}
