//! Passes from outside the standard crate, each of which would break a contract if nothing maintained it.
use shadewright::prelude::*;

/// Forces `invariant gl_Position`, as D3D translation layers do.
#[module_pass]
pub fn force_invariant(b: &mut Editor) {
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        if b.get_globals()
            .get_decoration_word(var, None, Decoration::BuiltIn)
            == Some(BuiltIn::Position.0)
        {
            b.set_decoration(var, None, Decoration::Invariant, &[]);
        }
    }
}

/// Fuses a multiply and an add, with the guard that docs/writing-passes.md prescribes.
#[instr_pass]
pub fn fuse_fma(b: &mut Editor, instr: Instr) {
    if let FAdd(FMul(x, y), z) = instr
        && !b.flags(instr).contains(Flags::EXACT)
    {
        b.replace_with(b.fma(x, y, z));
    }
}

/// Guards a division and calls `replace_with`.
#[instr_pass]
pub fn guard_then_replace(b: &mut Editor, instr: Instr) {
    if let FDiv(x, y) = instr {
        let zero = b.intern_float(b.get_type(y), 0.0);
        let arms = b.insert_if(b.fne(y, zero));
        let q = b.fdiv(x, y);
        b.replace_with(b.phi(
            arms.merge,
            b.get_type(q),
            &[(arms.then, q), (arms.otherwise, zero.into())],
        ));
    }
}

/// Clears `DontInline`.
#[module_pass]
pub fn clear_dont_inline(b: &mut Editor) {
    for func in b.collect_functions() {
        b.set_function_control(func, FunctionControl(0));
    }
}

/// Fails if a call that may be inlined is left.
#[instr_pass(requires(inlined))]
pub fn needs_inlined(b: &mut Editor, instr: Instr) -> Result<(), Diagnostic> {
    if let FunctionCall(callee, ..) = instr
        && b.get_globals().get_function_control(callee).0 & 2 == 0
    {
        return Err("requires(inlined) was not true".into());
    }
    Ok(())
}

/// Declares Float16.
#[module_pass]
pub fn enable_fp16(b: &mut Editor) {
    b.add_capability(Capability::Float16);
}

/// Narrows multiplications, if the module has Float16.
#[instr_pass]
pub fn narrow_if_fp16(b: &mut Editor, instr: Instr) {
    if let FMul(x, y) = instr
        && b.get_globals()
            .get_header()
            .has_capability(Capability::Float16)
        && b.get_shape(instr) == Some(Shape::from_scalar(Scalar::Float(32)))
    {
        let half = b.intern_float_type(16);
        b.replace_with(b.fconvert(
            b.get_type(instr),
            b.fmul(b.fconvert(half, x), b.fconvert(half, y)),
        ));
    }
}

/// Replaces a call with the constant that its callee returns.
#[instr_pass]
pub fn fold_constant_calls(b: &mut Editor, instr: Instr) {
    if let FunctionCall(callee, ..) = instr {
        let ir = b.get_function_view(callee);
        let jump = ir.get_jump(ir.get_entry_block());
        if ir.get_op(jump) == Op::ReturnValue
            && let Some(c) = ir.get_arg(jump, 0).as_constant()
        {
            b.replace_with(c);
        }
    }
}

/// Swaps in an operand of the wrong type.
#[instr_pass]
pub fn wrong_type(b: &mut Editor, instr: Instr) {
    if let FMul(..) = instr {
        b.set_operand(instr, 1, b.intern_uint(2));
    }
}

/// Exports each private variable.
#[module_pass]
pub fn private_to_output(b: &mut Editor) {
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        if b.get_globals().get_mode(var) == Modes::PRIVATE {
            b.set_mode(var, Modes::OUTPUT);
            b.set_decoration(var, None, Decoration::Location, &[5]);
        }
    }
}
/// Fails if a deref names an output.
#[instr_pass(requires(lowered_io))]
pub fn needs_lowered_io(b: &mut Editor, instr: Instr) -> Result<(), Diagnostic> {
    if let DerefVar(var) = instr
        && b.get_globals().get_mode(var) == Modes::OUTPUT
    {
        return Err("requires(lowered_io) was not true".into());
    }
    Ok(())
}

