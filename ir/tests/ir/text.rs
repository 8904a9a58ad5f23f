//! The text form.

use crate::prelude::*;
use crate::random::{self, Random};
use shadewright_ir::{spirv, text};

/// The complete modules in `docs/swir.md`.
fn iter_documented_modules() -> impl Iterator<Item = &'static str> {
    include_str!("../../../docs/swir.md")
        .split("```")
        .filter_map(|block| block.strip_prefix("swir\n"))
}

#[track_caller]
fn assert_round_trip(module: &Module) {
    let printed = text::print(module);
    let reparsed = text::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(text::print(&reparsed), printed);
    assert_eq!(
        spirv::write(&reparsed).unwrap().len(),
        spirv::write(module).unwrap().len()
    );
}

#[test]
fn the_examples_of_the_reference_parse_and_round_trip() {
    assert!(iter_documented_modules().count() >= 4);
    for source in iter_documented_modules() {
        assert_round_trip(&text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}")));
    }
}

#[test]
fn random_modules_round_trip() {
    random::generate_modules(40).for_each(|module| assert_round_trip(&module));
}

#[test]
fn constants_preserve_every_bit() {
    let mut random = Random(3);
    let edge_cases = [
        0,
        1,
        0x8000,
        0x7c00,
        0x7e01,
        0x8000_0000,
        0x7f80_0000,
        0x7fc0_0001,
        1 << 63,
        0x7ff << 52,
        u64::MAX,
    ];
    let random_values: Vec<u64> = (0..60)
        .map(|_| (0..4).fold(0, |bits, _| bits << 16 | random.next_below(1 << 16) as u64))
        .collect();
    for (ty, width) in [
        ("i8", 8),
        ("u16", 16),
        ("f16", 16),
        ("i32", 32),
        ("f32", 32),
        ("i64", 64),
        ("u64", 64),
        ("f64", 64),
    ] {
        for bits in edge_cases
            .iter()
            .chain(&random_values)
            .map(|bits| bits & u64::MAX >> (64 - width))
        {
            let printed = text::print(&parse_module(&format!(
                "fn @f() -> {ty} {{ ReturnValue {ty}({bits:#x}) }}"
            )));
            let reparsed = text::parse(&printed).unwrap();
            let ir = get_last_function(&reparsed);
            assert_eq!(
                ir.get_bits(ir.get_arg(ir.get_jump(ir.get_entry_block()), 0)),
                Some(bits),
                "{printed}"
            );
        }
    }
}

#[test]
fn escaped_and_duplicate_names_round_trip() {
    let module = parse_module(
        r#"var @"a b\n\"é\xff": Private u32; var @same: Private u32; var @same#1: Private u32; var @"7": Private u32"#,
    );
    assert_round_trip(&module);
    let names: Vec<_> = module
        .iter_variables()
        .map(|var| module.get_name(var).unwrap())
        .collect();
    assert_eq!(names, ["a b\n\"é\u{fffd}", "same", "same", "7"]);
}

#[test]
fn whitespace_line_endings_and_byte_order_mark_are_ignored() {
    let printed = |source: &str| text::print(&text::parse(source).unwrap());
    for source in iter_documented_modules() {
        let reformatted = format!("\u{feff}// A comment.\n\n{source}")
            .replace('\n', " \r\n\r\n")
            .replace("  ", "\t");
        assert_eq!(printed(reformatted.trim_end()), printed(source));
        assert_eq!(printed(&source.replace('\n', "\r")), printed(source));
    }
}

#[test]
fn errors_have_their_line_and_column() {
    let sources = [
        "fn @f() {}",
        "swir 2",
        "swir 1\nspirv 1.9",
        "swir 1\nCapability Shadr",
        "swir 1\n@a = u32\n@a = f32",
        "swir 1\n@a = array<@b, 2>\n@b = u32",
        "swir 1\n@a = u8(256)",
        "swir 1\n@s = String \"open",
        "swir 1\nvar @\"é\": Private u32 ?",
        "swir 1\nfn @f() {\n  %a = Nott 1u\n  Return\n}",
        "swir 1\nfn @f() {\n  %a = Not 1\n  Return\n}",
        "swir 1\nfn @f() {\n  %a = Not %b\n  Return\n}",
        "swir 1\nfn @f() {\n  %a = Not 1u\n  %a = Not 2u\n  Return\n}",
        "swir 1\nfn @f() {\n  %a = ConvertFToS 1.0\n  Return\n}",
        "swir 1\nfn @f() {\n  Branch ^nowhere\n}",
        "swir 1\nfn @f() {\n  Not 1u\n}",
        "swir 1\nfn @f() {\n  Return\n",
        "swir 1\r\nfn @f() {\r\n\t%a = IAdd 1u, 1.0\r\n\tReturn\r\n}",
    ];
    let errors = sources.map(|source| {
        let error = text::parse(source).expect_err(source);
        let rest = source[error.offset..].lines().next().unwrap_or_default();
        format!("{rest:?}\n    {error}\n")
    });
    expect![[r#"
        "fn @f() {}"
            line 1, column 1: a .swir file must start with `swir 1`
        "2"
            line 1, column 6: only version 1 of the text format is supported
        "1.9"
            line 2, column 7: expected a version from 1.0 to 1.6, found `1.9`
        "Shadr"
            line 2, column 12: expected a Capability, found `Shadr`
        "@a = f32"
            line 3, column 1: `@a` is declared twice
        "@b, 2>"
            line 2, column 12: `@b` is not declared before this line
        "256)"
            line 2, column 9: expected a value that fits the type, found `256`
        "\"open"
            line 2, column 13: the string has no closing quote
        "?"
            line 2, column 23: unexpected character '?'
        "Nott 1u"
            line 3, column 8: expected an opcode, found `Nott`
        "Not 1"
            line 3, column 8: operand 0 cannot be a literal; constants look like `1i`, `1u` or `1.0`
        "%b"
            line 3, column 12: `%b` is not defined before this line
        "%a = Not 2u"
            line 4, column 3: `%a` is defined twice
        "%a = ConvertFToS 1.0"
            line 3, column 3: the result type cannot be inferred from the operands; write `%a: TYPE = ConvertFToS`
        "^nowhere"
            line 3, column 10: there is no block `^nowhere`
        "}"
            line 4, column 1: expected a jump to end the block, found `}`
        ""
            line 4, column 1: expected `}`, found the end of the text
        "%a = IAdd 1u, 1.0"
            line 3, column 2: in function @f, at `%a: u32 = IAdd 1u, 1.0`: operand 1 cannot be of type f32
    "#]]
    .assert_eq(&errors.concat());
}

#[test]
fn mutated_text_never_panics() {
    let mut random = Random(5);
    for source in iter_documented_modules() {
        let words: Vec<&str> = source
            .split_inclusive([' ', '\n', ',', '(', '<', '['])
            .collect();
        let rejected = (0..1000).filter(|_| {
            let (mut words, index) = (words.clone(), random.next_below(words.len()));
            words[index] = if random.next_below(4) == 0 {
                ""
            } else {
                words[random.next_below(words.len())]
            };
            text::parse(&words.concat())
                .inspect(assert_round_trip)
                .is_err()
        });
        assert!(rejected.count() > 100);
    }
}
