//! Finds what a module uses without declaring it, and uses that its stages or version do not allow.

use super::output_rules::find_broken_rule;
use crate::analysis::{CallGraph, collect_static_uses};
use crate::ir::{
    Decl, Func, Inspect, Instr, Modes, Module, Operand, Table, Type, TypeKind, Var, View,
};
use shadewright_ops::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, OpSet, OperandKind,
    Requirement, Scalar,
};
use std::collections::BTreeSet;
use std::fmt::Display;

/// Something that a module lacks.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Need {
    Capability(Capability),
    Extension(&'static str),
    ExecutionMode(Func, ExecutionMode),
    /// No declaration can make the module valid, for this reason.
    Unsatisfiable(String),
}

const STORAGE_8_BIT: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
];

struct Collector<'a> {
    module: &'a Module,
    /// The declared capabilities and those that they imply.
    enabled: BTreeSet<Capability>,
    visited_types: Table<Type, bool>,
    visited_ops: OpSet,
    needs: Vec<Need>,
}

/// The needs of a module that passes validation, without duplicates.
pub(super) fn find_unmet_needs(module: &Module) -> Vec<Need> {
    let mut collector = Collector {
        module,
        enabled: Capability::collect_enabled(module.get_header().capabilities.iter().copied()),
        visited_types: Table::default(),
        visited_ops: OpSet::EMPTY,
        needs: Vec::new(),
    };
    collector.visit_header();
    module
        .iter_variables()
        .for_each(|var| collector.visit_variable(var));
    for func in module.iter_functions() {
        let ir = module.get_view(func);
        ir.iter_all_instrs()
            .for_each(|instr| collector.visit_instr(ir, instr));
    }
    collector.visit_entry_points();
    collector.needs
}

/// Whether `op` is valid only in a fragment shader, or in a stage with derivative groups.
fn needs_fragment_stage(op: Op) -> bool {
    use Op::*;
    op.needs_derivatives()
        || matches!(
            op,
            Kill | TerminateInvocation | DemoteToHelperInvocation | IsHelperInvocationEXT
        )
}

/// For each function of an entry point, one opcode in its call tree that needs a fragment shader.
fn find_fragment_ops(module: &Module) -> Table<Func, Option<Op>> {
    let call_graph = CallGraph::from_module(module);
    let entries = module
        .get_header()
        .entry_points
        .iter()
        .map(|entry| entry.func);
    let mut fragment_ops = Table::<Func, Option<Op>>::default();
    for func in call_graph.sort_bottom_up(entries).unwrap_or_default() {
        let body = module.get_body(func);
        let own_ops = body.iter_all_instrs().map(|instr| body.get_op(instr));
        let callee_ops = call_graph
            .get_outgoing_edges(func)
            .iter()
            .filter_map(|edge| fragment_ops.get_or_default(edge.callee));
        let op = own_ops
            .chain(callee_ops)
            .find(|&op| needs_fragment_stage(op));
        *fragment_ops.entry(func) = op;
    }
    fragment_ops
}

