//! The command against `cp`, on input that is made here. Every figure is a ratio within this one run.
//!
//! It needs Linux. `TMPDIR` chooses the file system. Arguments choose among `batch`, `one`, `hook`, `growth`,
//! `projects` and `real`. If `AGENTCONV_BASELINE` names another build of the command, `batch` and `one` time that too.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

const CONVERT: [&str; 5] = ["convert", "--from", "claude", "--to", "qwen"];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in [
        ("batch", batch as fn(&Path)),
        ("one", one_file),
        ("hook", hook),
        ("growth", growth),
        ("projects", projects),
        ("real", real),
    ] {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            run(tempfile::tempdir().unwrap().path());
        }
    }
}

/// An agent of about `bytes`, as hard as real ones are: its description is long, it has nested fields, and it gets
/// two or three warnings. Some have invalid YAML, or a placeholder in the prompt.
fn agent(index: usize, bytes: usize, tools: &str) -> String {
    let sentence = format!("Looks after part {index} of the system, and reviews each change that is made to it. ");
    let description = match index % 8 {
        0 => format!("{}Examples: <example>user: review this\\nassistant: I will</example>", sentence.repeat(10)),
        1 => format!("|\n{}", format!("  {sentence}\n").repeat(6)).trim_end().to_owned(),
        2 | 3 => format!("\"{}\"", sentence.repeat(6)),
        _ => sentence.repeat(4),
    };
    let nested = match index % 4 {
        0 => "metadata:\n  version: 1.2.0\n  tags: [review, quality]\n  triggers:\n    - review\n    - audit\n",
        1 => "mcpServers:\n  - docs:\n      command: npx\n      args: [-y, docs-server]\n",
        _ => "",
    };
    let model = ["sonnet", "haiku", "opus"][index % 3];
    let line = "- Read the `changed` files, weigh each risk, and say plainly what you would do next.\n";
    let last = if index.is_multiple_of(12) { "Run `ls ${HOME}`.\n" } else { "" };
    let prompt = line.repeat(bytes.saturating_sub(description.len()) / line.len()) + last;
    format!(
        "---\nname: agent-{index}\ndescription: {description}\ntools: {tools}\nmodel: {model}\ncolor: blue\n{nested}---\n{prompt}"
    )
}

fn fill(folder: &Path, count: usize, text: impl Fn(usize) -> String) {
    fs::create_dir_all(folder).unwrap();
    (0..count).for_each(|index| fs::write(folder.join(format!("agent-{index}.md")), text(index)).unwrap());
}

fn usual(bytes: usize) -> impl Fn(usize) -> String {
    move |index| agent(index, bytes, "Read, Write, Edit, MultiEdit, Bash, Grep, Glob")
}

fn command(program: &str, arguments: &[&str], folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).env("HOME", folder.join("home")).stdout(Stdio::null());
    command
}

fn agentconv(folder: &Path, arguments: &[&str]) -> Command {
    command(env!("CARGO_BIN_EXE_agentconv"), arguments, folder)
}

fn convert(folder: &Path, source: &str, output: &str) -> Command {
    agentconv(folder, &[&CONVERT[..], &[source, "-o", output]].concat())
}

/// The time of the same call with the other build, or with this one if none is named.
fn time_of_baseline(call: &Command) -> f64 {
    let program = std::env::var_os("AGENTCONV_BASELINE").unwrap_or_else(|| call.get_program().to_owned());
    let arguments = Vec::from_iter(call.get_args().map(|argument| argument.to_str().unwrap()));
    time(command(program.to_str().unwrap(), &arguments, call.get_current_dir().unwrap()))
}

fn print_baseline(what: &str, ratio: f64) {
    if std::env::var_os("AGENTCONV_BASELINE").is_some() {
        println!("  {what} in the baseline: {ratio:.2} times");
    }
}

fn time(mut command: Command) -> f64 {
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?}");
    start.elapsed().as_secs_f64()
}

/// The median of each of the times that `round` gives. Taking them in turns spreads any noise over all.
fn medians<const N: usize>(rounds: usize, round: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let mut times: Vec<_> = (0..rounds).map(round).collect();
    std::array::from_fn(|column| {
        times.sort_by(|one, other| one[column].total_cmp(&other[column]));
        times[rounds / 2][column]
    })
}

fn peak_megabytes(mut command: Command) -> f64 {
    let (mut child, mut peak) = (command.spawn().unwrap(), 0.0);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak = kilobytes.unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    peak / 1000.0
}

