//! Finds the float operations that no inexact rewrite may change.
//!
//! An `Invariant` output must get the same bits in every shader that computes it in the same way, so
//! its whole backward slice is protected: through operands, memory, calls and control dependence. A
//! test for NaN or infinity protects its data dependences.

use super::CallGraph;
use crate::effects::Effects;
use crate::ir::{
    Annotated, Block, Flags, Func, Globals, Inspect, Instr, Modes, Module, Table, Type, Var, View,
};
use crate::semantics::Semantics;
use shadewright_ops::{Class, Decoration, ExecutionMode, Kind, Op, Props};

pub(crate) const FLOAT_CONTROLS: [ExecutionMode; 6] = [
    ExecutionMode::DenormPreserve,
    ExecutionMode::DenormFlushToZero,
    ExecutionMode::SignedZeroInfNanPreserve,
    ExecutionMode::RoundingModeRTE,
    ExecutionMode::RoundingModeRTZ,
    ExecutionMode::FPFastMathDefault,
];

/// Memory that belongs to one variable, and whose pointers only pass through derefs, copies and calls.
const TRACKED_MODES: Modes = Modes::FUNCTION.union(Modes::PRIVATE).union(Modes::OUTPUT);

/// An instruction of any function.
type ModuleInstr = (Func, Instr);

/// Sets [`Flags::EXACT`] wherever the module requires it. The module must be valid.
pub(crate) fn protect_floats(module: &mut Module) {
    if module.globals.protects_all_floats
        || module.get_header().has_any_mode(&FLOAT_CONTROLS)
        || module.get_header().has_unknown_mode()
    {
        return module.protect_all_floats();
    }
    let mut protected = find_invariant_output_slice(module);
    protected.extend(find_special_value_test_slice(module));
    let Module {
        globals, bodies, ..
    } = module;
    for (func, instr) in protected {
        let body = &mut bodies[globals.get_body_index(func)];
        if !body.flags(instr).contains(Flags::EXACT) {
            body.get_data_mut(instr).flags |= Flags::EXACT;
            body.cache.invalidate(Effects::ATTRIBUTES);
        }
    }
    for data in bodies.iter_mut().flat_map(|body| &mut body.instrs) {
        if data.flags.contains(Flags::NO_CONTRACTION) || globals.has_decorations(data.annotations) {
            data.flags |= Flags::EXACT;
        }
    }
}

impl Module {
    /// Protects every float operation from inexact rewrites, as `--exact-floats` does. That includes
    /// the operations that passes build later.
    pub fn protect_all_floats(&mut self) {
        self.globals.protects_all_floats = true;
        for body in &mut self.bodies {
            body.instrs
                .iter_mut()
                .for_each(|data| data.flags |= Flags::EXACT);
            body.cache.invalidate(Effects::ATTRIBUTES);
        }
    }
}

fn find_invariant_output_slice(module: &Module) -> Vec<ModuleInstr> {
    if !module.annotated.contains(Annotated::INVARIANT) {
        return Vec::new();
    }
    let mut slice = BackwardSlice::new(module, Dependences::DataAndControl);
    for var in module
        .iter_variables()
        .filter(|&var| module.get_mode(var) == Modes::OUTPUT)
    {
        let dependency = if module.is_decorated(var, Decoration::Invariant) {
            Dependency::Writes
        } else {
            Dependency::InvariantMemberWrites
        };
        for (func, deref) in slice.variable_derefs.get_or_default(var) {
            slice.enqueue(func, dependency(deref));
        }
    }
    // Lowered outputs and registers are not traced, so all of them are in the slice.
    for func in module.iter_functions() {
        let body = module.get_body(func);
        if body.may_contain_op(Op::StoreOutput) || body.may_contain_op(Op::Register) {
            for instr in body.iter_all_instrs() {
                if body.get_op(instr) == Op::StoreOutput || body.def_is_register(instr) {
                    slice.enqueue(func, Dependency::Instr(instr));
                }
            }
        }
    }
    slice.run_to_fixed_point()
}

fn find_special_value_test_slice(module: &Module) -> Vec<ModuleInstr> {
    let mut slice = None;
    for func in module.iter_functions() {
        let ir = module.get_view(func);
        for test in ir
            .iter_all_instrs()
            .filter(|&instr| ir.is_special_value_test(instr))
        {
            slice
                .get_or_insert_with(|| BackwardSlice::new(module, Dependences::Data))
                .enqueue(func, Dependency::Instr(test));
        }
    }
    slice
        .map(BackwardSlice::run_to_fixed_point)
        .unwrap_or_default()
}

