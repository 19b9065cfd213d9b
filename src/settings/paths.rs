//! The path in a permission rule, between patterns as in `.gitignore` and globs that start at the root.

use super::fit::{Fit, Fitted, RuleTranslation};
use super::setting::Effect;
use crate::host::Level;
use crate::host::setup::PathStyle;

/// Braces within braces multiply.
const MOST_CHOICES: usize = 64;

/// Where a pattern starts.
#[derive(PartialEq)]
enum Anchor {
    /// A folder that is the same in every session, as a rule spells it.
    Fixed(String),
    Project,
    /// Wherever the session works.
    Here,
}

pub(super) fn translate_path(translation: &RuleTranslation, scope: &str) -> Fitted {
    let (anchor, pattern) = anchored(translation, scope);
    match [translation.from, translation.to].map(|host| host.table.permissions.paths) {
        [PathStyle::Gitignore, PathStyle::Glob] => as_globs(translation, &anchor, pattern),
        [PathStyle::Glob, PathStyle::Gitignore] => as_gitignore(translation, &anchor, pattern),
        _ => Fitted::same([scope.to_owned()]),
    }
}

fn anchored<'s>(RuleTranslation { from, level, .. }: &RuleTranslation, scope: &'s str) -> (Anchor, &'s str) {
    if let Some((start, rest)) = ["//", "~/"].into_iter().find_map(|start| Some((start, scope.strip_prefix(start)?))) {
        return (Anchor::Fixed(start.to_owned()), rest);
    }
    match scope.strip_prefix('/') {
        Some(rest) if *level == Level::User && from.table.permissions.user_paths_start_in_own_folder => {
            (Anchor::Fixed(format!("~/{}/", from.table.files.in_home())), rest)
        }
        Some(rest) => (Anchor::Project, rest),
        None => (Anchor::Here, scope.trim_start_matches("./")),
    }
}

fn as_globs(RuleTranslation { to, effect, .. }: &RuleTranslation, anchor: &Anchor, pattern: &str) -> Fitted {
    if pattern.starts_with('!') {
        let reason = format!("{to} has no exceptions with `!`");
        let fit = if *effect == Effect::Allow { Fit::Looser(reason) } else { Fit::Dropped(reason) };
        return Fitted { texts: Vec::new(), fit };
    }
    let start = match anchor {
        Anchor::Fixed(start) => start,
        Anchor::Project => "/",
        Anchor::Here if *effect == Effect::Allow || pattern.starts_with("**") => "",
        Anchor::Here => "**/",
    };
    let literal =
        |character: char| if "(){}".contains(character) { format!("[{character}]") } else { character.into() };
    let itself = format!("{start}{}", String::from_iter(pattern.trim_end_matches('/').chars().map(literal)));
    let contents = format!("{}/**", itself.trim_end_matches('/'));
    match *effect {
        _ if pattern.ends_with('/') || pattern.is_empty() => Fitted::same([contents]),
        _ if pattern.ends_with("**") || pattern.ends_with("**/*") => Fitted::same([itself]),
        Effect::Allow => Fitted::same([itself]),
        Effect::Ask | Effect::Deny => Fitted::same([itself, contents]),
    }
}

fn as_gitignore(RuleTranslation { to, effect, level, .. }: &RuleTranslation, anchor: &Anchor, pattern: &str) -> Fitted {
    let choices = choices_in(pattern).filter(|_| !pattern.replace("[(]", "").contains('('));
    let Some(patterns) = choices else { return Fitted::none(*effect, format!("{to} has no such choices in a path")) };
    let has_no_root = *level == Level::User && to.table.permissions.user_paths_start_in_own_folder;
    let (start, gains_depth) = match anchor {
        Anchor::Fixed(start) => (start.as_str(), false),
        _ if pattern.starts_with("**") => ("", false),
        _ if has_no_root => ("./", true),
        _ => ("/", false),
    };
    // What matches a folder takes in all below it.
    let may_be_folder = |pattern: &String| {
        let last = pattern.rsplit('/').next().unwrap_or_default();
        !pattern.ends_with("**") && !pattern.ends_with("**/*") && (!last.contains('.') || last.ends_with('*'))
    };
    let texts = patterns.iter().map(|pattern| format!("{start}{pattern}"));
    if gains_depth || patterns.iter().any(may_be_folder) { Fitted::wider(*effect, texts) } else { Fitted::same(texts) }
}

/// One pattern for each way to choose within braces, unless there are too many.
fn choices_in(pattern: &str) -> Option<Vec<String>> {
    let (mut open, mut done) = (vec![pattern.to_owned()], Vec::new());
    for _ in 0..2 * MOST_CHOICES {
        let Some(pattern) = open.pop() else { return Some(done) };
        let braces = pattern.split_once('}').and_then(|(head, tail)| Some((head.rsplit_once('{')?, tail)));
        match braces.filter(|((_, inside), _)| inside.contains(',')) {
            Some(((head, inside), tail)) => {
                open.extend(inside.rsplit(',').map(|choice| format!("{head}{choice}{tail}")))
            }
            None => done.push(pattern),
        }
    }
    None
}
