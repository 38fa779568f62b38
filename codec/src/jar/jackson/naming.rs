//! The names that Jackson derives from the names of members.

use super::Bean;
use crate::schema::json::Mapper;

/// The property of a getter or setter whose name starts with `prefix`.
pub fn of_method(bean: &Bean, method: &str, prefix: &str) -> Option<String> {
    let rest = method.strip_prefix(prefix)?;
    let first = rest.chars().next()?;
    let capitals = rest.find(|letter: char| !letter.is_uppercase()).unwrap_or(rest.len());
    let lowered = match bean.mapper {
        Mapper::Two => capitals,
        Mapper::Three if !bean.hierarchy.class.is_record() && !is_word_start(first) => return None,
        // As in JavaBeans, `getURL` keeps its capitals.
        Mapper::Three if capitals > first.len_utf8() => 0,
        Mapper::Three => capitals,
    };
    Some(rest[..lowered].to_lowercase() + &rest[lowered..])
}

fn is_word_start(letter: char) -> bool {
    letter.is_alphabetic() && !letter.is_lowercase()
}

pub type Strategy = fn(&str) -> String;

/// The strategy that `@JsonNaming` names. The error is the phrase for a refusal.
pub fn strategy(bean: &Bean) -> Result<Option<Strategy>, String> {
    let Some(class) = bean.text("JsonNaming", "value") else { return Ok(None) };
    let own = class.strip_prefix(bean.mapper.databind());
    Ok(Some(match own.map(|name| name.rsplit('$').next().unwrap_or(name)) {
        Some("PropertyNamingStrategy" | "LowerCamelCaseStrategy") => str::to_owned,
        Some("SnakeCaseStrategy" | "LowerCaseWithUnderscoresStrategy") => snake_case,
        Some("UpperSnakeCaseStrategy") => |name| snake_case(name).to_uppercase(),
        Some("UpperCamelCaseStrategy" | "PascalCaseStrategy") => capitalised,
        Some("LowerCaseStrategy") => str::to_lowercase,
        Some("KebabCaseStrategy") => |name| separated(name, '-'),
        Some("LowerDotCaseStrategy") => |name| separated(name, '.'),
        _ => return Err(format!("has a naming strategy of its own, {class}")),
    }))
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A run of capitals starts one word, which goes on to the next capital: `theURLPath` is `the_urlpath`.
fn snake_case(name: &str) -> String {
    let mut words = String::new();
    let mut after_capital = false;
    for letter in name.strip_prefix('_').filter(|rest| !rest.is_empty()).unwrap_or(name).chars() {
        if letter.is_uppercase() && !after_capital && !words.is_empty() && !words.ends_with('_') {
            words.push('_');
        }
        after_capital = letter.is_uppercase();
        words.extend(letter.to_lowercase());
    }
    words
}

/// The last of a run of capitals starts the next word: `theURLPath` is `the-url-path`.
fn separated(name: &str, separator: char) -> String {
    let letters: Vec<_> = name.chars().collect();
    let mut words = String::new();
    for (position, letter) in letters.iter().enumerate() {
        let ends_run = letters.get(position + 1).is_some_and(|next| !next.is_uppercase());
        if position > 0
            && letter.is_uppercase()
            && (ends_run || !letters[position - 1].is_uppercase())
        {
            words.push(separator);
        }
        words.extend(letter.to_lowercase());
    }
    words
}
