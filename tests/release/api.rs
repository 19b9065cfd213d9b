//! Each public item of the library. Most of this file is checked by the compiler.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use agentconv::{
    Code, Conversion, Converter, Definition, Diagnostic, Entry, Environment, Host, Hosts, Level, LookupError, Loss,
    Registry, Severity, State, TableError, Tools, check, upgrade, upgrade_with_unsafe_fixes,
};
use serde::Serialize;
use serde_json::json;

use crate::scene::{Scene, agent};

/// Compiles only if the type has these traits, and can be printed and shared between threads.
macro_rules! implements {
    ($type:ty: $($traits:tt)+) => {
        const _: () = {
            const fn has<T: Debug + Send + Sync + $($traits)+>() {}
            has::<$type>();
        };
    };
}

implements!(Code: Copy + Ord + Hash + Display + FromStr + Serialize);
implements!(Conversion: Clone);
implements!(Converter: Clone);
implements!(Definition: Clone + Serialize);
implements!(Diagnostic: Clone + Display + Serialize);
implements!(Entry: Clone);
implements!(Environment: Clone);
implements!(Host: Copy + Eq + Display);
implements!(Hosts: Clone);
implements!(Level: Copy + Eq + Hash + Display + FromStr + Serialize);
implements!(LookupError: Clone + Error);
implements!(Loss: Copy + Eq + Display + Serialize);
implements!(Registry: Clone);
implements!(Severity: Copy + Ord + Hash + Display + Serialize);
implements!(State: Copy + Eq + Display + Serialize);
implements!(TableError: Error);
implements!(Tools: Clone + Serialize);

// The signatures. A closure stands where a function is generic, or where its lifetimes matter.
const _: fn(Host, &str) -> Vec<Diagnostic> = check;
const _: fn(Host, &str) -> String = upgrade;
const _: fn(Host, &str) -> String = upgrade_with_unsafe_fixes;

const _: fn() -> Result<Hosts, TableError> = Hosts::built_in;
const _: fn(Hosts, &Path) -> Result<Hosts, TableError> = Hosts::with_tables_from;
const _: for<'h> fn(&'h Hosts, &str) -> Option<Host<'h>> = Hosts::get;
const _: for<'h> fn(&'h Hosts) -> Option<Host<'h>> = |hosts| hosts.iter().next();
const _: for<'h> fn(Host<'h>) -> &'h str = |host| Host::id(host);

