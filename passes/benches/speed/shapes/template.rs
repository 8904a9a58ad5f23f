//! Text with repeated sections.

use super::generate_lines;

/// Repeats each `<<section>>` of `template` `count` times, and each `<<500|section>>` 500 times.
///
/// `$n` is `count`. In a section, `$i` is the index of the repeat, `$j` is `$i + 1`, `$h` is `$i / 2`
/// and `$o` is `$i * 4`. Sections do not nest.
pub fn expand_template(template: &str, count: usize) -> String {
    let template = template.replace("$n", &count.to_string());
    let mut parts = template.split("<<");
    let mut text = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let (section, suffix) = part.split_once(">>").expect("each `<<` has a `>>`");
        let (repeat_count, section) = match section.split_once('|') {
            Some((prefix, rest)) => (prefix.parse().expect("a count precedes `|`"), rest),
            None => (count, section),
        };
        text += &generate_lines(repeat_count, |index| {
            section
                .replace("$i", &index.to_string())
                .replace("$j", &(index + 1).to_string())
                .replace("$h", &(index / 2).to_string())
                .replace("$o", &(index * 4).to_string())
        });
        text += suffix;
    }
    text
}
