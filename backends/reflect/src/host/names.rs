//! Converts HLSL names to unique identifiers of a host language.

use std::collections::HashSet;

/// The reserved words of a language, separated by whitespace.
pub type Keywords = &'static str;

/// The set of identifiers declared in one scope.
#[derive(Clone)]
pub struct Scope {
    keywords: Keywords,
    used_names: HashSet<String>,
}

impl Scope {
    pub fn new(keywords: Keywords) -> Self {
        Self { keywords, used_names: HashSet::new() }
    }

    /// Returns a unique identifier for `name`. A keyword gets an underscore suffix, and a duplicate gets a numeric
    /// suffix.
    pub fn declare_name(&mut self, name: &str) -> String {
        let mut stem = sanitize_identifier(name);
        if self.keywords.split_whitespace().any(|keyword| keyword == stem) {
            stem.push('_');
        }
        let mut name = stem.clone();
        let mut number = 1;
        while !self.used_names.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}

/// `$Globals` becomes `Globals`, and `lighting::Pair<int>` becomes `lighting_Pair_int`.
pub fn sanitize_identifier(name: &str) -> String {
    let parts = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
    match name.as_bytes() {
        [] | [b'_'] => "unnamed".to_owned(),
        [first, ..] if first.is_ascii_digit() => format!("_{name}"),
        _ => name,
    }
}

pub fn to_upper_camel_case(name: &str) -> String {
    let capitalize = |word: &str| word.get(..1).map(|first| first.to_uppercase() + &word[1..]);
    sanitize_identifier(name).split('_').filter_map(capitalize).collect()
}

pub fn to_upper_snake_case(name: &str) -> String {
    let mut result = String::new();
    let mut previous = '_';
    for letter in sanitize_identifier(name).trim_start_matches('_').chars() {
        if letter.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            result.push('_');
        }
        result.push(letter.to_ascii_uppercase());
        previous = letter;
    }
    result
}