/// The kinds of dependence that a slice includes.
#[derive(Clone, Copy, PartialEq)]
enum Dependences {
    Data,
    DataAndControl,
}

/// Something in one function that the slice depends on.
#[derive(Clone, Copy)]
enum Dependency {
    /// The result or the effect of the instruction.
    Instr(Instr),
    /// The memory that this pointer addresses, including writes through its aliases.
    Memory(Instr),
    /// The writes through this pointer and the pointers derived from it.
    Writes(Instr),
    /// As `Writes`, but only for members that are decorated `Invariant`.
    InvariantMemberWrites(Instr),
    /// Whether the block executes.
    Block(Block),
    /// The path through the construct with this header.
    Construct(Block),
    /// Whether the function executes, and where it returns.
    Function,
    /// The function's return value.
    ReturnValue,
}

/// The dependencies in one function that were enqueued, as one bit for each kind.
#[derive(Clone, Default)]
struct VisitedSet {
    instrs: Table<Instr, u8>,
    blocks: Table<Block, u8>,
}

struct BackwardSlice<'a> {
    module: &'a Module,
    dependences: Dependences,
    call_graph: CallGraph,
    variable_derefs: Table<Var, Vec<ModuleInstr>>,
    /// Writes to memory that is not tracked. Any of them can reach any read of such memory.
    untracked_writes: Vec<ModuleInstr>,
    has_invariant_member: Table<Type, bool>,
    visited: Vec<VisitedSet>,
    worklist: Vec<(Func, Dependency)>,
    instrs: Vec<ModuleInstr>,
}

impl<'a> BackwardSlice<'a> {
    fn new(module: &'a Module, dependences: Dependences) -> Self {
        let mut slice = Self {
            module,
            dependences,
            call_graph: CallGraph::from_module(module),
            variable_derefs: Table::default(),
            untracked_writes: Vec::new(),
            has_invariant_member: find_types_with_invariant_members(module),
            visited: vec![VisitedSet::default(); module.bodies.len()],
            worklist: Vec::new(),
            instrs: Vec::new(),
        };
        for func in module.iter_functions() {
            let ir = module.get_view(func);
            for (var, deref) in ir.iter_variable_derefs() {
                slice.variable_derefs.entry(var).push((func, deref));
            }
            let writes = ir
                .iter_all_instrs()
                .filter(|&instr| is_untracked_write(ir, instr));
            slice
                .untracked_writes
                .extend(writes.map(|write| (func, write)));
        }
        slice
    }

    fn run_to_fixed_point(mut self) -> Vec<ModuleInstr> {
        while let Some((func, dependency)) = self.worklist.pop() {
            self.visit_dependency(self.module.get_view(func), dependency);
        }
        self.instrs
    }

    fn enqueue(&mut self, func: Func, dependency: Dependency) {
        let body = self.module.get_body(func);
        let visited = &mut self.visited[self.module.get_body_index(func)];
        let (bits, bit) = match dependency {
            Dependency::Instr(instr) => (visited.instrs.entry(instr), 1),
            Dependency::Memory(pointer) => (visited.instrs.entry(pointer), 2),
            Dependency::Writes(pointer) => (visited.instrs.entry(pointer), 4),
            Dependency::InvariantMemberWrites(pointer) => (visited.instrs.entry(pointer), 8),
            Dependency::Block(block) => (visited.blocks.entry(block), 1),
            Dependency::Construct(header) => (visited.blocks.entry(header), 2),
            Dependency::Function => (visited.blocks.entry(body.get_entry_block()), 4),
            Dependency::ReturnValue => (visited.blocks.entry(body.get_entry_block()), 8),
        };
        if *bits & bit == 0 && !body.is_import() {
            *bits |= bit;
            self.worklist.push((func, dependency));
        }
    }

    fn enqueue_jumps(&mut self, ir: View<'_>, blocks: impl Iterator<Item = Block>) {
        for block in blocks {
            self.enqueue(ir.get_func(), Dependency::Instr(ir.get_jump(block)));
        }
    }

