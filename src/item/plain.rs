//! Fields whose value means the same in every host that has them: numbers, flags, choices, lists.

use serde_json::Value;

use crate::document::{as_text, list};
use crate::host::schema::{FieldRow, Quoted, Type};

/// What an accepted value means in the words that all hosts share. None if it is as good as no field.
pub(crate) fn meaning(row: &FieldRow, accepted: Value) -> Option<Value> {
    // A limit that stands for none makes any higher one mean the same.
    let reaches = |neutral: &Value| accepted.as_u64().zip(neutral.as_u64()).is_some_and(|(own, most)| own >= most);
    if row.neutral.iter().any(|neutral| *neutral == accepted || reaches(neutral)) {
        return None;
    }
    if let Some(count) = accepted.as_u64().filter(|_| row.counts_more > 0) {
        return Some(count.saturating_sub(row.counts_more).max(1).into());
    }
    Some(row.spellings.iter().find(|(_, own)| *own == accepted).map_or(accepted, |(shared, _)| shared.clone()))
}

/// The reverse of [`meaning`].
pub(crate) fn stated(row: &FieldRow, meaning: Option<&Value>) -> Option<Value> {
    let Some(meaning) = meaning else { return row.default.as_ref().and(row.neutral.first()).cloned() };
    if let Some(count) = meaning.as_u64().filter(|_| row.counts_more > 0) {
        return Some(count.saturating_add(row.counts_more).into());
    }
    if row.joins_globs {
        return Some(Vec::from_iter(list::names(meaning)).join(",").into());
    }
    Some(row.spellings.iter().find(|(shared, _)| shared == meaning).map_or(meaning, |(_, own)| own).clone())
}

/// The canonical form of `value`, if the field takes it.
pub(crate) fn accept(row: &FieldRow, value: &Value) -> Option<Value> {
    let quoted = value.as_str().zip(row.quoted);
    match row.r#type {
        Type::Any | Type::Rules | Type::Switches => Some(value.clone()),
        Type::AnyNumber => value.is_number().then(|| value.clone()),
        Type::Color => {
            let text = value.as_str()?;
            let is_hex = |digits: &str| digits.len() == 6 && digits.chars().all(|digit| digit.is_ascii_hexdigit());
            (text.strip_prefix('#').is_some_and(is_hex) || row.values.iter().any(|known| known == text))
                .then(|| value.clone())
        }
        Type::Text => value.is_string().then(|| value.clone()),
        Type::Hint => Some(as_text(value).into()),
        Type::Flag if !row.true_words.is_empty() => {
            let word = as_text(value);
            Some(row.true_words.iter().any(|known| known.eq_ignore_ascii_case(&word)).into())
        }
        Type::Globs if row.joins_globs && value.is_string() => Some(globs_in(value.as_str()?).collect()),
        Type::List | Type::Globs => value.is_array().then(|| value.clone()),
        Type::Number => value.as_f64().filter(|&number| number > 0.0).map(|_| value.clone()),
        Type::Flag => value.as_bool().or_else(|| quoted?.0.parse().ok()).map(Value::from),
        Type::Count => {
            let count = match quoted {
                Some((text, Quoted::Exact | Quoted::Whole)) => text.trim().parse().ok(),
                Some((text, Quoted::Prefix)) => {
                    text.trim().split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
                }
                None => value.as_u64().or_else(|| value.as_f64()?.to_string().parse().ok()),
            };
            count.filter(|&count| count >= row.at_least.max(1)).map(Value::from)
        }
        Type::ChoiceOrNumber if value.is_number() => Some(value.clone()),
        Type::ChoiceOrNumber | Type::Choice => {
            let text = value.as_str().map(|text| if row.any_case { text.to_lowercase() } else { text.to_owned() })?;
            let number = || text.parse::<u64>().ok().filter(|_| row.r#type == Type::ChoiceOrNumber).map(Value::from);
            let known = row
                .values
                .iter()
                .find(|known| **known == text)
                .or_else(|| row.old_values.get(&text))
                .or_else(|| row.aliases.get(&text));
            known.map(|known| known.as_str().into()).or_else(number)
        }
        Type::Map => {
            let holds = |(key, options): (&String, &Vec<String>)| {
                value[key]
                    .as_str()
                    .is_some_and(|text| options.is_empty() || options.iter().any(|option| option == text))
            };
            (value.is_object() && row.needs.iter().all(holds)).then(|| value.clone())
        }
    }
}

/// The globs in a text that has commas between them. A comma between braces is part of its glob.
pub(crate) fn globs_in(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let is_separator = move |character| {
        depth = (depth + usize::from(character == '{')).saturating_sub(usize::from(character == '}'));
        character == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|glob| !glob.is_empty())
}
