//! Generates the module structure: globals, functions and the entry point.

use super::control::{Exits, Target};
use super::memory::Pointer;
use super::rng::RngExt;
use super::types::*;
use super::workgroup::{INVOCATION_COUNT, WorkgroupState};
use fastrand::Rng;

/// The generator adds no more loops or calls to a function once one call of it may execute this
/// many statements.
pub(super) const MAX_EXECUTION_COUNT: usize = 400;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// A compute shader with one invocation.
    Compute,
    /// A compute shader with several invocations, each of which has its own element of each buffer.
    Workgroup,
    Vertex,
    Fragment,
}

/// A value that dominates the line being written.
#[derive(Clone)]
pub(super) struct AvailableValue {
    pub name: String,
    pub ty: Ty,
    /// The instruction that computes it, if that may be repeated.
    pub expression: Option<String>,
}

#[derive(Clone)]
pub(super) struct Function {
    pub name: String,
    /// Each type, and whether it is passed by pointer.
    pub parameters: Vec<(Ty, bool)>,
    pub returns: Option<Ty>,
    pub execution_count: usize,
}

pub(super) struct Generator {
    pub random: Rng,
    pub workgroup: WorkgroupState,
    pub stage: Stage,
    pub minor_version: u8,
    /// The types that this program uses most often. With few types, values are often reused.
    pub preferred_types: Vec<Ty>,
    pub lines: Vec<String>,
    name_count: usize,
    pub values: Vec<AvailableValue>,
    pub pointers: Vec<Pointer>,
    pub functions: Vec<Function>,
    pub returns: Option<Ty>,
    /// The current block, unless the insertion point is unreachable.
    pub block: Option<String>,
    pub targets: Vec<Target>,
    pub remaining_statement_count: usize,
    /// The maximum number of executions of the current statement in one call.
    pub iteration_count: usize,
    /// The maximum number of statements that one call executes up to the insertion point.
    pub execution_count: usize,
}

impl Generator {
    pub fn new(mut random: Rng) -> Generator {
        let pick_type = |random: &mut Rng| match random.next_below(8) {
            0 => Ty::Matrix(random.pick_element(&[2, 3])),
            1..=3 => random.pick_element(&AGGREGATES),
            _ => Ty::Vector(
                random.pick_element(&[Kind::Float, Kind::Float, Kind::Int, Kind::Uint, Kind::Bool]),
                random.pick_element(&[2, 3, 4]),
            ),
        };
        let mut preferred_types = vec![
            INT,
            random.pick_element(&[INT, UINT, FLOAT]),
            random.pick_element(&[BOOL, UINT, FLOAT]),
        ];
        preferred_types.extend((0..random.next_below(5)).map(|_| pick_type(&mut random)));
        Generator {
            stage: random.pick_element(&[
                Stage::Compute,
                Stage::Workgroup,
                Stage::Workgroup,
                Stage::Vertex,
                Stage::Fragment,
            ]),
            workgroup: WorkgroupState::new(random.is_one_in(3)),
            minor_version: random.pick_element(&[3, 3, 4, 5]),
            random,
            preferred_types,
            lines: Vec::new(),
            name_count: 0,
            values: Vec::new(),
            pointers: Vec::new(),
            functions: Vec::new(),
            returns: None,
            block: None,
            targets: Vec::new(),
            remaining_statement_count: 0,
            iteration_count: 1,
            execution_count: 0,
        }
    }

    pub fn make_name(&mut self, sigil: char) -> String {
        self.name_count += 1;
        format!("{sigil}{}", self.name_count)
    }

    pub fn emit_line(&mut self, line: impl AsRef<str>) {
        self.lines.push(format!("  {}", line.as_ref()));
    }

    pub fn pick_type(&mut self) -> Ty {
        self.random.pick_element(&self.preferred_types)
    }

    pub fn generate_program(mut self, statements: usize) -> String {
        let interface = self.declare_globals();
        let helper_count = self.random.next_below(4).min(statements / 3);
        for _ in 0..helper_count {
            let parameters = (0..self.random.next_below(4))
                .map(|_| (self.pick_type(), self.random.is_one_in(2)))
                .collect();
            let returns = (!self.random.is_one_in(4)).then(|| self.pick_type());
            let name = self.make_name('@');
            self.emit_function(
                Function {
                    name,
                    parameters,
                    returns,
                    execution_count: 0,
                },
                statements / 2 / helper_count,
            );
        }
        let main = Function {
            name: "@main".to_string(),
            parameters: Vec::new(),
            returns: None,
            execution_count: 0,
        };
        self.emit_function(
            main,
            if helper_count == 0 {
                statements
            } else {
                statements / 2
            },
        );
        let (model, mode) = match self.stage {
            Stage::Compute => (
                "GLCompute",
                "ExecutionMode @main, LocalSize, 1, 1, 1\n".to_string(),
            ),
            Stage::Workgroup => (
                "GLCompute",
                format!("ExecutionMode @main, LocalSize, {INVOCATION_COUNT}, 1, 1\n"),
            ),
            Stage::Vertex => ("Vertex", String::new()),
            Stage::Fragment => (
                "Fragment",
                "ExecutionMode @main, OriginUpperLeft\n".to_string(),
            ),
        };
        let is_workgroup = self.stage == Stage::Workgroup;
        let capabilities = if is_workgroup {
            super::workgroup::CAPABILITIES
        } else {
            ""
        };
        let declarations = format_declarations(!is_workgroup);
        format!(
            "swir 1\nspirv 1.{}\n{capabilities}EntryPoint {model}, @main, \"main\", {interface}\n{mode}\n{declarations}{}\n",
            self.minor_version,
            self.lines.join("\n")
        )
    }

