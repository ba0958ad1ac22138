//! Reads plain tables of coordinates, and cost matrices.

use std::path::Path;

use super::instance::{Cities, MAX_MATRIX_CITIES, Metric, Rule};
use crate::error::Result;
use crate::formats::sheet::{Cells, Summaries, parse_number};

const X: &[&str] = &["x", "easting"];
const Y: &[&str] = &["y", "northing"];
const LONGITUDE: &[&str] = &["longitude", "lon", "long", "lng"];
const LATITUDE: &[&str] = &["latitude", "lat"];
const NAMES: &[&str] = &["name", "city", "label", "town", "place"];
const OTHERS: &[&str] = &["id", "index", "i", "n", "no", "node", "demand", "weight", "note"];

/// The words of a column's name, without a unit in brackets.
fn words(name: &str) -> Vec<String> {
    let name = name.split(['(', '[']).next().unwrap_or("").to_lowercase();
    name.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// The column that is called one of `names`, or else has one of them in its name.
fn axis(table: &Cells, header: &[Vec<String>], names: &[&str]) -> Result<Option<usize>> {
    let has_name = |&column: &usize| header[column].iter().any(|word| names.contains(&&**word));
    let mut columns: Vec<usize> = (0..header.len()).filter(has_name).collect();
    if columns.iter().any(|&column| header[column].len() == 1) {
        columns.retain(|&column| header[column].len() == 1);
    }
    // R calls its column of row numbers X.
    if columns.len() > 1 && table.counts_up(columns[0]) {
        columns.remove(0);
    }
    if let [a, b, ..] = columns[..] {
        let [a, b] = [a, b].map(|column| &table.header[column]);
        return Err(
            table.error(0, format_args!("both `{a}` and `{b}` could be {}; rename one", names[0]))
        );
    }
    Ok(columns.pop())
}

fn is_one_of(name: &str, kinds: &[&[&str]]) -> bool {
    words(name).iter().any(|word| kinds.iter().any(|names| names.contains(&&**word)))
}

fn is_axis(name: &str) -> bool {
    is_one_of(name, &[X, Y, LONGITUDE, LATITUDE, &["z"]])
}

/// A comment that names the coordinates. Any unusual word makes it prose, as `# x y pairs` is.
fn commented_header(table: &Cells) -> Option<Vec<String>> {
    let is_header = |names: &Vec<String>| {
        names.iter().filter(|name| is_axis(name)).count() >= 2
            && names.iter().all(|name| is_axis(name) || is_one_of(name, &[NAMES, OTHERS]))
    };
    let widths = [table.width(), table.width() - usize::from(table.starts_with_labels())];
    widths
        .into_iter()
        .flat_map(|width| table.sheet.commented_headers(width))
        .flatten()
        .find(is_header)
}

/// R leaves the first column without a name, and people the last.
fn align_header(table: &mut Cells) -> Result<()> {
    let names = &table.header;
    let axes: Vec<_> = (0..names.len()).filter(|&column| is_axis(&names[column])).collect();
    let fits =
        |shift: usize| axes.iter().all(|at| parse_number(table.cell(0, at + shift)).is_some());
    if axes.len() >= 2 && table.rows.iter().all(|row| row.1.len() == names.len() + 1) && fits(1) {
        if fits(0) && !(axes[0] == 0 && table.starts_with_labels()) {
            return Err(table.error(0, "the header has one name too few; name every column"));
        }
        table.header.insert(0, String::new());
    }
    Ok(())
}

pub(super) fn read(path: &Path, metric: Option<Metric>) -> Result<Cities> {
    let mut table = Cells::read(path, Summaries::SumsAndMeans)?;
    let (first, numbers) = (table.labels, table.width() - table.labels);
    let square = numbers == table.rows.len();
    let like_matrix = square && has_empty_diagonal(&table);
    if like_matrix && numbers > 3 {
        return matrix(&table);
    } else if !like_matrix {
        if !table.header.iter().any(|name| is_axis(name))
            && let Some(names) = commented_header(&table)
        {
            table.header = names;
        }
        align_header(&mut table)?;
    }
    let header: Vec<_> = table.header.iter().map(|name| words(name)).collect();
    let pair = |x, y| Ok(axis(&table, &header, x)?.zip(axis(&table, &header, y)?));
    let in_plane: Result<_> = pair(X, Y);
    let on_sphere = pair(LONGITUDE, LATITUDE);
    let (in_plane, on_sphere) = (in_plane?, on_sphere?);
    let axes: Vec<usize> = match in_plane.or(on_sphere) {
        None if like_matrix || square && numbers > 3 => return matrix(&table),
        Some((x, y)) => {
            let like_x = |name: &Vec<String>| {
                name.iter().map(|word| if word == "z" { "x" } else { word }).eq(&header[x])
            };
            let z = header.iter().position(|name| name.contains(&"z".into()) && like_x(name));
            [x, y].into_iter().chain(z).collect()
        }
        None if numbers == 2 => vec![first, first + 1],
        None if numbers == 3 && table.counts_up(first) => vec![first + 1, first + 2],
        None if table.width() == 3
            && table
                .rows
                .iter()
                .any(|row| row.1.get(2).is_some_and(|cell| parse_number(cell).is_none())) =>
        {
            vec![0, 1]
        }
        None => {
            let rows = table.rows.len();
            return Err(table.error(0, format_args!("{rows} rows of {numbers} numbers are neither x and y nor a square matrix; name the coordinates x, y (and z), or lat and lon, in a header")));
        }
    };
    let mut points = vec![[0.0; 3]; table.rows.len()];
    for (row, point) in points.iter_mut().enumerate() {
        for (value, &column) in point.iter_mut().zip(&axes) {
            *value = table.finite(row, column, "coordinate")?;
        }
    }
    let metric = metric.unwrap_or(if in_plane.is_none() && on_sphere.is_some() {
        Metric::GreatCircle
    } else {
        Metric::Euclidean
    });
    let unnamed = in_plane.or(on_sphere).is_none();
    if metric == Metric::GreatCircle && unnamed && points.iter().all(|point| point[0].abs() <= 90.0)
    {
        return Err(table.error(
            0,
            "the first coordinate could be the latitude; name every column in a header, with `lat` and `lon`",
        ));
    }
    let others = || (0..table.width()).filter(|column| !axes.contains(column));
    let is_name = |word: &String| NAMES.contains(&&**word);
    let names = header
        .iter()
        .position(|name| name.iter().any(is_name))
        .or_else(|| others().find(|&column| table.cell(0, column).contains(char::is_alphabetic)))
        .or_else(|| others().next());
    let cities = Cities::new(Rule::Plain(metric), points, Vec::new())
        .map_err(|cause| table.error(0, cause))?;
    Ok(Cities { names: names.map_or(Vec::new(), |column| table.column(column)), ..cities })
}

/// That tells a matrix from coordinates that happen to fill a square.
fn has_empty_diagonal(table: &Cells) -> bool {
    (0..table.rows.len()).all(|row| {
        parse_number(table.cell(row, table.labels + row))
            .is_none_or(|cost| cost == 0.0 || !cost.is_finite())
    })
}

fn matrix(table: &Cells) -> Result<Cities> {
    let (count, first) = (table.rows.len(), table.labels);
    if count > MAX_MATRIX_CITIES {
        return Err(
            table.error(0, format_args!("a matrix can have at most {MAX_MATRIX_CITIES} cities"))
        );
    }
    let cost = |pair: usize| {
        if pair / count == pair % count {
            Ok(0.0)
        } else {
            table.finite(pair / count, first + pair % count, "cost")
        }
    };
    let matrix: Vec<f64> = (0..count * count).map(cost).collect::<Result<_>>()?;
    let below = || (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
    let lower = below().any(|(a, b)| matrix[a * count + b] != 0.0);
    if lower != below().any(|(a, b)| matrix[b * count + a] != 0.0) {
        return Err(table.error(
            0,
            "one triangle of the matrix is all 0, which makes those edges free; fill in both",
        ));
    }
    let names = if first > 0 {
        table.column(0)
    } else {
        table.header.iter().filter(|_| table.header.len() == count).cloned().collect()
    };
    Ok(Cities {
        names,
        ..Cities::new(Rule::Matrix, Vec::new(), matrix).map_err(|cause| table.error(0, cause))?
    })
}
