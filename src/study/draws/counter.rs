//! Knows a column that counts the draws by its values.

/// Fewer steps could be regular by chance.
const MIN_STEPS: usize = 7;
/// The share of the steps that must be regular. The others are gaps, repeats and restarts.
const REGULAR: f64 = 0.9;

/// A column that counts.
pub(super) enum Counter {
    /// It moves on at every draw of every chain.
    Advances,
    /// It stays or goes back at this value, so the rows are not one chain.
    Repeats(f64),
    /// It has each value once, but out of order.
    Shuffled,
}

/// A counter moves by equal steps, or always rises: by similar steps, or through whole numbers.
pub(super) fn counter(chains: &[Vec<f64>]) -> Option<Counter> {
    let pairs = || chains.iter().flat_map(|chain| chain.windows(2));
    let moves = || pairs().map(|pair| pair[1] - pair[0]).filter(|&step| step != 0.0);
    let mut first: Vec<f64> = moves().take(101).collect();
    first.sort_by(f64::total_cmp);
    let step = *first.get(first.len() / 2).filter(|_| first.len() >= MIN_STEPS)?;
    let is_within = |share: f64| move |found: f64| (found / step - 1.0).abs() < share;
    // The uneven times of a jump process are left alone, since its rows would need weights.
    if pairs().all(|pair| pair[1] > pair[0])
        && (pairs().all(|pair| pair[0].fract() == 0.0) || mostly(moves().map(is_within(0.51))))
    {
        return Some(Counter::Advances);
    }
    // With a row for each walker, a counter stays equally long at each value.
    let stays = || chains.iter().flat_map(|chain| chain.chunk_by(|a, b| a == b)).map(<[f64]>::len);
    let usual_stay = stays().nth(1)?;
    // A time may have been rounded for printing.
    let is_counter = mostly(moves().map(is_within(0.02)))
        && mostly(stays().map(|stay| stay == usual_stay))
        && chains.iter().flatten().all(|value| value.is_finite());
    if !is_counter {
        return chains.iter().all(|chain| is_shuffled(chain)).then_some(Counter::Shuffled);
    }
    let stop = pairs().find(|pair| (pair[1] - pair[0]) / step <= 0.0);
    Some(stop.map_or(Counter::Advances, |pair| Counter::Repeats(pair[1])))
}

/// Whether these are evenly spaced whole numbers once sorted.
fn is_shuffled(values: &[f64]) -> bool {
    if values.len() < 2 * MIN_STEPS || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let step = sorted[1] - sorted[0];
    step > 0.0 && sorted.windows(2).all(|pair| pair[1] - pair[0] == step)
}

fn mostly(tests: impl Iterator<Item = bool>) -> bool {
    let (passed, all) =
        tests.fold((0.0, 0.0), |(sum, all), test| (sum + f64::from(test), all + 1.0));
    passed >= REGULAR * all
}
