//! The reader and the writer.

use crate::prelude::*;
use crate::random::{self, Random};
use shadewright_ir::{spirv, text};

/// The ids that [`assemble_module`] declares, and the first unused id.
const UINT: u32 = 3;
const VARIABLE: u32 = 5;
const CONSTANT: u32 = 6;
const FIRST_FREE_ID: u32 = 9;

fn encode_instruction(op: Op, operands: &[u32]) -> Vec<u32> {
    let Encoding::Core(opcode) = op.get_encoding() else {
        panic!("{op} is not a core instruction")
    };
    [
        &[(operands.len() as u32 + 1) << 16 | u32::from(opcode)],
        operands,
    ]
    .concat()
}

/// A compute shader with more annotations, declarations and instructions.
fn assemble_module(
    annotations: &[Vec<u32>],
    declarations: &[Vec<u32>],
    body: &[Vec<u32>],
) -> Vec<u32> {
    let private = StorageClass::Private.0;
    let sections = [
        vec![0x0723_0203, 0x0001_0300, 0, 32, 0],
        encode_instruction(Op::Capability, &[Capability::Shader.0]),
        encode_instruction(Op::MemoryModel, &[0, 1]),
        encode_instruction(
            Op::EntryPoint,
            &[ExecutionModel::GLCompute.0, 7, u32::from(b'm')],
        ),
        annotations.concat(),
        encode_instruction(Op::TypeVoid, &[1]),
        encode_instruction(Op::TypeFunction, &[2, 1]),
        encode_instruction(Op::TypeInt, &[UINT, 32, 0]),
        encode_instruction(Op::TypePointer, &[4, private, UINT]),
        encode_instruction(Op::Variable, &[4, VARIABLE, private]),
        encode_instruction(Op::Constant, &[UINT, CONSTANT, 42]),
        declarations.concat(),
        encode_instruction(Op::Function, &[1, 7, 0, 2]),
        encode_instruction(Op::Label, &[8]),
        body.concat(),
        encode_instruction(Op::FunctionEnd, &[]),
    ];
    sections.concat()
}

fn iter_instructions(words: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut remaining_words = &words[5..];
    std::iter::from_fn(move || {
        let instruction =
            remaining_words.split_off(..(*remaining_words.first()? >> 16) as usize)?;
        Some((Op::from_spirv(instruction[0] as u16)?, &instruction[1..]))
    })
}

/// Appends one operand for each entry of the grammar, optional ones too. `None` is an id.
fn append_operands(specs: &[OperandSpec], words: &mut Vec<Option<u32>>) {
    for spec in specs {
        append_operand(spec.kind, words);
    }
}

fn append_operand(kind: OperandKind, words: &mut Vec<Option<u32>>) {
    match kind.get_category() {
        Category::Id => words.push(None),
        Category::Pair(first, second) => [first, second]
            .into_iter()
            .for_each(|kind| append_operand(kind, words)),
        _ if let Some(longest_enumerant) = kind
            .get_enumerants()
            .iter()
            .max_by_key(|enumerant| enumerant.parameters.len()) =>
        {
            words.push(Some(longest_enumerant.value));
            append_operands(longest_enumerant.parameters, words);
        }
        // A number, or a string of one letter.
        _ => words.push(Some(u32::from(b'x'))),
    }
}

/// Whether a module with `op` is read and written back. Asserts that its operands are unchanged.
fn round_trips_op(op: Op) -> bool {
    let mut pattern = Vec::new();
    append_operands(op.get_operand_specs(), &mut pattern);
    let first_id = pattern.iter().position(Option::is_none);
    let encode_operands = |variable, constant| {
        let id = |index| {
            if Some(index) == first_id {
                variable
            } else {
                constant
            }
        };
        pattern
            .iter()
            .enumerate()
            .map(|(index, word)| word.unwrap_or(id(index)))
            .collect::<Vec<u32>>()
    };
    let result_words: Vec<u32> = op
        .has_type()
        .then_some(UINT)
        .into_iter()
        .chain(op.has_result().then_some(FIRST_FREE_ID))
        .collect();
    let mut body = vec![encode_instruction(
        op,
        &[&result_words[..], &encode_operands(VARIABLE, CONSTANT)].concat(),
    )];
    body.extend((op.get_kind() != Kind::Jump).then(|| encode_instruction(Op::Return, &[])));
    let Ok(module) = spirv::read(&assemble_module(&[], &[], &body)) else {
        return false;
    };

    for module in [
        &module,
        &text::parse(&text::print(&module)).unwrap_or_else(|error| panic!("{op}: {error}")),
    ] {
        let output = spirv::write(module).unwrap();
        let find_id = |expected_op| {
            iter_instructions(&output)
                .find(|&(written_op, _)| written_op == expected_op)
                .map_or(0, |(_, operands)| operands[1])
        };
        let written = iter_instructions(&output)
            .skip_while(|&(written_op, _)| written_op != Op::Label)
            .find(|&(written_op, _)| written_op == op);
        let Some((_, operands)) = written else {
            return false;
        };
        assert_eq!(
            operands[result_words.len()..],
            encode_operands(find_id(Op::Variable), find_id(Op::Constant)),
            "{op}"
        );
    }
    true
}

