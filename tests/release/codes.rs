//! Each diagnostic code. A later version may add more.

use agentconv::Code;
use serde_json::json;

use crate::scene::Scene;
use crate::{assert_includes, find};

/// Each code with its name, its severity and its loss.
const CODES: [(Code, &str, &str, Option<&str>); 63] = [
    (Code::NotAnAgent, "not-an-agent", "note", None),
    (Code::Unreadable, "unreadable", "error", None),
    (Code::TooLarge, "too-large", "error", None),
    (Code::BrokenFrontmatter, "broken-frontmatter", "error", None),
    (Code::UnknownHost, "unknown-host", "error", None),
    (Code::GuessedHost, "guessed-host", "note", None),
    (Code::HostSkips, "host-skips", "error", None),
    (Code::DispatchFails, "dispatch-fails", "error", None),
    (Code::VoidRestriction, "void-restriction", "error", None),
    (Code::InvalidYaml, "invalid-yaml", "warning", None),
    (Code::Misread, "misread", "warning", None),
    (Code::TextCut, "text-cut", "warning", None),
    (Code::IgnoredField, "ignored-field", "warning", None),
    (Code::IgnoredValue, "ignored-value", "warning", None),
    (Code::IgnoredTool, "ignored-tool", "warning", None),
    (Code::IgnoredScope, "ignored-scope", "warning", None),
    (Code::UnservedModel, "unserved-model", "warning", None),
    (Code::Deprecated, "deprecated", "warning", None),
    (Code::Overruled, "overruled", "warning", None),
    (Code::DuplicateName, "duplicate-name", "warning", None),
    (Code::MissingDescription, "missing-description", "error", None),
    (Code::UnclearTools, "unclear-tools", "error", None),
    (Code::Widened, "widened", "error", Some("widened")),
    (Code::FieldDropped, "field-dropped", "warning", Some("dropped")),
    (Code::FieldDisarmed, "field-disarmed", "note", None),
    (Code::LimitLost, "limit-lost", "warning", Some("dropped")),
    (Code::ToolDropped, "tool-dropped", "warning", Some("narrowed")),
    (Code::ServerToolsUnlisted, "server-tools-unlisted", "warning", Some("narrowed")),
    (Code::ToolListFixed, "tool-list-fixed", "warning", Some("narrowed")),
    (Code::NeedsSetup, "needs-setup", "warning", None),
    (Code::ModeApproximated, "mode-approximated", "warning", Some("approximated")),
    (Code::EnforcedDifferently, "enforced-differently", "note", None),
    (Code::ModelReplaced, "model-replaced", "warning", Some("approximated")),
    (Code::NameChanged, "name-changed", "warning", Some("approximated")),
    (Code::DescriptionChanged, "description-changed", "warning", Some("approximated")),
    (Code::PromptChanged, "prompt-changed", "warning", Some("approximated")),
    (Code::PlaceholderLiteral, "placeholder-literal", "warning", Some("approximated")),
    (Code::PromptMentions, "prompt-mentions", "note", None),
    (Code::HookDropped, "hook-dropped", "warning", Some("dropped")),
    (Code::HookChanged, "hook-changed", "warning", Some("approximated")),
    (Code::ServerDropped, "server-dropped", "warning", Some("dropped")),
    (Code::ServerChanged, "server-changed", "warning", Some("approximated")),
    (Code::Unverified, "unverified", "error", None),
    (Code::StrictLoss, "strict-loss", "error", None),
    (Code::RecordIgnored, "record-ignored", "warning", None),
    (Code::Restored, "restored", "warning", None),
    (Code::RecordOverruled, "record-overruled", "warning", None),
    (Code::RecordRenewed, "record-renewed", "note", None),
    (Code::Conflict, "conflict", "error", None),
    (Code::DestinationEdited, "destination-edited", "note", None),
    (Code::BackupMade, "backup-made", "note", None),
    (Code::Unwritable, "unwritable", "error", None),
    (Code::Orphan, "orphan", "warning", None),
    (Code::LevelChanged, "level-changed", "warning", None),
    (Code::Shadowed, "shadowed", "warning", None),
    (Code::ReplacesBuiltIn, "replaces-built-in", "warning", None),
    (Code::SharedFolder, "shared-folder", "warning", None),
    (Code::BrokenPlugin, "broken-plugin", "error", None),
    (Code::MissingPart, "missing-part", "warning", Some("dropped")),
    (Code::OutsidePlugin, "outside-plugin", "warning", Some("dropped")),
    (Code::PartDropped, "part-dropped", "warning", Some("dropped")),
    (Code::PartChanged, "part-changed", "warning", Some("approximated")),
    (Code::PluginRoot, "plugin-root", "warning", Some("approximated")),
];

#[test]
fn each_code_keeps_its_severity_and_loss() {
    let report = Scene::new().json(0, "explain");
    assert_eq!(report["version"], 1);
    for (_, name, severity, loss) in CODES {
        let entry = find(&report["codes"], json!({"code": name}));
        assert_includes(entry, json!({"severity": severity, "loss": loss}));
        assert!(entry["explanation"].is_string(), "{name}");
    }
}

#[test]
fn each_code_keeps_its_name_in_the_library() {
    for (code, name, ..) in CODES {
        assert_eq!((code.name(), code.to_string().as_str()), (name, name));
        assert_eq!(name.parse::<Code>().unwrap(), code);
        assert!(!code.explanation().is_empty(), "{name}");
    }
}

#[test]
fn each_code_can_be_named_in_ignore() {
    let (scene, names) = (Scene::new(), CODES.map(|(_, name, ..)| name).to_vec());
    scene.write("agentconv.toml", format!("ignore = {names:?}"));
    scene.run(0, &format!("list --ignore {}", names.join(",")));
}