const _: for<'h> fn(Host<'h>) -> Converter<'h> = |host| Converter::new(host);
const _: for<'h> fn(Converter<'h>, Host<'h>) -> Converter<'h> = |converter, host| Converter::from(converter, host);
const _: for<'h> fn(Converter<'h>, &str, String) -> Converter<'h> = |converter, from, to| converter.model(from, to);
const _: for<'h> fn(Converter<'h>, String, &str) -> Converter<'h> = |converter, from, to| converter.model(from, to);
const _: fn(Converter<'static>, bool) -> Converter<'static> = Converter::allow_widening;
const _: fn(Converter<'static>, bool) -> Converter<'static> = Converter::record;
const _: fn(Converter<'static>, bool) -> Converter<'static> = Converter::unsafe_fixes;
const _: fn(&Converter<'static>, &str) -> Conversion = Converter::convert;

const _: fn(Code) -> &'static str = Code::name;
const _: fn(Code) -> &'static str = Code::explanation;

const _: fn() -> io::Result<Environment> = Environment::current;
const _: fn(&str, PathBuf) -> Environment = |directory, home| Environment::new(directory, home);
const _: fn(String, &Path) -> Environment = |directory, home| Environment::new(directory, home);
const _: fn(Host, &Environment) -> Registry = Registry::load;
const _: fn(&Registry) -> &[Entry] = Registry::entries;
const _: for<'r> fn(&'r Registry, &str) -> Result<&'r Entry, LookupError> = Registry::find;

/// Compiles only if the type has these public fields.
macro_rules! has_fields {
    ($type:ty { $($field:ident: $field_type:ty),+ }) => {
        $(const _: fn($type) -> $field_type = |value| value.$field;)+
    };
}

has_fields!(Conversion { text: Option<String>, diagnostics: Vec<Diagnostic> });
has_fields!(Diagnostic { code: Code, severity: Severity, loss: Option<Loss>, field: Option<String> });
has_fields!(Diagnostic { line: usize, column: usize, message: String });
has_fields!(Entry { name: String, level: Level, path: Option<PathBuf>, state: State });
has_fields!(Entry { reason: Option<String>, definition: Option<Definition> });
has_fields!(Definition { name: String, description: String, model: Option<String>, mode: Option<String> });
has_fields!(Definition { max_turns: Option<u64>, tools: Tools, prompt: String });
has_fields!(Tools { allow: Option<Vec<String>>, deny: Vec<String>, granted: Vec<String> });
has_fields!(Tools { conditional: Vec<String>, confirm: Vec<String> });

// Callers may match these without a wildcard, so `Severity` can gain no variant, and these variants no field.
const _: fn(Severity) = |(Severity::Error | Severity::Warning | Severity::Note)| ();
const _: fn(String, Vec<String>) -> LookupError = |name, candidates| LookupError::Unknown { name, candidates };
const _: fn(String, Vec<String>) -> LookupError = |name, candidates| LookupError::Ambiguous { name, candidates };

#[track_caller]
fn assert_spelled<T: Display + Serialize>(variants: &[T], words: &[&str]) {
    assert_eq!(variants.iter().map(T::to_string).collect::<Vec<_>>(), words);
    assert_eq!(json!(variants), json!(words));
}

#[test]
fn each_variant_keeps_its_word() {
    assert_spelled(&[Severity::Error, Severity::Warning, Severity::Note], &["error", "warning", "note"]);
    assert!(Severity::Error < Severity::Warning && Severity::Warning < Severity::Note);
    assert_spelled(
        &[Loss::Dropped, Loss::Approximated, Loss::Narrowed, Loss::Widened],
        &["dropped", "approximated", "narrowed", "widened"],
    );
    assert_spelled(&[State::Loaded, State::Shadowed, State::Skipped], &["loaded", "shadowed", "skipped"]);
    assert_spelled(
        &[Level::Managed, Level::Flag, Level::Project, Level::User, Level::Plugin, Level::Extension, Level::BuiltIn],
        &["managed", "flag", "project", "user", "plugin", "extension", "built-in"],
    );
}

#[test]
fn hosts_have_their_ids_and_titles() {
    let tables = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/frozen/tables");
    let hosts = Hosts::built_in().unwrap().with_tables_from(&tables).unwrap();
    for (id, title) in [("claude", "Claude Code"), ("qwen", "Qwen Code"), ("elftia", "Elftia"), ("orchard", "Orchard")]
    {
        assert_eq!(hosts.get(id).unwrap().to_string(), title);
        assert!(hosts.iter().any(|host| host.id() == id));
    }
    assert_eq!(hosts.get("no-such-host"), None);
}

#[test]
fn a_converter_follows_its_options() {
    let hosts = Hosts::built_in().unwrap();
    let (claude, qwen) = (hosts.get("claude").unwrap(), hosts.get("qwen").unwrap());
    let (converter, source) = (Converter::new(qwen).from(claude), agent("aa", "tools: MultiEdit\nmodel: sonnet"));
    let there = converter.convert(&source).text.unwrap();
    assert_eq!(Converter::new(claude).convert(&there).text.unwrap(), source);
    let chosen = converter.model("sonnet", "middle").unsafe_fixes(true).record(false).convert(&source);
    assert_eq!(chosen.text.unwrap(), agent("aa", "tools:\n  - edit\nmodel: middle"));

    let (converter, boxed) = (Converter::new(claude).from(qwen), agent("aa", "executionBackend: container"));
    assert_eq!(converter.convert(&boxed).text, None);
    assert!(converter.allow_widening(true).convert(&boxed).text.is_some());
}

#[test]
fn check_finds_what_upgrade_mends() {
    let hosts = Hosts::built_in().unwrap();
    let (claude, source) = (hosts.get("claude").unwrap(), agent("aa", "tools: Task, MultiEdit"));
    let finding = check(claude, &source).into_iter().find(|finding| finding.code == Code::Deprecated).unwrap();
    assert_eq!((finding.field.as_deref(), finding.line, finding.column), (Some("tools"), 4, 8));
    assert_eq!(upgrade(claude, &source), agent("aa", "tools: Agent, MultiEdit"));
    assert_eq!(upgrade_with_unsafe_fixes(claude, &source), agent("aa", "tools: Agent, Edit"));
}

#[test]
fn a_registry_finds_an_agent_or_says_why_not() {
    let (scene, hosts) = (Scene::new(), Hosts::built_in().unwrap());
    scene.write(".qwen/agents/a.md", agent("a-b", "")).write("~/.qwen/agents/b.md", agent("a_b", ""));
    let registry = Registry::load(hosts.get("qwen").unwrap(), &Environment::new(scene.path(""), scene.path("~/")));
    let entry = registry.find("a_b").unwrap();
    assert_eq!((entry.level, entry.state), (Level::User, State::Loaded));
    assert_eq!(entry.definition.as_ref().unwrap().description, "Is a_b.");
    assert!(matches!(registry.find("A B"), Err(LookupError::Ambiguous { .. })));
    assert!(matches!(registry.find("nobody"), Err(LookupError::Unknown { .. })));
}
