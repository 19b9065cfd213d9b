//! What stands between the parentheses of a permission rule, in another host's meaning.

use super::fit::{Fitted, RuleTranslation};
use super::paths::translate_path;
use crate::host::FileKind;
use crate::host::setup::ScopeKind;

impl RuleTranslation<'_> {
    pub fn translate(&self, kind: ScopeKind, scope: &str) -> Fitted {
        match kind {
            ScopeKind::Command => self.command(scope),
            ScopeKind::Path => translate_path(self, scope),
            ScopeKind::Domain => self.domain(scope.trim_start_matches("domain:").trim()),
            ScopeKind::Agent => self.name(FileKind::Agent, scope),
            ScopeKind::Skill => self.name(FileKind::Skill, scope),
        }
    }

    fn command(&self, pattern: &str) -> Fitted {
        match [self.from, self.to].map(|host| host.table.permissions.commands_are_prefixes) {
            [true, false] if pattern.ends_with(":*") && pattern.matches('*').count() == 1 => {
                Fitted::same([pattern.to_owned()])
            }
            [true, false] => {
                let pattern = pattern.replace(":*", " *");
                // After another `*`, a last one no longer stands for no arguments as well.
                let without_arguments = pattern.strip_suffix(" *").filter(|rest| rest.contains('*')).map(str::to_owned);
                let open = if pattern.contains('*') { pattern } else { format!("{pattern} *") };
                Fitted::same([open].into_iter().chain(without_arguments))
            }
            // Such a host reads a colon before any `*` as a space, and the source only before the last.
            [false, true] if pattern.trim_end_matches(":*").contains(":*") => {
                Fitted::wider(self.effect, [pattern.replace(":*", "*")])
            }
            [false, true] if !pattern.contains('*') => Fitted::wider(self.effect, [pattern.to_owned()]),
            _ => Fitted::same([pattern.to_owned()]),
        }
    }

    fn domain(&self, domain: &str) -> Fitted {
        let spelled = |domain: &str| format!("domain:{domain}");
        match [self.from, self.to].map(|host| host.table.permissions.domains_include_subdomains) {
            [true, false] => Fitted::same([spelled(domain), spelled(&format!("*.{domain}"))]),
            [false, true] => match domain.trim_start_matches("*.") {
                rest if rest.contains('*') => {
                    Fitted::none(self.effect, format!("{} takes no `*` in a domain", self.to))
                }
                rest => Fitted::wider(self.effect, [spelled(rest)]),
            },
            _ => Fitted::same([spelled(domain)]),
        }
    }

    fn name(&self, kind: FileKind, scope: &str) -> Fitted {
        let name = scope.strip_suffix(" *").or(scope.strip_suffix(":*")).unwrap_or(scope);
        let name = self.renames.get(kind, name).unwrap_or(name);
        let both_have_patterns = [self.from, self.to].iter().all(|host| host.table.permissions.name_patterns);
        if name.contains([':', '*']) && !both_have_patterns {
            return Fitted::none(self.effect, format!("{} reads `:` and `*` in a name differently", self.to));
        }
        Fitted::same([name.to_owned()])
    }
}
