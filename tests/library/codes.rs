//! When each of the rarer codes is reported, and when it is not.

use agentconv::{Code, Converter, Loss, Severity, check, upgrade, upgrade_with_unsafe_fixes};

use crate::{PROMPT, agent, codes, convert, host, text_of, without_record};

/// The code, severity and line of each finding.
fn findings(id: &str, text: &str) -> Vec<(Code, Severity, usize)> {
    check(host(id), text).iter().map(|finding| (finding.code, finding.severity, finding.line)).collect()
}

#[test]
fn a_host_that_only_the_tool_names_tell_is_a_guess() {
    for (from, tool) in [("claude", "Bash"), ("qwen", "run_shell_command")] {
        let source = agent(&format!("tools: [{tool}]"));
        let (guessed, named) = (Converter::new(host("elftia")).convert(&source), convert(from, "elftia", &source));
        assert_eq!(codes(&guessed), [Code::GuessedHost]);
        assert_eq!(guessed.diagnostics[0].severity, Severity::Note);
        assert_eq!(codes(&named), []);
        assert_eq!(text_of(guessed), text_of(named));
    }
}

#[test]
fn invalid_yaml_is_a_warning_only_where_the_host_repairs_it() {
    let source = agent("description: Use when: a test fails");
    for id in ["claude", "qwen"] {
        assert_eq!(findings(id, &source), [(Code::InvalidYaml, Severity::Warning, 3)], "{id}");
        assert_eq!(upgrade(host(id), &source), agent("description: \"Use when: a test fails\""), "{id}");
    }
    assert_eq!(findings("elftia", &source), [(Code::HostSkips, Severity::Error, 3)]);
    // The result is valid, so a conversion has nothing to say.
    assert_eq!(codes(&convert("claude", "qwen", &source)), []);
}

#[test]
fn a_model_of_another_host_is_unserved() {
    for (id, foreign, own) in [("qwen", "haiku", "fast"), ("claude", "fast", "haiku")] {
        let (source, mended) = (agent(&format!("model: {foreign}")), agent(&format!("model: {own}")));
        assert_eq!(findings(id, &source), [(Code::UnservedModel, Severity::Warning, 4)], "{id}");
        assert_eq!(upgrade(host(id), &source), source);
        assert_eq!(upgrade_with_unsafe_fixes(host(id), &source), mended);
        assert_eq!(findings(id, &mended), []);
    }
}

#[test]
fn an_agent_without_a_description_is_refused() {
    for description in ["", "description: ''\n"] {
        let conversion = convert("claude", "qwen", &format!("---\nname: helper\n{description}---\n{PROMPT}"));
        assert_eq!(codes(&conversion), [Code::MissingDescription], "{description}");
        assert_eq!(conversion.text, None);
    }
}

#[test]
fn an_agent_needs_setup_if_none_of_its_tools_is_always_there() {
    for (tools, expected) in [("[lsp]", "tools: LSP"), ("[mcp__db__query]", "tools: [mcp__db__query]")] {
        let conversion = convert("qwen", "claude", &agent(&format!("tools: {tools}")));
        assert_eq!(codes(&conversion), [Code::NeedsSetup], "{tools}");
        assert_eq!(conversion.diagnostics[0].line, 4);
        assert_eq!(without_record(&text_of(conversion)), agent(expected));
    }
    assert_eq!(codes(&convert("qwen", "claude", &agent("tools: [lsp, read_file]"))), []);
}

#[test]
fn a_description_changes_where_the_target_takes_backslash_n_for_a_line_break() {
    let source = agent(r"description: Cleans C:\new.");
    let conversion = convert("qwen", "claude", &source);
    assert_eq!(codes(&conversion), [Code::DescriptionChanged]);
    assert_eq!((conversion.diagnostics[0].loss, conversion.diagnostics[0].line), (Some(Loss::Approximated), 3));
    assert_eq!(text_of(convert("claude", "qwen", &text_of(conversion))), source);
    assert_eq!(codes(&convert("qwen", "elftia", &source)), []);
}

#[test]
fn one_key_does_not_outweigh_a_list_of_another_hosts_tools() {
    let conversion = Converter::new(host("elftia")).convert(&agent("tools: read_file, grep_search\neffort: low"));
    assert!(conversion.text.unwrap().contains("tools:\n  - Read\n  - Grep\n"));
}

#[test]
fn a_tool_that_gives_a_second_ability_is_widening() {
    let conversion = convert("elftia", "claude", &agent("tools: [read_skill]"));
    assert_eq!((codes(&conversion), conversion.text), (vec![Code::Widened], None));
}
