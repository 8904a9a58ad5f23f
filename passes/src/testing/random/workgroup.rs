//! Communication between the invocations of a workgroup, without data races.
//!
//! Ordinary statements access only the invocation's own element of each buffer and shared variable.
//! The variables that several invocations access are used only here, each under one protocol.

use super::control::Exits;
use super::memory::Pointer;
use super::program::Generator;
use super::rng::RngExt;
use super::types::*;

/// Two subgroups of the smallest size that `--verify` uses. A power of two.
pub(super) const INVOCATION_COUNT: u32 = 8;
/// The rows of `@serial`, each of which belongs to one serializing loop.
const MAX_SERIALIZING_LOOP_COUNT: u32 = 3;

pub(super) const CAPABILITIES: &str = "\
Capability Shader
Capability GroupNonUniform
Capability GroupNonUniformVote
Capability GroupNonUniformArithmetic
Capability GroupNonUniformBallot
Capability GroupNonUniformShuffle
Capability GroupNonUniformClustered
Capability GroupNonUniformQuad
";

// Scope 2 is Workgroup and 3 is Subgroup. Semantics 328 is AcquireRelease on buffers and shared memory.
const WORKGROUP_BARRIER: &str = "ControlBarrier 2u, 2u, 328u";
const SUBGROUP_BARRIER: &str = "ControlBarrier 3u, 3u, 328u";
const MEMORY_BARRIER: &str = "MemoryBarrier 2u, 328u";

pub(super) struct WorkgroupState {
    /// A lock makes the control flow depend on the schedule, so verification can compare fewer
    /// results.
    has_locks: bool,
    /// The variables with one element for each invocation. `ty` is the element type.
    per_invocation_variables: Vec<Pointer>,
    serializing_loop_count: u32,
    is_in_main: bool,
    /// Whether the current function already contains a return, after which control flow is not
    /// uniform.
    pub has_return: bool,
}

impl WorkgroupState {
    pub fn new(has_locks: bool) -> Self {
        WorkgroupState {
            has_locks,
            per_invocation_variables: Vec::new(),
            serializing_loop_count: 0,
            is_in_main: false,
            has_return: false,
        }
    }
}

impl Generator {
    /// Declares `variable` as an array with one `variable.ty` for each invocation.
    pub(super) fn declare_per_invocation(&mut self, variable: Pointer, decorations: &str) {
        let Pointer {
            name, class, ty, ..
        } = &variable;
        let mut variable_type = format!("array<{ty}, {INVOCATION_COUNT}>");
        if *class == "StorageBuffer" {
            self.lines
                .push(format!("{name}Array = {variable_type} [ArrayStride 64]"));
            self.lines.push(format!(
                "{name}Block = struct {{ {name}Array [Offset 0] }} [Block]"
            ));
            variable_type = format!("{name}Block");
        }
        self.lines
            .push(format!("var {name}: {class} {variable_type} {decorations}"));
        self.workgroup.per_invocation_variables.push(variable);
    }

