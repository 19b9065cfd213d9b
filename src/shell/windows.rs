//! What becomes of a POSIX command line in the shells of Windows.

/// A flag's value that makes `cmd` stop there with the code that blocks. Any other shell passes it on as a word.
pub(crate) const STOP_FOR_CMD: &str = "|| exit 2 & rem";

/// Whether `cmd`, to which single quotes mean nothing, would run a part of this word, or miss what follows it.
pub(crate) fn acts_in_cmd(word: &str) -> bool {
    word.contains(['|', '&', '<', '>', '\n']) || word.matches('"').count() % 2 == 1
}

/// How a clause opens that only PowerShell runs, since a POSIX shell takes it for a comment between backticks.
pub(crate) const POWERSHELL_CLAUSE: &str = " `#in-powershell;";

/// A flag's value that shows whether double quotes reach the program. PowerShell drops them before version 7.3.
pub(crate) const QUOTES_PROBE: &str = "\"kept\"";

/// Quoted `words` in a spelling that PowerShell parses too, so that it gets as far as the fallback.
pub(crate) fn parsable_by_powershell(words: &str) -> String {
    let mut spelled = String::new();
    for character in words.replace(r"'\''", r#"'"'"'"#).chars() {
        match character {
            // To PowerShell these are single quotes too.
            '‘' | '’' | '‚' | '‛' => spelled += &format!("'\"{character}\"'"),
            _ => spelled.push(character),
        }
    }
    spelled
}

/// The words of a line, from those that the program has got. PowerShell passes on the opening of its clause too.
pub(crate) fn words_as_meant(mut words: Vec<String>) -> Option<Vec<String>> {
    words.pop_if(|last| last == POWERSHELL_CLAUSE.trim_matches([' ', '`', ';']));
    words.into_iter().map(as_meant).collect()
}

/// The word that a POSIX shell would have given, for one that the program has got. None if that cannot be told.
fn as_meant(word: String) -> Option<String> {
    // PowerShell takes the empty quotes after each `$` for one quote.
    let hidden = word.matches("$'").count();
    if hidden > 0 && word.matches(['$', '\'']).count() == 2 * hidden {
        return Some(word.replace("$'", "$"));
    }
    match word.strip_prefix('\'').filter(|_| cfg!(windows)) {
        // Of any other word, `cmd` may have taken double quotes and spaces.
        Some(rest) => rest.strip_suffix('\'').filter(|inner| super::word(inner) == *inner).map(str::to_owned),
        None => Some(word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_quotes_that_powershell_adds_are_taken_out() {
        assert_eq!(as_meant("\"$'{A}\"/$'B".into()).unwrap(), "\"${A}\"/$B");
        for word in ["IFS=$'\\n' a", "grep 'a$' $B", "a"] {
            assert_eq!(as_meant(word.into()).unwrap(), word);
        }
    }
}
