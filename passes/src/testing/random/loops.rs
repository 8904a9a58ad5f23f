//! Loops. Each has a counter that nothing else writes, so it terminates.

use super::control::Exits;
use super::program::{AvailableValue, Generator};
use super::rng::RngExt;
use super::types::*;
use super::values::format_integer;

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    InHeader,
    AfterHeader,
    /// In an `if` whose arm breaks.
    InSelection,
    AtBackEdge,
    /// At the back edge, with the header as the only block.
    OneBlock,
}

struct Counter {
    ty: Ty,
    start: i32,
    step: i32,
    /// The comparison that is true while the loop continues, and the same with its operands swapped.
    comparison: [String; 2],
    bound: String,
    variable: Option<String>,
}

/// A phi of the header, whose line is filled in when the back edge is emitted.
struct HeaderPhi {
    line: usize,
    name: String,
    ty: Ty,
    initial: String,
}

impl Generator {
    fn generate_counter(&mut self, trip_count: i32) -> Counter {
        let ty = self.random.pick_element(&[INT, INT, UINT]);
        let step = self.random.pick_element(&[1, 1, 1, 2, 3, -1, -2]);
        let minimum = self.random.pick_element(if ty == INT {
            &[0, 0, 1, -3, i32::MAX - 32]
        } else {
            &[0, 0, 1, 5, i32::MAX - 2]
        });
        let start = if step > 0 {
            minimum
        } else {
            minimum.wrapping_add(16)
        };
        let sign = if ty == INT { 'S' } else { 'U' };
        let [forward, backward] = if step > 0 {
            ["Less", "Greater"]
        } else {
            ["Greater", "Less"]
        };
        let format_comparisons =
            |suffix| [forward, backward].map(|side| format!("{sign}{side}Than{suffix}"));
        let end = format_integer(ty, start.wrapping_add(step * trip_count));
        let (comparison, bound) = match self.random.next_below(6) {
            0 if trip_count > 0 => (["INotEqual"; 2].map(String::from), end),
            1 => (format_comparisons("Equal"), end),
            2 | 3 => {
                let source = self.generate_value(ty, 0);
                let op = if step > 0 { "IAdd" } else { "ISub" };
                let span = self.define_value(
                    ty,
                    format!("BitwiseAnd {source}, {}", format_integer(ty, 3)),
                );
                (
                    format_comparisons(""),
                    self.define_value(ty, format!("{op} {}, {span}", format_integer(ty, start))),
                )
            }
            _ => (format_comparisons(""), end),
        };
        let variable = self.random.is_one_in(2).then(|| self.make_name('%'));
        if let Some(variable) = &variable {
            self.emit_line(format!("var {variable}: {ty}"));
            self.emit_line(format!("Store {variable}, {}", format_integer(ty, start)));
        }
        Counter {
            ty,
            start,
            step,
            comparison,
            bound,
            variable,
        }
    }

    /// A conditional branch without a merge.
    fn format_exit_test(
        &mut self,
        counter: &Counter,
        count: &str,
        body_label: &str,
        exit_label: &str,
    ) -> String {
        let mut condition = match self.random.is_one_in(4) {
            false => self.define_value(
                BOOL,
                format!("{} {count}, {}", counter.comparison[0], counter.bound),
            ),
            true => self.define_value(
                BOOL,
                format!("{} {}, {count}", counter.comparison[1], counter.bound),
            ),
        };
        if self.random.is_one_in(8) {
            let other = self.generate_condition();
            condition = self.define_value(BOOL, format!("LogicalAnd {condition}, {other}"));
        }
        match self.random.is_one_in(4) {
            false => format!("BranchConditional {condition}, {body_label}, {exit_label}"),
            true => {
                format!(
                    "BranchConditional {}, {exit_label}, {body_label}",
                    self.define_value(BOOL, format!("LogicalNot {condition}"))
                )
            }
        }
    }

    /// Begins the header block, and returns its phis, of which the counter's is the last, and the
    /// counter's value.
    fn emit_header(&mut self, label: &str, counter: &Counter) -> (Vec<HeaderPhi>, String) {
        let types: Vec<Ty> = (0..self.random.next_below(3))
            .map(|_| self.pick_type())
            .collect();
        let mut initial: Vec<(Ty, String)> = types
            .into_iter()
            .map(|ty| (ty, self.generate_value(ty, 0)))
            .collect();
        initial.extend(
            counter
                .variable
                .is_none()
                .then(|| (counter.ty, format_integer(counter.ty, counter.start))),
        );
        let preheader = self.block.clone().expect("a loop is reachable");
        self.end_block(format!("Branch {label}"));
        self.begin_block(label.to_string());
        let mut phis = Vec::new();
        for (ty, value) in initial {
            let name = self.make_name('%');
            self.values.push(AvailableValue {
                name: name.clone(),
                ty,
                expression: None,
            });
            phis.push(HeaderPhi {
                line: self.lines.len(),
                name,
                ty,
                initial: format!("{value} {preheader}"),
            });
            self.emit_line("");
        }
        let count = match &counter.variable {
            Some(variable) => self.define_value(counter.ty, format!("Load {variable}")),
            None => phis[phis.len() - 1].name.clone(),
        };
        (phis, count)
    }

