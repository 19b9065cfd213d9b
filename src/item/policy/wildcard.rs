//! Patterns in which `*` stands for any text.

/// Since only a `*` matches a `*`, this also tells whether one pattern matches all that another does.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let Some(mut rest) = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last)) else { return false };
    for part in middle.split('*') {
        match rest.find(part) {
            Some(at) => rest = &rest[at + part.len()..],
            None => return false,
        }
    }
    true
}

/// The same where `?` is one character too, and where a last ` *` also stands for nothing.
pub(crate) fn matches_text(pattern: &str, text: &str) -> bool {
    let is_match = |pattern: &str| {
        let mut glob = pattern.replace('[', "[[]");
        while glob.contains("**") {
            glob = glob.replace("**", "*");
        }
        glob::Pattern::new(&glob).is_ok_and(|glob| glob.matches(text))
    };
    is_match(pattern) || pattern.strip_suffix(" *").is_some_and(is_match)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_takes_any_text_and_the_rest_takes_itself() {
        assert!(matches("git * --force*", "git push origin --force") && matches("*", "") && matches("a*a", "aa"));
        assert!(!matches("a*a", "a") && !matches("git", "git push") && !matches("a*b*c", "acb"));
        assert!(matches("git *", "git push *") && !matches("git push *", "git *"));
    }
}