fn batch(folder: &Path) {
    fill(&folder.join("in"), 10_000, usual(8000));
    let [copy, first, second, baseline] = medians(7, |round| {
        let (copied, converted) = (format!("copy{round}"), format!("out{round}"));
        [
            time(command("cp", &["-r", "in", &copied], folder)),
            time(convert(folder, "in", &converted)),
            time(convert(folder, "in", &converted)),
            time_of_baseline(&convert(folder, "in", &format!("baseline{round}"))),
        ]
    });
    println!("10,000 files of 8 KB: {:.2} times cp -r, which took {copy:.3} s", first / copy);
    print_baseline("the same", baseline / copy);
    println!("  again, with nothing to do: {:.2} times the first run", second / first);
    // No journal can be kept below such a home folder.
    let [with, without] = medians(7, |round| {
        let mut bare = convert(folder, "in", &format!("bare{round}"));
        bare.env("HOME", "/dev/null");
        [convert(folder, "in", &format!("journal{round}")), bare].map(time)
    });
    println!("  the journal: {:.2} times a run that cannot keep one", with / without);
    println!("  peak memory: {:.0} MB", peak_megabytes(convert(folder, "in", "measured")));
}

fn one_file(folder: &Path) {
    fill(folder, 2, usual(8000));
    let check = || agentconv(folder, &["check", "--host", "claude", "agent-1.md"]);
    let [copy, converted, checked, converted_before, checked_before] = medians(301, |round| {
        [
            time(command("cp", &["agent-1.md", &format!("copy{round}")], folder)),
            time(convert(folder, "agent-1.md", &format!("out{round}"))),
            time(check()),
            time_of_baseline(&convert(folder, "agent-1.md", &format!("baseline{round}"))),
            time_of_baseline(&check()),
        ]
    });
    println!(
        "One file: convert {:.2} and check {:.2} times cp, which took {:.2} ms",
        converted / copy,
        checked / copy,
        copy * 1000.0
    );
    print_baseline("convert", converted_before / copy);
    print_baseline("check", checked_before / copy);
}

/// A guard that does nothing, so all else is the adapter's. Both run in a shell, as hosts run them.
fn hook(folder: &Path) {
    let event = r#"{"hook_event_name":"PreToolUse","agent_id":"a-1","tool_name":"run_shell_command","tool_input":{"command":"git push"}}"#;
    fs::write(folder.join("event"), event).unwrap();
    let adapted = r#""$0" hook --from claude --to qwen --agent a --if 'Bash(git *)' -- true || exit 2"#;
    let [bare, adapted] = medians(301, |_| ["true", adapted].map(|line| time(hook_line(line, folder))));
    println!(
        "A hook: the adapter adds {:.1} times sh -c true, which took {:.2} ms",
        adapted / bare - 1.0,
        bare * 1000.0
    );
    for count in [5, 500] {
        println!(
            "A call that passes {count} rules: {:.1} times sh -c true",
            rules(&folder.join(count.to_string()), count)
        );
    }
}

