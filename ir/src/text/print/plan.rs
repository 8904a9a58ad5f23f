//! Decides which declarations are printed as separate statements, and assigns their names.

use crate::ir::{
    AnnotationList, Decl, DeclFlags, Func, Globals, Handle, Instr, Modes, Module, Operand, Table,
    Type, TypeKind, Var, View,
};
use crate::text::lex::escape_string;
use crate::text::syntax::is_bare_name;
use rustc_hash::FxHashMap;
use shadewright_ops::{Class, Op};

/// The maximum node count of a type or constant expression that is printed inline. It is large
/// enough for a 4 by 4 matrix.
const MAX_INLINE_NODE_COUNT: u32 = 40;

/// Generates unique names.
pub(super) struct NameGenerator {
    numbering: Numbering,
    sigil: char,
    unnamed_count: u32,
    name_counts: FxHashMap<Vec<u8>, u32>,
}

impl NameGenerator {
    pub fn new(sigil: char, numbering: Numbering) -> Self {
        Self {
            numbering,
            sigil,
            unnamed_count: 0,
            name_counts: FxHashMap::default(),
        }
    }

    pub fn generate_name(
        &mut self,
        globals: &Globals,
        annotations: AnnotationList,
        serial: u32,
    ) -> String {
        let stable_number = (self.numbering == Numbering::ByHandle).then_some(serial);
        let name = globals
            .iter_annotations(annotations)
            .filter(|annotation| annotation.op == Op::Name)
            .last();
        let Some(name) = name.and_then(|name| name.operands.first()?.as_text()) else {
            self.unnamed_count += 1;
            return format!(
                "{}{}",
                self.sigil,
                stable_number.unwrap_or(self.unnamed_count - 1)
            );
        };
        let name: Vec<u8> = globals.iter_text_bytes(name).collect();
        let formatted = format_name(&name);
        let count = self.name_counts.entry(name).or_default();
        *count += 1;
        if *count == 1 {
            format!("{}{formatted}", self.sigil)
        } else {
            format!(
                "{}{formatted}#{}",
                self.sigil,
                stable_number.unwrap_or(*count)
            )
        }
    }
}

pub(super) fn format_name(name: &[u8]) -> String {
    if is_bare_name(name) {
        String::from_utf8_lossy(name).into_owned()
    } else {
        escape_string(name)
    }
}

pub(super) struct PrintPlan {
    /// The declarations that are printed as statements, in order, excluding functions.
    pub lines: Vec<Decl>,
    pub names: Table<Decl, Option<String>>,
    /// The node count of each declaration that is printed inline, and zero for the others.
    inline_node_counts: Table<Decl, u32>,
    /// The variables that are declared inside their functions.
    pub is_local: Table<Var, bool>,
}

impl PrintPlan {
    pub fn new(module: &Module, numbering: Numbering) -> Self {
        let count = module.get_decl_count();
        let names = Table::with_value(count, None);
        let inline_node_counts = Table::with_value(count, 0);
        let is_local = find_locals(module);
        let mut plan = Self {
            lines: Vec::new(),
            names,
            inline_node_counts,
            is_local,
        };
        module.iter_decls().for_each(|decl| {
            plan.inline_node_counts[decl] = plan.count_inline_nodes(module, decl).unwrap_or(0)
        });

        let is_referenced = find_referenced_decls(module);
        let has_line = |&decl: &Decl| {
            let is_local = plan.is_local.get_or_default(Var(decl.0));
            is_referenced[decl]
                && !plan.is_inline(decl)
                && !is_local
                && module.get_op(decl) != Op::Function
        };
        plan.lines = module.iter_decls().filter(has_line).collect();
        plan.lines
            .sort_by_key(|&decl| get_section_index(module, decl));
        let mut name_generator = NameGenerator::new('@', numbering);
        for decl in plan
            .lines
            .iter()
            .copied()
            .chain(module.iter_all_functions().map(Decl::from))
        {
            plan.names[decl] = Some(name_generator.generate_name(
                module,
                module.get_annotations(decl),
                decl.index() as u32,
            ));
        }
        plan
    }

    pub fn is_inline(&self, decl: Decl) -> bool {
        self.inline_node_counts[decl] > 0
    }

