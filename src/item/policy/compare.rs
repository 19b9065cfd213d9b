//! Whether one policy allows no more than another. In doubt, it allows more.
//!
//! Each rule is taken apart into pieces of one tool and one plain pattern. A piece is covered by a piece of the other
//! policy that matches all the same calls.

use super::Policy;
use super::path::{self, Anchor};
use super::rule::{Effect, Rule, Scope, Tools};
use super::wildcard;
use crate::host::FileKind;
use crate::item::mcp::Mcp;

struct Piece<'r> {
    tool: Tool<'r>,
    pattern: Pattern,
}

#[derive(Clone, Copy, PartialEq)]
enum Tool<'r> {
    Able(&'r str),
    Named(&'r str),
    Mcp(&'r Mcp),
}

#[derive(Clone)]
enum Pattern {
    Everything,
    Command(String),
    Path(Anchor, String),
    Domain(String),
    Name(FileKind, String),
    /// Only its like includes it.
    Other(Scope),
}

impl Policy {
    /// Whether it approves only what `other` approves, and holds back all that `other` does.
    pub fn is_within(&self, other: &Self) -> bool {
        self.approves_within(other) && self.holds_back_as_much_as(other)
    }

    fn approves_within(&self, other: &Self) -> bool {
        let mut approvals = self.rules.iter().filter(|rule| rule.effect == Effect::Allow).flat_map(pieces);
        approvals.all(|piece| other.settles(&piece, |effect| effect == Effect::Allow))
    }

    fn holds_back_as_much_as(&self, other: &Self) -> bool {
        let mut limits = other.rules.iter().filter(|rule| rule.effect != Effect::Allow);
        limits.all(|limit| pieces(limit).iter().all(|piece| self.settles(piece, |effect| effect >= limit.effect)))
    }

    /// Whether a rule with a wanted effect covers the piece, and no later rule for its tool says otherwise.
    fn settles(&self, piece: &Piece, is_wanted: impl Fn(Effect) -> bool) -> bool {
        for rule in self.rules.iter().rev() {
            let own = pieces(rule);
            let mut for_tool = own.iter().filter(|own| own.tool.includes(piece.tool)).peekable();
            let is_exception = rule.is_exception();
            if for_tool.peek().is_some() && (is_exception || !is_wanted(rule.effect)) {
                return false;
            }
            if for_tool.any(|own| own.pattern.includes(&piece.pattern)) {
                return true;
            }
        }
        false
    }
}

fn pieces(rule: &Rule) -> Vec<Piece<'_>> {
    let tools = match &rule.tools {
        Tools::Able(abilities) => abilities.iter().map(|ability| Tool::Able(ability)).collect(),
        Tools::Named(name) => vec![Tool::Named(name)],
        Tools::Mcp(mcp) => vec![Tool::Mcp(mcp)],
    };
    let patterns: Vec<_> = match &rule.scope {
        Scope::Everything => vec![Pattern::Everything],
        Scope::Command(command) => command.wildcards().into_iter().map(Pattern::Command).collect(),
        Scope::Path(path) => {
            let anchor = if path.anchor == Anchor::Here { &Anchor::Project } else { &path.anchor };
            path.plain_globs().into_iter().map(|glob| Pattern::Path(anchor.clone(), glob)).collect()
        }
        Scope::Text(_) | Scope::Parameters(_) | Scope::Input(_) => vec![Pattern::Other(rule.scope.clone())],
        Scope::Domain(domains) => domains.iter().cloned().map(Pattern::Domain).collect(),
        Scope::Name(kind, names) => names.iter().map(|name| Pattern::Name(*kind, name.clone())).collect(),
    };
    tools.into_iter().flat_map(|tool| patterns.iter().map(move |it| Piece { tool, pattern: it.clone() })).collect()
}

impl Tool<'_> {
    fn includes(self, other: Self) -> bool {
        match (self, other) {
            (Self::Named("*"), _) => true,
            (Self::Named(wider), Self::Named(name)) => wildcard::matches(wider, name),
            (Self::Mcp(wider), Self::Mcp(mcp)) => wider.includes(mcp),
            _ => self == other,
        }
    }
}

impl Pattern {
    fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Everything, _) => true,
            (Self::Other(own), Self::Other(other)) => own == other,
            (Self::Command(wider), Self::Command(text)) | (Self::Domain(wider), Self::Domain(text)) => {
                wildcard::matches(wider, text)
            }
            (Self::Name(kind, wider), Self::Name(other, name)) => kind == other && wildcard::matches(wider, name),
            (Self::Path(anchor, wider), Self::Path(other, glob)) => anchor == other && path::includes(wider, glob),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::policy::{Arguments, CommandPattern};

    fn policy(rules: &[(Effect, &str)]) -> Policy {
        let rule = |&(effect, start): &(Effect, &str)| Rule {
            effect,
            tools: Tools::Able(vec!["shell".into()]),
            scope: Scope::Command(CommandPattern { start: start.into(), arguments: Arguments::Any }),
        };
        Policy { rules: rules.iter().map(rule).collect() }
    }

    #[test]
    fn a_narrower_approval_and_a_wider_denial_are_within() {
        use Effect::*;
        assert!(policy(&[(Allow, "git log")]).is_within(&policy(&[(Allow, "git")])));
        assert!(!policy(&[(Allow, "git")]).is_within(&policy(&[(Allow, "git log")])));
        assert!(policy(&[(Deny, "git")]).is_within(&policy(&[(Ask, "git push")])));
        assert!(!policy(&[(Ask, "git")]).is_within(&policy(&[(Deny, "git push")])));
        assert!(!policy(&[(Deny, "git"), (Ask, "git push")]).is_within(&policy(&[(Deny, "git push")])));
    }
}
