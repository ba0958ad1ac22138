//! What CmdStan's comments say about its table.

use std::collections::HashMap;
use std::path::Path;

use crate::error::Result;
use crate::formats::lines::Lines;

/// CmdStan marks the state of its sampler with `__`, and so the log density too.
pub(super) fn is_sampler_column(name: &str) -> bool {
    name.ends_with("__") && name != "lp__"
}

/// The number of rows that are saved warm-up. Fails for the methods that give no chain.
pub(super) fn warm_up(path: &Path) -> Result<usize> {
    let (mut lines, mut line) = (Lines::preview(path)?, String::new());
    let (mut settings, mut rows) = (HashMap::<String, String>::new(), 0usize);
    let is_saved = |settings: &HashMap<_, String>| {
        settings.get("save_warmup").is_some_and(|value| value.starts_with(['1', 't']))
    };
    while let Some(number) = lines.next(&mut line)? {
        match line.trim().strip_prefix('#').map(str::trim) {
            // One of the rows was the header.
            Some("Adaptation terminated") if is_saved(&settings) => {
                return Ok(rows.saturating_sub(1));
            }
            Some(text) => {
                let Some((key, value)) = text.split_once('=') else { continue };
                let (key, value) = (key.trim(), value.split_whitespace().next().unwrap_or(""));
                if key == "method" && ["optimize", "variational", "pathfinder"].contains(&value) {
                    let cause = format!("CmdStan's method `{value}` gives no Markov chain");
                    return Err(lines.error(number, cause));
                }
                settings.insert(key.into(), value.into());
            }
            None if line.trim().is_empty() => {}
            None if is_saved(&settings) => rows += 1,
            None => break,
        }
    }
    // Without adaptation, no comment ends the warm-up. The sampler `fixed_param` has none.
    let has_warm_up =
        is_saved(&settings) && settings.get("algorithm").is_none_or(|name| name != "fixed_param");
    let count = |key: &str| settings.get(key).and_then(|value| value.parse::<usize>().ok());
    let draws = count("num_warmup").or(count("warmup")).filter(|_| has_warm_up).unwrap_or(0);
    Ok(draws.div_ceil(count("thin").unwrap_or(1).max(1)))
}
