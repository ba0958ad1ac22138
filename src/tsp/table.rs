//! Reads plain tables of coordinates, cost matrices and tours.

use std::collections::HashSet;
use std::path::Path;

use super::instance::{Cities, CityFormat, MAX_MATRIX_CITIES, Metric, Rule};
use crate::error::Result;
use crate::formats::numbers::parse_number;
use crate::formats::reading::Reading;
use crate::formats::table::{Content, Header, Table};
use crate::message::FORMAT;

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
fn axis(table: &Table, header: &[Vec<String>], names: &[&str]) -> Result<Option<usize>> {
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
        let [a, b] = [a, b].map(|column| &table.header.cells[column]);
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

/// A comment that names the coordinates. All its words must be usual names of columns, so that
/// prose such as `# x y pairs` is not taken for one.
fn commented_header(table: &Table) -> Option<Vec<String>> {
    let is_header = |names: &Vec<String>| {
        names.iter().filter(|name| is_axis(name)).count() >= 2
            && names.iter().all(|name| is_axis(name) || is_one_of(name, &[NAMES, OTHERS]))
    };
    let widths = [table.width(), table.width() - usize::from(table.starts_with_labels())];
    widths.into_iter().flat_map(|width| table.commented_headers(width)).flatten().find(is_header)
}

/// Mends a header that is one name short. R leaves the first column without a name, but people the
/// last, so the coordinates must show which it is.
fn align_header(table: &mut Table) -> Result<()> {
    let names = &table.header.cells;
    let axes: Vec<_> = (0..names.len()).filter(|&column| is_axis(&names[column])).collect();
    let fits =
        |shift: usize| axes.iter().all(|at| parse_number(table.cell(0, at + shift)).is_some());
    if axes.len() >= 2 && table.rows.iter().all(|row| row.cells.len() == names.len() + 1) && fits(1)
    {
        if fits(0) && !(axes[0] == 0 && table.starts_with_labels()) {
            return Err(table.error(0, "the header has one name too few; name every column"));
        }
        table.header.cells.insert(0, String::new());
    }
    Ok(())
}

pub(super) fn read(
    path: &Path,
    metric: Option<Metric>,
    format: Option<CityFormat>,
    header: Header,
) -> Result<(Cities, Reading)> {
    let mut table = Table::load(path, Content::Numbers, header)?;
    let numbers = table.width() - table.labels;
    let square = numbers == table.rows.len() && format != Some(CityFormat::Coordinates);
    let like_matrix = square && has_empty_diagonal(&table);
    if like_matrix && numbers > 3 || format == Some(CityFormat::Matrix) {
        return matrix(&table);
    } else if !like_matrix {
        if !table.header.cells.iter().any(|name| is_axis(name))
            && let Some(names) = commented_header(&table).filter(|_| header == Header::Found)
        {
            table.header.cells = names;
        }
        align_header(&mut table)?;
    }
    let (axes, implied) = match named_axes(&table, metric)? {
        Some((axes, implied)) => (axes, Some(implied)),
        None if like_matrix || square && numbers > 3 => return matrix(&table),
        None => (unnamed_axes(&table, format)?, None),
    };
    let mut points = vec![[0.0; 3]; table.rows.len()];
    for (row, point) in points.iter_mut().enumerate() {
        for (value, &column) in point.iter_mut().zip(&axes) {
            *value = table.finite_at(row, column, "coordinate")?;
        }
    }
    let metric = metric.or(implied).unwrap_or(Metric::Euclidean);
    let may_be_swapped = implied.is_none() && points.iter().all(|point| point[0].abs() <= 90.0);
    if metric == Metric::GreatCircle && may_be_swapped {
        return Err(table.error(0,
            "the first coordinate could be the latitude; name every column in a header, with `lat` and `lon`",
        ));
    }
    let cities = Cities::new(Rule::Plain(metric), points, Vec::new());
    let (cities, label) = (cities.map_err(|cause| table.error(0, cause))?, label(&table, &axes));
    let names = label.map_or(Vec::new(), |column| table.column(column).map(String::from).collect());
    let roles = if metric == Metric::GreatCircle {
        "longitude, latitude"
    } else {
        ["x, y", "x, y, z"][axes.len() - 2]
    };
    let format = format!("coordinates ({roles}{})", if label.is_some() { ", name" } else { "" });
    let used: Vec<_> = axes.into_iter().chain(label).collect();
    let reading = table.reading(&format, format_args!("{} cities", cities.count), &used);
    Ok((Cities { names, ..cities }, reading))
}

/// The columns that the header calls coordinates, and the metric that their names imply. If it has both kinds, the
/// `wanted` metric decides.
fn named_axes(table: &Table, wanted: Option<Metric>) -> Result<Option<(Vec<usize>, Metric)>> {
    let header: Vec<_> = table.header.cells.iter().map(|name| words(name)).collect();
    let column = |names| axis(table, &header, names);
    let (in_plane, on_sphere) =
        (column(X)?.zip(column(Y)?), column(LONGITUDE)?.zip(column(LATITUDE)?));
    let in_plane = in_plane.filter(|_| on_sphere.is_none() || wanted != Some(Metric::GreatCircle));
    let Some((x, y)) = in_plane.or(on_sphere) else { return Ok(None) };
    // `pos_z` goes with `pos_x`, but `z_score` does not go with `x`.
    let like_x = |name: &Vec<String>| {
        name.iter().map(|word| if word == "z" { "x" } else { word }).eq(&header[x])
    };
    let z = header.iter().position(|name| name.contains(&"z".into()) && like_x(name));
    let metric = if in_plane.is_some() { Metric::Euclidean } else { Metric::GreatCircle };
    Ok(Some(([x, y].into_iter().chain(z).collect(), metric)))
}

/// The columns of x and y, which may have a label or a row number before them, or a name after.
fn unnamed_axes(table: &Table, format: Option<CityFormat>) -> Result<Vec<usize>> {
    let (first, rows) = (table.labels, table.rows.len());
    let is_name = |cell: &str| !cell.is_empty() && parse_number(cell).is_none();
    match table.width() - first {
        2 => Ok(vec![first, first + 1]),
        3 if table.counts_up(first) => Ok(vec![first + 1, first + 2]),
        3 if first == 0 && table.column(2).any(is_name) => Ok(vec![0, 1]),
        3 if format.is_some() => Ok(vec![first, first + 1, first + 2]),
        numbers => Err(table.error(0, format_args!(
            "{rows} rows of {numbers} numbers are neither x and y nor a square matrix; name the \
             coordinates x, y (and z), or lat and lon, in a header, or give the `{FORMAT}`"
        ))),
    }
}

/// The column that the header says holds names, or else the first with letters, or any other.
fn label(table: &Table, axes: &[usize]) -> Option<usize> {
    let others = || (0..table.width()).filter(|column| !axes.contains(column));
    others()
        .find(|&column| {
            table.header.cells.get(column).is_some_and(|name| is_one_of(name, &[NAMES]))
        })
        .or_else(|| others().find(|&column| table.cell(0, column).contains(char::is_alphabetic)))
        .or_else(|| others().next())
}

/// A diagonal without costs tells a matrix from coordinates that happen to fill a square.
fn has_empty_diagonal(table: &Table) -> bool {
    (0..table.rows.len()).all(|row| {
        parse_number(table.cell(row, table.labels + row))
            .is_none_or(|cost| cost == 0.0 || !cost.is_finite())
    })
}

fn matrix(table: &Table) -> Result<(Cities, Reading)> {
    let (count, first) = (table.rows.len(), table.first_entry());
    if table.width() > first + count {
        return Err(table.error(0, format_args!("a matrix of {count} rows needs as many columns")));
    } else if count > MAX_MATRIX_CITIES {
        return Err(
            table.error(0, format_args!("a matrix can have at most {MAX_MATRIX_CITIES} cities"))
        );
    }
    let cost = |pair: usize| {
        if pair / count == pair % count {
            Ok(0.0)
        } else {
            table.finite_at(pair / count, first + pair % count, "cost")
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
    let cities =
        Cities::new(Rule::Matrix, Vec::new(), matrix).map_err(|cause| table.error(0, cause))?;
    let mut reading = table.reading("a matrix of costs", format_args!("{count} cities"), &[]);
    reading.skipped.extend((!has_empty_diagonal(table)).then(|| "the diagonal".into()));
    Ok((Cities { names: table.names(count), ..cities }, reading))
}

/// The numbers in the column `city`, or without one all numbers, and what was skipped.
pub(super) fn read_tour(path: &Path, names: &[String]) -> Result<(Vec<f64>, Vec<String>)> {
    let mut table = Table::open(path, Content::Numbers, Header::Found)?;
    let column = table.header.cells.iter().position(|name| name.eq_ignore_ascii_case("city"));
    let (mut numbers, mut remarks) = (Vec::new(), 0);
    table.for_rows(|table, line, cells| {
        // Solvers put remarks such as `Length: 7542` above a tour.
        if numbers.is_empty() && column.is_none() && parse_number(cells[0]).is_none() {
            remarks += 1;
            return Ok(());
        }
        for cell in column.map_or(cells, |column| cells.get(column..=column).unwrap_or(&[""])) {
            numbers.push(table.finite(line, cell, "city")?);
        }
        Ok(())
    })?;
    if column.is_none() && may_be_names(&numbers, names) {
        let cause = "these may be the cities' own numbers, or their rows in the file; list the rows in a column `city`";
        return Err(table.error(0, cause));
    }
    let mut reading = table.reading("", "", column.as_slice());
    reading.skip(remarks, "remark(s)");
    Ok((numbers, reading.skipped))
}

/// Whether a tour has every number by which the cities are named, and those are not their rows.
fn may_be_names(tour: &[f64], names: &[String]) -> bool {
    let own: Option<Vec<f64>> = names.iter().map(|name| parse_number(name)).collect();
    own.filter(|own| !own.is_sorted()).is_some_and(|own| {
        let listed: HashSet<u64> = tour.iter().map(|number| number.to_bits()).collect();
        own.iter().all(|number| listed.contains(&number.to_bits()))
    })
}
