//! `--report`: a self-contained HTML page, without scripts or external resources.

use super::diff::{self, Line};
use super::drawing::{self, MAX_DRAWN_BLOCK_COUNT};
use super::escape::Escaped;
use super::stats::{Rewrites, format_stage_name};
use crate::command::plan::RunSummary;
use crate::ir::Module;
use crate::manager::{Observer, PassError, Rewrite, Stage};
use crate::text::{self, Graph};
use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

/// The maximum number of opcodes listed for a contract, so that they fit on one line.
const MAX_LISTED_OPCODES: usize = 12;

/// A stage that changed the module.
struct Step {
    name: String,
    count_before: usize,
    count_after: usize,
    /// The stages since the previous step that changed nothing.
    unchanged_stages: Vec<String>,
    section: String,
}

pub(super) struct Recorder {
    text: String,
    graphs: Vec<Graph>,
    input_instr_count: usize,
    steps: Vec<Step>,
    unchanged_stages: Vec<String>,
    rewrites: Rewrites,
    start_time: Instant,
}

impl Observer for Recorder {
    fn before(&mut self, _: &Stage, _: &Module) -> Result<(), PassError> {
        self.rewrites.start_stage();
        self.start_time = Instant::now();
        Ok(())
    }

    fn rewrite(&mut self, rewrite: &Rewrite<'_>) -> Result<ControlFlow<()>, PassError> {
        self.rewrites.add(rewrite);
        Ok(ControlFlow::Continue(()))
    }

    fn after(&mut self, stage: &Stage, module: &Module, changed: bool) -> Result<(), PassError> {
        if changed {
            self.record_step(module, self.start_time.elapsed());
        } else {
            self.unchanged_stages.push(format_stage_name(stage));
        }
        Ok(())
    }
}

impl Recorder {
    pub fn new(input: &Module) -> Recorder {
        let text = text::print_stable(input);
        let graphs = text::build_graphs(input);
        let input_instr_count = input.count_instrs();
        Recorder {
            text,
            graphs,
            input_instr_count,
            steps: Vec::new(),
            unchanged_stages: Vec::new(),
            rewrites: Rewrites::default(),
            start_time: Instant::now(),
        }
    }

    fn get_instr_count(&self) -> usize {
        self.steps
            .last()
            .map_or(self.input_instr_count, |step| step.count_after)
    }

    fn record_step(&mut self, module: &Module, time: Duration) {
        let text = text::print_stable(module);
        let graphs = text::build_graphs(module);
        let number = self.steps.len() + 1;
        let name = self.rewrites.format_names();
        let count_before = self.get_instr_count();
        let count_after = module.count_instrs();
        let section = format!(
            r#"<section id="step{number}"><h2>{number}. {}</h2><p class="facts">{} → {} instructions · {} · {:.3} ms</p>{}<div class="sides"><pre>{}</pre><div class="graphs">{}</div></div></section>"#,
            Escaped(&name),
            count_before,
            count_after,
            self.rewrites.format_numbers(),
            time.as_secs_f64() * 1e3,
            self.format_contracts(),
            format_diff(&self.text, &text),
            self.format_figures(&graphs),
        );
        self.steps.push(Step {
            name,
            count_before,
            count_after,
            unchanged_stages: std::mem::take(&mut self.unchanged_stages),
            section,
        });
        self.text = text;
        self.graphs = graphs;
    }

    fn format_contracts(&self) -> String {
        let mut html = String::new();
        for pass in self.rewrites.passes() {
            _ = write!(
                html,
                r#"<div class="contract"><p><b>{}</b> {}</p><dl>"#,
                Escaped(pass.name),
                Escaped(pass.summary)
            );
            let pass_counts = self.rewrites.counts.iter().filter(|row| row.pass == pass);
            let rules = pass_counts
                .filter_map(|row| Some(format!("{} × {}", row.rule?, row.count)))
                .collect();
            for (key, names) in pass
                .describe_contract()
                .chain([("rules fired", rules)])
                .filter(|(_, names)| !names.is_empty())
            {
                let omitted_suffix = names
                    .len()
                    .checked_sub(MAX_LISTED_OPCODES + 1)
                    .map_or(String::new(), |excess| format!(" and {} more", excess + 1));
                let formatted_names = if key == "matches" {
                    names[..names.len().min(MAX_LISTED_OPCODES)].join(", ") + &omitted_suffix
                } else {
                    names.join(", ")
                };
                _ = write!(
                    html,
                    "<dt>{key}</dt><dd>{}</dd>",
                    Escaped(if formatted_names == "*" {
                        "every opcode"
                    } else {
                        &formatted_names
                    })
                );
            }
            html += "</dl></div>";
        }
        html
    }

