//! Parsers of option values.

use std::time::Duration;

use crate::engine::adapter_at;
use crate::{Choice, Header};

use crate::engine::Crop;
use crate::model::{Randomness, Schedule};

type Parsed<T> = Result<T, String>;

/// A whole number, also as `1e6` or `1_000_000`.
pub fn count<T: TryFrom<u64>>(text: &str) -> Parsed<T> {
    let digits = text.trim().replace('_', "");
    let exact = |x: &f64| x.fract() == 0.0 && (0.0..=9e15).contains(x);
    let count = digits.parse().ok().or_else(|| digits.parse().ok().filter(exact).map(|x| x as u64));
    count
        .and_then(|count| T::try_from(count).ok())
        .ok_or_else(|| format!("`{text}` is not a whole number of 0 or more, such as 1000 or 1e6"))
}

pub fn finite(text: &str) -> Parsed<f64> {
    let number = text.trim().parse().ok().filter(|x: &f64| x.is_finite());
    // Adding 0 turns −0 into 0.
    number.map(|x| x + 0.0).ok_or_else(|| format!("`{text}` is not a finite number, such as 0.5"))
}

/// `90s`, `10m`, `2h`, or a number of seconds.
pub fn duration(text: &str) -> Parsed<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    // humantime would read `10M` as months.
    let duration = seconds.or_else(|| humantime::parse_duration(&text.to_lowercase()).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a positive duration, such as 90s, 10m or 2h".into())
}

/// One to four sides.
#[derive(Clone)]
pub struct Size(pub Vec<usize>);

pub fn size(text: &str) -> Parsed<Size> {
    let sides = text.split(['x', 'X', '×']).map(count).collect::<Parsed<Vec<_>>>()?;
    if sides.len() > 4 { Err("a lattice has at most four sides".into()) } else { Ok(Size(sides)) }
}

/// A temperature or its inverse.
#[derive(Clone, Copy)]
pub enum Scale {
    Critical,
    Value(f64),
}

pub fn scale(text: &str) -> Parsed<Scale> {
    match text.trim().parse::<f64>() {
        Ok(value) if value >= 0.0 => Ok(Scale::Value(value.abs())),
        Ok(value) if value < 0.0 => {
            Err("it cannot be negative; for an antiferromagnet use `--coupling -1`".into())
        }
        _ if text.eq_ignore_ascii_case("critical") => Ok(Scale::Critical),
        _ => Err("expected a number of 0 or more, or `critical`".into()),
    }
}

/// `auto`, or a value.
#[derive(Clone, Copy)]
pub struct Auto<T>(pub Option<T>);

pub fn auto_count(text: &str) -> Parsed<Auto<u64>> {
    if text.eq_ignore_ascii_case("auto") { Ok(Auto(None)) } else { count(text).map(Some).map(Auto) }
}

/// Temperatures or their inverses.
#[derive(Clone)]
pub struct Grid(pub Vec<f64>);

/// `FROM:TO:COUNT` or a number, or a list of those.
pub fn grid(text: &str) -> Parsed<Grid> {
    let mut values = Vec::new();
    for part in text.split(',') {
        match part.split(':').collect::<Vec<_>>()[..] {
            [value] => values.push(finite(value)?),
            [from, to, steps] if (2..=10_000).contains(&count::<u64>(steps)?) => {
                let (from, to, last) = (finite(from)?, finite(to)?, count::<u32>(steps)? - 1);
                // Rounded, so that 2.3 in a range is the same point as 2.3 in a list.
                let rounded = |step: u32| {
                    let between = from + (to - from) * f64::from(step) / f64::from(last);
                    // No rounding to so many digits brings a near miss to 0.
                    finite(&format!("{:.13e}", if step == last { to } else { between }))
                };
                values.extend((0..=last).map(rounded).collect::<Parsed<Vec<_>>>()?);
            }
            _ => {
                return Err("expected FROM:TO:COUNT with a count from 2 to 10000, or a list".into());
            }
        }
    }
    if values.iter().any(|&value| value < 0.0) {
        Err("it cannot be negative".into())
    } else {
        Ok(Grid(values))
    }
}

/// `KIND:VALUE`.
pub fn randomness(text: &str) -> Parsed<(Randomness, f64)> {
    let names = Vec::from_iter(Randomness::ALL.iter().map(|kind| kind.name())).join(", ");
    let expected =
        || format!("expected KIND:VALUE, such as pm-j:0.5, with one of the kinds {names}");
    let (name, value) = text.split_once(':').ok_or_else(expected)?;
    let kind = Randomness::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim()));
    Ok((*kind.ok_or_else(expected)?, finite(value)?))
}

