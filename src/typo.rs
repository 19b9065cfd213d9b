//! Guessing what a mistyped word was meant to be.

/// The option that `word` is a typo for, if there is one.
pub(crate) fn likely_meant<'o>(word: &str, options: impl IntoIterator<Item = &'o str>) -> Option<&'o str> {
    const LONGEST: usize = 40;
    let word = Some(word).filter(|word| word.len() <= LONGEST).map(folded)?;
    let (typos, letters) = (usize::from(word.len() > 3) + usize::from(word.len() > 11), letters_in(&word));
    // The distance is slow to work out, and a typo changes the length and the set of letters only a little.
    let is_near = |option: &&str| {
        option.len().abs_diff(word.len()) <= typos + 3
            && (letters ^ letters_in(option)).count_ones() as usize <= 2 * typos
    };
    let scored =
        options.into_iter().filter(is_near).map(|option| (strsim::osa_distance(&word, &folded(option)), option));
    scored.filter(|&(distance, _)| distance <= typos).min_by_key(|&(distance, _)| distance).map(|(_, option)| option)
}

fn folded(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// One bit for each letter from a to z that `text` has, in either case.
fn letters_in(text: &str) -> u32 {
    text.bytes()
        .filter(u8::is_ascii_alphabetic)
        .fold(0, |bits, letter| bits | 1 << (letter.to_ascii_lowercase() - b'a'))
}
