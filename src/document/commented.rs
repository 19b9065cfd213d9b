//! Fields that stand in comments of the frontmatter, so that their host does not see them and the adapter does.
//!
//! [`reveal`] and [`hide`] are a pair. `docs/reference/formats.md` gives the format.

use super::Fences;

/// Opens each line of such a field.
pub(crate) const MARK: &str = "#: ";

/// `text` with those of the `keys` that stand in comments as plain fields.
pub(crate) fn reveal(text: String, keys: &[String]) -> String {
    rewrite_fields(text, keys, MARK, "")
}

pub(crate) fn hide(text: String, keys: &[String]) -> String {
    rewrite_fields(text, keys, "", MARK)
}

/// Gives each line of those fields the `new` start for the `old` one.
fn rewrite_fields(text: String, keys: &[String], old: &str, new: &str) -> String {
    let frontmatter = match Fences::find(&text) {
        Ok(fences) if keys.iter().any(|key| text[fences.frontmatter.clone()].contains(key)) => fences.frontmatter,
        _ => return text,
    };
    let opens_field = |line: &str| line.split_once(':').is_some_and(|(key, _)| keys.iter().any(|it| it == key));
    let (mut rewritten, mut is_inside) = (text[..frontmatter.start].to_owned(), false);
    for line in text[frontmatter.clone()].split_inclusive('\n') {
        let rest =
            line.strip_prefix(old).filter(|rest| opens_field(rest) || (is_inside && rest.starts_with([' ', '-'])));
        // A remark or a blank line does not end a list.
        is_inside = rest.is_some()
            || (is_inside && !line.starts_with(MARK) && (line.starts_with('#') || line.trim().is_empty()));
        rewritten.extend(rest.map_or(["", line], |rest| [new, rest]));
    }
    rewritten + &text[frontmatter.end..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_of_the_field_are_hidden() {
        let keys = ["ours".to_owned()];
        let plain = "---\n#: mine\nours:\n  - a\ntheirs:\n  - b\n---\nours: text\n";
        let hidden = "---\n#: mine\n#: ours:\n#:   - a\ntheirs:\n  - b\n---\nours: text\n";
        assert_eq!(hide(plain.to_owned(), &keys), hidden);
        assert_eq!(reveal(hidden.to_owned(), &keys), plain);
    }
}
