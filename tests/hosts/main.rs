//! Tests against the real hosts. They need Linux, git, Python 3, and the folder that
//! `tests/hosts/install` fills, so a plain `cargo test` passes over them:
//!
//! ```sh
//! AGENTCONV_HOSTS=$(tests/hosts/install) AGENTCONV_CORPUS=DIR cargo test --test hosts -- --ignored
//! ```
//!
//! `DIR` holds agent files below a folder named for each host, Claude Code plugins below `plugins/`,
//! and projects' whole set-ups below `setups/`.
//!
//! No account is needed. A host gets an empty environment, a throwaway home, and a network of its
//! own that has only loopback, where `driver/` plays the model.

/// Declares a `claude` and a `qwen` test for each function that takes a host.
macro_rules! for_each_host {
    ($needs:literal: $($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            #[ignore = $needs]
            fn claude() {
                super::$test(crate::host::Host::Claude);
            }

            #[test]
            #[ignore = $needs]
            fn qwen() {
                super::$test(crate::host::Host::Qwen);
            }
        }
    )+};
}

/// Declares a test for each of the further hosts, for each function that takes one.
macro_rules! for_each_further_host {
    ($needs:literal: $($test:ident),+ $(,)?) => {$(
        mod $test {
            for_each_further_host!($needs, $test: opencode OpenCode, copilot Copilot, gemini Gemini, codex Codex);
        }
    )+};
    ($needs:literal, $test:ident: $($name:ident $host:ident),+) => {$(
        #[test]
        #[ignore = $needs]
        fn $name() {
            super::$test(crate::host::Host::$host);
        }
    )+};
}

mod act;
mod conduct;
mod corpus;
mod faults;
mod host;
#[path = "../projects/mod.rs"]
mod projects;
mod sandbox;
mod session;
mod table;

mod adoption;
mod behaviour;
mod codex;
mod faithfulness;
mod guards;
mod import;
mod loading;
mod registry;
mod rows;
mod scopes;
mod setup;
mod tables;
mod upgrade;