    fn declare_global(&mut self, name: &str, class: &'static str, ty: Ty, suffix: &str) {
        let pointer = Pointer {
            name: name.to_string(),
            class,
            ty,
            is_variable: true,
        };
        if self.stage == Stage::Workgroup && matches!(class, "StorageBuffer" | "Workgroup") {
            return self.declare_per_invocation(pointer, suffix);
        }
        self.lines
            .push(format!("var {name}: {class} {ty} {suffix}"));
        self.pointers.push(pointer);
    }

    /// Declares the global variables, and returns the interface of the entry point.
    fn declare_globals(&mut self) -> &'static str {
        for (binding, name) in ["@first", "@second", "@results"].into_iter().enumerate() {
            let extra_decoration = self.random.pick_element(&[
                "",
                "",
                "",
                "",
                "",
                ", Restrict",
                ", Aliased",
                ", Coherent",
                ", Volatile",
            ]);
            let ty = if binding == 2 {
                WORDS
            } else {
                self.random.pick_element(&[WORDS, QUADS])
            };
            self.declare_global(
                name,
                "StorageBuffer",
                ty,
                &format!("[DescriptorSet 0, Binding {binding}{extra_decoration}]"),
            );
        }
        self.declare_global(
            "@uniforms",
            "Uniform",
            UNIFORMS,
            "[DescriptorSet 0, Binding 3]",
        );
        for _ in 0..self.random.next_below(3) {
            let name = self.make_name('@');
            let ty = self.pick_type();
            let initializer = format!("= {}", self.generate_constant(ty));
            self.declare_global(&name, "Private", ty, &initializer);
        }
        for (id, (ty, default)) in [(INT, "2"), (BOOL, "true")].into_iter().enumerate() {
            if self.random.is_one_in(4) {
                let name = self.make_name('@');
                self.lines.push(format!(
                    "{name}: {ty} = SpecConstant {default} [SpecId {id}]"
                ));
                self.values.push(AvailableValue {
                    name,
                    ty,
                    expression: None,
                });
            }
        }
        if matches!(self.stage, Stage::Compute | Stage::Workgroup) {
            self.declare_global("@index", "Input", UINT, "[BuiltIn LocalInvocationIndex]");
            if self.random.is_one_in(2) {
                let ty = self.pick_type();
                self.declare_global("@shared", "Workgroup", ty, "");
            }
            return if self.stage == Stage::Workgroup {
                self.declare_workgroup_globals()
            } else {
                "@index"
            };
        }
        self.declare_global("@color", "Input", VEC4, "[Location 0]");
        self.declare_global("@tint", "Output", VEC4, "[Location 0]");
        self.declare_global("@code", "Output", INT, "[Location 1]");
        "@color, @tint, @code"
    }

    fn emit_function(&mut self, mut function: Function, statements: usize) {
        let scope = self.get_scope();
        let mut parameter_texts = Vec::new();
        for &(ty, is_pointer) in &function.parameters {
            let name = self.make_name('%');
            if is_pointer {
                parameter_texts.push(format!("{name}: ptr<Function, {ty}>"));
                self.pointers.push(Pointer {
                    name,
                    class: "Function",
                    ty,
                    is_variable: true,
                });
            } else {
                parameter_texts.push(format!("{name}: {ty}"));
                self.values.push(AvailableValue {
                    name,
                    ty,
                    expression: None,
                });
            }
        }
        let returns = function
            .returns
            .map_or(String::new(), |ty| format!(" -> {ty}"));
        let is_main = function.name == "@main";
        let control = if !is_main && self.random.is_one_in(6) {
            " [control DontInline]"
        } else {
            ""
        };
        self.lines.push(format!(
            "\nfn {}({}){returns}{control} {{",
            function.name,
            parameter_texts.join(", ")
        ));
        self.returns = function.returns;
        self.remaining_statement_count = statements.max(1);
        self.execution_count = 0;
        let entry = self.make_name('^');
        self.begin_block(entry);
        if self.stage == Stage::Workgroup {
            self.begin_workgroup_function(is_main);
        }
        if is_main {
            self.initialize_globals();
        }
        for _ in 0..1 + self.random.next_below(4) {
            let ty = self.pick_type();
            let local = self.declare_local(ty);
            self.pointers.push(local);
        }
        while self.remaining_statement_count > 0 && self.block.is_some() {
            self.emit_statement(Exits::of_function());
        }
        if self.block.is_some() {
            self.store_results(scope);
            self.emit_return();
        }
        self.lines.push("}".to_string());
        self.restore_scope(scope);
        function.execution_count = self.execution_count;
        self.functions.push(function);
    }

    pub fn get_scope(&self) -> Scope {
        Scope {
            value_count: self.values.len(),
            pointer_count: self.pointers.len(),
        }
    }

    /// Removes the values and pointers that were added since `scope`.
    pub fn restore_scope(&mut self, scope: Scope) {
        self.values.truncate(scope.value_count);
        self.pointers.truncate(scope.pointer_count);
    }
}

/// The values and pointers that are available at one point.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub value_count: usize,
    pub pointer_count: usize,
}
