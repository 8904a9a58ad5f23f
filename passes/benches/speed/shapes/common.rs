//! Compute shaders that are long in one ordinary way. They scale to any size.

use super::{Shape, generate_lines};

fn wrap_in_main(body: String) -> (String, String) {
    (String::new(), body)
}

/// A switch has at most 16383 cases, and a module at most 1023 levels of nesting.
const MAX_CASE_COUNT: usize = 16_000;
const NEST_COUNT: usize = 64;
/// glslang takes time quadratic in the number of functions, so they are not tiny.
const PADDING: &str = "a = a * b + sin(b); b = b / a - cos(a); a = a * b + tan(b); b = b * b - a; a = a / b + exp(a); b = b - a * a;";

pub const COMMON_SHAPES: &[Shape] = &[
    Shape::from_generator("straight-line", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!("x = x * y + sin(y * {i}.5); y = y - x / 3.0;")
        }))
    }),
    Shape::from_generator("swizzles", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!("v.xz = v.wy * {i}.5; v.y += v.x; v = v.yzwx;")
        }))
    }),
    Shape::from_generator("ifs", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!("if (x > {i}.5) {{ x = x * y; d[k] = x; }} else y += x;")
        }))
    }),
    Shape::from_generator("small-ifs", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!("if (x > {i}.5 && y < x) x = x * y;")
        }))
    }),
    Shape::from_generator("decided-ifs", |n| {
        wrap_in_main(format!(
            "int c = 0;\n{}",
            generate_lines(n, |i| format!(
                "if (c == {i}) {{ c++; x *= y; }} else d[k] = x;"
            ))
        ))
    }),
    Shape::from_generator("loops", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!("for (int i = 0; i < k + {i}; i++) x = x * y + d[i];")
        }))
    }),
    Shape::from_generator("unrolled-loops", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!(
                "{{ float a[2] = float[](x, y); for (int i = 0; i < 2; i++) x = x * a[i] + {i}.5; }}"
            )
        }))
    }),
    Shape::from_generator("switch-cases", |n| {
        let cases = |count| {
            generate_lines(count, |i| {
                format!(
                    "case {i}: x = x * y + sin(y * {i}.5) * cos(x) + d[k + {i}]; y += x * x; break;"
                )
            })
        };
        wrap_in_main(generate_lines(n.div_ceil(MAX_CASE_COUNT), |_| {
            format!(
                "switch (k++) {{ {} }}",
                cases(n / n.div_ceil(MAX_CASE_COUNT))
            )
        }))
    }),
    Shape::from_generator("constant-cases", |n| {
        let cases = |count| {
            generate_lines(count, |i| {
                format!(
                    "case {i}: {} x = {}.5; y = {}.5; break;",
                    "v = vec4(1.0); ".repeat(24),
                    i % 100,
                    i % 7
                )
            })
        };
        let switches = n.div_ceil(MAX_CASE_COUNT);
        wrap_in_main(generate_lines(switches, |_| {
            format!("switch (k++) {{ {} }} d[k] = x * y;", cases(n / switches))
        }))
    }),
    Shape::from_generator("functions", |n| {
        let functions = generate_lines(n, |i| {
            format!(
                "float f{i}(float a, float b) {{ if (a > {i}.5) return b; {PADDING} return a * b; }}"
            )
        });
        (
            functions,
            generate_lines(n, |i| format!("x += f{i}(x, y);")),
        )
    }),
    Shape::from_generator("kept-functions", |n| {
        let function = |i| {
            format!(
                "float f{i}(float a) {{ {} return a; }}",
                generate_lines(6, |j| format!("a = a * sin(a + {i}.{j});"))
            )
        };
        (
            generate_lines(n, function),
            generate_lines(n, |i| format!("x += f{i}(x) * f{i}(y);")),
        )
    }),
    Shape::from_generator("call-chain", |n| {
        let chain = generate_lines(n, |i| {
            format!(
                "float f{}(float a) {{ float b = {i}.5; {PADDING} return f{i}(a) * b; }}",
                i + 1
            )
        });
        (
            format!("float f0(float a) {{ return a; }}\n{chain}"),
            format!("x = f{n}(x);"),
        )
    }),
    Shape::from_generator("live-locals", |n| {
        let changes = generate_lines(n, |i| {
            format!("if (k > {i}) {{ l{i} *= y; d[k] = l{}; }}", i / 2)
        });
        wrap_in_main(
            generate_lines(n, |i| format!("float l{i} = x + {i}.5;"))
                + &changes
                + &generate_lines(n, |i| format!("x += l{i};")),
        )
    }),
    Shape::from_generator("phis", |n| {
        let arm =
            |operator| generate_lines(n, |i| format!("l{i} = l{i} {operator} * y; d[{i}] = l{i};"));
        let changes = format!(
            "if (k > 0) {{ {} }} else {{ {} }}",
            arm("+ 1.0"),
            arm("- x")
        );
        wrap_in_main(
            generate_lines(n, |i| format!("float l{i} = x + {i}.5;"))
                + &changes
                + &generate_lines(n, |i| format!("x += l{i};")),
        )
    }),
    Shape::from_generator("locals-and-breaks", |n| {
        let exits = generate_lines(n, |i| format!("l{i} *= y; if (l{i} > x) break;"));
        wrap_in_main(
            generate_lines(n, |i| format!("float l{i} = x + {i}.5;"))
                + &format!("while (k-- > 0) {{ {exits} }}")
                + &generate_lines(n, |i| format!("x += l{i};")),
        )
    }),
    Shape::from_generator("equal-ifs", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!("if (k > 3) {{ x *= {i}.5; d[{i}] = x; }}")
        }))
    }),
    Shape::from_generator("nested-calls", |n| {
        let link = |i| {
            format!(
                "float f{}(float a) {{ float b = {i}.5; if (a < b) return a; {PADDING} return f{i}(a) * b; }}",
                i + 1
            )
        };
        (
            format!(
                "float f0(float a) {{ return a; }}\n{}",
                generate_lines(n, link)
            ),
            format!("x = f{n}(x);"),
        )
    }),
    Shape::from_generator("buffer-accesses", |n| {
        wrap_in_main(generate_lines(n, |i| {
            format!(
                "d[{i}] = x; x += d[{}] * d[k + {i}]; if (x > y) d[k] = y;",
                i / 2
            )
        }))
    }),
    Shape::from_generator("local-array", |n| {
        let steps = generate_lines(n, |i| {
            format!("a[{i}] = x * {i}.5; x += a[{}] * a[k];", i / 2)
        });
        wrap_in_main(format!("float a[{n}];\n{steps}"))
    }),
    Shape::from_generator("split-array", |n| {
        wrap_in_main(format!(
            "float a[{n}];\n{}",
            generate_lines(n, |i| format!(
                "a[{i}] = x * {i}.5; if (x > y) x += a[{}];",
                i / 2
            ))
        ))
    }),
    Shape::from_generator("deep-nesting", |n| {
        let level = |i: usize| match i % 4 {
            3 => format!("for (int i{i} = 0; i{i} < k; i{i}++) {{ y += x;"),
            _ => format!("if (x > y * {i}.5) {{ x = x * y + d[k]; d[k + 1] = sin(x);"),
        };
        wrap_in_main(generate_lines(NEST_COUNT, |_| {
            generate_lines(n / NEST_COUNT, level) + &"}".repeat(n / NEST_COUNT)
        }))
    }),
    Shape::from_generator("breaks", |n| {
        wrap_in_main(format!(
            "while (k-- > 0) {{ {} }}",
            generate_lines(n, |i| format!("x = x * y + d[k]; if (x > {i}.5) break;"))
        ))
    }),
    Shape::from_generator("returns", |n| {
        let exits = generate_lines(n, |i| {
            format!("a = a * b + d[{i}]; if (a > {i}.5) return a;")
        });
        (
            format!("float f(float a, float b) {{ {exits} return b; }}"),
            "x = f(x, y);".into(),
        )
    }),
];
