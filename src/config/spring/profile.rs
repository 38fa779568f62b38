//! Spring's profile expressions, such as `prod & (eu | !us)`.

use std::iter::Peekable;

const OPERATORS: [char; 5] = ['(', ')', '&', '|', '!'];
const MAX_DEPTH: usize = 32;

/// Whether `expression` holds for the `active` profiles. `None` if it is malformed.
pub(crate) fn matches(expression: &str, active: &[String]) -> Option<bool> {
    let mut tokens = tokens(expression).peekable();
    let value = chain(&mut tokens, active, 0)?;
    tokens.next().is_none().then_some(value)
}

pub(super) fn tokens(expression: &str) -> impl Iterator<Item = &str> {
    expression
        .split_inclusive(OPERATORS)
        .flat_map(|piece| {
            let (name, operator) = piece.split_at(piece.trim_end_matches(OPERATORS).len());
            [name.trim(), operator]
        })
        .filter(|token| !token.is_empty())
}

fn chain<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
    active: &[String],
    depth: usize,
) -> Option<bool> {
    let mut value = operand(tokens, active, depth)?;
    // Spring gives neither operator precedence: mixing them takes parentheses.
    let operator = tokens.peek().copied().filter(|token| matches!(*token, "&" | "|"));
    while tokens.next_if(|token| Some(*token) == operator).is_some() {
        let next = operand(tokens, active, depth)?;
        value = if operator == Some("&") { value && next } else { value || next };
    }
    Some(value)
}

fn operand<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
    active: &[String],
    depth: usize,
) -> Option<bool> {
    match tokens.next().filter(|_| depth < MAX_DEPTH)? {
        "!" => operand(tokens, active, depth + 1).map(|value| !value),
        "(" => chain(tokens, active, depth + 1).filter(|_| tokens.next() == Some(")")),
        ")" | "&" | "|" => None,
        name => Some(active.iter().any(|profile| profile == name)),
    }
}
