//! The commands of a shell line, as the bash grammar of tree-sitter finds them.

use tree_sitter::{Node, Parser};

/// A longer line is not parsed, and so counts as one that does not parse.
const LONGEST_LINE: usize = 1 << 20;
/// Nodes whose value is known only once the shell has run something, or looked it up.
const EXPANSIONS: [&str; 7] = [
    "simple_expansion",
    "expansion",
    "command_substitution",
    "process_substitution",
    "arithmetic_expansion",
    "ansi_c_string",
    "brace_expression",
];

#[derive(Debug, Default)]
pub(crate) struct Line {
    /// Those in substitutions, loops and functions too.
    pub commands: Vec<SimpleCommand>,
    /// Whether the whole line parsed. Otherwise it may run further commands.
    pub is_understood: bool,
}

#[derive(Debug, Default)]
pub(crate) struct SimpleCommand {
    /// As it was typed.
    pub text: String,
    /// The program and its arguments.
    pub words: Vec<Word>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Word {
    /// Without its quotes.
    pub text: String,
    /// Whether the program gets just that text.
    pub is_literal: bool,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        let mut parser = Parser::new();
        let is_ready = text.len() <= LONGEST_LINE && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() else { return Self::default() };
        let mut line = Self { commands: Vec::new(), is_understood: !tree.root_node().has_error() };
        // The words after a redirection belong to the command before it, but stand outside that in the tree.
        let mut waiting = vec![(tree.root_node(), Vec::new())];
        while let Some((node, later_words)) = waiting.pop() {
            let mut children: Vec<_> = named_children(node).into_iter().map(|child| (child, Vec::new())).collect();
            match (node.kind(), &mut children[..]) {
                ("command" | "declaration_command" | "unset_command" | "test_command", _) => {
                    line.commands.push(command(text, node, &later_words));
                }
                ("redirected_statement", [(_, words), ..]) => *words = words_after_redirections(node),
                (_, [.., (_, words)]) => *words = later_words,
                _ => {}
            }
            waiting.extend(children.into_iter().rev());
        }
        line
    }
}

fn named_children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn words_after_redirections(statement: Node) -> Vec<Node> {
    let mut words = Vec::new();
    for redirection in named_children(statement) {
        words.extend(redirection.children_by_field_name("destination", &mut redirection.walk()).skip(1));
        if redirection.kind() == "heredoc_redirect" {
            words.extend(redirection.children_by_field_name("argument", &mut redirection.walk()));
        }
    }
    words
}

fn command(line: &str, node: Node, later_words: &[Node]) -> SimpleCommand {
    let is_word = |child: &Node| {
        !child.kind().ends_with("_redirect") && (node.kind() != "command" || child.kind() != "variable_assignment")
    };
    let own: Vec<_> = node.children(&mut node.walk()).filter(is_word).collect();
    let words = own.iter().chain(later_words).map(|&part| word(line, part)).collect();
    SimpleCommand { text: source(line, node).to_owned(), words }
}

fn word(line: &str, node: Node) -> Word {
    let typed = source(line, node);
    match shell_words::split(typed).as_deref() {
        Ok([text]) if !expands(node) => Word { text: text.clone(), is_literal: true },
        _ => Word { text: typed.replace(['"', '\''], ""), is_literal: false },
    }
}

fn expands(word: Node) -> bool {
    let mut waiting = vec![word];
    while let Some(node) = waiting.pop() {
        if EXPANSIONS.contains(&node.kind()) {
            return true;
        }
        waiting.extend(named_children(node));
    }
    false
}

fn source<'l>(line: &'l str, node: Node) -> &'l str {
    line.get(node.byte_range()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(line: &str) -> Vec<String> {
        let joined = |command: &SimpleCommand| Vec::from_iter(command.words.iter().map(|word| &*word.text)).join(" ");
        Line::parse(line).commands.iter().map(joined).collect()
    }

    #[test]
    fn every_command_is_found_without_its_quotes_and_redirections() {
        assert_eq!(commands("A=1 g'it' \"push\" | wc -l && (cd x; ls)"), ["git push", "wc -l", "cd x", "ls"]);
        assert_eq!(commands("echo \"$(git push)\""), ["echo $(git push)", "git push"]);
        assert_eq!(commands("true && git >log push"), ["true", "git push"]);
        assert_eq!(commands("for a in b; do rm x; done # don't"), ["rm x"]);
        assert_eq!(commands("cat <<END\nit's\nEND\ngit push"), ["cat", "git push"]);
    }

    #[test]
    fn a_line_that_does_not_parse_says_so() {
        assert!(Line::parse("ls; echo 'a'").is_understood);
        assert!(!Line::parse("echo 'a").is_understood && !Line::parse("ls )").is_understood);
    }
}
