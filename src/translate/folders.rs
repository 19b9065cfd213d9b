//! A folder's path in the place of the variable that stood for it.

use crate::document::edit::{Splice, apply};

/// `text` with `folder` for each `variable`. A shell takes `~` for the home folder only at the start of a
/// bare word, so elsewhere it is spelled `$HOME`.
pub(crate) fn with_folder(text: &str, variable: &str, folder: &str) -> String {
    let Some(below_home) = folder.strip_prefix('~') else { return text.replace(variable, folder) };
    let (mut done, mut in_quotes) = (0, false);
    let splice = |(start, _): (usize, &str)| {
        for character in text[done..start].chars() {
            in_quotes = character != '\n' && in_quotes != (character == '"');
        }
        done = start;
        let (start_of_splice, home) = match text[..start].chars().next_back() {
            _ if in_quotes => (start, "$HOME"),
            Some('\'') => (start - 1, "\"$HOME\"'"),
            Some('=' | ':' | '}') => (start, "$HOME"),
            _ => (start, "~"),
        };
        Splice { range: start_of_splice..start + variable.len(), text: format!("{home}{below_home}") }
    };
    apply(text, 0..text.len(), text.match_indices(variable).map(splice).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_home_folder_is_spelled_so_that_a_shell_finds_it() {
        for (text, expected) in [
            ("Read @R/notes.md, don't skip @R/more.md", "Read ~/kit/notes.md, don't skip ~/kit/more.md"),
            (r#"sh "@R/go.sh" "a @R" @R"#, r#"sh "$HOME/kit/go.sh" "a $HOME/kit" ~/kit"#),
            ("sh '@R/go.sh' --in=@R", r#"sh "$HOME"'/kit/go.sh' --in=$HOME/kit"#),
            ("5\" wide\n@R", "5\" wide\n~/kit"),
        ] {
            assert_eq!(with_folder(text, "@R", "~/kit"), expected);
        }
    }
}
