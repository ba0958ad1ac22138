//! A log-density typed as a formula.

use meval::tokenizer::Token;
use meval::{Context, ContextProvider, Expr, FuncEvalError};

use crate::error::{Result, invalid, require};

const MAX_VARIABLES: usize = 1000;

/// A formula such as `-x^2/2`. Every name that is no function, `pi` or `inf` is a variable.
#[derive(Clone, Debug)]
pub struct LogDensity {
    expression: Expr,
    variables: Vec<String>,
}

/// The values of the variables, and the functions.
struct Point<'a>(&'a [String], &'a [f64]);

impl ContextProvider for Point<'_> {
    fn get_var(&self, name: &str) -> Option<f64> {
        match name {
            "pi" => Some(std::f64::consts::PI),
            "inf" => Some(f64::INFINITY),
            _ => self.1.get(self.0.iter().position(|variable| variable == name)?).copied(),
        }
    }

    fn eval_func(&self, name: &str, arguments: &[f64]) -> Result<f64, FuncEvalError> {
        thread_local!(static BUILT_IN: Context<'static> = Context::new());
        match (name, arguments) {
            ("if", &[condition, _, _]) if condition.is_nan() => Ok(f64::NAN),
            ("min" | "max", _) if arguments.iter().any(|x| x.is_nan()) => Ok(f64::NAN),
            ("log", &[x]) => Ok(x.ln()),
            ("if", &[condition, positive, otherwise]) => {
                Ok(if condition > 0.0 { positive } else { otherwise })
            }
            _ => BUILT_IN.with(|functions| functions.eval_func(name, arguments)),
        }
    }
}

/// Python's `**`, and `.5` for 0.5, in the form that the parser knows.
fn respelled(formula: &str) -> String {
    let mut text = String::new();
    for c in formula.replace("**", "^").chars() {
        let bare_point = c == '.' && !text.ends_with(|last: char| last.is_ascii_alphanumeric());
        text.extend(bare_point.then_some('0').into_iter().chain([c]));
    }
    text
}

impl LogDensity {
    /// Parses the formula, and checks its functions.
    pub fn new(formula: &str) -> Result<Self> {
        let unreadable = |cause| {
            invalid!(
                "the formula `{formula}` cannot be read: {cause} Write 2*x, not 2x, and if(x, a, b), not if(x > 0, a, b)"
            )
        };
        require!(formula.is_ascii(), "the formula `{formula}` must be plain ASCII, such as -x^2/2");
        let expression: Expr = respelled(formula).parse().map_err(unreadable)?;
        let name =
            |token: &Token| if let Token::Var(name) = token { Some(name.clone()) } else { None };
        let mut variables: Vec<String> = expression
            .iter()
            .filter_map(name)
            .filter(|name| !["pi", "inf"].contains(&&**name))
            .collect();
        // x2 comes before x10.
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
        expression
            .eval_with_context(Point(&variables, &vec![0.0; variables.len()]))
            .map_err(unreadable)?;
        Ok(Self { expression, variables })
    }

    /// In the order in which [`Self::at`] takes them: alphabetical, with numbers by value.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// The value at a point.
    pub fn at(&self, point: &[f64]) -> f64 {
        self.expression.eval_with_context(Point(&self.variables, point)).unwrap_or(f64::NAN)
    }
}
