//! Generated modules, each large in one dimension.

mod common;
mod compile;
mod template;
mod worst_cases;

pub use common::COMMON_SHAPES;
pub use compile::{DebugInfo, compile_glsl};
pub use worst_cases::WORST_CASE_SHAPES;

use compile::assemble_module;
use std::fs;
use std::path::PathBuf;
use template::expand_template;

pub struct Shape {
    pub name: &'static str,
    /// The arguments of the command, other than the input and the output.
    pub flags: &'static str,
    source: Source,
}

enum Source {
    /// Returns the GLSL declarations and the body of `main`, for a count of repeats.
    Generator(fn(usize) -> (String, String)),
    /// Templates of GLSL.
    Glsl {
        declarations: &'static str,
        body: &'static str,
    },
    /// The parts of a template of SPIR-V assembly.
    Assembly(&'static [&'static str]),
}

pub fn generate_lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// The shapes called `names`, or those of `default_groups` if `names` is empty.
pub fn select_shapes_or(
    names: &[&str],
    default_groups: &[&'static [Shape]],
) -> Vec<&'static Shape> {
    let find_shape = |name: &&str| {
        let mut shapes = COMMON_SHAPES.iter().chain(WORST_CASE_SHAPES);
        shapes
            .find(|shape| shape.name == *name)
            .unwrap_or_else(|| panic!("no shape is called {name}"))
    };
    if names.is_empty() {
        default_groups.iter().copied().flatten().collect()
    } else {
        names.iter().map(find_shape).collect()
    }
}

/// The shapes called `names`, or the common ones if `names` is empty.
pub fn select_shapes(names: &[&str]) -> Vec<&'static Shape> {
    select_shapes_or(names, &[COMMON_SHAPES])
}

impl Shape {
    const fn from_generator(name: &'static str, generate: fn(usize) -> (String, String)) -> Self {
        Self {
            name,
            flags: "-O",
            source: Source::Generator(generate),
        }
    }

    /// `debug` applies only to GLSL.
    pub fn compile_repeated(&self, count: usize, debug: DebugInfo) -> PathBuf {
        match self.source {
            Source::Generator(generate) => {
                let (declarations, body) = generate(count);
                compile_glsl(self.name, &declarations, &body, debug)
            }
            Source::Glsl { declarations, body } => compile_glsl(
                self.name,
                &expand_template(declarations, count),
                &expand_template(body, count),
                debug,
            ),
            Source::Assembly(parts) => {
                assemble_module(self.name, &expand_template(&parts.join(";"), count))
            }
        }
    }

    /// How many repeats give about this many bytes.
    pub fn estimate_repeat_count(&self, bytes: usize) -> usize {
        let size = |count| {
            fs::metadata(self.compile_repeated(count, DebugInfo::None))
                .expect("the module was written")
                .len() as usize
        };
        bytes * 256 / (size(512) - size(256))
    }

    pub fn compile_to_size(&self, bytes: usize) -> PathBuf {
        self.compile_repeated(self.estimate_repeat_count(bytes), DebugInfo::None)
    }
}
