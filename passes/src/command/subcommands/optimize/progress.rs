//! The progress bar and the summary of a directory.

use super::file::FileSizes;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

/// The bar is drawn only on a terminal, and is cleared when it is dropped.
pub(super) fn create_progress_bar(file_count: usize, is_visible: bool) -> ProgressBar {
    if !is_visible {
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("[{bar:24}] {pos}/{len}").expect("the template is valid");
    ProgressBar::new(file_count as u64)
        .with_style(style.progress_chars("= "))
        .with_finish(ProgressFinish::AndClear)
}

/// `sizes` has an element for each file that succeeded.
pub(super) fn format_summary(
    sizes: &[FileSizes],
    failure_count: usize,
    duration: Duration,
    has_output: bool,
) -> String {
    let noun = if sizes.len() == 1 {
        "module"
    } else {
        "modules"
    };
    let mut line = format!("{} {noun} in {:.2} s", sizes.len(), duration.as_secs_f64());
    if has_output && !sizes.is_empty() {
        let input_bytes: usize = sizes.iter().map(|size| size.input_bytes).sum();
        let output_bytes: usize = sizes.iter().map(|size| size.output_bytes).sum();
        let percentage = (output_bytes as f64 / input_bytes as f64 - 1.0) * 100.0;
        line += &format!(", {input_bytes} to {output_bytes} bytes ({percentage:+.1}%)");
    }
    if failure_count > 0 {
        line += &format!(", {failure_count} failed");
    }
    line + "\n"
}
