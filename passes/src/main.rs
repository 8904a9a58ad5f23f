//! The `shadewright` command.

fn main() -> std::process::ExitCode {
    shadewright::command::Command::new("shadewright").run()
}
