use shadewright::pipelines::SPECIALIZE;
use shadewright::specialize::{SpecError, SpecValue, SpecValues, Specializer};
use shadewright::testing::{Test, expect};
use shadewright::text;

const UBER: &str = r#"swir 1
    EntryPoint Fragment, @main, "main"
    @lit: bool = SpecConstant false [SpecId 0]
    @count: u32 = SpecConstant 2 [SpecId 1]
    @twice: u32 = SpecConstantOp IMul, @count, 2u
    var @o: Output u32 [Location 0]
    fn @main() {
    ^a:
      BranchConditional @lit, ^b, ^c merge ^c
    ^b:
      Store @o, @twice
      Branch ^c
    ^c:
      Return
    }"#;

fn print_variant(values: &str) -> Result<String, SpecError> {
    let variant = Specializer::default().variant(&text::parse(UBER).unwrap(), &values.parse()?)?;
    Ok(text::print(&variant)
        .split_once("fn ")
        .unwrap()
        .1
        .to_string())
}

#[test]
fn each_variant_contains_only_its_enabled_code() {
    expect![[r#"
        @main() {
        ^a:
          Store @o, 32u
          Return
        }
    "#]]
    .assert_eq(&print_variant("0:true 1:0x10 9:1.5").unwrap());
    expect![[r#"
        @main() {
        ^a:
          Return
        }
    "#]]
    .assert_eq(&print_variant("").unwrap());
}

#[test]
fn freezing_uses_the_default_values() {
    Test::new(SPECIALIZE, UBER).unverified().gives(expect![[r#"
        EntryPoint Fragment, @main, "main"

        var @o: Output u32 [Location 0]

        fn @main() {
        ^a:
          Branch ^c
        ^c:
          Return
        }
    "#]]);
}

#[test]
fn constants_with_new_defaults_remain_specializable() {
    let output = text::print(
        &Test::new("set_spec_defaults{values=1:7}", UBER)
            .unverified()
            .output(),
    );
    assert!(
        output.contains("@count: u32 = SpecConstant 7 [SpecId 1]"),
        "{output}"
    );
}

#[test]
fn a_value_must_fit_its_constant() {
    assert_eq!(
        print_variant("1:-1"),
        Err(SpecError::Unfit {
            id: 1,
            ty: "u32".into()
        })
    );
    assert_eq!(
        print_variant("0:2.5"),
        Err(SpecError::Unfit {
            id: 0,
            ty: "bool".into()
        })
    );
}

#[test]
fn parsing_accepts_any_white_space_and_rejects_duplicate_ids() {
    let expected = SpecValues::default()
        .with(1, SpecValue::Integer(4))
        .with(2, SpecValue::Bool(true));
    assert_eq!(" 2:true\t1:4\r\n".parse(), Ok(expected));
    assert_eq!("1:4 1:5".parse::<SpecValues>(), Err(SpecError::Repeated(1)));
    assert_eq!(
        "1=4".parse::<SpecValues>(),
        Err(SpecError::Syntax("1=4".into()))
    );
}

#[test]
fn rejects_a_workgroup_size_that_is_invalid_once_frozen() {
    let sources = [
        "ExecutionModeId @main, LocalSizeId, @x, 2u, 1u",
        "@size: vec3<u32> = SpecConstantComposite @x, 2u, 1u [BuiltIn WorkgroupSize]",
    ];
    let cases = [
        (
            "DerivativeGroupQuadsKHR",
            3,
            Some("3x2x1, but DerivativeGroupQuadsKHR requires"),
        ),
        ("DerivativeGroupQuadsKHR", 6, None),
        (
            "DerivativeGroupLinearKHR",
            1,
            Some("1x2x1, but DerivativeGroupLinearKHR requires"),
        ),
        ("DerivativeGroupLinearKHR", 2, None),
        (
            "MaximallyReconvergesKHR",
            0,
            Some("0x2x1, but no dimension may be zero"),
        ),
        ("MaximallyReconvergesKHR", 3, None),
    ];
    for size in sources {
        for (mode, width, expected_message) in cases {
            let source = format!(
                r#"swir 1
                spirv 1.3
                EntryPoint GLCompute, @main, "main"
                ExecutionMode @main, {mode}
                @x: u32 = SpecConstant 4 [SpecId 0]
                {size}
                fn @main() {{ Return }}"#
            );
            let values = SpecValues::default().with(0, SpecValue::Integer(width));
            let variant = Specializer::default().variant(&text::parse(&source).unwrap(), &values);
            match (variant, expected_message) {
                (Ok(_), None) => {}
                (Err(error), Some(message)) if error.to_string().contains(message) => {}
                (variant, _) => panic!("{size}, {mode}, {width}: {:?}", variant.err()),
            }
        }
    }
}

#[test]
fn rejects_a_length_that_constant_data_does_not_fill() {
    let source = "swir 1
        @length: u32 = SpecConstant 2 [SpecId 0]
        @data: array<u32, @length> = ConstantDataKHR 1, 2";
    let module = text::parse(source).unwrap();
    let specialize = |values: &str| Specializer::default().variant(&module, &values.parse()?);
    assert!(specialize("0:2").is_ok());
    let message = specialize("0:3").unwrap_err().to_string();
    assert!(
        message.ends_with("3 elements of 32 bits to constant data of 2 words"),
        "{message}"
    );
}