    /// Formats the graph of each function that changed since the previous step.
    fn format_figures(&self, graphs: &[Graph]) -> String {
        let old_graphs: rustc_hash::FxHashMap<&str, &Graph> = self
            .graphs
            .iter()
            .map(|old| (old.name.as_str(), old))
            .collect();
        let format_figure = |graph: &Graph| {
            let old = old_graphs.get(graph.name.as_str()).copied();
            let drawing_html = match graph.blocks.len() {
                _ if old == Some(graph) => return String::new(),
                ..=MAX_DRAWN_BLOCK_COUNT => drawing::draw_graph(graph, old),
                blocks => {
                    format!("<p>{blocks} blocks are too many to draw here; --dot has no limit.</p>")
                }
            };
            format!(
                "<figure><figcaption>{}</figcaption>{drawing_html}</figure>",
                Escaped(&graph.name)
            )
        };
        graphs.iter().map(format_figure).collect()
    }

    /// Formats a bar chart of the module's instruction count after each step.
    fn format_chart(&self) -> String {
        let max_count = self
            .steps
            .iter()
            .map(|step| step.count_after)
            .fold(self.input_instr_count, usize::max)
            .max(1);
        let get_bar_height = |instr_count: usize| 100.0 * instr_count as f32 / max_count as f32;
        let mut html = format!(
            r#"<span title="input: {} instructions" style="height:{:.1}%"></span>"#,
            self.input_instr_count,
            get_bar_height(self.input_instr_count)
        );
        for (
            Step {
                name,
                count_before: before,
                count_after: after,
                ..
            },
            number,
        ) in self.steps.iter().zip(1..)
        {
            let class = if after > before { "grows" } else { "" };
            _ = write!(
                html,
                r##"<a href="#step{number}" class="{class}" title="{number}. {}: {after} instructions" style="height:{:.1}%"></a>"##,
                Escaped(name),
                get_bar_height(*after)
            );
        }
        html
    }

    fn format_timeline(&self) -> String {
        let format_unchanged = |stages: &[String]| match stages.len() {
            0 => String::new(),
            count => {
                format!(
                    "<details><summary>{count} without a change</summary>{}</details>",
                    Escaped(&stages.join(", "))
                )
            }
        };
        let mut html = String::new();
        for (step, number) in self.steps.iter().zip(1..) {
            let change = step.count_after as i64 - step.count_before as i64;
            _ = write!(
                html,
                r##"{}<a href="#step{number}">{number}. {}<span>{change:+}</span></a>"##,
                format_unchanged(&step.unchanged_stages),
                Escaped(&step.name)
            );
        }
        html + &format_unchanged(&self.unchanged_stages)
    }

    pub fn format_page(
        self,
        input: &Path,
        flags: &[String],
        run_result: Result<&RunSummary, &PassError>,
    ) -> String {
        let messages = match run_result {
            Err(error) => format!(
                r#"<pre class="error">{}</pre>"#,
                Escaped(&error.to_string())
            ),
            Ok(summary) => summary
                .format_messages()
                .map(|message| format!("<p>{}</p>", Escaped(&message)))
                .collect(),
        };
        format!(
            r#"<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{name}</title><style>{style}</style>
<nav>{timeline}</nav><main><h1>{name} <code>{flags}</code></h1>
<p class="facts">{before} → {after} instructions in {steps} steps. In the graphs, new blocks are green, changed ones yellow and back edges dashed.</p>
{messages}<div class="chart">{chart}</div>
{sections}
<section><h2>Last state</h2><details><summary>The whole module</summary><pre>{text}</pre></details></section></main>
<svg width="0" height="0"><marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto-start-reverse"><path d="M0 0L8 4L0 8z"/></marker></svg>
</html>
"#,
            name = Escaped(&input.to_string_lossy()),
            flags = Escaped(&flags.join(" ")),
            style = include_str!("report.css"),
            timeline = self.format_timeline(),
            before = self.input_instr_count,
            after = self.get_instr_count(),
            steps = self.steps.len(),
            chart = self.format_chart(),
            sections = self
                .steps
                .iter()
                .map(|step| step.section.as_str())
                .collect::<Vec<_>>()
                .join("\n"),
            text = Escaped(&self.text),
        )
    }
}

fn format_diff(old: &str, new: &str) -> String {
    let format_line = |(line, text): (Line, String)| match line {
        Line::Heading => format!("<i>{}</i>\n", Escaped(&text)),
        Line::Same => format!("{}\n", Escaped(&text)),
        Line::Removed => format!("<del>{}</del>\n", Escaped(&text)),
        Line::Added => format!("<ins>{}</ins>\n", Escaped(&text)),
    };
    let html: String = diff::compute_unified_diff(old, new)
        .into_iter()
        .map(format_line)
        .collect();
    if html.is_empty() {
        "The change does not affect the printed IR.".to_string()
    } else {
        html
    }
}
