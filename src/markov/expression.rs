//! Parses a formula into steps on a stack of numbers.

/// Parentheses, signs and powers may nest this deep.
const MAX_DEPTH: usize = 500;

/// One step of the evaluation.
#[derive(Clone, Debug)]
pub(super) enum Step<V> {
    Number(f64),
    Variable(V),
    /// Replaces this many numbers at the top of the stack by a function of them.
    Apply(usize, Function),
}

type Function = fn(&[f64]) -> f64;

/// The symbol of each binary operator, how tightly it binds, and what it does.
const OPERATORS: [(&str, u8, Function); 7] = [
    ("**", POWER, |x| x[0].powf(x[1])),
    ("^", POWER, |x| x[0].powf(x[1])),
    ("*", 2, |x| x[0] * x[1]),
    ("/", 2, |x| x[0] / x[1]),
    ("%", 2, |x| x[0] % x[1]),
    ("+", 1, |x| x[0] + x[1]),
    ("-", 1, |x| x[0] - x[1]),
];
/// Only a power binds more tightly than a sign, so that −x^2 is −(x²).
const POWER: u8 = 3;

/// The minimum or maximum of `values`, or NaN if any of them is NaN. `f64::max` alone would hide a
/// NaN.
fn extreme(values: &[f64], pick: fn(f64, f64) -> f64) -> f64 {
    let pick = |a: f64, b: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) };
    values.iter().copied().reduce(pick).unwrap_or(f64::NAN)
}

fn function(name: &str, arguments: usize) -> Option<Function> {
    Some(match (name, arguments) {
        ("exp", 1) => |x| x[0].exp(),
        ("ln" | "log", 1) => |x| x[0].ln(),
        ("sqrt", 1) => |x| x[0].sqrt(),
        ("abs", 1) => |x| x[0].abs(),
        ("sin", 1) => |x| x[0].sin(),
        ("cos", 1) => |x| x[0].cos(),
        ("tan", 1) => |x| x[0].tan(),
        ("asin", 1) => |x| x[0].asin(),
        ("acos", 1) => |x| x[0].acos(),
        ("atan", 1) => |x| x[0].atan(),
        ("sinh", 1) => |x| x[0].sinh(),
        ("cosh", 1) => |x| x[0].cosh(),
        ("tanh", 1) => |x| x[0].tanh(),
        ("asinh", 1) => |x| x[0].asinh(),
        ("acosh", 1) => |x| x[0].acosh(),
        ("atanh", 1) => |x| x[0].atanh(),
        ("floor", 1) => |x| x[0].floor(),
        ("ceil", 1) => |x| x[0].ceil(),
        ("round", 1) => |x| x[0].round(),
        ("signum", 1) => |x| x[0].signum(),
        ("atan2", 2) => |x| x[0].atan2(x[1]),
        ("min", _) => |x| extreme(x, f64::min),
        ("max", _) => |x| extreme(x, f64::max),
        ("if", 3) => |x| if x[0].is_nan() { x[0] } else { x[if x[0] > 0.0 { 1 } else { 2 }] },
        _ => return None,
    })
}

/// The steps of `formula`, or what is wrong with it.
pub(super) fn parse(formula: &str) -> Result<Vec<Step<&str>>, String> {
    let mut parser = Parser { rest: formula.trim(), steps: Vec::new() };
    parser.expression(0, 0)?;
    if parser.rest.is_empty() { Ok(parser.steps) } else { Err(parser.expected("an operator")) }
}

/// The value of the formula, for these values of its variables.
pub(super) fn evaluate(steps: &[Step<usize>], point: &[f64]) -> f64 {
    let mut stack = Vec::with_capacity(16);
    for step in steps {
        let (taken, value) = match *step {
            Step::Number(number) => (0, number),
            Step::Variable(index) => (0, point.get(index).copied().unwrap_or(f64::NAN)),
            Step::Apply(count, function) => (count, function(&stack[stack.len() - count..])),
        };
        stack.truncate(stack.len() - taken);
        stack.push(value);
    }
    stack[0]
}

struct Parser<'a> {
    /// What is left of the formula. It never starts with a space.
    rest: &'a str,
    steps: Vec<Step<&'a str>>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn skip(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("{what} is missing at its end"),
            rest => format!("{what} is missing before `{rest:.20}`"),
        }
    }

    /// Parses an operand, then every following operator that binds at least as tightly as
    /// `loosest`, with its right operand (precedence climbing).
    fn expression(&mut self, loosest: u8, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        self.operand(depth + 1)?;
        while let Some(&(symbol, binding, function)) =
            OPERATORS.iter().find(|known| self.rest.starts_with(known.0))
            && binding >= loosest
        {
            self.skip(symbol);
            // Powers group to the right, and all others to the left.
            self.expression(POWER.min(binding + 1), depth + 1)?;
            self.steps.push(Step::Apply(2, function));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<(), String> {
        if self.skip("+") {
            return self.expression(POWER, depth);
        } else if self.skip("(") {
            self.expression(0, depth)?;
            return self.close();
        }
        let step = if self.skip("-") {
            self.expression(POWER, depth)?;
            Step::Apply(1, |x| -x[0])
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            self.number()?
        } else {
            self.name(depth)?
        };
        self.steps.push(step);
        Ok(())
    }

    fn close(&mut self) -> Result<(), String> {
        if self.skip(")") { Ok(()) } else { Err(self.expected("an operator or `)`")) }
    }

    fn number(&mut self) -> Result<Step<&'a str>, String> {
        let bytes = self.rest.as_bytes();
        let belongs = |&at: &usize| match bytes[at] {
            b'0'..=b'9' | b'.' | b'e' | b'E' => true,
            b'+' | b'-' => bytes[at - 1].eq_ignore_ascii_case(&b'e'),
            _ => false,
        };
        let text = self.take((0..bytes.len()).take_while(belongs).count());
        text.parse().map(Step::Number).map_err(|_| format!("`{text}` is no number"))
    }

    /// A constant, a variable, or a function with its arguments.
    fn name(&mut self, depth: usize) -> Result<Step<&'a str>, String> {
        let name = self.take(
            self.rest.bytes().take_while(|&c| c.is_ascii_alphanumeric() || c == b'_').count(),
        );
        match name {
            "" => return Err(self.expected("a number or a variable")),
            _ if self.skip("(") => {}
            "pi" => return Ok(Step::Number(std::f64::consts::PI)),
            "inf" => return Ok(Step::Number(f64::INFINITY)),
            _ => return Ok(Step::Variable(name)),
        }
        let mut count = 0;
        while count == 0 || self.skip(",") {
            self.expression(0, depth)?;
            count += 1;
        }
        self.close()?;
        let function = function(name, count).map(|function| Step::Apply(count, function));
        function.ok_or_else(|| format!("there is no function `{name}` of {count} argument(s)"))
    }
}
