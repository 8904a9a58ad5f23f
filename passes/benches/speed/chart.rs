//! Time against size, on logarithmic axes, for a few shapes.

use crate::scaling::time_command;
use crate::shapes::select_shapes;
use crate::timing::time_spirv_opt;
use std::fmt::Write;
use std::path::Path;

const SHAPES: [(&str, &str); 4] = [
    ("straight-line", "#0072b2"),
    ("ifs", "#009e73"),
    ("loops", "#d55e00"),
    ("functions", "#cc79a7"),
];
const SIZES: [usize; 5] = [100_000, 300_000, 1_000_000, 3_000_000, 10_000_000];
/// spirv-opt gets no larger input once a run has taken this long.
const SPIRV_OPT_TIME_LIMIT_SECONDS: f64 = 2.0;

fn to_x_coordinate(bytes: f64) -> f64 {
    80.0 + 260.0 * (bytes / 1e5).log10()
}

fn to_y_coordinate(seconds: f64) -> f64 {
    340.0 - 60.0 * (seconds / 1e-3).log10()
}

pub fn write_chart(file: &Path) {
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 380' font-family='sans-serif' font-size='13'>\n\
         <rect width='760' height='380' fill='white'/>\n\
         <text x='80' y='22' font-size='15'>Time of -O by size of input: Shadewright (solid), spirv-opt (dashed)</text>\n",
    );
    for (label, seconds) in [
        ("1 ms", 1e-3),
        ("10 ms", 1e-2),
        ("100 ms", 0.1),
        ("1 s", 1.0),
        ("10 s", 10.0),
        ("100 s", 100.0),
    ] {
        let y = to_y_coordinate(seconds);
        _ = writeln!(
            svg,
            "<path d='M80 {y:.0}H600' stroke='#ddd'/><text x='72' y='{:.0}' text-anchor='end'>{label}</text>",
            y + 4.0
        );
    }
    for (label, bytes) in [("100 KB", 1e5), ("1 MB", 1e6), ("10 MB", 1e7)] {
        let x = to_x_coordinate(bytes);
        _ = writeln!(
            svg,
            "<path d='M{x:.0} 40V340' stroke='#ddd'/><text x='{x:.0}' y='360' text-anchor='middle'>{label}</text>"
        );
    }
    for (row, (name, colour)) in SHAPES.into_iter().enumerate() {
        let mut lines = [String::new(), String::new()];
        let mut spirv_opt_seconds = 0.0;
        for input in SIZES.map(|bytes| select_shapes(&[name])[0].compile_to_size(bytes)) {
            let x =
                to_x_coordinate(std::fs::metadata(&input).expect("glslang wrote it").len() as f64);
            _ = write!(
                lines[0],
                "{x:.0},{:.0} ",
                to_y_coordinate(time_command("-O", &input))
            );
            if spirv_opt_seconds < SPIRV_OPT_TIME_LIMIT_SECONDS {
                spirv_opt_seconds = time_spirv_opt(&["-O"], &input).expect("spirv-opt succeeds");
                _ = write!(
                    lines[1],
                    "{x:.0},{:.0} ",
                    to_y_coordinate(spirv_opt_seconds)
                );
            }
        }
        for (points, dashes) in lines.iter().zip(["none", "6 4"]) {
            _ = writeln!(
                svg,
                "<polyline points='{}' fill='none' stroke='{colour}' stroke-width='2' stroke-dasharray='{dashes}'/>",
                points.trim()
            );
        }
        _ = writeln!(
            svg,
            "<text x='630' y='{}' fill='{colour}'>{name}</text>",
            60 + 22 * row
        );
    }
    std::fs::write(file, svg + "</svg>\n").expect("the chart's directory is writable");
}
