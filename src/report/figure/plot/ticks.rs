//! The range of an axis, and where its ticks lie.

use crate::report::number;

/// Values on an axis with their labels.
pub(super) type Ticks = Vec<(f64, String)>;

#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// Logarithms, on a logarithmic axis.
    pub ends: [f64; 2],
    pub is_log: bool,
    /// Whether all its values are integers, so that its ticks must be too.
    is_whole: bool,
}

impl Scale {
    /// Around `values`, with a `margin` that is a share of their range.
    pub(super) fn new(values: impl Iterator<Item = f64>, is_log: bool, margin: f64) -> Self {
        let mut scale = Self { ends: [f64::INFINITY, f64::NEG_INFINITY], is_log, is_whole: true };
        for value in values {
            let own = if is_log { value.log10() } else { value }.clamp(-1e300, 1e300);
            scale.ends = [scale.ends[0].min(own), scale.ends[1].max(own)];
            scale.is_whole &= value.fract() == 0.0;
        }
        let [low, high] = if scale.ends[0] <= scale.ends[1] { scale.ends } else { [0.0; 2] };
        // A range that is only rounding is drawn as none.
        let is_flat = high - low <= 1e-11 * high.abs().max(1e-280);
        let margin = if is_flat { 0.1 * high.abs().max(1.0) } else { margin * (high - low) };
        // The one value of a flat axis, such as m = 1, shows nothing about the others.
        Self {
            ends: [low - margin, high + margin],
            is_whole: scale.is_whole && high - low >= 2.0,
            is_log,
        }
    }

    /// 0 at its low end, and 1 at its high one.
    pub(super) fn share(&self, value: f64) -> f32 {
        let value = if self.is_log { value.log10() } else { value };
        ((value - self.ends[0]) / (self.ends[1] - self.ends[0])) as f32
    }

    fn range(&self) -> [f64; 2] {
        self.ends.map(|end| {
            if self.is_log { 10f64.powf(end).clamp(f64::MIN_POSITIVE, f64::MAX) } else { end }
        })
    }

    /// Sets of round values, from many to few.
    pub(super) fn choices(&self) -> Vec<Ticks> {
        let ([low, high], span) = (self.range(), self.ends[1] - self.ends[0]);
        if !self.is_log || span < 0.85 {
            let unit = 10f64.powf(((high - low) / 12.0).log10().floor());
            let steps = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|factor| factor * unit);
            let steps = steps.into_iter().filter(|&step| (high - low) / step < 10.0);
            return steps
                .filter(|&step| !self.is_whole || step > 0.99)
                .map(|step| multiples(step, low, high))
                .collect();
        }
        let is_plain = low > 2e-4 && high < 9e4;
        let label =
            |value: f64| (value, if is_plain { number(value, 1) } else { power(value, value) });
        let thirds = self.decades(&[1.0, 2.0, 5.0], 1);
        let strides = [1, 2, 3, 5, 10, 20, 50, 100, 200].map(|stride| self.decades(&[1.0], stride));
        let sets = (span < 2.2).then_some(thirds).into_iter().chain(strides);
        sets.map(|values| values.into_iter().map(label).collect()).collect()
    }

    /// Those of a logarithmic axis that have no label.
    pub(super) fn minor_ticks(&self) -> Vec<f64> {
        let is_wanted = self.is_log && (0.85..9.0).contains(&(self.ends[1] - self.ends[0]));
        if is_wanted {
            self.decades(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0], 1)
        } else {
            Vec::new()
        }
    }

    /// `factors` times every `stride`th power of ten.
    fn decades(&self, factors: &[f64], stride: i32) -> Vec<f64> {
        let powers =
            (self.ends[0].floor() as i32..=self.ends[1] as i32).filter(|own| own % stride == 0);
        let values =
            powers.flat_map(|power| factors.iter().map(move |own| own * 10f64.powi(power)));
        values.filter(|&value| (0.0..=1.0).contains(&self.share(value))).collect()
    }
}

/// `value` as a multiple of the highest power of ten in `largest`.
fn power(value: f64, largest: f64) -> String {
    let exponent = (largest.log10() + 1e-9).floor();
    let (factor, raised) = (number(value / 10f64.powf(exponent), 6), format!("10^{exponent}"));
    match &*factor {
        "0" => factor,
        "1" if exponent == 0.0 => factor,
        "1" => raised,
        _ => format!("{factor}×{raised}"),
    }
    .replace('-', "−")
}

fn multiples(step: f64, low: f64, high: f64) -> Ticks {
    let values =
        ((low / step).ceil() as i64..=(high / step).floor() as i64).map(|own| own as f64 * step);
    let largest = values.clone().map(f64::abs).fold(step, f64::max);
    // A narrow range far from 0 needs all its digits anyway.
    let is_plain =
        (1e-3..1e5).contains(&largest) || largest / step > 1e3 && (1e-6..1e15).contains(&largest);
    let decimals = (-(step.log10() + 1e-9).floor()).max(0.0) as usize;
    let label = |value: f64| match is_plain {
        true => format!("{value:.decimals$}").replace('-', "−"),
        false => power(value, largest),
    };
    values.map(|value| (value, label(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first set of at most seven.
    fn labels(values: [f64; 2], is_log: bool) -> String {
        let choices = Scale::new(values.into_iter(), is_log, 0.04).choices();
        let ticks = choices.into_iter().find(|own| own.len() <= 7).unwrap();
        Vec::from_iter(ticks.into_iter().map(|tick| tick.1)).join(" ")
    }

    #[test]
    fn ticks_are_round_cover_the_data_and_keep_their_digits() {
        assert_eq!(labels([1.2, 4.0], true), "1.5 2.0 2.5 3.0 3.5 4.0");
        assert_eq!(labels([1.0, 3.0], false), "1 2 3");
        assert_eq!(labels([-0.21, 0.2], false), "−0.2 −0.1 0.0 0.1 0.2");
        assert_eq!(labels([2.0, 60.0], true), "2 5 10 20 50");
        assert_eq!(labels([1e-9, 1.0], true), "10^−8 10^−6 10^−4 10^−2 1");
        assert_eq!(labels([0.0, 3e6], false), "0 0.5×10^6 10^6 1.5×10^6 2×10^6 2.5×10^6 3×10^6");
        assert_eq!(labels([24_672_700.0, 24_672_790.0], false).split(' ').next(), Some("24672700"));
    }
}