    /// Enqueues the argument that each call passes for `parameter`.
    fn enqueue_arguments(
        &mut self,
        ir: View<'_>,
        parameter: Instr,
        dependency: fn(Instr) -> Dependency,
    ) {
        let position = 1 + ir
            .iter_params()
            .take_while(|&other| other != parameter)
            .count();
        for edge in self.call_graph.get_incoming_edges(ir.get_func()).to_vec() {
            let caller = self.module.get_body(edge.caller);
            if caller.get_op(edge.instr) == Op::FunctionCall
                && let Some(argument) = caller.get_operands(edge.instr)[position].as_instr()
            {
                self.enqueue(edge.caller, dependency(argument));
            }
        }
    }

    fn enqueue_untracked_writes(&mut self) {
        for (func, write) in std::mem::take(&mut self.untracked_writes) {
            self.enqueue(func, Dependency::Instr(write));
        }
    }

    fn enqueue_construct(&mut self, func: Func, header: Option<Block>) {
        self.enqueue(
            func,
            header.map_or(Dependency::Function, Dependency::Construct),
        );
    }

    fn visit_dependency(&mut self, ir: View<'_>, dependency: Dependency) {
        let func = ir.get_func();
        match dependency {
            Dependency::Instr(instr) => self.visit_instr(ir, instr),
            Dependency::Memory(pointer) => self.visit_memory(ir, pointer),
            Dependency::Writes(pointer) => self.visit_writes(ir, pointer, |_| Dependency::Writes),
            Dependency::InvariantMemberWrites(pointer) => self.visit_invariant_members(ir, pointer),
            Dependency::Block(block) if ir.is_loop_header(block) => {
                self.enqueue_construct(func, Some(block));
            }
            Dependency::Block(block) => {
                self.enqueue_construct(func, ir.block_index().get_enclosing_construct(block));
            }
            Dependency::Construct(header) => {
                let merge = ir.get_merge(header);
                let exits = merge
                    .get_merge_block()
                    .into_iter()
                    .chain(merge.get_continue_target());
                self.enqueue_jumps(
                    ir,
                    exits
                        .flat_map(|exit| ir.body.iter_incoming(exit))
                        .chain([header]),
                );
                self.enqueue_construct(func, ir.block_index().get_enclosing_construct(header));
            }
            Dependency::ReturnValue => {
                let is_return = |&block: &Block| ir.get_op(ir.get_jump(block)) == Op::ReturnValue;
                self.enqueue_jumps(ir, ir.iter_all_blocks().filter(is_return));
            }
            Dependency::Function => {
                for exit in ir
                    .iter_all_blocks()
                    .filter(|&block| ir.iter_outgoing(block).next().is_none())
                {
                    self.enqueue(func, Dependency::Block(exit));
                }
                for edge in self.call_graph.get_incoming_edges(func).to_vec() {
                    let block = self.module.get_body(edge.caller).block_of(edge.instr);
                    self.enqueue(edge.caller, Dependency::Block(block));
                }
            }
        }
    }

    fn visit_instr(&mut self, ir: View<'_>, instr: Instr) {
        let func = ir.get_func();
        let op = ir.get_op(instr);
        let includes_control = self.dependences == Dependences::DataAndControl;
        self.instrs.push((func, instr));
        if includes_control {
            self.enqueue(func, Dependency::Block(ir.block_of(instr)));
        }
        if let Some(callee) = get_callee(ir, instr) {
            // An argument is added to the slice only when the callee's corresponding parameter is.
            self.enqueue(callee, Dependency::ReturnValue);
            if !self.module.get_body(callee).is_import() {
                return;
            }
        }
        for def in ir.iter_args(instr).filter_map(|arg| arg.as_instr()) {
            self.enqueue(func, Dependency::Instr(def));
            if op.get_props().contains(Props::READS) && !ir.get_modes(def).is_empty() {
                self.enqueue(func, Dependency::Memory(def));
            }
        }
        match op {
            Op::Phi if includes_control => {
                self.enqueue_jumps(
                    ir,
                    ir.iter_phi_sources(instr)
                        .map(|(predecessor, _)| predecessor),
                );
            }
            Op::FunctionParameter => self.enqueue_arguments(ir, instr, Dependency::Instr),
            Op::ImageRead | Op::ImageSparseRead => self.enqueue_untracked_writes(),
            _ => {}
        }
    }