    /// Completes the phis from the current block, and returns the counter's next value.
    fn emit_increment(
        &mut self,
        counter: &Counter,
        count: &str,
        phis: &[HeaderPhi],
        is_reachable: bool,
    ) -> String {
        let next = match (is_reachable, self.random.is_one_in(4)) {
            (false, _) => format_integer(counter.ty, 0),
            (_, false) => self.define_value(
                counter.ty,
                format!("IAdd {count}, {}", format_integer(counter.ty, counter.step)),
            ),
            (_, true) => self.define_value(
                counter.ty,
                format!(
                    "ISub {count}, {}",
                    format_integer(counter.ty, -counter.step)
                ),
            ),
        };
        if let Some(variable) = &counter.variable {
            self.emit_line(format!("Store {variable}, {next}"));
        }
        for HeaderPhi {
            line,
            name,
            ty,
            initial,
        } in phis
        {
            let value = match is_reachable {
                _ if name == count => next.clone(),
                true => self.generate_value(*ty, 1),
                false => self.generate_constant(*ty),
            };
            let from = self.block.as_ref().expect("the back edge leaves a block");
            self.lines[*line] = format!("  {name}: {ty} = Phi {initial}, {value} {from}");
        }
        next
    }

    pub(super) fn emit_loop(&mut self, outer: Exits) {
        use Shape::*;
        let shape = self.random.pick_element(&[
            InHeader,
            InHeader,
            AfterHeader,
            AfterHeader,
            InSelection,
            AtBackEdge,
            OneBlock,
        ]);
        let trip_count = self.random.next_below(5);
        let counter = self.generate_counter(trip_count as i32);
        let header = self.make_name('^');
        let body = self.make_name('^');
        let merge = self.add_target(1);
        let continue_target = self.add_target(1);
        let (phis, count) = self.emit_header(&header, &counter);
        let hint = self
            .random
            .pick_element(&["", "", "", " Unroll", " Unroll", " DontUnroll"]);
        let continue_label = if shape == OneBlock {
            &header
        } else {
            &self.targets[continue_target].label
        };
        let merge_operands = format!(
            "merge {} continue {continue_label}{hint}",
            self.targets[merge].label
        );
        let iteration_count = self.iteration_count;
        self.iteration_count *= trip_count.max(3) + 1;
        if shape == OneBlock {
            let pointer = self.pick_destination();
            self.emit_store(&pointer);
        } else {
            self.enter_body(shape, (&counter, &count), &body, merge, &merge_operands);
        }
        let scope = self.get_scope();
        let mut is_reachable = true;
        if shape != OneBlock {
            let exits = Exits {
                loop_merge: Some(merge),
                loop_continue: Some(continue_target),
                switch_merge: None,
                ..outer
            };
            self.emit_statements(4, exits);
            self.emit_random_exit(12, exits);
            self.branch_to(continue_target);
            self.restore_scope(scope);
            is_reachable = self.begin_target(continue_target);
            if is_reachable && self.random.is_one_in(4) {
                self.emit_statements(
                    2,
                    Exits {
                        may_return: false,
                        nesting: outer.nesting,
                        is_in_switch: outer.is_in_switch,
                        ..Exits::of_function()
                    },
                );
            }
        }
        let next = self.emit_increment(&counter, &count, &phis, is_reachable);
        let jump = if is_reachable && matches!(shape, AtBackEdge | OneBlock) {
            let exit_label = self.add_edge(merge);
            self.format_exit_test(&counter, &next, &header, &exit_label)
        } else {
            format!("Branch {header}")
        };
        self.end_block(if shape == OneBlock {
            format!("{jump} {merge_operands}")
        } else {
            jump
        });
        self.restore_scope(scope);
        self.iteration_count = iteration_count;
        self.begin_merge_block(merge);
    }

    /// Ends the header and begins the body. The values that are available then dominate the merge
    /// block too.
    fn enter_body(
        &mut self,
        shape: Shape,
        (counter, count): (&Counter, &str),
        body: &str,
        merge: usize,
        merge_operands: &str,
    ) {
        if matches!(shape, Shape::AfterHeader | Shape::InSelection) {
            let next = self.make_name('^');
            self.end_block(format!("Branch {next} {merge_operands}"));
            self.begin_block(next);
        }
        let jump = match shape {
            Shape::InHeader | Shape::AfterHeader => {
                let exit_label = self.add_edge(merge);
                self.format_exit_test(counter, count, body, &exit_label)
                    + " "
                    + if shape == Shape::InHeader {
                        merge_operands
                    } else {
                        ""
                    }
            }
            Shape::InSelection => {
                let arm = self.make_name('^');
                let jump = self.format_exit_test(counter, count, body, &arm);
                let scope = self.get_scope();
                self.end_block(format!("{jump} merge {body}"));
                self.begin_block(arm);
                let jump = format!("Branch {}", self.add_edge(merge));
                self.restore_scope(scope);
                jump
            }
            Shape::AtBackEdge | Shape::OneBlock => format!("Branch {body} {merge_operands}"),
        };
        self.end_block(jump);
        self.begin_block(body.to_string());
    }
}
