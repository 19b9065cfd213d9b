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
/// Nodes that only put commands one after the other.
const CHAINS: [&str; 4] = ["program", "list", "pipeline", "redirected_statement"];
/// With those, all that a plain line is made of.
const PLAIN_PARTS: [&str; 12] = [
    "command",
    "command_name",
    "word",
    "number",
    "string",
    "string_content",
    "raw_string",
    "concatenation",
    "variable_assignment",
    "variable_name",
    "file_redirect",
    "file_descriptor",
];

#[derive(Debug, Default)]
pub(crate) struct Line {
    pub text: String,
    /// Those in substitutions, loops and functions too.
    pub commands: Vec<SimpleCommand>,
    pub redirections: Vec<Redirection>,
    /// Whether the whole line parsed. Otherwise it may run further commands.
    pub is_understood: bool,
    /// Whether it is only a chain of commands with literal words, none of which runs in the background.
    pub is_plain: bool,
    /// The variables that it has set so far.
    variables: Vec<(String, String)>,
}

#[derive(Debug, Default)]
pub(crate) struct SimpleCommand {
    /// As it was typed, with its redirections.
    pub text: String,
    /// The variables that are set for it alone, each as `NAME=VALUE`.
    pub assignments: Vec<String>,
    /// The program and its arguments.
    pub words: Vec<Word>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Word {
    /// Without its quotes.
    pub text: String,
    pub typed: String,
    /// Whether the program gets just that text.
    pub is_literal: bool,
}

impl Word {
    /// Where one of these characters first stands outside quotes, so that the shell may make other words of it.
    pub fn find_active(&self, characters: &[&str]) -> Option<usize> {
        characters.iter().filter_map(|it| super::find_unquoted(&self.typed, it)).min()
    }
}

/// One that names a file.
#[derive(Debug)]
pub(crate) struct Redirection {
    pub writes: bool,
    pub file: Word,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        let mut line = Self { text: text.to_owned(), ..Self::default() };
        let mut parser = Parser::new();
        let is_ready = text.len() <= LONGEST_LINE && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        if let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() {
            line.is_understood = !tree.root_node().has_error();
            // The grammar takes an escaped line end for a space, and the shell for nothing.
            line.is_plain = line.is_understood && !text.contains("\\\n");
            line.walk(text, tree.root_node());
        }
        if !line.is_understood || text.contains("\\\n") {
            line.add_pieces(&text.replace("\\\n", ""));
        }
        line
    }

    /// Whether it gives a variable a value, such as another `PATH`.
    pub fn sets_variables(&self) -> bool {
        !self.variables.is_empty()
    }

    fn walk(&mut self, text: &str, root: Node) {
        let mut waiting = vec![(root, None)];
        while let Some((node, statement)) = waiting.pop() {
            let (kind, children) = (node.kind(), named_children(node));
            let has_background_job =
                CHAINS.contains(&kind) && node.children(&mut node.walk()).any(|it| it.kind() == "&");
            self.is_plain &=
                (CHAINS.contains(&kind) || PLAIN_PARTS.contains(&kind) || kind == "comment") && !has_background_job;
            let mut children: Vec<_> = children.into_iter().map(|child| (child, None)).collect();
            match (kind, &mut children[..]) {
                ("command" | "declaration_command" | "unset_command" | "test_command", _) => {
                    self.add_command(text, node, statement)
                }
                ("file_redirect", _) => self.add_redirection(text, node),
                ("variable_assignment", _) => self.add_variable(text, node),
                // The words after a redirection belong to the command before it, but stand outside that in the tree.
                ("redirected_statement", [(_, first), ..]) => *first = Some(node),
                (_, [.., (_, last)]) => *last = statement,
                _ => {}
            }
            waiting.extend(children.into_iter().rev());
        }
    }

    fn add_command(&mut self, text: &str, node: Node, statement: Option<Node>) {
        let own =
            node.children(&mut node.walk()).filter(|child| !child.kind().ends_with("_redirect")).collect::<Vec<_>>();
        let (assignments, own): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|it| node.kind() == "command" && it.kind() == "variable_assignment");
        let later = statement.map(words_after_redirections).unwrap_or_default();
        let end = statement.map_or(node.end_byte(), |statement| statement.end_byte());
        self.commands.push(SimpleCommand {
            text: text.get(node.start_byte()..end).unwrap_or_default().to_owned(),
            assignments: assignments.iter().map(|&it| source(text, it).to_owned()).collect(),
            words: own.iter().chain(&later).map(|&part| self.word(text, part)).collect(),
        });
    }

    fn add_redirection(&mut self, text: &str, node: Node) {
        let Some(destination) = node.child_by_field_name("destination") else { return };
        let operator = text.get(node.start_byte()..destination.start_byte()).unwrap_or_default().trim_end();
        let file = self.word(text, destination);
        let is_stream = operator.ends_with('&') && (file.text == "-" || file.text.parse::<u8>().is_ok());
        if !is_stream {
            self.redirections.push(Redirection { writes: operator.contains('>'), file });
        }
    }

    fn add_variable(&mut self, text: &str, node: Node) {
        if node.parent().is_some_and(|parent| parent.kind() == "command") {
            return;
        }
        self.is_plain = false;
        if let Some((name, value)) = node.child_by_field_name("name").zip(node.child_by_field_name("value")) {
            self.variables.push((source(text, name).to_owned(), self.word(text, value).text));
        }
    }

    fn word(&self, line: &str, node: Node) -> Word {
        let typed = source(line, node).to_owned();
        if let Ok([text]) = shell_words::split(&typed).as_deref()
            && !expands(node)
        {
            return Word { text: text.clone(), typed, is_literal: true };
        }
        let mut text = typed.replace("$'", "").replace(['"', '\''], "");
        // A line that doubles a text again and again must not fill the memory.
        for (name, value) in self.variables.iter().rev().filter(|(_, value)| value.len() < 1 << 10).take(64) {
            if text.len() < 1 << 10 {
                text = text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value);
            }
        }
        Word { text, typed, is_literal: false }
    }

    /// What a line that does not parse may run, going by its separators alone.
    fn add_pieces(&mut self, text: &str) {
        for piece in text.split(['\n', ';', '&', '|', '(', ')', '`', '{', '}']).filter(|piece| !piece.trim().is_empty())
        {
            let word = |typed: &str| Word {
                text: typed.replace(['"', '\'', '\\'], ""),
                typed: typed.to_owned(),
                is_literal: true,
            };
            let words = piece.split_whitespace().skip_while(|word| super::is_assignment(word)).map(word).collect();
            self.commands.push(SimpleCommand { text: piece.trim().to_owned(), assignments: Vec::new(), words });
        }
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
        assert_eq!(commands("X=git; $X push"), ["git push"]);
        assert!(commands("git pu\\\nsh").contains(&"git push".to_owned()));
    }

    #[test]
    fn a_line_that_does_not_parse_says_so() {
        assert!(Line::parse("ls; echo 'a'").is_understood);
        assert!(!Line::parse("echo 'a").is_understood && !Line::parse("ls )").is_understood);
    }

    #[test]
    fn a_plain_line_hides_nothing() {
        assert!(Line::parse("A=1 ls 'a b' \"c\" 2>&1 | wc -l && ls > out").is_plain);
        for line in ["ls $(pwd)", "ls \"$A\"", "ls &", "(ls)", "PATH=x; ls", "cat <<END\nEND", "ls `pwd`", "ls <(pwd)"]
        {
            assert!(!Line::parse(line).is_plain, "{line}");
        }
    }
}
