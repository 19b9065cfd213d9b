//! Odd files and odd circumstances: no panic, no hang, and nothing lost.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use xxhash_rust::xxh3::xxh3_64;

use crate::scene::{Scene, agent};

const CONVERT: &str = "convert --from claude --to qwen in -o out";

#[test]
fn a_fifo_and_a_loop_of_links_are_named_and_passed_over() {
    let scene = Scene::new();
    scene.write("in/a.md", agent("aa", ""));
    assert!(Command::new("mkfifo").arg(scene.path("in/pipe.md")).status().unwrap().success());
    symlink(".", scene.path("in/loop")).unwrap();
    symlink("a.md", scene.path("in/twice.md")).unwrap();
    assert_eq!(scene.report(1, CONVERT), ["created", "skipped unreadable", "failed unreadable"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_name_need_not_be_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let (scene, name) = (Scene::new(), OsStr::from_bytes(b"caf\xe9.md"));
    scene.write("in/a.md", agent("aa", ""));
    fs::write(scene.path("in").join(name), agent("bb", "")).unwrap();
    assert_eq!(scene.report(0, CONVERT), ["created", "created"]);
    assert_eq!(scene.report(0, CONVERT), ["unchanged", "unchanged"]);
    scene.run(0, "convert --to claude out -o back");
    assert_eq!(fs::read_to_string(scene.path("back").join(name)).unwrap(), agent("bb", ""));
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let scene = Scene::new();
    let bomb: String = (1..12).map(|n| format!("\na{n}: &a{n} [{}]", format!("*a{}, ", n - 1).repeat(9))).collect();
    scene
        .write("in/big.md", agent("big", "") + &"x".repeat(4 << 20))
        .write("in/bomb.md", agent("bomb", &format!("a0: &a0 x{bomb}")));
    scene.write("in/deep.md", agent("deep", &format!("a: {}{}", "[".repeat(40), "]".repeat(40))));
    assert_eq!(scene.report(1, CONVERT), ["failed too-large"; 3]);
}

#[test]
fn upgrade_writes_through_a_link_and_keeps_the_mode() {
    let scene = Scene::new();
    scene.write("real.md", agent("aa", "tools: Task")).write(".claude/agents/.keep", "");
    fs::set_permissions(scene.path("real.md"), Permissions::from_mode(0o640)).unwrap();
    symlink("../../real.md", scene.path(".claude/agents/a.md")).unwrap();
    scene.run(0, "upgrade");
    assert!(scene.path(".claude/agents/a.md").is_symlink());
    assert_eq!(
        (scene.read("real.md"), fs::metadata(scene.path("real.md")).unwrap().permissions().mode() & 0o777),
        (agent("aa", "tools: Agent"), 0o640)
    );
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    let scene = Scene::new();
    scene.write("in/a.md", agent("aa", "")).run(0, CONVERT);
    let before = scene.write("in/a.md", agent("aa", "") + &"More.\n".repeat(1000)).state();
    // A limit on file size fails a write as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {CONVERT}");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_agentconv")])
        .current_dir(scene.path(""))
        .env_clear()
        .env("HOME", scene.path("~/"))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("unwritable"));
    assert_eq!((output.status.code(), scene.state()), (Some(1), before));
}

#[test]
fn two_runs_at_once_agree_and_a_closed_pipe_is_no_failure() {
    let scene = Scene::new();
    for index in 0..200 {
        scene.write(&format!("in/{index}.md"), agent(&format!("a{index}"), "tools: Read"));
    }
    let mut runs = [(); 2].map(|()| scene.command(&format!("{CONVERT} -v")).spawn().unwrap());
    runs.iter_mut().for_each(|run| drop(run.stdout.take()));
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code()), [Some(0); 2]);
    assert_eq!((scene.files("out").len(), scene.report(0, CONVERT)), (200, vec!["unchanged".to_owned(); 200]));
}

#[test]
fn a_recorded_path_cannot_leave_the_destination() {
    for path in ["../escaped.md", "/tmp/escaped.md", "link/escaped.md", "hook.sh"] {
        let scene = Scene::new();
        let title = format!("# agentconv 1: claude file:{path} 00000000 -> qwen 00000000");
        let header = format!("{title} ({:04x})", xxh3_64(format!("{title}\n").as_bytes()) as u16);
        scene.write("in/a.md", agent("aa", &header)).write("out/.keep", "").write("outside/.keep", "");
        symlink("../outside", scene.path("out/link")).unwrap();
        let is_link = path.starts_with("link");
        assert_eq!(
            scene.report(i32::from(is_link), "convert --to claude in -o out"),
            [if is_link { "failed unwritable" } else { "created" }]
        );
        assert_eq!(scene.files("").len(), 3 + usize::from(!is_link));
        assert_eq!(scene.path("out/a.md").exists(), !is_link);
    }
}

#[test]
fn a_link_out_of_a_plugin_is_not_followed() {
    let scene = Scene::new();
    scene.write("plugin/commands/c.md", "Go.").write("private/key.md", "Secret.");
    symlink("../private", scene.path("plugin/assets")).unwrap();
    symlink("../../private/key.md", scene.path("plugin/commands/key.md")).unwrap();
    assert_eq!(
        scene.report(0, "import plugin -o ext"),
        ["created", "created", "skipped outside-plugin", "skipped outside-plugin"]
    );
    assert_eq!(scene.files("ext"), [".agentconv-import.json", "commands/c.md", "qwen-extension.json"]);
}

#[test]
fn a_private_file_gives_a_private_result() {
    let scene = Scene::new();
    fs::set_permissions(scene.write("in/a.md", agent("aa", "")).path("in/a.md"), Permissions::from_mode(0o400))
        .unwrap();
    scene.run(0, CONVERT);
    assert_eq!(fs::metadata(scene.path("out/a.md")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_import_opens_no_private_file_to_others() {
    let (scene, line) = (Scene::new(), "import plugin -o ext");
    let make_private = |path| fs::set_permissions(scene.path(path), Permissions::from_mode(0o600)).unwrap();
    scene.write("plugin/.mcp.json", r#"{"db": {"command": "db"}}"#).write("plugin/commands/c.md", "Go.");
    make_private("plugin/.mcp.json");
    scene.run(0, line);
    make_private("ext/commands/c.md");
    scene.write("plugin/commands/c.md", "Stop.").run(0, line);
    for path in ["ext/qwen-extension.json", "ext/commands/c.md"] {
        assert_eq!(fs::metadata(scene.path(path)).unwrap().permissions().mode() & 0o777, 0o600, "{path}");
    }
}