#[test]
fn every_instruction_of_the_grammar_round_trips() {
    let is_core =
        |op: &&Op| matches!(op.get_encoding(), Encoding::Core(_)) && op.get_class() == Class::Other;
    let untyped = Op::ALL
        .iter()
        .filter(is_core)
        .filter(|op| op.get_signature().is_none());
    let (accepted, rejected): (Vec<Op>, Vec<Op>) = untyped.partition(|&&op| round_trips_op(op));
    assert!(accepted.len() > 500, "{}", accepted.len());
    // These are structural instructions or declarations, or need operands of certain types.
    expect![[r#"
        Nop Undef SourceContinued Source SourceExtension
        Name MemberName String Extension ExtInstImport
        ExtInst MemoryModel EntryPoint ExecutionMode Capability
        TypeForwardPointer Function FunctionParameter FunctionEnd FunctionCall
        Variable CopyMemory AccessChain InBoundsAccessChain PtrAccessChain
        InBoundsPtrAccessChain Decorate MemberDecorate DecorationGroup GroupDecorate
        GroupMemberDecorate VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct
        CompositeExtract CompositeInsert CopyObject SampledImage Phi
        LoopMerge SelectionMerge Label Branch BranchConditional
        Switch ReturnValue NoLine ModuleProcessed ExecutionModeId
        DecorateId CopyLogical UntypedVariableKHR ExtInstWithForwardRefsKHR CompositeConstructReplicateEXT
        ConstantStringAMDX SpecConstantStringAMDX MemberDecorateIdEXT AsmTargetINTEL DecorateString
        MemberDecorateString AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL
    "#]]
    .assert_eq(&format_op_list(rejected));
}

#[test]
fn every_other_declaration_of_the_grammar_round_trips() {
    let is_declaration =
        |op: &&Op| op.get_class() != Class::Other || op.has_result() && !op.has_type();
    let is_rejected = |&&op: &&Op| {
        let mut pattern = Vec::new();
        append_operands(op.get_operand_specs(), &mut pattern);
        let result_words = op
            .has_type()
            .then_some(UINT)
            .into_iter()
            .chain(op.has_result().then_some(FIRST_FREE_ID));
        let words: Vec<u32> = result_words
            .chain(pattern.iter().map(|word| word.unwrap_or(CONSTANT)))
            .collect();
        let Ok(module) = spirv::read(&assemble_module(
            &[],
            &[encode_instruction(op, &words)],
            &[encode_instruction(Op::Return, &[])],
        )) else {
            return true;
        };
        let module = if op.declares_metadata() {
            text::parse(&text::print(&module)).unwrap()
        } else {
            module
        };
        let output = spirv::write(&module).unwrap();
        !iter_instructions(&output)
            .any(|(written_op, operands)| written_op == op && operands.len() == words.len())
    };
    // These need operands of certain types, or are written in another way.
    expect![[r#"
        TypeInt TypeFloat TypeVector TypeMatrix TypeImage
        TypeSampledImage TypeArray TypeRuntimeArray TypeStruct TypePointer
        TypeFunction ConstantTrue ConstantFalse ConstantComposite ConstantNull
        SpecConstantTrue SpecConstantFalse SpecConstantComposite SpecConstantOp DecorationGroup
        Label ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT
    "#]]
    .assert_eq(&format_op_list(
        Op::ALL
            .iter()
            .filter(is_declaration)
            .filter(is_rejected)
            .copied()
            .collect(),
    ));
}

fn format_op_list(ops: Vec<Op>) -> String {
    ops.chunks(5)
        .map(|ops| {
            ops.iter()
                .map(|op| op.get_name())
                .collect::<Vec<_>>()
                .join(" ")
                + "\n"
        })
        .collect()
}

#[test]
fn every_arithmetic_operation_round_trips() {
    let scalars = [Scalar::Float(32), Scalar::Int(32), Scalar::Bool];
    let mut shapes: Vec<Shape> = [2, 1, 4]
        .iter()
        .flat_map(|&rows| scalars.map(|scalar| Shape::new_vector(scalar, rows)))
        .collect();
    shapes.extend([
        Shape {
            columns: 2,
            ..shapes[0]
        },
        Shape::from_scalar(Scalar::Float(64)),
    ]);
    let format_shape = |shape: &Shape| shape.to_string().replace("i32", "u32");
    for (op, signature) in Op::ALL
        .iter()
        .filter_map(|&op| Some((op, op.get_signature()?)))
    {
        let count = shapes.len();
        let position_count = signature.get_arity() as u32 + 1;
        let decode_shapes = |digits: usize| {
            (0..position_count)
                .map(|position| shapes[digits / count.pow(position) % count])
                .collect::<Vec<_>>()
        };
        let typed = (0..count.pow(position_count))
            .map(decode_shapes)
            .find(|all| signature.check_shapes(all[0], &all[1..]).is_ok())
            .expect("a typing");
        let second = shapes
            .iter()
            .find(|&&second| signature.check_second_member(second, &typed[1..]).is_ok());
        let result = second.map_or(format_shape(&typed[0]), |second| {
            format!(
                "struct {{ {}, {} }}",
                format_shape(&typed[0]),
                format_shape(second)
            )
        });
        let operands: Vec<String> = typed[1..]
            .iter()
            .map(|shape| format!("undef<{}>", format_shape(shape)))
            .collect();
        let source = format!(
            "@0 = {result}; fn @f() {{; %r: @0 = {op} {}; Return; }}",
            operands.join(", ")
        );
        let reread = spirv::read(
            &spirv::write(&parse_module(&format!(
                "Capability Shader; Capability Linkage; {source}"
            )))
            .unwrap(),
        )
        .unwrap();
        let ir = get_last_function(&reread);
        assert_eq!(ir.get_op(find_value(ir, "r")), op);
        assert!(
            ir.iter_args(find_value(ir, "r"))
                .map(|arg| ir.get_shape(arg).unwrap())
                .eq(typed[1..].iter().copied()),
            "{op}"
        );
    }
}

#[test]
fn decoration_groups_are_expanded_once() {
    let group = FIRST_FREE_ID;
    let member_group = FIRST_FREE_ID + 1;
    let structure = FIRST_FREE_ID + 2;
    let sum = FIRST_FREE_ID + 3;
    let relaxed = Decoration::RelaxedPrecision.0;
    let words = assemble_module(
        &[
            encode_instruction(Op::Decorate, &[group, relaxed]),
            encode_instruction(Op::DecorationGroup, &[group]),
            encode_instruction(Op::Decorate, &[member_group, Decoration::Offset.0, 16]),
            encode_instruction(Op::DecorationGroup, &[member_group]),
            encode_instruction(Op::GroupDecorate, &[group, VARIABLE, sum]),
            encode_instruction(Op::Decorate, &[VARIABLE, relaxed]),
            encode_instruction(Op::GroupMemberDecorate, &[member_group, structure, 1]),
        ],
        &[encode_instruction(Op::TypeStruct, &[structure, UINT, UINT])],
        &[
            encode_instruction(Op::IAdd, &[UINT, sum, CONSTANT, CONSTANT]),
            encode_instruction(Op::Return, &[]),
        ],
    );
    let output = spirv::write(&spirv::read(&words).unwrap()).unwrap();
    assert_eq!(
        iter_instructions(&output)
            .filter(|(op, _)| op.get_name().contains("Decorat"))
            .count(),
        3
    );
    expect![[r#"
        swir 1
        spirv 1.3
        Capability Shader
        EntryPoint GLCompute, @2, "m"

        @0 = struct {
          u32,
          u32 [Offset 16],
        }

        var @1: Private u32 [RelaxedPrecision]

        fn @2() {
          %0: u32 = IAdd 42u, 42u [RelaxedPrecision]
          Return
        }
    "#]]
    .assert_eq(&text::print(&spirv::read(&output).unwrap()));
}

#[test]
fn a_second_round_trip_gives_the_same_words_in_either_byte_order() {
    for module in random::generate_modules(40) {
        let round_trip = |words: &[u32]| spirv::write(&spirv::read(words).unwrap()).unwrap();
        let words = round_trip(&spirv::write(&module).unwrap());
        assert_eq!(round_trip(&words), words);
        let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        let reread = spirv::read_bytes(&big_endian).unwrap();
        assert_eq!(
            (reread.count_instrs(), spirv::write(&reread).unwrap()),
            (module.count_instrs(), words)
        );
    }
}

#[test]
fn errors_name_the_word_and_the_cause() {
    let assemble_with = |instruction: Vec<u32>| {
        assemble_module(
            &[],
            &[],
            &[instruction, encode_instruction(Op::Return, &[])],
        )
    };
    let replace_word = |index: usize, word| {
        let mut words = assemble_with(Vec::new());
        words[index] = word;
        words
    };
    let inputs = [
        replace_word(0, 7),
        replace_word(1, 0x0001_0700),
        replace_word(3, u32::MAX),
        replace_word(6, Capability::Kernel.0),
        assemble_with(Vec::new())[..12].to_vec(),
        assemble_with(vec![0]),
        assemble_with(vec![1 << 16 | 9]),
        assemble_with(encode_instruction(Op::Not, &[UINT, FIRST_FREE_ID])),
        assemble_with(encode_instruction(Op::Not, &[UINT, FIRST_FREE_ID, 20])),
        assemble_with(encode_instruction(Op::Not, &[UINT, 99, CONSTANT])),
        assemble_with(encode_instruction(Op::Not, &[UINT, CONSTANT, CONSTANT])),
        assemble_with(encode_instruction(
            Op::Not,
            &[CONSTANT, FIRST_FREE_ID, CONSTANT],
        )),
        assemble_with(encode_instruction(
            Op::FNegate,
            &[UINT, FIRST_FREE_ID, CONSTANT],
        )),
    ];
    expect![[r#"
        word 0: this is not SPIR-V: it does not start with the magic number
        word 1: SPIR-V 1.7 is not supported; versions 1.0 to 1.6 are
        word 3: the id bound 4294967295 is above SPIR-V's limit of 4194303
        word 5 (OpCapability): this is an OpenCL kernel, and only shaders are supported; use spirv-opt for kernels
        word 10 (OpEntryPoint): the module is truncated
        word 42 (OpNop): the instruction has a length of zero
        word 42: opcode 9 is unsupported: it is undefined, or newer than this Shadewright
        word 42 (OpNot): an operand is missing (IdRef)
        word 42 (OpNot): id %20 is not defined here
        word 42 (OpNot): id %99 is zero or not below the module's bound
        word 42 (OpNot): id %6 is defined twice
        word 42 (OpNot): id %6 is not a type
        word 35 (OpFunction): in function @1, at `%0: u32 = FNegate 42u`: operand 0 cannot be of type i32
    "#]]
    .assert_eq(&inputs.map(|words| format!("{}\n", spirv::read(&words).unwrap_err())).concat());
}

#[test]
fn mutated_modules_never_panic() {
    let mut random = Random(7);
    let mut rejected_count = 0;
    for words in random::generate_modules(10).map(|module| spirv::write(&module).unwrap()) {
        for _ in 0..300 {
            let (mut words, index) = (words.clone(), random.next_below(words.len()));
            words[index] = [
                random.next_below(40) as u32,
                words[random.next_below(words.len())],
                words[index] ^ 1 << random.next_below(32),
            ][random.next_below(3)];
            match spirv::read(&words) {
                Ok(module) => assert!(
                    spirv::read(&spirv::write(&module).unwrap()).is_ok(),
                    "{}",
                    text::print(&module)
                ),
                Err(_) => rejected_count += 1,
            }
        }
    }
    assert!(rejected_count > 1000);
}
