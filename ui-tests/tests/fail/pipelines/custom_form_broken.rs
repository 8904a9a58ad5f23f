use shadewright::prelude::*;

#[instr_pass]
fn negate_operand(b: &mut Editor, instr: Instr) {
    if let FAbs(x) = instr {
        b.set_operand(instr, 0, b.fneg(x));
    }
}

#[function_pass(requires(scalar_alu))]
fn emit_code(_b: &mut Editor) {}

const _: Pipeline = pipeline![shadewright::passes::lower_alu_to_scalar, negate_operand, emit_code];

fn main() {}
