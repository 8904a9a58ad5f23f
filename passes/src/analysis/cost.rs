//! The cost model that every pass shares: machine cost and register pressure.
//!
//! [`Op::get_machine_cost`] has the weights of arithmetic, and the rule engine uses them too.

use crate::prelude::*;

/// The fixed cost of a load, to which a cost for its components is added.
const LOAD_COST: u32 = 1;
/// The cost of a texture instruction or any other intrinsic, which occupies a fixed-function unit.
const INTRINSIC_COST: u32 = 16;
/// The maximum register count of one value, which also bounds the traversal of its type.
const MAX_VALUE_REGISTER_COUNT: u32 = 1 << 10;

/// Up to this many 32-bit registers for each invocation, current GPUs run at or near full occupancy.
pub const FULL_OCCUPANCY_REGISTER_COUNT: u32 = 32;

/// The machine cost of one execution of `instr`, in scalar ALU issue slots.
pub fn get_machine_cost(ir: View<'_>, instr: Instr) -> u32 {
    let op = ir.get_op(instr);
    match op.get_kind() {
        Kind::Alu => {
            // An operation on a struct or an array has the same cost as on a scalar.
            let get_shape = |value: Value| {
                ir.get_shape(value)
                    .unwrap_or(Shape::from_scalar(Scalar::Bool))
            };
            let mut args = ir.iter_args(instr);
            let result = get_shape(instr.into());
            let operand = args.next().map_or(result, get_shape);
            op.get_machine_cost(
                result,
                operand,
                args.next().is_some_and(|arg| arg.as_constant().is_some()),
            )
        }
        Kind::Deref => u32::from(op == Op::DerefArray && ir.get_arg(instr, 1).as_instr().is_some()),
        Kind::Phi => 0,
        Kind::Jump => u32::from(op != Op::Branch),
        _ if op == Op::Load => LOAD_COST + count_type_registers(ir.globals, ir.get_type(instr)) / 4,
        _ => INTRINSIC_COST,
    }
}

/// How many 32-bit registers a value of `ty` occupies. A boolean is a bit of a subgroup's mask, and a
/// handle or a logical pointer is resolved where it is used.
pub fn count_type_registers(globals: &Globals, ty: Type) -> u32 {
    fn add_registers(globals: &Globals, ty: Type, multiplier: u32, total: &mut u32) {
        if let Some(shape) = globals.get_shape(ty) {
            let width = if shape.scalar == Scalar::Bool {
                0
            } else {
                shape.scalar.get_bit_width()
            };
            let count = (shape.get_component_count() as u32 * width).div_ceil(u32::BITS);
            *total = total.saturating_add(count.saturating_mul(multiplier));
        } else if globals.is_aggregate(ty) {
            // Each aggregate counts as at least one register, so that the traversal is bounded.
            *total = total.saturating_add(1);
            let length = if globals.get_op(ty) == Op::TypeStruct {
                1
            } else {
                globals.get_element_count(ty).unwrap_or(1)
            };
            for element in globals
                .get_operands(ty)
                .iter()
                .filter_map(|operand| operand.as_type())
            {
                if *total >= MAX_VALUE_REGISTER_COUNT {
                    break;
                }
                add_registers(globals, element, multiplier.saturating_mul(length), total);
            }
        }
    }
    let mut total = 0;
    add_registers(globals, ty, 1, &mut total);
    total.min(MAX_VALUE_REGISTER_COUNT)
}

/// How many registers of each invocation the result of `instr` occupies. A uniform load is kept in
/// the subgroup's scalar registers or in the constant cache, as are the components extracted from
/// it.
pub fn count_value_registers(ir: View<'_>, instr: Instr) -> u32 {
    if is_uniform_load_result(ir, instr, MAX_SWIZZLE_DEPTH) {
        0
    } else {
        count_type_registers(ir.globals, ir.get_type(instr))
    }
}

/// How many extracts, shuffles and constructs are traced back to their loads.
const MAX_SWIZZLE_DEPTH: u32 = 3;

fn is_uniform_load_result(ir: View<'_>, instr: Instr, depth: u32) -> bool {
    match ir.get_op(instr) {
        Op::Load => {
            let pointer = ir.get_arg(instr, 0);
            let has_constant_index = |deref| {
                ir.iter_args(deref)
                    .skip(1)
                    .all(|index| index.as_constant().is_some())
            };
            (Modes::UBO | Modes::PUSH_CONSTANT).contains(ir.get_modes(pointer))
                && ir.iter_element_derefs(pointer).all(has_constant_index)
        }
        Op::CompositeExtract | Op::VectorShuffle | Op::CompositeConstruct
            if depth > 0 && ir.get_shape(instr).is_some() =>
        {
            ir.iter_args(instr)
                .filter_map(Value::as_instr)
                .all(|def| is_uniform_load_result(ir, def, depth - 1))
        }
        _ => false,
    }
}

/// An estimate of the registers that are live in each loop.
///
/// A value is live from its definition to its last use in program order, and throughout each loop
/// that uses but does not define it.
pub struct RegisterPressure {
    loop_peaks: Table<Block, u32>,
}

impl RegisterPressure {
    /// Estimates the pressure in time linear in the size of the function.
    pub fn new(ir: View<'_>) -> Self {
        let index = ir.block_index();
        let get_outer_loop =
            |&header: &Block| index.get_innermost_loop(index.get_enclosing_construct(header)?);
        let mut is_live = Table::with_value(ir.get_instr_capacity(), false);
        let mut live_count = 0;
        let mut loop_peaks = Table::with_value(ir.get_block_capacity(), 0);
        // The registers that are live into each loop, and therefore remain live throughout it.
        let mut live_through = Table::with_value(ir.get_block_capacity(), 0);
        for &block in index.order().iter().rev() {
            let header = index.get_innermost_loop(block);
            let mut peak = 0;
            for instr in ir.instrs(block).rev() {
                if std::mem::replace(&mut is_live[instr], true) {
                    live_count -= count_value_registers(ir, instr);
                }
                for def in ir.iter_args(instr).filter_map(Value::as_instr) {
                    if std::mem::replace(&mut is_live[def], true) {
                        continue;
                    }
                    let register_count = count_value_registers(ir, def);
                    live_count += register_count;
                    if let Some(header) = header
                        && index.get_index(ir.block_of(def)) < index.get_index(header)
                    {
                        live_through[header] += register_count;
                    }
                }
                let entering_count = header.map_or(0, |header| live_through[header]);
                peak = peak.max(live_count.saturating_sub(entering_count));
            }
            let Some(header) = header else { continue };
            loop_peaks[header] = peak.max(loop_peaks[header]);
            if block == header {
                loop_peaks[header] += live_through[header];
                if let Some(outer) = get_outer_loop(&header) {
                    loop_peaks[outer] = loop_peaks[outer]
                        .max(loop_peaks[header].saturating_sub(live_through[outer]));
                }
            }
        }
        Self { loop_peaks }
    }

    /// The maximum number of simultaneously live registers in the loop with this header.
    pub fn get_loop_peak(&self, header: Block) -> u32 {
        self.loop_peaks[header]
    }

    /// Records that `register_count` more registers are live throughout the loop.
    pub fn add_loop_registers(&mut self, header: Block, register_count: u32) {
        self.loop_peaks[header] += register_count;
    }
}
