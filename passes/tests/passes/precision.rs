use shadewright::passes::{convert_relaxed_to_half, relax_floats};
use shadewright::testing::{Test, expect};

#[test]
fn relaxes_only_operations_on_32_bit_floats() {
    let input = "Capability Shader
        Capability Float64
        fn @f(%x: f32, %wide: f64, %n: u32) -> bool {
          %sum = FAdd %x, 1.0
          %double = FAdd %wide, %wide
          %next = IAdd %n, 1u
          %bits: f32 = Bitcast %next
          %less = FOrdLessThan %sum, %bits
          ReturnValue %less
        }";
    Test::new(&relax_floats, input)
        .unverified()
        .gives(expect![[r#"
            Capability Float64

            fn @f(%x: f32, %wide: f64, %n: u32) -> bool {
              %sum: f32 = FAdd %x, 1.0 [RelaxedPrecision]
              %double: f64 = FAdd %wide, %wide
              %next: u32 = IAdd %n, 1u
              %bits: f32 = Bitcast %next
              %less: bool = FOrdLessThan %sum, %bits [RelaxedPrecision]
              ReturnValue %less
            }
        "#]]);
}

#[test]
fn converts_a_chain_once_at_each_end() {
    let input = "fn @f(%v: vec2<f32>, %m: mat2x2<f32>) -> f32 {
          %scaled = VectorTimesScalar %v, 0.1 [RelaxedPrecision]
          %turned = MatrixTimesVector %m, %scaled [RelaxedPrecision]
          %x = CompositeExtract %turned, 0
          %positive = FOrdGreaterThan %x, 0.0
          %near = FOrdGreaterThan %x, 0.1
          %full = FAdd %x, 1.0
          ReturnValue %full
        }";
    Test::new(&convert_relaxed_to_half, input)
        .unverified()
        .gives(expect![[r#"
            Capability Float16

            fn @f(%v: vec2<f32>, %m: mat2x2<f32>) -> f32 {
              %0: vec2<f32> = CompositeExtract %m, 0
              %1: vec2<f16> = FConvert %0
              %2: vec2<f32> = CompositeExtract %m, 1
              %3: vec2<f16> = FConvert %2
              %4: mat2x2<f16> = CompositeConstruct %1, %3
              %5: vec2<f16> = FConvert %v
              %scaled: vec2<f16> = VectorTimesScalar %5, f16(0.099975586)
              %turned: vec2<f16> = MatrixTimesVector %4, %scaled
              %x: f16 = CompositeExtract %turned, 0
              %6: f32 = FConvert %x
              %positive: bool = FOrdGreaterThan %x, f16(0.0)
              %near: bool = FOrdGreaterThan %6, 0.1
              %full: f32 = FAdd %6, 1.0
              ReturnValue %full
            }
        "#]]);
}

#[test]
fn converts_phis_and_specialization_constants() {
    let input = "@start: f32 = SpecConstant 1.0 [SpecId 0]
        fn @f(%limit: f32) -> f32 {
        ^entry:
          Branch ^head
        ^head:
          %x = Phi @start ^entry, %next ^head [RelaxedPrecision]
          %next = FMul %x, 2.0 [RelaxedPrecision]
          %more = FOrdLessThan %next, %limit
          BranchConditional %more, ^head, ^done merge ^done continue ^head
        ^done:
          ReturnValue %next
        }";
    Test::new(&convert_relaxed_to_half, input)
        .unverified()
        .gives(expect![[r#"
            Capability Float16

            @start: f32 = SpecConstant 1.0 [SpecId 0]

            fn @f(%limit: f32) -> f32 {
            ^entry:
              %0: f16 = FConvert @start
              Branch ^head
            ^head:
              %x: f16 = Phi %0 ^entry, %next ^head
              %next: f16 = FMul %x, f16(2.0)
              %1: f32 = FConvert %next
              %more: bool = FOrdLessThan %1, %limit
              BranchConditional %more, ^head, ^done merge ^done continue ^head
            ^done:
              ReturnValue %1
            }
        "#]]);
}

#[test]
fn keeps_32_bits_where_16_are_illegal_or_overflow() {
    let input = "var @scale: Private f32 [RelaxedPrecision]
        fn @f(%x: f32, %packed: u32) -> f32 {
          %large = FMin %x, 100000.0 [RelaxedPrecision]
          %precise = FMul %x, %x [RelaxedPrecision, NoContraction]
          %slope: f32 = DPdx %x [RelaxedPrecision]
          %pair: vec2<f32> = UnpackHalf2x16 %packed [RelaxedPrecision]
          %loaded = Load @scale [RelaxedPrecision]
          ReturnValue %loaded
        }";
    Test::new(&convert_relaxed_to_half, input)
        .unverified()
        .gives(expect![[r#"
            var @scale: Private f32

            fn @f(%x: f32, %packed: u32) -> f32 {
              %large: f32 = FMin %x, 100000.0
              %precise: f32 = FMul %x, %x [NoContraction]
              %slope: f32 = DPdx %x
              %pair: vec2<f32> = UnpackHalf2x16 %packed
              %loaded: f32 = Load @scale
              ReturnValue %loaded
            }
        "#]]);
}