    fn count_inline_nodes(&self, globals: &Globals, decl: Decl) -> Option<u32> {
        if !has_expression(globals, decl) || !is_structurally_unique(globals, decl) {
            return None;
        }
        let is_typed =
            !matches!(globals.get_op(decl), Op::Constant) && globals.get_op(decl).has_type();
        let referenced = globals
            .get_operands(decl)
            .iter()
            .filter_map(|operand| operand.as_decl());
        let mut children = referenced.chain(is_typed.then(|| globals.get_type(decl).into()));
        let count = children.try_fold(1, |count, child| {
            (child < decl).then(|| count + self.inline_node_counts[child].max(1))
        })?;
        (count <= MAX_INLINE_NODE_COUNT).then_some(count)
    }
}

/// The index of the output section of `decl`. Its dependencies are in the same or an earlier
/// section.
pub(super) fn get_section_index(globals: &Globals, decl: Decl) -> u8 {
    match globals.get_op(decl) {
        Op::String | Op::ExtInstImport => 0,
        Op::Variable | Op::UntypedVariableKHR => 2,
        op if op == Op::Undef || op.get_class() != Class::Other => 1,
        _ => 3,
    }
}

/// Whether the opcode and operands of `decl` identify it, so that parsing them again yields the
/// same declaration.
pub(super) fn is_structurally_unique(globals: &Globals, decl: impl Into<Decl>) -> bool {
    let decl = decl.into();
    globals.get_annotations(decl).is_empty()
        && !globals.get_flags(decl).contains(DeclFlags::FORWARD)
        && globals.is_interned(decl)
}

/// Whether `decl` has an inline expression, such as `vec2<f32>` or `1u`.
pub(super) fn has_expression(globals: &Globals, decl: Decl) -> bool {
    match globals.get_op(decl) {
        Op::Constant | Op::ConstantNull | Op::Undef => true,
        Op::ConstantComposite => !globals.get_operands(decl).is_empty(),
        op if op.get_class() == Class::Type
            && !globals.get_flags(decl).contains(DeclFlags::FORWARD) =>
        {
            !matches!(
                globals.get_type_kind(Type(decl.0)),
                TypeKind::Opaque(_) | TypeKind::Struct { .. }
            )
        }
        _ => false,
    }
}

/// The value type of a variable that can be declared with the `var` keyword.
pub(super) fn get_declarable_value_type(globals: &Globals, var: Var) -> Option<Type> {
    if globals.get_op(var) != Op::Variable
        || !is_structurally_unique(globals, globals.get_type(var))
    {
        return None;
    }
    globals.get_pointee_type(globals.get_type(var))
}

/// Whether a `DerefVar` has only the properties of its variable, so that the variable's name can
/// replace it.
pub(super) fn is_implicit(ir: View<'_>, var: Var, variable_deref: Instr) -> bool {
    let data = ir.get_data(variable_deref);
    let is_unannotated =
        data.annotations.is_empty() && (data.flags - crate::ir::Flags::EXACT).is_empty();
    is_unannotated && data.ty == ir.globals.get_type(var) && data.modes == ir.globals.get_mode(var)
}

/// The function's type, unless its header line implies it.
pub(super) fn get_explicit_signature(globals: &Globals, func: Func) -> Option<Type> {
    globals
        .get_signature(func)
        .filter(|&ty| !is_structurally_unique(globals, ty))
}

fn find_locals(module: &Module) -> Table<Var, bool> {
    let mut is_local = Table::default();
    let mut is_visited = Table::<Var, bool>::default();
    for ir in module.iter_functions().map(|func| module.get_view(func)) {
        for (var, variable_deref) in ir
            .iter_variable_derefs()
            .filter(|&(var, _)| module.get_mode(var) == Modes::FUNCTION)
        {
            let is_first = !std::mem::replace(is_visited.entry(var), true);
            *is_local.entry(var) = is_first
                && is_implicit(ir, var, variable_deref)
                && get_declarable_value_type(module, var).is_some();
        }
    }
    is_local
}

