//! Shadewright's command, with this crate's passes and one more flag.

use shadewright::command::Command;

fn main() -> std::process::ExitCode {
    Command::new("port-shader")
        .registry(|| shadewright::linked!(shadewright_examples))
        .pipeline(
            "port",
            "Flip Y, clamp array indices and optimize",
            shadewright_examples::PORT,
        )
        .run()
}