/// Mixes a vector and a scalar.
#[instr_pass]
pub fn vector_plus_scalar(b: &mut Editor, instr: Instr) {
    if let FAdd(x, _) = instr {
        b.replace_with(b.fadd(x, b.intern_float(b.intern_float_type(32), 1.0)));
    }
}
/// Selects between vectors with a scalar condition, which needs SPIR-V 1.4.
#[instr_pass]
pub fn scalar_select(b: &mut Editor, instr: Instr) {
    if let FAdd(x, y) = instr {
        b.replace_with(b.select(b.flt(b.extract(x, &[0]), b.extract(y, &[0])), x, y));
    }
}
/// Computes in fp16 without the capability.
#[instr_pass]
pub fn no_capability(b: &mut Editor, instr: Instr) {
    if let FDiv(x, _) = instr {
        b.replace_with(b.fconvert(b.get_type(x), b.fconvert(b.intern_float_type(16), x)));
    }
}
/// Demotes with the capability but not its extension.
#[instr_pass]
pub fn demote(b: &mut Editor, instr: Instr) {
    if let Store(..) = instr {
        b.add_capability(Capability::DemoteToHelperInvocation);
        b.build_instr(Op::DemoteToHelperInvocation, Type::VOID, &[]);
    }
}
/// Writes gl_FragDepth without declaring `DepthReplacing`.
#[instr_pass]
pub fn write_depth(b: &mut Editor, instr: Instr) {
    if let Store(_, value) = instr {
        let var = b.add_variable(StorageClass::Output, b.get_type(value));
        b.set_decoration(var, None, Decoration::BuiltIn, &[BuiltIn::FragDepth.0]);
        b.store(b.deref_var(var), value);
    }
}
/// Tries to declare a specialization constant through the only generic declaration method.
#[instr_pass]
pub fn spec_constant(b: &mut Editor, instr: Instr) {
    if let FDiv(x, _) = instr {
        let c = b.build_instr(
            Op::SpecConstant,
            b.get_type(x),
            &[Operand::from_small_literal(0)],
        );
        b.replace_with(b.fmul(x, c));
    }
}
/// Decorates a plain constant with `SpecId`.
#[instr_pass]
pub fn spec_by_decoration(b: &mut Editor, instr: Instr) {
    if let FDiv(x, _) = instr {
        let c = b.intern_float(b.get_type(x), 0.5);
        b.set_decoration(c, None, Decoration::SpecId, &[3]);
        b.replace_with(b.fmul(x, c));
    }
}
/// Decorates a shared type.
#[module_pass]
pub fn decorate_shared(b: &mut Editor) {
    let array = b.intern_array_type(b.intern_int_type(32, false), 4);
    b.set_decoration(array, None, Decoration::ArrayStride, &[16]);
}

/// Scales the position twice before the return, in the style of examples/src/flip_y.rs.
#[function_pass]
pub fn scale_position(b: &mut Editor) {
    let var = b
        .get_globals()
        .iter_variables()
        .find(|&v| b.get_globals().get_mode(v) == Modes::OUTPUT)
        .unwrap();
    let ret = b.get_jump(b.get_entry_block());
    b.set_cursor_before(ret);
    let pointer = b.deref_var(var);
    let value = b.load(pointer);
    let ty = b.get_type(value);
    b.store(
        pointer,
        b.fmul(
            b.fmul(value, b.intern_float(ty, 0.1)),
            b.intern_float(ty, 0.3),
        ),
    );
}

/// Fuses a multiply and an add without a guard.
#[instr_pass(inexact)]
pub fn fuse_inexact(b: &mut Editor, instr: Instr) {
    if let FAdd(FMul(x, y), z) = instr {
        b.replace_with(b.fma(x, y, z));
    }
}

/// The pass of the README.
#[instr_pass]
pub fn add_of_negation(b: &mut Editor, instr: Instr) {
    if let FAdd(x, FNegate(y)) = instr {
        b.replace_with(b.fsub(x, y));
    }
}

/// Scales by a new specialization constant.
#[instr_pass]
pub fn scale_by_spec_constant(b: &mut Editor, instr: Instr) {
    if let FDiv(x, _) = instr {
        b.replace_with(b.fmul(x, b.add_spec_constant(3, b.get_type(x), 0.5)));
    }
}

/// Claims a form that it does not establish.
#[module_pass(ensures(inlined))]
pub fn pretend_to_inline(b: &mut Editor) {
    b.add_capability(Capability::Float64);
}