/// Finds the declarations that the text must be able to reference. An unused type or constant is
/// included if it has the flag `KEPT` and its opcode and operands do not identify it.
fn find_referenced_decls(module: &Module) -> Table<Decl, bool> {
    let mut collector = ReferenceCollector {
        globals: module,
        is_referenced: Table::with_value(module.get_decl_count(), false),
        worklist: Vec::new(),
    };
    let is_trivial = |decl| {
        is_structurally_unique(module, decl)
            && (has_expression(module, decl) || module.get_op(decl) == Op::TypeFunction)
    };
    collector.worklist.extend(
        module
            .iter_decls()
            .filter(|&decl| module.get_flags(decl).contains(DeclFlags::KEPT) && !is_trivial(decl)),
    );
    collector
        .worklist
        .retain(|&decl| !module.is_removed_from_module_scope(decl));
    collector
        .worklist
        .extend(module.iter_variables().map(Decl::from));
    module
        .get_header()
        .execution_modes
        .iter()
        .chain(&module.get_header().records)
        .for_each(|record| collector.visit_operands(&record.operands));
    for func in module.iter_all_functions() {
        collector.visit_function(module.get_view(func));
    }
    while let Some(decl) = collector.worklist.pop() {
        if !std::mem::replace(&mut collector.is_referenced[decl], true) {
            collector.visit_declaration(decl);
        }
    }
    collector.is_referenced
}

struct ReferenceCollector<'a> {
    globals: &'a Globals,
    is_referenced: Table<Decl, bool>,
    worklist: Vec<Decl>,
}

impl ReferenceCollector<'_> {
    fn visit_operands(&mut self, operands: &[Operand]) {
        let present = operands.iter().filter(|&&operand| {
            operand.as_func().is_none()
                && operand
                    .as_decl()
                    .is_none_or(|decl| !self.globals.is_removed_from_module_scope(decl))
        });
        self.worklist
            .extend(present.filter_map(|operand| operand.as_decl()));
    }

    fn visit_annotations(&mut self, annotations: AnnotationList) {
        self.globals
            .iter_annotations(annotations)
            .for_each(|annotation| self.visit_operands(annotation.operands));
    }

    fn visit_declaration(&mut self, decl: Decl) {
        let globals = self.globals;
        self.visit_operands(globals.get_operands(decl));
        self.visit_annotations(globals.get_annotations(decl));
        let value_type = globals
            .get_decl_operand(decl)
            .as_var()
            .and_then(|var| get_declarable_value_type(globals, var));
        self.worklist
            .push(value_type.unwrap_or(globals.get_type(decl)).into());
    }

    fn visit_function(&mut self, ir: View<'_>) {
        let globals = self.globals;
        self.visit_annotations(globals.get_annotations(ir.get_func()));
        self.worklist.extend(
            get_explicit_signature(globals, ir.get_func())
                .into_iter()
                .chain([globals.get_type(ir.get_func())])
                .map(Decl::from),
        );
        self.worklist
            .extend(ir.iter_variable_derefs().map(|(var, _)| Decl::from(var)));
        let mut locs = Vec::new();
        for instr in ir.iter_all_instrs() {
            let var = ir.get_operands(instr).first().and_then(|var| var.as_var());
            if !var.is_some_and(|var| is_implicit(ir, var, instr)) {
                self.visit_operands(&[ir.get_result_type(instr).into()]);
            }
            self.visit_operands(ir.get_operands(instr));
            self.visit_annotations(ir.get_annotations(instr));
            locs.push(ir.get_loc(instr));
        }
        ir.iter_all_blocks()
            .for_each(|block| self.visit_annotations(ir.get_block_annotations(block)));
        for record in super::function::collect_printable_records(ir) {
            self.visit_operands(&record.operands);
            self.worklist.extend(
                record
                    .operands
                    .iter()
                    .filter_map(|operand| operand.as_instr())
                    .map(|def| Decl::from(ir.get_result_type(def))),
            );
            locs.push(record.loc);
        }
        locs.dedup();
        for location in locs.into_iter().map(|loc| globals.get_location(loc)) {
            [location.line, location.span, location.scope]
                .into_iter()
                .flatten()
                .for_each(|marker| self.visit_operands(globals.get_operands(marker)));
        }
    }
}

/// The numbering of unnamed declarations, values and blocks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbering {
    InOrder,
    ByHandle,
}
