//! `agentconv explain`. Without a code, it prints the page `docs/reference/diagnostics.md`.

use serde_json::{Value, json};

use super::Result;
use super::args::Global;
use super::report::print_json;
use super::terminal::Stream;
use crate::diagnostic::Code;

const INTRODUCTION: &str = "\
# Diagnostics

This page is the output of `agentconv explain`. `--ignore CODE` switches a code off; an error that
stops a conversion stays. A conversion reports the source's own errors as warnings.
";

pub(super) fn run(global: &Global, code: Option<Code>) -> Result {
    let codes = || Code::all().filter(|other| code.is_none_or(|code| code == *other));
    if global.wants_json()? {
        let entry = |code: Code| json!({"code": code, "severity": code.severity(), "loss": code.loss(), "explanation": code.explanation()});
        return print_json(Stream::Out, &json!({"version": 1, "codes": codes().map(entry).collect::<Value>()}))
            .map(|()| true);
    }
    let section = |code: Code| {
        let loss = code.loss().map_or(String::new(), |loss| format!(", {loss}"));
        let body = code.explanation().rsplit_once("\n\n").map_or("", |(body, _)| body);
        format!("## {code} ({}{loss})\n\n{body}\n\nWhat to do: {}\n", code.severity(), code.advice())
    };
    let parts: Vec<_> =
        code.is_none().then(|| INTRODUCTION.to_owned()).into_iter().chain(codes().map(section)).collect();
    Stream::Out.print(&parts.join("\n")).map(|()| true)
}
