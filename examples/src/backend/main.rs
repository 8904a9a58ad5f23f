//! `linear-code SHADER.spv`: a small back end. It scalarizes, selects instructions for a target,
//! leaves SSA form and prints linear register code.

mod registers;
mod target;

use registers::count_registers;
use target::{select_instructions, selected};

use shadewright::passes::{from_ssa, lower_alu_to_scalar, lower_io, lower_locals_to_regs};
use shadewright::pipelines::OPTIMIZE;
use shadewright::prelude::*;

/// A pass that needs SSA form would not compile after `lower_locals_to_regs`.
const LOWER: Pipeline = pipeline![
    OPTIMIZE,
    lower_io,
    lower_alu_to_scalar,
    select_instructions,
    lower_locals_to_regs,
    from_ssa { all: true },
    // Leaving SSA form inserts copies, so the form `selected` must be checked again at run time.
    requires(selected),
    count_registers
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("usage: linear-code SHADER.spv")?;
    let mut module = shadewright::spirv::read_bytes(&std::fs::read(path)?)?;
    LOWER.run(&mut module)?;
    for (func, register_count) in module
        .iter_functions()
        .zip(module.iter_results(&count_registers))
    {
        let ir = module.get_view(func);
        println!(
            "function {} ({register_count} registers)",
            module.get_name(func).unwrap_or_default()
        );
        for &block in ir.block_index().order() {
            println!("L{}:", ir.block_index().get_index(block));
            let code = ir
                .instrs(block)
                .filter(|&instr| ir.as_register(instr.into()).is_none());
            code.for_each(|instr| println!("    {}", format_instr(ir, instr)));
        }
    }
    Ok(())
}

fn format_instr(ir: View<'_>, instr: Instr) -> String {
    let format_destination = |destination| match destination {
        Destination::Ssa(def) => format!("{} = ", format_value(ir, def.into())),
        Destination::Register(reference) => format!("{} = ", format_register(ir, reference)),
    };
    let format_operand = |operand: &Operand| match (operand.as_value(), operand.as_decl()) {
        (Some(value), _) => format_value(ir, value),
        _ if let Some(text) = operand.as_text() => ir.globals.get_text(text),
        (_, Some(decl)) => format!("@{}", ir.globals.get_name(decl).unwrap_or_default()),
        _ => format!(
            "#{}",
            ir.globals.get_literal_word(*operand).unwrap_or_default()
        ),
    };
    let mut operands: Vec<String> = ir.get_operands(instr).iter().map(format_operand).collect();
    if ir.get_op(instr).get_kind() == Kind::Jump {
        operands.extend(
            ir.get_successors(ir.block_of(instr))
                .iter()
                .map(|&to| format!("L{}", ir.block_index().get_index(to))),
        );
    }
    format!(
        "{}{} {}",
        ir.destinations(instr)
            .map(format_destination)
            .collect::<String>(),
        ir.get_op(instr),
        operands.join(", ")
    )
}

fn format_register(ir: View<'_>, reference: RegisterRef) -> String {
    let index = reference
        .index
        .map(|index| format!("[{}]", format_value(ir, index)));
    format!(
        "r{}{}",
        reference.register.index(),
        index.unwrap_or_default()
    )
}

/// Pointers and handles remain SSA values, which a back end would fold into addressing modes.
fn format_value(ir: View<'_>, value: Value) -> String {
    match (ir.as_register(value), value.as_instr(), value.as_constant()) {
        (Some(reference), ..) => format_register(ir, reference),
        (_, Some(def), _) => format!("t{}", def.index()),
        (.., constant) => ir.get_bits(value).map_or_else(
            || format!("c{}", constant.map_or(0, Handle::index)),
            |bits| format!("{bits:#x}"),
        ),
    }
}
