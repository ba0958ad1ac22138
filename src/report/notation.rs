//! Numbers as physicists write them.

use crate::stats::{Extrapolated, Measured};

/// With its whole error, or else called effective and with its statistical one.
pub fn extrapolated(value: Extrapolated) -> String {
    let Extrapolated { mean, error, statistical_error, .. } = value;
    let effective = if mean.is_some() && error.is_none() { " effective" } else { "" };
    measured(Measured { mean, error: error.or(statistical_error) }) + effective
}

/// With its error if it has one, and a dash if it is unknown.
pub fn measured(value: Measured) -> String {
    match (value.mean, value.error) {
        (Some(mean), Some(error)) => with_error(mean, error),
        (Some(mean), None) => number(mean, 6),
        (None, _) => "-".into(),
    }
}

/// A value with its error in the last digits.
///
/// ```
/// assert_eq!(isinglass::with_error(-1.42391, 0.00042), "-1.4239(4)");
/// ```
pub fn with_error(value: f64, error: f64) -> String {
    if !(error > 0.0 && error.is_finite()) {
        return format!("{}(0)", number(value, 10));
    }
    let magnitude = value.abs().max(error).log10().floor() as i32;
    if !(-4..7).contains(&magnitude) {
        let scale = 10f64.powi(magnitude);
        return format!("{}e{magnitude}", in_place(value / scale, error / scale));
    }
    in_place(value, error)
}

fn in_place(value: f64, error: f64) -> String {
    // One digit of the error, or two if the first is a 1. An f64 has no more than 16 in all.
    let error = error.max(value.abs() * 1e-15);
    let place = (error / 1.95).log10().floor() as i32;
    let unit = 10f64.powi(place);
    let [value, digits] = [value, error].map(|x| (x / unit).round() + 0.0);
    let decimals = (-place).max(0) as usize;
    format!("{:.decimals$}({:.0})", value * unit, digits * unit.max(1.0))
}

/// A temperature, which is `None` at β = 0.
pub(super) fn temperature_text(temperature: Option<f64>, digits: usize) -> String {
    temperature.map_or("∞".into(), |temperature| number(temperature, digits))
}

/// A value to `digits` significant digits, without trailing zeros.
pub fn number(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits.max(1) - 1).parse().unwrap_or(value);
    // A large number is written out if all the digits of its whole part count.
    let largest = 10f64.powi(digits.clamp(7, 15) as i32);
    if rounded == 0.0 || (1e-4..largest).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_stand_in_the_last_digits_at_every_scale() {
        assert_eq!(with_error(0.61069, 0.00013), "0.61069(13)");
        assert_eq!(with_error(2.0, 0.0097), "2.000(10)");
        assert_eq!(with_error(1234.5, 56.0), "1230(60)");
        assert_eq!(with_error(-0.0001, 0.004), "0.000(4)");
        assert_eq!(with_error(2.34e-9, 3e-11), "2.34(3)e-9");
        assert_eq!(with_error(-2.0, 0.0), "-2(0)");
        assert_eq!([12, 3].map(|digits| number(24_672_784.0, digits)), ["24672784", "2.47e7"]);
    }
}
