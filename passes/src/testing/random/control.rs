//! Statements, selections and jumps.

use super::program::{AvailableValue, Generator, MAX_EXECUTION_COUNT, Stage};
use super::rng::RngExt;
use super::types::*;
use super::values::format_integer;

const MAX_NESTING: usize = 4;

/// A block that has not been emitted yet, with the phi sources of its incoming edges so far.
pub(super) struct Target {
    pub label: String,
    types: Vec<Ty>,
    edges: Vec<(String, Vec<String>)>,
}

/// The jumps that structured control flow allows at the insertion point. Each `usize` field but
/// `nesting` indexes `Generator::targets`.
#[derive(Clone, Copy)]
pub(super) struct Exits {
    pub loop_merge: Option<usize>,
    pub loop_continue: Option<usize>,
    pub switch_merge: Option<usize>,
    pub may_return: bool,
    pub nesting: usize,
    /// Whether the position is in a case of a switch, at any depth.
    pub is_in_switch: bool,
}

impl Exits {
    pub fn of_function() -> Exits {
        Exits {
            loop_merge: None,
            loop_continue: None,
            switch_merge: None,
            may_return: true,
            nesting: 0,
            is_in_switch: false,
        }
    }

    fn list_targets(self) -> Vec<usize> {
        [self.loop_merge, self.loop_continue, self.switch_merge]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl Generator {
    pub(super) fn begin_block(&mut self, label: String) {
        self.lines.push(format!("{label}:"));
        self.block = Some(label);
    }

    pub(super) fn end_block(&mut self, jump: String) {
        self.emit_line(jump);
        self.block = None;
    }

    pub(super) fn add_target(&mut self, max_phi_count: usize) -> usize {
        let phi_count = self.random.next_below(max_phi_count + 1);
        let types = (0..phi_count)
            .map(|_| {
                if self.random.is_one_in(4) {
                    BOOL
                } else {
                    self.pick_type()
                }
            })
            .collect();
        let label = self.make_name('^');
        self.targets.push(Target {
            label,
            types,
            edges: Vec::new(),
        });
        self.targets.len() - 1
    }

    /// Computes the phi sources of `target` for the current block, and returns its label.
    pub(super) fn add_edge(&mut self, target: usize) -> String {
        let types = self.targets[target].types.clone();
        let depth = self.random.next_below(2);
        let sources = types
            .into_iter()
            .map(|ty| self.generate_value(ty, depth))
            .collect();
        self.targets[target]
            .edges
            .push((self.block.clone().expect("an edge leaves a block"), sources));
        self.targets[target].label.clone()
    }

    /// Branches to `target`, if the insertion point is reachable.
    pub(super) fn branch_to(&mut self, target: usize) {
        if self.block.is_some() {
            let label = self.add_edge(target);
            self.end_block(format!("Branch {label}"));
        }
    }

    /// Starts a target's block, and returns whether it has a predecessor.
    pub(super) fn begin_target(&mut self, target: usize) -> bool {
        self.begin_block(self.targets[target].label.clone());
        let edges = std::mem::take(&mut self.targets[target].edges);
        if edges.is_empty() {
            return false;
        }
        for (position, ty) in self.targets[target].types.clone().into_iter().enumerate() {
            let sources: Vec<String> = edges
                .iter()
                .map(|(from, values)| format!("{} {from}", values[position]))
                .collect();
            let name = self.make_name('%');
            self.emit_line(format!("{name}: {ty} = Phi {}", sources.join(", ")));
            self.values.push(AvailableValue {
                name,
                ty,
                expression: None,
            });
        }
        true
    }

    pub(super) fn begin_merge_block(&mut self, target: usize) {
        let previous_value_count = self.values.len();
        if !self.begin_target(target) {
            return self.end_block("Unreachable".to_string());
        }
        for AvailableValue { name, ty, .. } in self.values.split_at(previous_value_count).1.to_vec()
        {
            if self.random.is_one_in(2) {
                self.store_result(name, ty);
            }
        }
    }

    pub(super) fn emit_statements(&mut self, max_count: usize, exits: Exits) {
        for _ in 0..self.random.next_below(max_count + 1) {
            if self.block.is_some() && self.remaining_statement_count > 0 {
                self.emit_statement(Exits {
                    nesting: exits.nesting + 1,
                    ..exits
                });
            }
        }
    }

    pub(super) fn emit_statement(&mut self, exits: Exits) {
        self.remaining_statement_count = self.remaining_statement_count.saturating_sub(1);
        self.execution_count += self.iteration_count;
        if self.stage == Stage::Workgroup && self.random.is_one_in(4) {
            return self.emit_workgroup_statement(exits);
        }
        let may_nest = exits.nesting < MAX_NESTING;
        match self.random.next_below(24) {
            0..=4 if may_nest => self.emit_selection(exits),
            5 | 6 if may_nest => self.emit_switch(exits),
            7..=9
                if may_nest
                    && self.execution_count + 16 * self.iteration_count < MAX_EXECUTION_COUNT =>
            {
                self.emit_loop(exits)
            }
            10..=13 if !self.functions.is_empty() => self.emit_call(),
            14 | 15 if let Some(target) = self.pick_recent(&exits.list_targets()) => {
                self.emit_conditional_exit(target)
            }
            16 => self.emit_synchronization(),
            19 => self.copy_elements(),
            17 | 18 => {
                let ty = self.pick_type();
                let value = self.generate_value(ty, 3);
                self.store_result(value, ty);
            }
            _ => {
                let pointer = self.pick_destination();
                self.emit_store(&pointer);
            }
        }
    }

    pub(super) fn generate_condition(&mut self) -> String {
        let depth = self.random.pick_element(&[0, 1, 1, 2, 2]);
        self.generate_value(BOOL, depth)
    }

    /// A conditional break or continue, which needs no merge.
    fn emit_conditional_exit(&mut self, target: usize) {
        let condition = self.generate_condition();
        let next = self.make_name('^');
        let mut labels = [self.add_edge(target), next.clone()];
        labels.rotate_left(self.random.next_below(2));
        self.end_block(format!(
            "BranchConditional {condition}, {}",
            labels.join(", ")
        ));
        self.begin_block(next);
    }

    pub(super) fn emit_return(&mut self) {
        self.workgroup.has_return = true;
        let jump = self.returns.map_or("Return".to_string(), |ty| {
            format!("ReturnValue {}", self.generate_value(ty, 1))
        });
        self.end_block(jump);
    }

    /// With probability `1 / times`, ends the block in a break, a continue, a return or a discard.
    pub(super) fn emit_random_exit(&mut self, denominator: usize, exits: Exits) {
        // In a continue construct, even an unreachable block must lead to the back edge.
        if self.block.is_none() || !exits.may_return || !self.random.is_one_in(denominator) {
            return;
        }
        match self.pick_recent(&exits.list_targets()) {
            Some(target) if !self.random.is_one_in(3) => self.branch_to(target),
            _ if self.stage == Stage::Fragment && self.random.is_one_in(5) => {
                self.end_block("Kill".to_string())
            }
            _ => self.emit_return(),
        }
    }

    fn emit_selection(&mut self, exits: Exits) {
        let condition = self.generate_condition();
        let merge = self.add_target(2);
        let common_destination = self.random.is_one_in(5).then(|| self.pick_destination());
        let arms: Vec<String> = (0..1 + self.random.next_below(2))
            .map(|_| self.make_name('^'))
            .collect();
        let mut labels = [
            arms[0].clone(),
            arms.get(1).cloned().unwrap_or_else(|| self.add_edge(merge)),
        ];
        labels.rotate_left(self.random.is_one_in(4).into());
        let hint = self
            .random
            .pick_element(&["", "", "", "", "", "", " Flatten", " DontFlatten"]);
        self.end_block(format!(
            "BranchConditional {condition}, {} merge {}{hint}",
            labels.join(", "),
            self.targets[merge].label
        ));
        let scope = self.get_scope();
        for arm in arms {
            self.begin_block(arm);
            self.emit_statements(2, exits);
            if self.block.is_some()
                && let Some(pointer) = &common_destination
            {
                self.emit_store(pointer);
            }
            self.emit_random_exit(5, exits);
            self.branch_to(merge);
            self.restore_scope(scope);
        }
        self.begin_merge_block(merge);
    }

    fn emit_switch(&mut self, exits: Exits) {
        let selector = if self.random.is_one_in(2) {
            self.generate_value(INT, 1)
        } else {
            self.generate_index(4)
        };
        let ty = self
            .values
            .iter()
            .rfind(|available| available.name == selector)
            .map_or(INT, |available| available.ty);
        let merge = self.add_target(2);
        let cases: Vec<usize> = (0..1 + self.random.next_below(4))
            .map(|_| self.add_target(1))
            .collect();
        let default = cases
            .get(self.random.next_below(cases.len() + 1))
            .copied()
            .unwrap_or(merge);
        let mut jump = format!("Switch {selector}, {}", self.add_edge(default));
        let mut value = self.random.pick_element(&[-1, 0, 0, 1]);
        for &case in cases.iter().filter(|&&case| case != default) {
            let label = self.add_edge(case);
            for _ in 0..self.random.pick_element(&[1, 1, 1, 2]) {
                jump += &format!(", {} {label}", format_integer(ty, value));
                value += 1;
            }
        }
        self.end_block(format!("{jump} merge {}", self.targets[merge].label));
        let scope = self.get_scope();
        let exits = Exits {
            switch_merge: Some(merge),
            is_in_switch: true,
            ..exits
        };
        for (position, &case) in cases.iter().enumerate() {
            self.begin_target(case);
            self.emit_statements(2, exits);
            self.emit_random_exit(8, exits);
            match cases.get(position + 1) {
                Some(&next_case) if self.random.is_one_in(3) => self.branch_to(next_case),
                _ => self.branch_to(merge),
            }
            self.restore_scope(scope);
        }
        self.begin_merge_block(merge);
    }
}