impl Collector<'_> {
    fn add_need(&mut self, need: Need) {
        if !self.needs.contains(&need) {
            self.needs.push(need);
        }
    }

    fn has_any_capability(&self, alternatives: &[Capability]) -> bool {
        alternatives
            .iter()
            .any(|capability| self.enabled.contains(capability))
    }

    fn require_any_capability(&mut self, alternatives: &[Capability]) {
        if !self.has_any_capability(alternatives)
            && let Some(&capability) = alternatives
                .iter()
                .find(|&&capability| capability != Capability::Kernel)
                .or(alternatives.first())
        {
            self.add_need(match capability {
                Capability::Kernel => Need::Unsatisfiable(
                    "a feature of OpenCL kernels is used in a shader".to_string(),
                ),
                _ => Need::Capability(capability),
            });
        }
    }

    fn require_version(&mut self, requirement: &Requirement, feature: impl Display) {
        let minor = self.module.get_header().version.minor;
        if requirement
            .core_minor_version
            .is_some_and(|core| core <= minor)
            || requirement
                .extensions
                .iter()
                .any(|name| self.module.has_extension(name))
        {
            return;
        }
        // A capability that only an extension provides makes its features available in any version.
        let is_provided_by_extension = requirement
            .capabilities
            .iter()
            .filter_map(|capability| OperandKind::Capability.get_requirement(capability.0))
            .any(|provider| !provider.extensions.is_empty());
        match (
            requirement.extensions.last(),
            requirement.core_minor_version,
        ) {
            (Some(extension), _) => self.add_need(Need::Extension(extension)),
            (None, Some(core)) if !is_provided_by_extension => self.add_need(Need::Unsatisfiable(
                format!("{feature} requires SPIR-V 1.{core}, but the module has 1.{minor}"),
            )),
            _ => {}
        }
    }

    fn visit_enumerant(&mut self, kind: OperandKind, value: u32) {
        if let Some(requirement) = kind.get_requirement(value) {
            if kind != OperandKind::Capability {
                self.require_any_capability(requirement.capabilities);
            }
            self.require_version(
                requirement,
                format_args!("{kind:?} {}", kind.display_value(value)),
            );
        }
    }

    /// `operands` start at the operand `first_index` of `op`.
    fn visit_operands(&mut self, op: Op, first_index: usize, operands: &[Operand]) {
        let module = self.module;
        let specs = op
            .get_operand_specs()
            .get(first_index..)
            .unwrap_or_default();
        module.visit_enumerants(specs, operands, |kind, value| {
            self.visit_enumerant(kind, value)
        });
    }

    fn visit_header(&mut self) {
        let header = self.module.get_header();
        for capability in &header.capabilities {
            self.visit_enumerant(OperandKind::Capability, capability.0);
        }
        for entry in &header.entry_points {
            self.visit_enumerant(OperandKind::ExecutionModel, entry.model.0);
        }
        for mode in &header.execution_modes {
            self.visit_operands(mode.op, 0, &mode.operands);
        }
    }

    fn visit_decorations(&mut self, decl: impl Into<Decl>) {
        let module = self.module;
        for annotation in module
            .iter_annotations(module.get_annotations(decl))
            .filter(|annotation| annotation.get_decoration().is_some())
        {
            self.visit_operands(Op::Decorate, 1, annotation.operands);
        }
    }

    /// With `is_storage_only`, values of `ty` are only loaded, stored and converted.
    fn visit_scalar(&mut self, ty: Type, is_storage_only: bool) {
        let (capability, storage): (_, &[Capability]) =
            match self.module.get_shape(ty).map(|shape| shape.scalar) {
                Some(Scalar::Int(8)) => (Capability::Int8, STORAGE_8_BIT),
                Some(Scalar::Int(16)) => (Capability::Int16, Capability::STORAGE_16_BIT),
                Some(Scalar::Float(16)) => (Capability::Float16, Capability::STORAGE_16_BIT),
                Some(Scalar::Int(64)) => (Capability::Int64, &[]),
                Some(Scalar::Float(64)) => (Capability::Float64, &[]),
                _ => return,
            };
        if !(is_storage_only && self.has_any_capability(storage)) {
            self.require_any_capability(&[capability]);
        }
    }

    fn visit_type(&mut self, ty: Type) {
        if std::mem::replace(self.visited_types.entry(ty), true) {
            return;
        }
        let module = self.module;
        self.visit_scalar(ty, true);
        self.visit_decorations(ty);
        self.visit_operands(module.get_op(ty), 0, module.get_operands(ty));
        module
            .get_operands(ty)
            .iter()
            .filter_map(|operand| operand.as_type())
            .for_each(|inner| self.visit_type(inner));
    }

    fn visit_variable(&mut self, var: Var) {
        self.visit_type(self.module.get_type(var));
        self.visit_decorations(var);
    }

    fn visit_instr(&mut self, ir: View<'_>, instr: Instr) {
        use Op::*;
        let op = ir.get_op(instr);
        if !self.visited_ops.contains(op)
            && let Some(requirement) = op.get_requirement()
        {
            self.require_any_capability(requirement.capabilities);
            self.require_version(requirement, op);
        }
        self.visited_ops.insert(op);
        if op.get_id_count_range().is_none() {
            self.visit_operands(op, 0, ir.get_operands(instr));
        }
        let is_storage_only = matches!(
            op,
            Load | Store | CopyObject | FConvert | UConvert | SConvert
        );
        for value in ir.iter_args(instr).chain([instr.into()]) {
            self.visit_type(ir.get_type(value));
            self.visit_scalar(
                ir.get_type(value),
                is_storage_only && value.as_instr().is_some(),
            );
        }
        let has_variable_pointers = self.has_any_capability(&[
            shadewright_ops::Capability::VariablePointersStorageBuffer,
            shadewright_ops::Capability::Addresses,
        ]);
        if let Some(reason) = find_broken_rule(ir, instr, has_variable_pointers) {
            self.add_need(Need::Unsatisfiable(format!("{op}: {reason}")));
        }
    }

    fn visit_entry_points(&mut self) {
        let module = self.module;
        let header = module.get_header();
        let static_uses = collect_static_uses(
            module,
            |func| module.get_body(func),
            Modes::FUNCTION.complement(),
        );
        let fragment_ops = find_fragment_ops(module);
        let has_derivative_groups = header.has_any_mode(&[
            ExecutionMode::DerivativeGroupQuadsKHR,
            ExecutionMode::DerivativeGroupLinearKHR,
        ]);
        for (entry, variables) in header.entry_points.iter().zip(static_uses) {
            if entry.model != ExecutionModel::Fragment
                && !has_derivative_groups
                && let Some(op) = fragment_ops.get_or_default(entry.func)
            {
                self.add_need(Need::Unsatisfiable(format!(
                    "{op} is not allowed in a {:?} shader",
                    entry.model
                )));
            }
            for var in variables {
                self.visit_interface_variable(entry.func, var);
            }
        }
    }

    fn visit_interface_variable(&mut self, entry: Func, var: Var) {
        let module = self.module;
        let mode = module.get_mode(var);
        let depth_replacing = [
            entry.into(),
            Operand::from_small_literal(ExecutionMode::DepthReplacing.0),
        ];
        if module.get_decoration_word(var, None, Decoration::BuiltIn) == Some(BuiltIn::FragDepth.0)
            && !module
                .get_header()
                .execution_modes
                .iter()
                .any(|record| record.operands.starts_with(&depth_replacing))
        {
            self.add_need(Need::ExecutionMode(entry, ExecutionMode::DepthReplacing));
        }
        let is_struct = module
            .get_innermost_type(var)
            .is_none_or(|ty| matches!(module.get_type_kind(ty), TypeKind::Struct { .. }));
        let is_bound = module.is_decorated(var, Decoration::DescriptorSet)
            && module.is_decorated(var, Decoration::Binding);
        let has_slot = module.is_decorated(var, Decoration::Location)
            || module.is_decorated(var, Decoration::BuiltIn);
        let missing = if mode.intersects(Modes::UNIFORM | Modes::IMAGE | Modes::UBO | Modes::SSBO)
            && !is_bound
        {
            "DescriptorSet or Binding"
        } else if mode.intersects(Modes::INPUT | Modes::OUTPUT) && !has_slot && !is_struct {
            "Location or BuiltIn"
        } else {
            return;
        };
        self.add_need(Need::Unsatisfiable(format!(
            "an interface variable has no {missing} decoration"
        )));
    }
}