/// What the line of rules that a migration writes adds to the shell that starts it.
fn rules(folder: &Path, count: usize) -> f64 {
    let rule = |index: usize| match index % 5 {
        0 => format!("Read(secrets-{index}/**)"),
        1 => format!("Edit(**/*.lock{index})"),
        _ => format!("Bash(tool-{index} delete *)"),
    };
    fs::create_dir_all(folder.join(".claude")).unwrap();
    let settings = json!({ "permissions": { "deny": Vec::from_iter((0..count).map(rule)) } });
    fs::write(folder.join(".claude/settings.json"), settings.to_string()).unwrap();
    time(agentconv(folder, &["migrate", "--to", "qwen", "--include", "permissions"]));
    let written: Value = serde_json::from_slice(&fs::read(folder.join(".qwen/settings.json")).unwrap()).unwrap();
    let line =
        written["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().replacen("agentconv", r#""$0""#, 1);

    let input = json!({ "command": "cargo test --all 2>&1 | tail -n 20" });
    let event = json!({ "hook_event_name": "PreToolUse", "cwd": folder, "tool_name": "run_shell_command", "tool_input": input });
    fs::write(folder.join("event"), event.to_string()).unwrap();
    let [bare, judged] = medians(301, |_| ["true", &line].map(|line| time(hook_line(line, folder))));
    judged / bare - 1.0
}

/// The line gets the command as `$0`, and the file `event` as its input.
fn hook_line(line: &str, folder: &Path) -> Command {
    let mut shell = command("sh", &["-c", line, env!("CARGO_BIN_EXE_agentconv")], folder);
    shell.stdin(fs::File::open(folder.join("event")).unwrap());
    shell
}

fn print_growth(what: &str, [few, many]: [usize; 2], [short, long]: [f64; 2]) {
    let ratio = (long / many as f64) / (short / few as f64);
    println!("{what}, from {few} to {many}: {ratio:.2} times the time for each");
}

fn growth(folder: &Path) {
    let names =
        |count: usize, stem: &str| (0..count).map(|index| format!("{stem}{index:05}")).collect::<Vec<_>>().join(", ");
    let compare = |what: &str, sizes: [usize; 2], make: &dyn Fn(&Path, usize)| {
        let sources = sizes.map(|size| format!("{what}-{size}"));
        sizes.iter().zip(&sources).for_each(|(&size, source)| make(&folder.join(source), size));
        let [small, large] = medians(3, |round| {
            sources.each_ref().map(|source| time(convert(folder, source, &format!("{source}-out{round}"))))
        });
        print_growth(what, sizes, [small, large]);
    };
    compare("Files", [1_000, 100_000], &|folder, count| fill(folder, count, usual(1000)));
    compare("Bytes", [400_000, 4_000_000], &|folder, bytes| fill(folder, 20, usual(bytes)));
    compare("Tools", [5_000, 50_000], &|folder, count| {
        fill(folder, 1, |index| agent(index, 100, &names(count, "mcp__server__tool")))
    });
    compare("Diagnostics", [5_000, 50_000], &|folder, count| {
        fill(folder, 1, |index| agent(index, 100, &names(count, "Unknown")))
    });
}

/// A project with so many agents, skills and commands, and as many rules and servers in its settings.
fn project(folder: &Path, count: usize) {
    let claude = folder.join(".claude");
    fs::create_dir_all(folder.join(".git")).unwrap();
    fill(&claude.join("agents"), count, |index| agent(4 * index + 2, 8000, "Read, Grep, Glob"));
    fill(&claude.join("commands"), count, |index| format!("---\ndescription: Does {index}.\n---\nDo $ARGUMENTS.\n"));
    for index in 0..count {
        let skill = claude.join(format!("skills/skill-{index}"));
        fill(&skill.join("notes"), 2, |note| format!("Note {note}.\n"));
        fs::write(skill.join("SKILL.md"), format!("---\ndescription: Knows {index}.\n---\nRead the notes.\n")).unwrap();
    }
    let rules = Vec::from_iter((0..count).map(|index| format!("Edit(/secret-{index}/**)")));
    fs::write(claude.join("settings.json"), json!({ "permissions": { "deny": rules } }).to_string()).unwrap();
    let server = |index| (format!("server-{index}"), json!({ "command": "serve", "args": ["${PORT:-80}"] }));
    let servers = Map::from_iter((0..count).map(server));
    fs::write(folder.join(".mcp.json"), json!({ "mcpServers": servers }).to_string()).unwrap();
}

fn projects(folder: &Path) {
    let sizes = [100, 1_000];
    for (what, line) in [
        ("A sync of seven hosts", "sync --hosts claude,qwen,gemini,opencode,copilot,codex --include all -q"),
        ("A whole set-up", "migrate --to qwen --include all -q"),
    ] {
        let arguments = Vec::from_iter(line.split(' '));
        let [small, small_again, large, large_again] = medians(3, |round| {
            let [small, large] = sizes.map(|size| folder.join(format!("{what}-{size}-{round}")));
            for (&size, folder) in sizes.iter().zip([&small, &large]) {
                project(folder, size);
                fs::write(folder.join("agentconv.toml"), "[sync]\nfolders = { elftia = \"elftia\" }\n").unwrap();
            }
            [&small, &small, &large, &large].map(|folder| time(agentconv(folder, &arguments)))
        });
        print_growth(what, sizes, [small, large]);
        print_growth("  again, with nothing to do", sizes, [small_again, large_again]);
        let memory = sizes.map(|size| peak_megabytes(agentconv(&folder.join(format!("{what}-{size}-0")), &arguments)));
        println!("  peak memory: {:.0} and {:.0} MB", memory[0], memory[1]);
    }
    let with_copies = |size: usize, round: usize| {
        let folder = folder.join(format!("copies-{size}-{round}"));
        project(&folder, size);
        fill(&folder.join(".qwen/agents"), size, |index| agent(4 * index + 2, 4000, "read_file"));
        time(agentconv(&folder, &["adopt", "-q"]))
    };
    print_growth("Adopting copies", sizes, medians(3, |round| sizes.map(|size| with_copies(size, round))));

    let skill = folder.join("large/.claude/skills/skill-0");
    project(&folder.join("large"), 1);
    fs::File::create(skill.join("data")).unwrap().set_len(500_000_000).unwrap();
    let memory = peak_megabytes(agentconv(&folder.join("large"), &["migrate", "--to", "qwen", "--include", "all"]));
    println!("A skill with a file of 500 MB: peak memory {memory:.0} MB");
}

/// A folder of 218 files in git, with the parts and the sizes of a real team's.
fn real_project(folder: &Path) {
    let line = "- Read the `changed` files, weigh each risk, and say plainly what you would do next.\n";
    let write = |path: String, start: &str, lines: usize| {
        fs::create_dir_all(folder.join(&path).parent().unwrap()).unwrap();
        fs::write(folder.join(&path), format!("{start}In {path}:\n{}", line.repeat(lines))).unwrap();
    };
    fill(&folder.join(".claude/agents"), 18, usual(8000));
    let command = "---\ndescription: Does it.\nargument-hint: '[file]'\n---\nDo $ARGUMENTS with !`git status`.\n";
    (0..30).for_each(|index| write(format!(".claude/commands/command-{index}.md"), command, 35));
    for index in 0..24 {
        let skill = format!(".claude/skills/skill-{index}");
        write(format!("{skill}/SKILL.md"), &format!("---\nname: skill-{index}\ndescription: Knows it.\n---\n"), 60);
        (0..5).for_each(|note| write(format!("{skill}/references/note-{note}.md"), "", 50));
    }
    (0..12).for_each(|index| write(format!(".claude/rules/rule-{index}.md"), "---\npaths: [src/**]\n---\n", 20));
    (0..13).for_each(|index| write(format!(".claude/hooks/hook-{index}.sh"), "exit\n", 5));
    write("CLAUDE.md".to_owned(), "", 80);

    let hook = |index: usize| {
        let script = format!("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/hook-{index}.sh");
        json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": script }] })
    };
    let allow = Vec::from_iter((0..40).map(|index| format!("Bash(tool-{index} *)")));
    let deny = Vec::from_iter((0..10).map(|index| format!("Read(secret-{index}/**)")));
    let hooks = json!({ "PreToolUse": [hook(0), hook(1)], "PostToolUse": [hook(2), hook(3)] });
    let settings = json!({ "permissions": { "allow": allow, "deny": deny }, "hooks": hooks });
    fs::write(folder.join(".claude/settings.json"), format!("{settings:#}")).unwrap();
    fs::write(folder.join(".mcp.json"), json!({ "mcpServers": { "db": { "command": "db" } } }).to_string()).unwrap();
    commit(folder);
}

fn commit(folder: &Path) {
    let script = "git init -q && git add -A && git -c user.name=a -c user.email=a@a.invalid commit -qm Work";
    time(command("sh", &["-c", script], folder));
}

fn real(folder: &Path) {
    let run = |project: &Path, line: &str| {
        let mut command = agentconv(project, &Vec::from_iter(line.split(' ')));
        command.env("HOME", folder.join("home"));
        time(command)
    };
    let [copy, migration, idle] = medians(41, |round| {
        let project = folder.join(round.to_string());
        real_project(&project);
        let copy = time(command("cp", &["-r", ".claude", &format!("../copy{round}")], &project));
        let migration = run(&project, "migrate --to qwen --include all");
        commit(&project);
        [copy, migration, run(&project, "sync --include all")]
    });
    println!("A project of 218 files in git: {:.2} times cp -r, which took {:.1} ms", migration / copy, copy * 1000.0);
    println!("  a sync with nothing to do: {:.2} times", idle / copy);

    // Each project has the hosts of the one before it, and one more.
    let targets = ["qwen", "gemini", "opencode", "copilot", "codex"];
    let sync = |last: usize| {
        run(&folder.join(targets[last]), &format!("sync --include all --hosts claude,{}", targets[..=last].join(",")))
    };
    for (last, target) in targets.iter().enumerate() {
        real_project(&folder.join(target));
        sync(last);
        commit(&folder.join(target));
    }
    let times: [f64; 5] = medians(41, |_| std::array::from_fn(sync));
    for (target, pair) in targets[1..].iter().zip(times.windows(2)) {
        println!("  {target} adds {:.2} times what the sync with the first host takes", (pair[1] - pair[0]) / times[0]);
    }
}
