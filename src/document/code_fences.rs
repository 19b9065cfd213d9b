//! Which lines of a Markdown text stand in a fenced block of code.

use std::ops::Range;

use super::lines;

/// Follows a text line by line.
#[derive(Default)]
pub(crate) struct CodeFences<'t> {
    /// The backticks or tildes that opened the block, and the word after them.
    open: Option<(&'t str, &'t str)>,
}

impl<'t> CodeFences<'t> {
    pub fn pass(&mut self, line: &'t str) {
        let line = line.trim_start_matches('\u{feff}').trim();
        let Some(sign @ ('`' | '~')) = line.chars().next() else { return };
        let info = line.trim_start_matches(sign);
        let fence = &line[..line.len() - info.len()];
        match self.open {
            Some((opening, _)) if fence.starts_with(opening) && info.is_empty() => self.open = None,
            // Backticks that are closed on the same line are inline code.
            None if fence.len() >= 3 && !info.contains('`') => {
                self.open = Some((fence, info.split_whitespace().next().unwrap_or_default()));
            }
            _ => {}
        }
    }

    /// That of the block which is open after the last line. It is empty if the block names none.
    pub fn language(&self) -> Option<&'t str> {
        self.open.map(|(_, language)| language)
    }

    /// The fence that would close that block.
    pub fn closing(&self) -> Option<&'t str> {
        self.open.map(|(fence, _)| fence)
    }

    /// The state at the end of `text`.
    pub fn after(text: &'t str) -> Self {
        let mut fences = Self::default();
        text.lines().for_each(|line| fences.pass(line));
        fences
    }
}

/// The lines of `text` that are in a block or open one, in order.
pub(crate) fn fenced_lines(text: &str) -> Vec<Range<usize>> {
    let (mut fences, mut fenced) = (CodeFences::default(), Vec::new());
    for (start, line) in lines(text, 0..text.len()) {
        fences.pass(line);
        if fences.language().is_some() {
            fenced.push(start..start + line.len());
        }
    }
    fenced
}

/// Whether `offset` lies in one of the [`fenced_lines`].
pub(crate) fn is_fenced(fenced: &[Range<usize>], offset: usize) -> bool {
    fenced.get(fenced.partition_point(|line| line.end <= offset)).is_some_and(|line| line.contains(&offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_of_its_own_opens_a_block() {
        for (text, language) in [
            ("Put code between ``` marks.\n", None),
            ("```a``` is inline.\n", None),
            ("  ```sh title\n", Some("sh")),
            ("````md\n```\n", Some("md")),
            ("~~~\n```\n", Some("")),
            ("```\n````\n", None),
        ] {
            assert_eq!(CodeFences::after(text).language(), language, "{text}");
        }
    }
}
