//! `--print-before`, `--print-after` and `--diff`.

use super::diff::{self, Line};
use super::stats::{Rewrites, format_stage_name};
use crate::command::error::CommandError;
use crate::command::io::terminal::{is_color_enabled, print_stderr};
use crate::ir::Module;
use crate::manager::{Observer, PassError, PassManager, Rewrite, Stage};
use crate::ops::find_nearest_name;
use crate::text::print_stable;
use clap::ArgMatches;
use std::ops::ControlFlow;
use std::path::Path;

/// The stages at which to print.
#[derive(Default)]
struct Selection {
    all: bool,
    /// Only the stages that change the module.
    changed: bool,
    passes: Vec<&'static str>,
}

impl Selection {
    fn from_flag(
        matches: &ArgMatches,
        flag: &str,
        manager: &PassManager,
    ) -> Result<Selection, CommandError> {
        let mut selection = Selection::default();
        let iter_pass_names = || manager.iter_passes().map(|pass| pass.name);
        for word in matches
            .get_many::<String>(flag)
            .into_iter()
            .flatten()
            .map(|word| word.trim())
        {
            match (word, iter_pass_names().find(|&name| name == word)) {
                ("all", _) => selection.all = true,
                ("changed", _) => selection.changed = true,
                (_, Some(name)) => selection.passes.push(name),
                (_, None) => {
                    let advice =
                        find_nearest_name(word, iter_pass_names().chain(["all", "changed"]))
                            .map_or(
                                "name one that runs, `all` or `changed`".to_string(),
                                |suggestion| format!("did you mean `{suggestion}`?"),
                            );
                    return Err(CommandError::Usage(format!(
                        "--{flag}: no pass `{}` runs; {advice}",
                        word.escape_debug()
                    )));
                }
            }
        }
        selection.all |= selection.changed && selection.passes.is_empty();
        Ok(selection)
    }

    fn is_empty(&self) -> bool {
        !self.all && self.passes.is_empty()
    }

    fn contains_stage(&self, stage: &Stage) -> bool {
        self.all
            || stage
                .iter_passes()
                .any(|pass| self.passes.contains(&pass.name))
    }

    /// Whether the selection includes `stage`, which has run and made `rewrites`.
    fn matches_finished_stage(&self, stage: &Stage, rewrites: &Rewrites) -> bool {
        if self.changed {
            rewrites
                .passes()
                .any(|pass| self.all || self.passes.contains(&pass.name))
        } else {
            self.contains_stage(stage)
        }
    }
}

pub(super) struct Printing {
    before: Selection,
    after: Selection,
    as_diff: bool,
    has_color: bool,
}

impl Printing {
    pub fn from_matches(
        matches: &ArgMatches,
        manager: &PassManager,
    ) -> Result<Option<Printing>, CommandError> {
        let before = Selection::from_flag(matches, "print-before", manager)?;
        let mut after = Selection::from_flag(matches, "print-after", manager)?;
        let as_diff = matches.get_flag("diff");
        after.all |= as_diff && after.is_empty();
        after.changed |= as_diff;
        let has_color = is_color_enabled(matches.get_one("color"));
        Ok(
            (!before.is_empty() || !after.is_empty()).then_some(Printing {
                before,
                after,
                as_diff,
                has_color,
            }),
        )
    }

    fn colorize_line(&self, color: &str, line: &str) -> String {
        if self.has_color && !color.is_empty() {
            format!("\x1b[{color}m{line}\x1b[0m\n")
        } else {
            format!("{line}\n")
        }
    }
}

pub(super) struct Printer<'a> {
    printing: &'a Printing,
    /// The path and the buffered output of a file in a directory, so that files do not interleave.
    buffered: Option<(&'a Path, String)>,
    /// The module as text, or `None` if it has changed since it was last printed.
    text: Option<String>,
    rewrites: Rewrites,
}

impl<'a> Printer<'a> {
    pub fn new(printing: &'a Printing, path_in_directory: Option<&'a Path>) -> Self {
        Printer {
            printing,
            buffered: path_in_directory.map(|path| (path, String::new())),
            text: None,
            rewrites: Rewrites::default(),
        }
    }

    fn print_section(&mut self, heading: &str, body: &str) {
        let text = self.printing.colorize_line("1", &format!("// {heading}")) + body + "\n";
        match &mut self.buffered {
            Some((_, buffered)) => *buffered += &text,
            None => print_stderr(&text),
        }
    }

    pub fn finish(self) {
        if let Some((path, buffered)) = self.buffered.filter(|(_, text)| !text.is_empty()) {
            print_stderr(&format!("// {}\n{buffered}", path.display()));
        }
    }
}

impl Observer for Printer<'_> {
    fn before(&mut self, stage: &Stage, module: &Module) -> Result<(), PassError> {
        let Printing {
            before,
            after,
            as_diff,
            ..
        } = self.printing;
        self.rewrites.start_stage();
        if before.contains_stage(stage) || *as_diff && after.contains_stage(stage) {
            let text = self.text.take().unwrap_or_else(|| print_stable(module));
            if before.contains_stage(stage) && !before.changed {
                self.print_section(&format!("before {}", format_stage_name(stage)), &text);
            }
            self.text = Some(text);
        }
        Ok(())
    }

    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        self.rewrites.add(rewrite);
        Ok(ControlFlow::Continue(()))
    }

    fn after(&mut self, stage: &Stage, module: &Module, changed: bool) -> Result<(), PassError> {
        let Printing {
            before,
            after,
            as_diff,
            ..
        } = self.printing;
        let old = self.text.take();
        let description = if changed {
            self.rewrites.to_string()
        } else {
            format!("{}, which changed nothing", format_stage_name(stage))
        };
        if before.changed
            && before.matches_finished_stage(stage, &self.rewrites)
            && let Some(old) = &old
        {
            self.print_section(&format!("before {description}"), old);
        }
        if !after.matches_finished_stage(stage, &self.rewrites) {
            if !changed {
                self.text = old;
            }
            return Ok(());
        }
        let new = print_stable(module);
        let colorize_diff_line = |(line, text): (Line, String)| match line {
            Line::Heading => self.printing.colorize_line("36", &text),
            Line::Same => self.printing.colorize_line("", &text),
            Line::Removed => self.printing.colorize_line("31", &text),
            Line::Added => self.printing.colorize_line("32", &text),
        };
        let diff: Option<String> = match old {
            Some(old) if *as_diff => Some(
                diff::compute_unified_diff(&old, &new)
                    .into_iter()
                    .map(colorize_diff_line)
                    .collect(),
            ),
            _ => None,
        };
        self.print_section(
            &format!("after {description}"),
            diff.as_ref().unwrap_or(&new),
        );
        self.text = Some(new);
        Ok(())
    }
}