    /// Returns the interface of the entry point.
    pub(super) fn declare_workgroup_globals(&mut self) -> &'static str {
        self.lines.push(format!(
            "var @subgroup: Input u32 [BuiltIn SubgroupId]
var @invocation: Input u32 [BuiltIn SubgroupLocalInvocationId]
@Totals = struct {{ u32 [Offset 0], u32 [Offset 4] }} [Block]
var @totals: StorageBuffer @Totals [DescriptorSet 0, Binding 4, Restrict, Coherent]
var @lock: Workgroup u32
var @exchange: Workgroup array<u32, {INVOCATION_COUNT}>
@SerialRow = array<u32, {INVOCATION_COUNT}>
var @serial: Workgroup array<@SerialRow, {MAX_SERIALIZING_LOOP_COUNT}>"
        ));
        "@index, @subgroup, @invocation"
    }

    /// Defines `%index` and the pointers to the invocation's elements.
    pub(super) fn begin_workgroup_function(&mut self, is_main: bool) {
        self.workgroup.is_in_main = is_main;
        self.workgroup.has_return = false;
        self.emit_line("%index = Load @index");
        for variable in self.workgroup.per_invocation_variables.clone() {
            let array = match variable.class {
                "StorageBuffer" => self.emit_temporary(format!("DerefStruct {}, 0", variable.name)),
                _ => variable.name.clone(),
            };
            let name = variable.name.replace('@', "%");
            self.emit_line(format!("{name} = DerefArray {array}, %index"));
            self.pointers.push(Pointer {
                name,
                is_variable: false,
                ..variable
            });
        }
        if is_main {
            self.emit_line("AtomicStore @lock, 2u, 0u, 0u");
            for row_index in 0..MAX_SERIALIZING_LOOP_COUNT {
                let element = self.emit_serial_pointer(row_index, "%index");
                self.emit_line(format!("Store {element}, 1u"));
            }
            self.emit_line(WORKGROUP_BARRIER);
        }
    }

    /// Emits an instruction that no other statement uses or repeats.
    fn emit_temporary(&mut self, expression: String) -> String {
        let name = self.make_name('%');
        self.emit_line(format!("{name} = {expression}"));
        name
    }

    fn emit_typed_temporary(&mut self, ty: Ty, expression: String) -> String {
        let name = self.make_name('%');
        self.emit_line(format!("{name}: {ty} = {expression}"));
        name
    }

    fn emit_serial_pointer(&mut self, row_index: u32, index: &str) -> String {
        let row = self.emit_temporary(format!("DerefArray @serial, {row_index}u"));
        self.emit_temporary(format!("DerefArray {row}, {index}"))
    }

    pub(super) fn emit_workgroup_statement(&mut self, exits: Exits) {
        let state = &self.workgroup;
        let is_uniform = state.is_in_main && exits.nesting == 0 && !state.has_return;
        // Two tangles of one subgroup can be in the same function or switch case at the same time.
        let is_single_tangle = state.is_in_main && !exits.is_in_switch;
        let has_free_row = state.serializing_loop_count < MAX_SERIALIZING_LOOP_COUNT;
        match self.random.next_below(8) {
            0 | 1 if is_uniform => self.emit_exchange(),
            2 | 3 if is_single_tangle && has_free_row => self.emit_serializing_loop(),
            4 | 5 if state.has_locks => self.emit_critical_section(),
            6 => {
                let value = self.generate_value(UINT, 1);
                let counter = self.emit_temporary("DerefStruct @totals, 1".to_string());
                self.emit_temporary(format!("AtomicIAdd {counter}, 1u, 0u, {value}"));
            }
            _ => {
                let ty = self.random.pick_element(&[INT, UINT, BOOL]);
                let expression = self.generate_subgroup_expression(ty, 1);
                let value = self.define_value(ty, expression);
                self.store_result(value, ty);
            }
        }
    }

    /// Emits an exchange: each invocation reads the value that another stored before a barrier.
    fn emit_exchange(&mut self) {
        let value = self.generate_value(UINT, 2);
        let destination = self.emit_temporary("DerefArray @exchange, %index".to_string());
        self.emit_line(format!("Store {destination}, {value}"));
        self.emit_line(WORKGROUP_BARRIER);
        let source_index = self.generate_index(INVOCATION_COUNT);
        let source = self.emit_temporary(format!("DerefArray @exchange, {source_index}"));
        let received = self.emit_temporary(format!("Load {source}"));
        self.emit_line(WORKGROUP_BARRIER);
        self.store_result(received, UINT);
    }

    /// Emits `for (;;) { if (condition) { body; break; } .. }`, with `break_count` such selections.
    fn emit_break_loop(
        &mut self,
        break_count: usize,
        mut emit_condition: impl FnMut(&mut Self, usize) -> String,
        mut emit_body: impl FnMut(&mut Self),
    ) {
        let [header, body, continue_target, merge] = [(); 4].map(|()| self.make_name('^'));
        let scope = self.get_scope();
        self.end_block(format!("Branch {header}"));
        self.begin_block(header.clone());
        self.end_block(format!(
            "Branch {body} merge {merge} continue {continue_target}"
        ));
        self.begin_block(body);
        for break_index in 0..break_count {
            let condition = emit_condition(self, break_index);
            let [break_block, next] = [(); 2].map(|()| self.make_name('^'));
            self.end_block(format!(
                "BranchConditional {condition}, {break_block}, {next} merge {next}"
            ));
            self.begin_block(break_block);
            emit_body(self);
            self.end_block(format!("Branch {merge}"));
            self.restore_scope(scope);
            self.begin_block(next);
        }
        self.end_block(format!("Branch {continue_target}"));
        self.begin_block(continue_target);
        self.end_block(format!("Branch {header}"));
        self.begin_block(merge);
    }

    /// A spin lock whose critical section and unlock are in a break block.
    fn emit_critical_section(&mut self) {
        let value = self.generate_value(UINT, 1);
        let emit_lock = |generator: &mut Self, _| {
            let previous = generator
                .emit_temporary("AtomicCompareExchange @lock, 2u, 0u, 0u, 1u, 0u".to_string());
            generator.emit_temporary(format!("IEqual {previous}, 0u"))
        };
        self.emit_break_loop(1, emit_lock, |generator| {
            generator.emit_line(MEMORY_BARRIER);
            let total = generator.emit_temporary("DerefStruct @totals, 0".to_string());
            let old = generator.emit_temporary(format!("Load {total}"));
            let sum = generator.emit_temporary(format!("IAdd {old}, {value}"));
            generator.emit_line(format!("Store {total}, {sum}"));
            generator.emit_line(MEMORY_BARRIER);
            generator.emit_temporary("AtomicExchange @lock, 2u, 0u, 0u".to_string());
        });
    }

    /// Emits a loop that one invocation exits in each iteration, through a block that updates
    /// shared memory.
    fn emit_serializing_loop(&mut self) {
        let row_index = self.workgroup.serializing_loop_count;
        self.workgroup.serializing_loop_count += 1;
        let subgroup = self.emit_temporary("Load @subgroup".to_string());
        let shared = self.emit_serial_pointer(row_index, &subgroup);
        let [is_elected, old] = [(); 2].map(|()| self.make_name('%'));
        let break_count = 1 + self.random.next_below(2);
        let takes_first_break = self.generate_condition();
        let emit_condition = |generator: &mut Self, break_index| {
            if break_index == 0 {
                generator.emit_line(SUBGROUP_BARRIER);
                generator.emit_line(format!("{old} = Load {shared}"));
                generator.emit_line(SUBGROUP_BARRIER);
                generator.emit_line(format!("{is_elected}: bool = GroupNonUniformElect 3u"));
            }
            if break_index + 1 == break_count {
                return is_elected.clone();
            }
            generator.emit_temporary(format!("LogicalAnd {is_elected}, {takes_first_break}"))
        };
        self.emit_break_loop(break_count, emit_condition, |generator| {
            generator.store_result(old.clone(), UINT);
            let increment = 1 + generator.random.next_below(4);
            let sum = generator.emit_temporary(format!("IAdd {old}, {increment}u"));
            generator.emit_line(format!("Store {shared}, {sum}"));
            if generator.random.is_one_in(2) {
                generator.emit_line(MEMORY_BARRIER);
            }
        });
    }

    /// `ty` is a scalar or a vector. The result is defined for any set of active invocations.
    pub(super) fn generate_subgroup_expression(&mut self, ty: Ty, depth: usize) -> String {
        let value = self.generate_value(ty, depth);
        let Ty::Vector(kind, _) = ty else {
            unreachable!("{ty} is not a scalar or a vector")
        };
        match (self.random.next_below(8), kind) {
            (0, _) if ty == BOOL => "GroupNonUniformElect 3u".to_string(),
            (1..=3, _) if ty == BOOL => {
                format!(
                    "GroupNonUniform{} 3u, {value}",
                    self.random.pick_element(&["All", "Any", "AllEqual"])
                )
            }
            (0 | 1, _) if ty == UINT => {
                let condition = self.generate_condition();
                let ballot = self.emit_ballot(&condition);
                let operation =
                    self.random
                        .pick_element(&["Reduce", "InclusiveScan", "ExclusiveScan"]);
                format!("GroupNonUniformBallotBitCount 3u, {operation}, {ballot}")
            }
            (0..=4, Kind::Int | Kind::Uint) => {
                let maximum = if kind == Kind::Int { "SMax" } else { "UMax" };
                let op = self.random.pick_element(&[
                    "IAdd",
                    "IAdd",
                    "IMul",
                    "SMin",
                    maximum,
                    "BitwiseAnd",
                    "BitwiseXor",
                ]);
                let operation = self.random.pick_element(&[
                    "Reduce",
                    "InclusiveScan",
                    "ExclusiveScan",
                    "ClusteredReduce",
                ]);
                let cluster_size = if operation == "ClusteredReduce" {
                    ", 2u"
                } else {
                    ""
                };
                format!("GroupNonUniform{op} 3u, {operation}, {value}{cluster_size}")
            }
            (5, _) => {
                let active = self.emit_ballot("true");
                let last_id = self.emit_typed_temporary(
                    UINT,
                    format!("GroupNonUniformBallotFindMSB 3u, {active}"),
                );
                let shuffled = self.emit_typed_temporary(
                    ty,
                    format!("GroupNonUniformShuffle 3u, {value}, {last_id}"),
                );
                format!("CopyObject {shuffled}")
            }
            (6, _) if ty.get_element_count() == 0 => self.generate_guarded_swap(ty, &value),
            _ => format!("GroupNonUniformBroadcastFirst 3u, {value}"),
        }
    }

    fn emit_ballot(&mut self, condition: &str) -> String {
        self.emit_typed_temporary(
            Ty::Vector(Kind::Uint, 4),
            format!("GroupNonUniformBallot 3u, {condition}"),
        )
    }

    /// Selects the `value` of the adjacent invocation if that is active, and otherwise its own.
    fn generate_guarded_swap(&mut self, ty: Ty, value: &str) -> String {
        let swap = match self.random.is_one_in(2) {
            true => format!("GroupNonUniformQuadSwap 3u, {value}, 0u"),
            false => format!("GroupNonUniformShuffleXor 3u, {value}, 1u"),
        };
        let swapped = self.emit_typed_temporary(ty, swap);
        let active = self.emit_ballot("true");
        let id = self.emit_temporary("Load @invocation".to_string());
        let adjacent_id = self.emit_temporary(format!("BitwiseXor {id}, 1u"));
        let is_active = self.emit_typed_temporary(
            BOOL,
            format!("GroupNonUniformBallotBitExtract 3u, {active}, {adjacent_id}"),
        );
        format!("Select {is_active}, {swapped}, {value}")
    }
}
