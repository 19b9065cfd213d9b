//! Where the frontmatter evidently starts and ends, whatever a host makes of it.

use std::ops::Range;

use super::chunk::key_of;
use super::{Error, lines, yaml};

/// How many lines of title or licence may stand above the opening fence.
const MAX_PREAMBLE_LINES: usize = 40;

/// A file in four parts, which touch each other.
#[derive(Clone, Debug)]
pub(crate) struct Fences {
    /// Everything up to the frontmatter: the fence's line, and whatever stands above it.
    pub opening: Range<usize>,
    pub frontmatter: Range<usize>,
    pub closing: Range<usize>,
    pub body: Range<usize>,
}

impl Fences {
    /// Those of a text that is all body.
    pub fn absent(text: &str) -> Self {
        Self { opening: 0..0, frontmatter: 0..0, closing: 0..0, body: 0..text.len() }
    }

    pub fn are_absent(&self) -> bool {
        self.opening.is_empty()
    }

    pub fn find(text: &str) -> Result<Self, Error> {
        let (start, has_preamble) = opening_end(text)?;
        let Some(closing) = closing(text, start) else {
            let has_keys = lines(text, start..text.len()).take(3).any(|(_, line)| key_of(line).is_some());
            return Err(if has_keys && !has_preamble { Error::Unclosed } else { Error::NoFrontmatter });
        };
        let frontmatter = start..closing.start;
        // Two horizontal rules in a README look like fences too.
        let states = |key| lines(text, frontmatter.clone()).any(|(_, line)| key_of(line) == Some(key));
        if has_preamble && !(states("name") && states("description")) {
            return Err(Error::NoFrontmatter);
        }
        Ok(Self { opening: 0..start, frontmatter, body: closing.end..text.len(), closing })
    }
}

/// Where the opening fence's line ends, and whether any text stands above it.
fn opening_end(text: &str) -> Result<(usize, bool), Error> {
    let mut has_preamble = false;
    for (at, line) in lines(text, 0..text.len()).take(MAX_PREAMBLE_LINES) {
        let bare = line.trim_start_matches('\u{feff}').trim();
        if at == 0 && bare.starts_with("---\r") {
            return Err(Error::BareReturn { at: 0 });
        }
        if bare.starts_with("---")
            && matches!(bare.trim_start_matches('-'), "" | "yaml" | "yml")
            && line.ends_with('\n')
        {
            return Ok((at + line.len(), has_preamble));
        }
        if bare.starts_with("```") {
            break;
        }
        has_preamble |= !bare.is_empty();
    }
    Err(Error::NoFrontmatter)
}

fn closing(text: &str, start: usize) -> Option<Range<usize>> {
    // A fence that is indented, or glued to a value, closes only if the next proper one cannot.
    let mut askew = None;
    for (at, line) in lines(text, start..text.len()) {
        let bare = line.trim_end();
        let after_hyphens = bare.trim_start_matches('-');
        if bare.starts_with("---") || bare == "..." {
            let is_valid = || yaml::parse(&text[start..at], 0, true).is_ok();
            let length =
                if after_hyphens.is_empty() || bare == "..." { line.len() } else { bare.len() - after_hyphens.len() };
            return askew.filter(|_| !is_valid()).or(Some(at..at + length));
        }
        if askew.is_none() && bare.ends_with("---") && !bare.starts_with('#') {
            askew = Some(at + bare.trim_end_matches('-').trim_end_matches([' ', '\t']).len()..at + line.len());
        }
    }
    askew
}
