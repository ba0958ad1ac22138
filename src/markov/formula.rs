//! A log-density typed as a formula.

use super::expression::{Step, evaluate, parse};
use crate::error::{Result, invalid, require};

const MAX_VARIABLES: usize = 1000;

/// A formula such as `-x^2/2`. Every name that is no function, `pi` or `inf` is a variable.
#[derive(Clone, Debug)]
pub struct LogDensity {
    steps: Vec<Step<usize>>,
    variables: Vec<String>,
}

impl LogDensity {
    /// Parses the formula, and checks its functions.
    pub fn new(formula: &str) -> Result<Self> {
        require!(formula.is_ascii(), "the formula `{formula}` must be plain ASCII, such as -x^2/2");
        let steps = parse(formula).map_err(|cause| {
            invalid!("the formula `{formula}` cannot be read: {cause}. Write 2*x, not 2x, and if(x, a, b), not if(x > 0, a, b)")
        })?;
        let name = |step: &Step<&str>| {
            if let Step::Variable(name) = *step { Some(name.to_owned()) } else { None }
        };
        let mut variables: Vec<String> = steps.iter().filter_map(name).collect();
        // Sort numbered names by their number, so that x2 comes before x10.
        variables.sort_by_key(|name| {
            (name.trim_end_matches(char::is_numeric).to_owned(), name.len(), name.clone())
        });
        variables.dedup();
        require!(
            (1..=MAX_VARIABLES).contains(&variables.len()),
            "the formula must have from 1 to {MAX_VARIABLES} variables"
        );
        require!(
            !variables.iter().any(|name| name == "e"),
            "`e` could be a variable or Euler's number; write exp(…), or rename it"
        );
        let numbered = steps.into_iter().map(|step| match step {
            Step::Number(number) => Step::Number(number),
            Step::Variable(name) => {
                Step::Variable(variables.iter().take_while(|other| *other != name).count())
            }
            Step::Apply(count, function) => Step::Apply(count, function),
        });
        Ok(Self { steps: numbered.collect(), variables })
    }

    /// In the order in which [`Self::at`] takes them: alphabetical, with numbers by value.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// The value at a point.
    pub fn at(&self, point: &[f64]) -> f64 {
        evaluate(&self.steps, point)
    }
}