    /// Traces `pointer` to its root, and enqueues the writes through every pointer derived from
    /// that root.
    fn visit_memory(&mut self, ir: View<'_>, pointer: Instr) {
        if !(TRACKED_MODES | Modes::READ_ONLY).contains(ir.get_modes(pointer)) {
            return self.enqueue_untracked_writes();
        }
        self.enqueue(ir.get_func(), Dependency::Writes(pointer));
        match ir.get_op(pointer) {
            Op::FunctionParameter => self.enqueue_arguments(ir, pointer, Dependency::Memory),
            Op::DerefVar => {
                let var = ir
                    .get_root_variable(pointer)
                    .expect("a DerefVar names a variable");
                // `take` empties the list, so the derefs of `var` are enqueued only once.
                for (func, deref) in std::mem::take(self.variable_derefs.entry(var)) {
                    self.enqueue(func, Dependency::Writes(deref));
                }
            }
            _ => {
                let parents = ir
                    .iter_args(pointer)
                    .filter(|&arg| !ir.get_modes(arg).is_empty());
                for parent in parents.filter_map(|parent| parent.as_instr()) {
                    self.enqueue(ir.get_func(), Dependency::Memory(parent));
                }
            }
        }
    }

    fn visit_invariant_members(&mut self, ir: View<'_>, pointer: Instr) {
        let Some(pointee) = ir
            .get_pointee_type(pointer)
            .filter(|&ty| self.has_invariant_member.get_or_default(ty))
        else {
            return;
        };
        self.visit_writes(ir, pointer, |user| {
            let member = (ir.get_op(user) == Op::DerefStruct).then(|| ir.get_literal(user, 1));
            match ir
                .globals
                .get_decoration_operands(pointee, member, Decoration::Invariant)
            {
                Some(_) => Dependency::Writes,
                None => Dependency::InvariantMemberWrites,
            }
        });
    }

    /// `get_derived_dependency` maps a user of `pointer` to the kind of dependency for the pointer that it derives.
    fn visit_writes(
        &mut self,
        ir: View<'_>,
        pointer: Instr,
        get_derived_dependency: impl Fn(Instr) -> fn(Instr) -> Dependency,
    ) {
        for pointer_use in ir.iter_uses(pointer) {
            let user = pointer_use.user;
            let op = ir.get_op(user);
            if let Some(callee) = get_callee(ir, user) {
                if let Some(parameter) = self
                    .module
                    .get_body(callee)
                    .iter_params()
                    .nth(pointer_use.position - 1)
                {
                    self.enqueue(callee, get_derived_dependency(user)(parameter));
                }
            } else if !ir.get_modes(user).is_empty() {
                self.enqueue(ir.get_func(), get_derived_dependency(user)(user));
            } else if op.get_props().contains(Props::WRITES)
                && (op, pointer_use.position) != (Op::CopyMemory, 1)
            {
                self.enqueue(ir.get_func(), Dependency::Instr(user));
            }
        }
    }
}

fn get_callee(ir: View<'_>, instr: Instr) -> Option<Func> {
    if ir.get_op(instr).get_kind() == Kind::Call {
        ir.get_operands(instr)[0].as_func()
    } else {
        None
    }
}

fn is_untracked_write(ir: View<'_>, instr: Instr) -> bool {
    match ir.get_op(instr) {
        Op::Store | Op::CopyMemory => !TRACKED_MODES.contains(ir.get_modes(ir.get_arg(instr, 0))),
        op => op.get_kind() != Kind::Call && op.get_props().contains(Props::WRITES),
    }
}

fn find_types_with_invariant_members(globals: &Globals) -> Table<Type, bool> {
    let mut result = Table::with_value(globals.get_decl_count(), false);
    let decls = globals
        .iter_decls()
        .filter(|&decl| globals.get_op(decl).get_class() == Class::Type);
    for ty in decls.map(|decl| Type(decl.0)) {
        let mut annotations = globals.iter_annotations(globals.get_annotations(ty));
        let mut members = globals
            .get_operands(ty)
            .iter()
            .filter_map(|operand| operand.as_type());
        result[ty] = annotations
            .any(|annotation| annotation.get_decoration() == Some(Decoration::Invariant))
            || members.any(|member| result[member]);
    }
    result
}