/// `I/N`.
pub fn shard(text: &str) -> Parsed<(usize, usize)> {
    let (shard, shards) = text.split_once('/').ok_or("expected I/N, such as 0/8")?;
    Ok((count(shard)?, count(shards)?))
}

/// `FROM:TO`, or one number for both.
pub fn range(text: &str) -> Parsed<[f64; 2]> {
    let (from, to) = text.split_once(':').unwrap_or((text, text));
    Ok([finite(from)?, finite(to)?])
}

/// `0:3.0,1000:1.5`.
pub fn schedule(text: &str) -> Parsed<Schedule> {
    let point = |pair: &str| {
        let (sweep, value) = pair
            .split_once(':')
            .ok_or_else(|| format!("`{pair}` is not a pair such as 1000:1.5"))?;
        Ok((count(sweep)?, finite(value)?))
    };
    Schedule::new(text.split(',').map(point).collect::<Parsed<_>>()?)
        .map_err(|error| error.to_string())
}

/// `WxH+X+Y`, as in ImageMagick, or a size alone for the top left corner.
pub fn crop(text: &str) -> Parsed<Crop> {
    let mut parts = text.split('+');
    let sides = parts.next().map(size).and_then(Result::ok).map(|size| size.0).unwrap_or_default();
    let corner = parts.map(count).collect::<Parsed<Vec<_>>>()?;
    match (&sides[..], &corner[..]) {
        (&[width @ height] | &[width, height], []) => Ok(Crop { x: 0, y: 0, width, height }),
        (&[width @ height] | &[width, height], &[x, y]) => Ok(Crop { x, y, width, height }),
        _ => Err("expected WIDTHxHEIGHT+X+Y, such as 512x512+1000+2000".into()),
    }
}

/// Two CSS colours.
pub fn colours(text: &str) -> Parsed<[[u8; 3]; 2]> {
    let colour = |name: &str| {
        let [red, green, blue, _] = csscolorparser::parse(name)
            .map_err(|_| format!("`{name}` is not a colour name or #rrggbb"))?
            .to_rgba8();
        Ok::<_, String>([red, green, blue])
    };
    let (up, down) =
        text.split_once(',').ok_or("expected UP,DOWN, such as gold,navy or '#ffd700,#000080'")?;
    Ok([colour(up)?, colour(down)?])
}

/// The line of a table's header, or `none`.
pub fn header(text: &str) -> Result<Header, String> {
    match text.parse() {
        Ok(line @ 1..) => Ok(Header::Line(line)),
        _ if text.eq_ignore_ascii_case("none") => Ok(Header::None),
        _ => Err("expected the number of a line, from 1, or `none`".into()),
    }
}

/// The number of a GPU, which may be named by its PCI address or its UUID.
pub fn device(text: &str) -> Parsed<usize> {
    let named = |_| adapter_at(text).map(|adapter| adapter.index);
    text.parse().or_else(named).map_err(|cause| cause.message().with_options())
}

/// The width of a figure. A column and a page are those of Physical Review.
pub fn millimetres(text: &str) -> Result<f64, String> {
    let text = text.trim().to_lowercase();
    let (value, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let value = value.trim().parse::<f64>();
    match (value, unit) {
        _ if text == "column" => Ok(86.0),
        _ if text == "page" => Ok(178.0),
        (Ok(value), "mm") => Ok(value),
        (Ok(value), "cm") => Ok(10.0 * value),
        (Ok(value), "in") => Ok(25.4 * value),
        (Ok(value), "pt") => Ok(25.4 / 72.27 * value),
        _ => Err(
            "give `column`, `page`, or a length with its unit, such as 86mm, 8.6cm, 3.4in or 246pt"
                .into(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_may_have_an_exponent_but_no_fraction() {
        assert_eq!(count::<u64>("2.5e3"), Ok(2500));
        assert_eq!(count::<u64>("18446744073709551615"), Ok(u64::MAX));
        for text in ["1.5", "-1", "nan", "inf", "1e30", ""] {
            assert!(count::<u64>(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations_are_seconds_unless_they_have_a_unit() {
        assert_eq!(
            ["90", "90s", "1.5m", "1M 30S"].map(duration),
            [(); 4].map(|()| Ok(Duration::from_secs(90)))
        );
    }
}
