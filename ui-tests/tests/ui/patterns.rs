//! What instruction patterns match.

use shadewright::prelude::*;

/// Runs `query` on the instruction before the last jump of a function with this `body`.
fn query_last_instr<T>(body: &str, query: impl Fn(View<'_>, Instr) -> T) -> T {
    let source = format!(
        "swir 1
         @special: u32 = SpecConstant 1 [SpecId 0]
         var @pair: Private array<u32, 2>
         fn @g(%p: u32) -> u32 {{ ReturnValue %p }}
         fn @f(%x: u32, %y: u32, %f: f32, %v: vec2<f32>, %c: bool) {{\n{}\n Return\n}}",
        body.replace("; ", "\n")
    );
    let module = shadewright::text::parse(&source).unwrap();
    let ir = module.get_view(module.iter_functions().last().unwrap());
    query(
        ir,
        ir.get_prev_instr(ir.get_jump(*ir.block_index().order().last().unwrap()))
            .unwrap(),
    )
}

/// Asserts that a pattern matches each of the first bodies and none of the second.
macro_rules! define_match_tests {
    ($($name:ident: |$ir:ident| ($($pattern:tt)+), $matching:expr, $others:expr;)*) => {$(
        #[test]
        fn $name() {
            #[helper]
            fn is_match($ir: View<'_>, instr: Instr) -> bool {
                match instr {
                    $($pattern)+ => true,
                    _ => false,
                }
            }
            $matching.iter().for_each(|body: &&str| assert!(query_last_instr(body, is_match), "no match for {body}"));
            $others.iter().for_each(|body: &&str| assert!(!query_last_instr(body, is_match), "a match for {body}"));
        }
    )*};
}

define_match_tests! {
    commutative_operands_match_in_either_order: |ir| (IAdd(Not(_), 1)),
        ["%n = Not %x; IAdd %n, 1u", "%n = Not %x; IAdd 1u, %n"], ["IAdd %x, 1u", "%n = Not %x; IAdd %n, 2u"];
    other_operands_match_in_order: |ir| (ISub(_, 1)), ["ISub %x, 1u"], ["ISub 1u, %x"];
    a_failed_guard_tries_the_other_order: |ir| (IAdd(Uint(n), _) if n > 5), ["IAdd 1u, 9u", "IAdd 9u, 1u"], ["IAdd 1u, 2u"];
    nested_orders_are_all_tried: |ir| (IAdd(IMul(x, _), IMul(x, 3))),
        ["%a = IMul 3u, %x; %b = IMul %y, %x; IAdd %a, %b"], ["%a = IMul 3u, %x; %b = IMul %y, %y; IAdd %a, %b"];
    a_repeated_name_is_the_same_value: |ir| (ISub(x, x)), ["ISub %x, %x"], ["ISub %x, %y"];
    numbers_match_splats: |ir| (FMul(_, 2.0)),
        ["FMul %f, 2.0", "FMul %v, vec2<f32>(2.0, 2.0)"], ["FMul %v, vec2<f32>(2.0, 1.0)", "FMul %f, -2.0"];
    signed_zeros_differ: |ir| (FAdd(_, -0.0)), ["FAdd %f, -0.0"], ["FAdd %f, 0.0"];
    integers_match_signed_or_unsigned: |ir| (BitwiseAnd(_, -1)), ["BitwiseAnd %x, 4294967295u"], ["BitwiseAnd %x, 255u"];
    constants_take_rust_patterns: |ir| (ISub(Uint(1..=3), Sint(..0))), ["ISub 2u, -1i"], ["ISub 4u, -1i", "ISub 2u, 1i"];
    boolean_constants: |ir| (Select(true, ..)), ["Select true, %x, %y"], ["Select false, %x, %y", "Select %c, %x, %y"];
    const_is_no_specialization_constant: |ir| (Not(Const(_))), ["Not 1u"], ["Not @special", "Not undef<u32>"];
    load_const_is_any_constant: |ir| (Not(LoadConst(_))), ["Not 1u", "Not @special"], ["Not undef<u32>", "Not %x"];
    undefs: |ir| (Not(Undef)), ["Not undef<u32>"], ["Not 1u"];
    alternatives_nest: |ir| (IAdd(_, 0) | IMul(_, 1 | -1)), ["IAdd 0u, %x", "IMul %x, -1i"], ["IAdd %x, 1u", "IMul %x, 0u"];
    overlapping_alternatives_are_retried: |ir| (ISub(Uint(n), _) | ISub(_, Uint(n)) if n == 2), ["ISub 1u, 2u"], ["ISub 1u, 3u"];
    literal_operands: |ir| (CompositeExtract(_, 1)), ["CompositeExtract %v, 1"], ["CompositeExtract %v, 0"];
    remaining_operands: |ir| (VectorShuffle(_, _, components @ ..) if components.len() == 3),
        ["VectorShuffle %v, %v, 0, 1, 0"], ["VectorShuffle %v, %v, 0, 1"];
    bound_instructions: |ir| (Not(inner @ Alu(..)) if ir.get_single_user(inner).is_some()),
        ["%a = Not %x; Not %a"], ["%a = Not %x; Not %a; Not %a", "Not %x"];
    derefs_and_intrinsics: |ir| (Load(DerefArray(DerefVar(var), 1)) if ir.globals.get_mode(var) == Modes::PRIVATE),
        ["%e = DerefArray @pair, 1u; Load %e"], ["%e = DerefArray @pair, %x; Load %e", "Load @pair"];
    kinds: |ir| (Intrinsic(Deref(..), ..)), ["Load @pair"], ["Not %x", "DerefArray @pair, 1u"];
    calls: |ir| (FunctionCall(callee, 7) if ir.globals.get_name(callee).is_some()), ["FunctionCall @g, 7u"], ["FunctionCall @g, %x"];
    phis: |ir| (Phi(1, ..)),
        ["^a:; Branch ^b; ^b:; Phi 1u, ^a"], ["^a:; Branch ^b; ^b:; Phi %x, ^a"];
}

#[test]
fn patterns_work_in_every_conditional_form() {
    #[helper]
    fn count_negations(ir: View<'_>, instr: Instr) -> (u32, bool, Option<u64>) {
        let mut value = Value::from(instr);
        let mut depth = 0;
        while let Not(inner) = value {
            value = inner;
            depth += 1;
        }
        let is_double = matches!((instr, Some(value)), (Not(Not(_)), Some(Const(_))));
        let Uint(number) = value else {
            return (depth, is_double, None);
        };
        (depth, is_double, Some(number))
    }
    assert_eq!(
        query_last_instr("%a = Not 5u; Not %a", count_negations),
        (2, true, Some(5))
    );
    assert_eq!(
        query_last_instr("Not %x", count_negations),
        (1, false, None)
    );
}

#[test]
fn jump_operands_can_be_matched() {
    #[helper]
    fn branches_on_not(ir: View<'_>, _: Instr) -> bool {
        matches!(
            ir.get_jump(ir.get_entry_block()),
            BranchConditional(LogicalNot(_))
        )
    }
    let body = |condition| {
        format!(
            "%n = LogicalNot %c; BranchConditional {condition}, ^a, ^b merge ^b; ^a:; Branch ^b; ^b:; Not %x"
        )
    };
    assert!(
        query_last_instr(&body("%n"), branches_on_not)
            && !query_last_instr(&body("%c"), branches_on_not)
    );
}
