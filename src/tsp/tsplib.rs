//! Reads the problems and tours of TSPLIB.

use std::collections::HashMap;
use std::path::Path;

use super::instance::{Cities, MAX_CITIES, MAX_MATRIX_CITIES, MAX_VALUE, Rule};
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::numbers::parse_number;
use crate::formats::reading::Reading;

const KEYS: [&str; 5] =
    ["TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "NODE_COORD_SECTION", "TOUR_SECTION"];

/// The sections that can give a matrix its map.
const MAPS: [&str; 2] = ["DISPLAY_DATA_SECTION", "NODE_COORD_SECTION"];

/// `KEY : value` or `KEY value`, with the key in capitals.
fn keyword(line: &str) -> (String, &str) {
    let (key, value) = line.trim().split_once([':', ' ', '\t']).unwrap_or((line.trim(), ""));
    (key.to_uppercase(), value.trim_start_matches([':', ' ', '\t']))
}

pub(super) fn is_tsplib(path: &Path) -> Result<bool> {
    let (mut lines, mut line) = (Lines::preview(path)?, String::new());
    while lines.next(&mut line)?.is_some_and(|number| number < 100) {
        let key = keyword(&line).0;
        if KEYS.contains(&&*key) && (line.contains(':') || key.contains('_')) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The keywords of a file, and the numbers of each section. These grow as they are read, so a
/// wrong DIMENSION cannot exhaust the memory.
struct Parsed {
    lines: Lines,
    values: HashMap<String, String>,
    sections: HashMap<String, Vec<f64>>,
}

impl Parsed {
    fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut line, mut section) = (Lines::open(path)?, String::new(), None);
        let (mut values, mut sections) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        while let Some(number) = lines.next(&mut line)? {
            let mut data = line.trim();
            let is_number =
                data.split_whitespace().next().is_none_or(|word| parse_number(word).is_some());
            if !is_number && !data.starts_with('#') {
                let (key, value) = keyword(&line);
                if key == "EOF" {
                    lines.ended = true;
                    break;
                } else if key.ends_with("_SECTION") {
                    (section, data) = (Some(key), value);
                } else if section.is_none() || line.contains(':') {
                    values
                        .insert(key, value.split_whitespace().next().unwrap_or("").to_uppercase());
                    continue;
                }
            }
            for word in data.split_whitespace().take_while(|word| !word.starts_with('#')) {
                let value = parse_number(word).filter(|value| value.abs() <= MAX_VALUE);
                let value = value.ok_or_else(|| {
                    lines.error(number, format_args!("`{word}` is not a finite number up to 1e15"))
                })?;
                let section = section
                    .as_ref()
                    .ok_or_else(|| lines.error(number, "numbers come before any section"))?;
                match sections.get_mut(section) {
                    Some(numbers) => numbers.push(value),
                    None => drop(sections.insert(section.clone(), vec![value])),
                }
            }
        }
        Ok(Self { lines, values, sections })
    }

    fn value(&self, key: &str) -> &str {
        self.values.get(key).map_or("", String::as_str)
    }

    fn fail<T>(&self, cause: String) -> Result<T> {
        Err(self.lines.error(0, cause))
    }

    /// A section that must have exactly `count` numbers.
    fn section(&self, name: &str, count: usize) -> Result<&[f64]> {
        let numbers = self.sections.get(name).map_or(&[][..], Vec::as_slice);
        let cause = if numbers.len() < count {
            "the file is truncated, or DIMENSION is wrong"
        } else {
            "DIMENSION is wrong"
        };
        if numbers.len() == count {
            Ok(numbers)
        } else {
            self.fail(format!("{name} has {} numbers, not {count}: {cause}", numbers.len()))
        }
    }

    fn points(&self, name: &str, count: usize, axes: usize) -> Result<Vec<[f64; 3]>> {
        let rows = self.section(name, count * (axes + 1))?.chunks(axes + 1);
        let order = permutation(&rows.clone().map(|row| row[0]).collect::<Vec<_>>(), 1, count)
            .or_else(|cause| self.fail(format!("in {name}, {cause}")))?;
        let mut points = vec![[0.0; 3]; count];
        order
            .into_iter()
            .zip(rows)
            .for_each(|(city, row)| points[city][..axes].copy_from_slice(&row[1..]));
        Ok(points)
    }

    fn matrix(&self, count: usize) -> Result<Vec<f64>> {
        // A triangle by columns is the same stream as the opposite triangle by rows.
        let format = self.value("EDGE_WEIGHT_FORMAT");
        let columns: fn(usize, usize) -> std::ops::Range<usize> = match format {
            "FULL_MATRIX" => |_, n| 0..n,
            "UPPER_ROW" | "LOWER_COL" => |row, n| row + 1..n,
            "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => |row, n| row..n,
            "LOWER_ROW" | "UPPER_COL" => |row, _| 0..row,
            "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => |row, _| 0..row + 1,
            _ => {
                return self
                    .fail(format!("the EDGE_WEIGHT_FORMAT `{format}` is not that of a matrix"));
            }
        };
        if count > MAX_MATRIX_CITIES {
            return self.fail(format!("a matrix can have at most {MAX_MATRIX_CITIES} cities"));
        }
        let weights = self.section(
            "EDGE_WEIGHT_SECTION",
            (0..count).map(|row| columns(row, count).len()).sum(),
        )?;
        let (mut matrix, places) = (
            vec![0.0; count * count],
            (0..count).flat_map(|a| columns(a, count).map(move |b| (a, b))),
        );
        for ((a, b), &weight) in places.zip(weights).filter(|((a, b), _)| a != b) {
            matrix[a * count + b] = weight;
            if format != "FULL_MATRIX" {
                matrix[b * count + a] = weight;
            }
        }
        Ok(matrix)
    }
}

pub(super) fn read(path: &Path) -> Result<(Cities, Reading)> {
    let file = Parsed::read(path)?;
    let cities = problem(&file)?;
    if !file.lines.ended {
        return file.fail(
            "it ends within a line, so it may be truncated; if not, add a line `EOF`".into(),
        );
    }
    let mut counts = format!("{} cities, {}", cities.count, file.value("EDGE_WEIGHT_TYPE"));
    if !cities.fixed.is_empty() {
        counts += &format!(", {} fixed edges", cities.fixed.len());
    }
    let mut reading = Reading::new(path, "TSPLIB", counts);
    let costs =
        if cities.rule == Rule::Matrix { "EDGE_WEIGHT_SECTION" } else { "NODE_COORD_SECTION" };
    let is_drawn = |name: &str| {
        cities.rule == Rule::Matrix && !cities.points.is_empty() && MAPS.contains(&name)
    };
    let is_used = |name: &str| name == costs || name == "FIXED_EDGES_SECTION" || is_drawn(name);
    reading.skipped = file.sections.keys().filter(|name| !is_used(name)).cloned().collect();
    reading.skipped.sort();
    Ok((cities, reading))
}

fn problem(file: &Parsed) -> Result<Cities> {
    let (kind, weights) = (file.value("TYPE"), file.value("EDGE_WEIGHT_TYPE"));
    if kind.contains("VRP") || file.sections.contains_key("DEMAND_SECTION") {
        return file.fail(
            "this is a vehicle routing problem (CVRP), whose answer is several routes within a capacity; \
             for one tour, set `TYPE: TSP` and remove the DEMAND_SECTION"
                .into(),
        );
    } else if file.sections.contains_key("EDGE_DATA_SECTION") {
        return file
            .fail("an EDGE_DATA_SECTION, which forbids all other edges, is not supported".into());
    } else if !["TSP", "ATSP", ""].contains(&kind) {
        return file.fail(format!("the TYPE {kind} is not supported, only TSP and ATSP"));
    }
    let Some(count) =
        file.value("DIMENSION").parse().ok().filter(|count| (1..=MAX_CITIES).contains(count))
    else {
        return file.fail(format!(
            "the DIMENSION `{}` is not a whole number from 1 to {MAX_CITIES}",
            file.value("DIMENSION")
        ));
    };
    let rule = match weights {
        "EUC_2D" | "EUC_3D" => Rule::Euclidean,
        "MAN_2D" | "MAN_3D" => Rule::Manhattan,
        "MAX_2D" | "MAX_3D" => Rule::Maximum,
        "CEIL_2D" => Rule::Ceiling,
        "ATT" => Rule::Att,
        "GEO" => Rule::Geo,
        "EXPLICIT" => Rule::Matrix,
        _ => return file.fail(format!("the EDGE_WEIGHT_TYPE `{weights}` is not supported")),
    };
    let mut cities = if rule == Rule::Matrix {
        let drawn = MAPS.iter().find_map(|name| file.points(name, count, 2).ok());
        Cities::new(rule, drawn.unwrap_or_default(), file.matrix(count)?)?
    } else {
        let mut points =
            file.points("NODE_COORD_SECTION", count, if weights.ends_with("3D") { 3 } else { 2 })?;
        points.iter_mut().filter(|_| rule == Rule::Geo).for_each(|point| point.swap(0, 1));
        Cities::new(rule, points, Vec::new())?
    };
    cities.fixed = fixed_edges(file, &cities)?;
    Ok(cities)
}

/// Sorted, for the binary search in [`Cities::is_fixed`].
fn fixed_edges(file: &Parsed, cities: &Cities) -> Result<Vec<(u32, u32)>> {
    let numbers = file.sections.get("FIXED_EDGES_SECTION").into_iter().flatten();
    let ends: Result<Vec<_>, _> =
        numbers.take_while(|&&end| end != -1.0).map(|&end| city(end, 1, cities.count)).collect();
    let Ok((pairs, [])) = ends.as_ref().map(|ends| ends.as_chunks()) else {
        return file.fail("FIXED_EDGES_SECTION must hold pairs of cities".into());
    };
    let edge = |&[a, b]: &[usize; 2]| {
        if cities.symmetric && b < a { (b as u32, a as u32) } else { (a as u32, b as u32) }
    };
    let mut edges: Vec<_> = pairs.iter().map(edge).collect();
    edges.sort_unstable();
    edges.dedup();
    Ok(edges)
}

/// The place of a city among `count` that are numbered from `first`.
fn city(number: f64, first: usize, count: usize) -> Result<usize, String> {
    if number.fract() == 0.0 && (first as f64..(first + count) as f64).contains(&number) {
        Ok(number as usize - first)
    } else {
        Err(format!("{number} is not a city from {first} to {}", first + count - 1))
    }
}

pub(super) fn permutation(
    numbers: &[f64],
    first: usize,
    count: usize,
) -> Result<Vec<usize>, String> {
    if numbers.len() != count {
        return Err(format!("there are {} cities, not {count}", numbers.len()));
    }
    let mut seen = vec![false; count];
    let once = |&number: &f64| match city(number, first, count)? {
        city if std::mem::replace(&mut seen[city], true) => {
            Err(format!("city {number} is listed twice"))
        }
        city => Ok(city),
    };
    numbers.iter().map(once).collect()
}

/// The numbers of the tour, and what was skipped.
pub(super) fn read_tour(path: &Path) -> Result<(Vec<f64>, Vec<String>)> {
    let mut sections = Parsed::read(path)?.sections;
    Ok((sections.remove("TOUR_SECTION").unwrap_or_default(), sections.into_keys().collect()))
}
