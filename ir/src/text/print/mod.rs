//! IR to text. Invalid modules are printed too, because diagnostics need them.

mod function;
mod operands;
mod plan;

use super::FORMAT_VERSION;
use super::syntax::Syntax;
use crate::ir::{
    Annotation, Block, Const, Decl, DeclFlags, Func, Header, Instr, Module, Operand, Table, Type,
    Var,
};

use crate::validate::{ErrorLocation, ValidationError};
use operands::append_attributes;
use plan::{
    Numbering, PrintPlan, format_name, get_declarable_value_type, get_section_index, has_expression,
};

use shadewright_ops::Op;

/// The whole module as text.
pub fn print(module: &Module) -> String {
    print_module(Printer::new(module))
}

/// Like [`print()`], but a value or block keeps its number when others are added or removed, so
/// that diffs stay small.
pub fn print_stable(module: &Module) -> String {
    print_module(Printer::with_numbering(module, Numbering::ByHandle))
}

/// The control flow graph of each function.
pub fn build_graphs(module: &Module) -> Vec<super::Graph> {
    let mut printer = Printer::with_numbering(module, Numbering::ByHandle);
    module
        .iter_functions()
        .map(|func| printer.build_graph(func))
        .collect()
}

fn print_module(mut printer: Printer<'_>) -> String {
    let module = printer.module;
    let mut paragraphs = vec![printer.format_header()];
    for decls in printer.plan.lines.chunk_by(|&left, &right| {
        get_section_index(module, left) == get_section_index(module, right)
    }) {
        paragraphs.push(
            decls
                .iter()
                .map(|&decl| printer.format_declaration(decl))
                .collect(),
        );
    }
    paragraphs.extend(
        module
            .iter_all_functions()
            .map(|func| printer.format_function(func)),
    );
    paragraphs
        .iter()
        .map(|lines: &Vec<String>| lines.join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

/// One function, as [`print()`] writes it.
pub fn print_function(module: &Module, func: Func) -> String {
    Printer::new(module).format_function(func).join("\n") + "\n"
}

/// One instruction, as [`print()`] writes it. The cost is linear in the module's size, so this is
/// for diagnostics.
pub fn print_instr(module: &Module, func: Func, instr: Instr) -> String {
    let mut printer = Printer::new(module);
    printer.assign_local_names(module.get_view(func));
    printer.format_instr(module.get_view(func), instr)
}

/// One type, as [`print()`] references it. The cost is linear in the module's size, so this is for
/// diagnostics.
pub fn print_type(module: &Module, ty: Type) -> String {
    Printer::new(module).format_reference(ty)
}

/// Describes `location` for an error message.
fn describe_location(module: &Module, location: ErrorLocation) -> String {
    let mut printer = Printer::new(module);
    if let ErrorLocation::Block(func, _) | ErrorLocation::Instr(func, _) = location {
        printer.assign_local_names(module.get_view(func));
    }
    match location {
        ErrorLocation::Header => "in the module's header".into(),
        ErrorLocation::Decl(func) if module.get_op(func) == Op::Function => {
            format!("in function {}", printer.format_reference(func))
        }
        ErrorLocation::Decl(decl) if printer.plan.is_inline(decl) => {
            format!("in `{}`", printer.format_reference(decl))
        }
        ErrorLocation::Decl(decl) => {
            format!(
                "in `{}`",
                printer
                    .format_declaration(decl)
                    .lines()
                    .map(str::trim)
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        }
        ErrorLocation::Block(func, block) => {
            format!(
                "in function {}, block {}",
                printer.format_reference(func),
                printer.format_operand(block.into())
            )
        }
        ErrorLocation::Instr(func, instr) => {
            format!(
                "in function {}, at `{}`",
                printer.format_reference(func),
                printer.format_instr(module.get_view(func), instr)
            )
        }
    }
}

/// Makes `error` quote the text form of the instruction or declaration in `module` that it refers
/// to.
pub(crate) fn add_printed_context(module: &Module, error: ValidationError) -> ValidationError {
    ValidationError {
        context: describe_location(module, error.location),
        ..error
    }
}

struct Printer<'m> {
    module: &'m Module,
    plan: PrintPlan,
    numbering: Numbering,
    /// The names in the current function.
    values: Table<Instr, Option<String>>,
    labels: Table<Block, Option<String>>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module) -> Self {
        Self::with_numbering(module, Numbering::InOrder)
    }

    fn with_numbering(module: &'m Module, numbering: Numbering) -> Self {
        Self {
            module,
            numbering,
            plan: PrintPlan::new(module, numbering),
            values: Table::default(),
            labels: Table::default(),
        }
    }

    fn format_header(&self) -> Vec<String> {
        let header = self.module.get_header();
        let default_header = Header::default();
        let format_statement = |op: Op, operands: &[Operand]| {
            self.format_statement(op.get_name(), Syntax::from_op(op), operands)
        };
        let mut lines = vec![
            format!("swir {FORMAT_VERSION}"),
            format!("spirv 1.{}", header.version.minor),
        ];
        lines.extend((header.generator != 0).then(|| format!("generator {:#x}", header.generator)));
        lines.extend(
            header
                .capabilities
                .iter()
                .map(|capability| format!("Capability {capability}")),
        );
        lines.extend(
            header
                .extensions
                .iter()
                .map(|&name| format_statement(Op::Extension, &[name.into()])),
        );
        if (header.addressing, header.memory_model)
            != (default_header.addressing, default_header.memory_model)
        {
            lines.push(format!(
                "MemoryModel {}, {}",
                header.addressing, header.memory_model
            ));
        }
        for entry in &header.entry_points {
            let interface = entry
                .interface
                .iter()
                .filter(|&&var| !self.module.is_removed_from_module_scope(var.into()))
                .map(|&var| var.into());
            let operands = [
                Operand::from_small_literal(entry.model.0),
                entry.func.into(),
                entry.name.into(),
            ];
            lines.push(format_statement(
                Op::EntryPoint,
                &operands.into_iter().chain(interface).collect::<Vec<_>>(),
            ));
        }
        let records = header.execution_modes.iter().chain(&header.records);
        lines.extend(records.map(|record| format_statement(record.op, &record.operands)));
        lines
    }

    fn format_declaration(&self, decl: Decl) -> String {
        let globals = self.module;
        let name = self.format_reference(decl);
        let op = globals.get_op(decl);
        let ty = globals.get_type(decl);
        let operand = globals.get_decl_operand(decl);
        if let Some(var) = operand
            .as_var()
            .filter(|&var| get_declarable_value_type(globals, var).is_some())
        {
            return self.format_variable(var, &name);
        }
        let format_typed_name = || {
            if ty == Type::VOID {
                name.clone()
            } else {
                format!("{name}: {}", self.format_reference(ty))
            }
        };
        let text = match globals.get_default_bits(Const(decl.0)) {
            Some(bits) => format!(
                "{} = {op} {}",
                format_typed_name(),
                self.format_number(ty, bits)
            ),
            None if op == Op::TypeStruct => {
                format!("{name} = {}", self.format_struct(Type(decl.0)))
            }
            None if has_expression(globals, decl) => {
                format!("{name} = {}", self.format_expression(decl))
            }
            None => format!(
                "{} = {}",
                format_typed_name(),
                self.format_statement(
                    op.get_name(),
                    Syntax::from_op(op),
                    globals.get_operands(decl)
                )
            ),
        };
        let mut attributes = self.format_non_member_attributes(globals.get_annotations(decl));
        let could_be_shared = operand.as_type().is_some()
            || operand
                .as_constant()
                .is_some_and(|constant| !globals.is_specializable(constant));
        if could_be_shared
            && !globals.has_decorations(globals.get_annotations(decl))
            && !globals.is_interned(decl)
        {
            attributes.push("distinct".into());
        }
        attributes.extend(
            globals
                .get_flags(decl)
                .contains(DeclFlags::FORWARD)
                .then(|| "forward".into()),
        );
        append_attributes(text, &attributes)
    }

    /// A local's name has the sigil `%`, and it needs no storage class.
    fn format_variable(&self, var: Var, name: &str) -> String {
        let globals = self.module;
        let class = match globals.get_storage_class(globals.get_type(var)) {
            Some(class) if !self.plan.is_local.get_or_default(var) => format!("{class} "),
            _ => String::new(),
        };
        let value_type = self.format_reference(globals.get_value_type(var).unwrap_or(Type::VOID));
        let initializer = globals
            .get_initializer(var)
            .map_or_else(String::new, |value| {
                format!(" = {}", self.format_operand(value))
            });
        append_attributes(
            format!("var {name}: {class}{value_type}{initializer}"),
            &self.format_non_member_attributes(globals.get_annotations(var)),
        )
    }

    fn format_struct(&self, ty: Type) -> String {
        let members = self.module.get_operands(ty);
        let mut annotations: Vec<Vec<Annotation<'_>>> = vec![Vec::new(); members.len()];
        for annotation in self.collect_annotations(self.module.get_annotations(ty)) {
            annotation
                .member
                .and_then(|member| annotations.get_mut(usize::from(member)))
                .into_iter()
                .for_each(|member_annotations| member_annotations.push(annotation));
        }
        let format_member = |(&member, annotations): (&Operand, &Vec<Annotation<'_>>)| {
            let name = annotations
                .iter()
                .find(|annotation| annotation.op == Op::MemberName)
                .and_then(|annotation| annotation.operands.first()?.as_text());
            let label = name.map(|name| {
                format_name(&self.module.iter_text_bytes(name).collect::<Vec<_>>()) + ": "
            });
            append_attributes(
                label.unwrap_or_default() + &self.format_operand(member),
                &self.format_attributes(annotations.iter().copied()),
            )
        };
        let formatted: Vec<String> = members
            .iter()
            .zip(&annotations)
            .map(format_member)
            .collect();
        // Larger structs are printed with one member per line, to keep lines short.
        const MAX_SINGLE_LINE_MEMBER_COUNT: usize = 4;
        match formatted.len() {
            0 => "struct {}".into(),
            ..=MAX_SINGLE_LINE_MEMBER_COUNT if annotations.iter().all(Vec::is_empty) => {
                format!("struct {{ {} }}", formatted.join(", "))
            }
            _ => format!("struct {{\n  {},\n}}", formatted.join(",\n  ")),
        }
    }
}
