//! The ways to get the command. `.ci/install` tries the npm packages with npm itself.

use yaml_rust2::{Yaml, YamlLoader};

use crate::scene::Scene;

const PAGE: &str = include_str!("../../docs/install.md");

fn yaml(text: &str) -> Yaml {
    YamlLoader::load_from_str(text).unwrap().remove(0)
}

fn pre_commit_hooks() -> Vec<Yaml> {
    yaml(include_str!("../../.pre-commit-hooks.yaml")).into_vec().unwrap()
}

#[test]
fn the_page_shows_what_its_example_gives() {
    let example = PAGE.split("```console\n$ agentconv ").nth(1).unwrap().split("```").next().unwrap();
    let (line, shown) = example.split_once('\n').unwrap();
    assert_eq!(
        Scene::new().copy("examples/claude/review", ".claude/agents").run(0, line).out.replace('\\', "/"),
        shown
    );
}

/// Cargo finds the fuzzers' package too, and will not choose.
#[test]
fn the_install_from_git_names_the_package() {
    let line = PAGE.lines().find(|line| line.starts_with("cargo install") && line.contains("--git")).unwrap();
    assert!(line.ends_with(" agentconv"), "{line}");
}

#[test]
fn each_pre_commit_hook_has_a_variant_for_an_installed_command() {
    let (built, installed): (Vec<_>, Vec<_>) =
        pre_commit_hooks().into_iter().partition(|hook| hook["language"].as_str() == Some("rust"));
    let variant = |mut hook: Yaml| {
        hook["id"] = Yaml::String(format!("{}-installed", hook["id"].as_str().unwrap()));
        hook["language"] = Yaml::String("system".to_owned());
        hook
    };
    assert_eq!(Vec::from_iter(built.into_iter().map(variant)), installed);
}

#[test]
fn the_pre_commit_check_shows_warnings_though_it_passes() {
    let hook = pre_commit_hooks().into_iter().find(|hook| hook["id"].as_str() == Some("agentconv-check")).unwrap();
    assert_eq!(hook["verbose"].as_bool(), Some(true));
}

#[test]
fn a_tag_builds_each_platform_that_the_launcher_depends_on() {
    let workflow = yaml(include_str!("../../.github/workflows/release.yml"));
    let builds = workflow["jobs"]["build"]["strategy"]["matrix"]["include"].as_vec().unwrap();
    let platforms = Vec::from_iter(builds.iter().map(|build| build["platform"].as_str().unwrap()));
    assert!(include_str!("../../npm/pack.mjs").contains(&format!("const PLATFORMS = {platforms:?};")));
}

/// The launcher, with scripts in the place of `uname` and of the program.
#[cfg(unix)]
mod launcher {
    use std::fs::{self, Permissions};
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::{Child, Command, Stdio};

    use crate::scene::Scene;

    /// Where npm puts a platform's package in a global install, and in a local one.
    const INSIDE: &str = "my modules/agentconv/node_modules";
    const BESIDE: &str = "my modules";

    struct Install(Scene);

    impl Install {
        fn on(system: &str) -> Self {
            let install = Self(Scene::new());
            install.0.write("my modules/agentconv/bin/agentconv", include_str!("../../npm/launcher.sh"));
            install.script("bin/uname", &format!("echo {system}"));
            symlink("../my modules/agentconv/bin/agentconv", install.0.path("bin/agentconv")).unwrap();
            install
        }

        fn with(self, folder: &str, platform: &str, program: &str) -> Self {
            self.script(&format!("{folder}/agentconv-{platform}/bin/agentconv"), program);
            self
        }

        fn script(&self, path: &str, text: &str) {
            self.0.write(path, format!("#!/bin/sh\n{text}\n"));
            fs::set_permissions(self.0.path(path), Permissions::from_mode(0o755)).unwrap();
        }

        fn start(&self, launcher: &str, arguments: &[&str]) -> Child {
            let path = format!("{}:{}", self.0.path("bin").display(), std::env::var("PATH").unwrap());
            let mut shell = Command::new("/bin/sh");
            shell.arg(launcher).args(arguments).current_dir(self.0.path("")).env_clear().env("PATH", path);
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        }

        /// What it prints on either stream, when it has to exit with `code`.
        #[track_caller]
        fn says(&self, code: i32, launcher: &str) -> String {
            let output = self.start(launcher, &[]).wait_with_output().unwrap();
            assert_eq!(output.status.code(), Some(code), "{output:?}");
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
        }
    }

    #[test]
    fn finds_the_package_of_each_system_in_either_place() {
        for (system, platform) in [
            ("Linux x86_64", "linux-x64"),
            ("Linux aarch64", "linux-arm64"),
            ("Darwin x86_64", "darwin-x64"),
            ("Darwin arm64", "darwin-arm64"),
            ("Darwin arm64", "darwin-x64"),
            ("MINGW64_NT-10.0 x86_64", "win32-x64"),
        ] {
            for folder in [INSIDE, BESIDE] {
                assert_eq!(Install::on(system).with(folder, platform, "echo ran").says(0, "bin/agentconv"), "ran\n");
            }
        }
    }

    #[test]
    fn prefers_its_own_dependency_to_a_neighbour() {
        let install = Install::on("Linux x86_64").with(INSIDE, "linux-x64", "echo own").with(BESIDE, "linux-x64", "");
        assert_eq!(install.says(0, "bin/agentconv"), "own\n");
    }

    #[test]
    fn follows_a_chain_of_links() {
        let install = Install::on("Linux x86_64").with(INSIDE, "linux-x64", "echo ran");
        symlink(install.0.path("bin/agentconv"), install.0.path("link")).unwrap();
        assert_eq!(install.says(0, "link"), "ran\n");
    }

    #[test]
    fn passes_on_arguments_input_and_the_exit_code() {
        let install = Install::on("Linux x86_64").with(INSIDE, "linux-x64", r#"printf '<%s>' "$@"; cat; exit 3"#);
        let mut child = install.start("bin/agentconv", &["a b", "", "*"]);
        child.stdin.take().unwrap().write_all(b"input").unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stdout), (Some(3), &b"<a b><><*>input"[..]));
    }

    #[test]
    fn becomes_the_program_so_that_signals_reach_it() {
        let install = Install::on("Linux x86_64").with(INSIDE, "linux-x64", "echo $$");
        let mut child = install.start("bin/agentconv", &[]);
        let process = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert_eq!(process, child.id().to_string());
        child.wait().unwrap();
    }

    #[test]
    fn says_what_to_do_without_a_package_for_the_system() {
        let missing = Install::on("Linux aarch64").with(BESIDE, "darwin-arm64", "").says(127, "bin/agentconv");
        assert!(missing.contains("agentconv-linux-arm64") && missing.contains("--omit=optional"), "{missing}");
        let unknown = Install::on("FreeBSD amd64").says(127, "bin/agentconv");
        assert!(unknown.contains("FreeBSD amd64") && unknown.contains("cargo"), "{unknown}");
    }
}
