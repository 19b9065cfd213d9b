//! One line below a record's header: one way in which the origin differed from the file.

use std::fmt;

use strum::{EnumIter, EnumString};

use super::origin::Sum;
use super::replacements::Replacement;
use super::words;
use super::words::{spell, spell_text};
use crate::document::{emit, key_of};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Note {
    /// The entry `key` stands where the text `was` stood.
    Changed {
        key: String,
        written: Option<String>,
        was: String,
    },
    /// The entry has the value that it had, in other quotes.
    Requoted {
        key: String,
        quoting: Quoting,
    },
    /// Nothing stood for the entry.
    New {
        key: String,
        written: Option<String>,
    },
    Dropped {
        anchor: Anchor,
        text: String,
    },
    /// A comment or blank line that the origin did not have there.
    Added {
        anchor: Anchor,
        text: String,
    },
    Piece {
        piece: Piece,
        text: String,
    },
    Replaced(Replacement),
    /// Only in the text of a record: see [`Place::project`](super::Place::project).
    Project(Sum),
    /// Likewise: see [`Appendix`](super::Appendix).
    Appendix(Sum),
    /// An adopted copy keeps this entry, or the lack of it, for itself.
    Own(String),
    Flag(Flag),
}

/// A place in the frontmatter: below an entry, or at the top, and then so many comments and blank lines on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Anchor {
    pub key: Option<String>,
    pub lines: usize,
}

/// The ways to spell a text that YAML or the target cannot take as it is.
#[derive(Clone, Copy, Debug, PartialEq, EnumIter, EnumString, strum::Display)]
pub(super) enum Quoting {
    #[strum(serialize = "unquoted")]
    Bare,
    #[strum(serialize = "unquoted, over several lines")]
    RunOn,
    #[strum(serialize = r"unquoted, with \n for line breaks")]
    BareEscaped,
    #[strum(serialize = r"in single quotes, with \n for line breaks")]
    SingleEscaped,
    #[strum(serialize = r"in double quotes, with \\n for line breaks")]
    DoubleEscaped,
}

impl Quoting {
    /// The entry in this spelling, if the value can have it.
    pub fn entry(self, key: &str, value: &str) -> Option<String> {
        let escaped = || value.replace('\n', "\\n");
        let spelled = match self {
            Self::Bare if value.contains('\n') => return None,
            Self::Bare | Self::RunOn => value.to_owned(),
            Self::BareEscaped => escaped(),
            Self::SingleEscaped => format!("'{}'", escaped().replace('\'', "''")),
            Self::DoubleEscaped => emit::quoted(&escaped()),
        };
        Some(format!("{key}: {spelled}\n"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, strum::Display)]
pub(super) enum Piece {
    #[strum(serialize = "the opening was")]
    Opening,
    #[strum(serialize = "the closing was")]
    Closing,
    /// Spellings that stand for a plain `${word}`.
    #[strum(serialize = "the prompt has respelled")]
    Placeholders,
    #[strum(serialize = "the prompt has gained")]
    Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, strum::Display)]
pub(crate) enum Flag {
    /// The notes' texts keep their own line ends, and do not take the file's.
    #[strum(serialize = "the line ends were mixed")]
    MixedLineEnds,
    /// So a fault in the restored file is not one that an edit brought.
    #[strum(serialize = "the original did not run as written")]
    Faulty,
    /// So a key that is there twice once the record is replayed was not typed since.
    #[strum(serialize = "the original repeated a key")]
    RepeatedKeys,
    /// The file came from an edited conversion, and so must not be overwritten from the origin.
    #[strum(serialize = "the original lacks edits that this file has")]
    Ahead,
    /// So it is not ours to delete.
    #[strum(serialize = "this file was adopted")]
    Adopted,
    /// The notes then only tell what the file keeps for itself.
    #[strum(serialize = "the way back needs the original")]
    Apart,
    #[strum(serialize = "the prompt is its own")]
    OwnPrompt,
}

impl Note {
    pub fn parse(line: &str) -> Option<Self> {
        let (words, text) = words::parse(line)?;
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let own = |word: &&str| (*word).to_owned();
        let Some(text) = text else {
            return match &words[..] {
                ["the", "project", "was", sum] => Sum::parse(sum).map(Self::Project),
                ["the", "additions", "were", sum] => Sum::parse(sum).map(Self::Appendix),
                [key, "is", "its", "own"] => Some(Self::Own(own(key))),
                [key, written @ .., "is", "new"] => {
                    Some(Self::New { key: own(key), written: written.first().map(own) })
                }
                [key, "was", how @ ..] => Some(Self::Requoted { key: own(key), quoting: how.join(" ").parse().ok()? }),
                _ => line.parse().ok().map(Self::Flag),
            };
        };
        if let Ok(piece) = words.join(" ").parse() {
            return Some(Self::Piece { piece, text });
        }
        match &words[..] {
            ["the", "prompt", "has", new, "for"] if !new.is_empty() => {
                Some(Self::Replaced(Replacement { new: own(new), occurrence: None, old: text }))
            }
            ["the", "prompt", "has", new, number, "for"] if !new.is_empty() => {
                let occurrence = Some(number.strip_prefix('#')?.parse().ok()?);
                Some(Self::Replaced(Replacement { new: own(new), occurrence, old: text }))
            }
            ["dropped", anchor @ ..] if anchor != ["was"] => {
                Some(Self::Dropped { anchor: Anchor::parse(anchor)?, text })
            }
            ["added", anchor @ ..] if anchor != ["was"] => Some(Self::Added { anchor: Anchor::parse(anchor)?, text }),
            ["was"] => Some(Self::Changed { key: key_of(&text)?.to_owned(), written: None, was: text }),
            [key, written @ .., "was"] => {
                Some(Self::Changed { key: own(key), written: written.first().map(own), was: text })
            }
            _ => None,
        }
    }

