//! Guessing what a mistyped word was meant to be.

/// The option that `word` is a typo for, if there is one.
pub(crate) fn likely_meant<'o>(word: &str, options: impl IntoIterator<Item = &'o str>) -> Option<&'o str> {
    const LONGEST: usize = 40;
    let fold = |text: &str| {
        text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
    };
    let word = Some(word).filter(|word| word.len() <= LONGEST).map(fold)?;
    let typos = usize::from(word.len() > 3) + usize::from(word.len() > 11);
    let near = options.into_iter().filter(|option| option.len().abs_diff(word.len()) <= typos + 3);
    let scored = near.map(|option| (strsim::osa_distance(&word, &fold(option)), option));
    scored.filter(|&(distance, _)| distance <= typos).min_by_key(|&(distance, _)| distance).map(|(_, option)| option)
}
