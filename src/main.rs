//! The `agentconv` command.

fn main() -> std::process::ExitCode {
    agentconv::cli::main()
}