    /// The first version of the format that has this kind of note.
    pub fn version(&self) -> u32 {
        match self {
            Self::Own(_) | Self::Flag(Flag::Adopted | Flag::Apart | Flag::OwnPrompt) => 3,
            Self::Replaced(_) | Self::Project(_) | Self::Appendix(_) => 2,
            _ => 1,
        }
    }

    /// The texts that hold line ends of the origin or of the file.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Piece { piece: Piece::Placeholders, .. } => Vec::new(),
            Self::Changed { was: text, .. }
            | Self::Dropped { text, .. }
            | Self::Added { text, .. }
            | Self::Piece { text, .. } => vec![text],
            Self::Replaced(Replacement { new, old, .. }) => vec![new, old],
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = |key: &str, written: &Option<String>| {
            spell(key) + &written.as_ref().map_or(String::new(), |value| format!(" {}", spell(value)))
        };
        match self {
            Self::Changed { key, written: None, was } if key_of(was) == Some(key) => {
                write!(formatter, "was: {}", spell_text(was))
            }
            Self::Changed { key, written, was } => {
                write!(formatter, "{} was: {}", subject(key, written), spell_text(was))
            }
            Self::Requoted { key, quoting } => write!(formatter, "{} was {quoting}", spell(key)),
            Self::New { key, written } => write!(formatter, "{} is new", subject(key, written)),
            Self::Dropped { anchor, text } => write!(formatter, "dropped {anchor}: {}", spell_text(text)),
            Self::Added { anchor, text } => write!(formatter, "added {anchor}: {}", spell_text(text)),
            Self::Piece { piece, text } => write!(formatter, "{piece}: {}", spell_text(text)),
            Self::Replaced(Replacement { new, occurrence, old }) => {
                let number = occurrence.map_or(String::new(), |number| format!(" #{number}"));
                write!(formatter, "the prompt has {}{number} for: {}", spell(new), spell_text(old))
            }
            Self::Project(sum) => write!(formatter, "the project was {sum}"),
            Self::Appendix(sum) => write!(formatter, "the additions were {sum}"),
            Self::Own(key) => write!(formatter, "{} is its own", spell(key)),
            Self::Flag(flag) => flag.fmt(formatter),
        }
    }
}

impl Anchor {
    fn parse(words: &[&str]) -> Option<Self> {
        let (key, lines) = match words {
            ["first", lines @ ..] => (None, lines),
            ["after", key, lines @ ..] => (Some((*key).to_owned()), lines),
            _ => return None,
        };
        Some(Self { key, lines: lines.first().map_or(Some(0), |lines| lines.parse().ok())? })
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(formatter, "after {}", spell(key))?,
            None => write!(formatter, "first")?,
        }
        if self.lines > 0 { write!(formatter, " +{}", self.lines) } else { Ok(()) }
    }
}
