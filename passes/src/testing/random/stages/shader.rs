//! The header and the body of each kind of stage.

use super::builder::{ShaderBuilder, Variable};
use super::interface::{Rate, Varying};
use crate::ops::ExecutionModel as Model;
use crate::testing::random::rng::RngExt;
use fastrand::Rng;

pub fn generate_shader(rng: Rng, model: Model, inputs: &[Varying], outputs: &[Varying]) -> String {
    let mut builder = ShaderBuilder {
        rng,
        model,
        interface: Vec::new(),
        declarations: "@one: u32 = SpecConstant 1 [SpecId 0]\n".to_string(),
        structs: Vec::new(),
        code: String::new(),
        value_count: 0,
        pool: Vec::new(),
    };
    let input_variables: Vec<_> = inputs
        .iter()
        .map(|varying| builder.declare_varying(varying, "Input"))
        .collect();
    let output_variables: Vec<_> = outputs
        .iter()
        .map(|varying| builder.declare_varying(varying, "Output"))
        .collect();
    let (requirements, modes): (&str, &[&str]) = match model {
        Model::Vertex => ("", &[]),
        Model::TessellationControl => ("Capability Tessellation\n", &["OutputVertices, 3"]),
        Model::TessellationEvaluation => (
            "Capability Tessellation\n",
            &["Triangles", "SpacingEqual", "VertexOrderCw"],
        ),
        Model::Geometry => (
            "Capability Geometry\n",
            &[
                "Triangles",
                "Invocations, 1",
                "OutputTriangleStrip",
                "OutputVertices, 3",
            ],
        ),
        Model::MeshEXT => (
            "",
            &[
                "LocalSize, 1, 1, 1",
                "OutputTrianglesEXT",
                "OutputVertices, 3",
                "OutputPrimitivesEXT, 1",
            ],
        ),
        _ => ("Capability InterpolationFunction\n", &["OriginUpperLeft"]),
    };
    match model {
        Model::Vertex => builder.build_vertex_body(&output_variables),
        Model::TessellationControl => {
            builder.build_control_body(&input_variables, &output_variables)
        }
        Model::TessellationEvaluation => {
            builder.build_evaluation_body(&input_variables, &output_variables)
        }
        Model::Geometry => builder.build_geometry_body(&input_variables, &output_variables),
        Model::MeshEXT => builder.build_mesh_body(&output_variables),
        _ => builder.build_fragment_body(&input_variables),
    }

    let mut text = format!(
        "swir 1\nspirv 1.5\nCapability Shader\nCapability Float64\nCapability Int64\n{requirements}"
    );
    if inputs
        .iter()
        .chain(outputs)
        .any(|varying| varying.ty.has_scalar(|scalar| scalar.ends_with("16")))
    {
        text += "Capability Float16\nCapability Int16\nCapability StorageInputOutput16\n";
    }
    if model == Model::MeshEXT || inputs.iter().any(|varying| varying.rate == Rate::Primitive) {
        text += "Capability MeshShadingEXT\nExtension \"SPV_EXT_mesh_shader\"\n";
    }
    text += &format!(
        "EntryPoint {model}, @main, \"main\", {}\n",
        builder.interface.join(", ")
    );
    text.extend(
        modes
            .iter()
            .map(|mode| format!("ExecutionMode @main, {mode}\n")),
    );
    text + &format!(
        "{}fn @main() {{\n{}  Return\n}}\n",
        builder.declarations, builder.code
    )
}

impl ShaderBuilder {
    fn build_vertex_body(&mut self, outputs: &[Variable<'_>]) {
        let index = self.declare_variable("Input u32 [BuiltIn VertexIndex]");
        let vertex = self.add_value(&format!("Load {index}"));
        self.reset_pool(&vertex, &[]);
        let position = self.declare_variable("Output vec4<f32> [BuiltIn Position]");
        self.store_position(&position, &vertex, None);
        self.write_outputs(outputs, &vertex, Rate::Vertex);
    }

    fn build_control_body(&mut self, inputs: &[Variable<'_>], outputs: &[Variable<'_>]) {
        let invocation = self.declare_variable("Input u32 [BuiltIn InvocationId]");
        let vertex = self.add_value(&format!("Load {invocation}"));
        self.reset_pool(&vertex, inputs);
        let input_positions = self.declare_input_positions();
        let positions = self.declare_variable("Output array<vec4<f32>, 3> [BuiltIn Position]");
        let position = self.add_value(&format!("DerefArray {positions}, {vertex}"));
        self.store_position(&position, &vertex, input_positions.as_deref());
        self.write_outputs(outputs, &vertex, Rate::Vertex);
        self.add_statement("ControlBarrier 2u, 4u, 0u");
        // Every invocation writes the same values to the patch, some of which it reads from another
        // invocation's outputs.
        self.reset_pool("1u", inputs);
        for output in outputs
            .iter()
            .filter(|output| output.varying.rate == Rate::Vertex)
        {
            if self.rng.is_one_in(3) {
                self.read_variable(output, "2u");
            }
        }
        self.write_outputs(outputs, "0u", Rate::Patch);
        for (built_in, length) in [("TessLevelOuter", 4), ("TessLevelInner", 2)] {
            let levels = self.declare_variable(&format!(
                "Output array<f32, {length}> [BuiltIn {built_in}, Patch]"
            ));
            self.add_statement(&format!(
                "Store {levels}, array<f32, {length}>({})",
                vec!["1.0"; length].join(", ")
            ));
        }
    }

    fn build_evaluation_body(&mut self, inputs: &[Variable<'_>], outputs: &[Variable<'_>]) {
        // With levels of 1 the only vertices are the corners.
        let coordinate = self.declare_variable("Input vec3<f32> [BuiltIn TessCoord]");
        let weights = self.add_value(&format!("Load {coordinate}"));
        let corner = self.add_value(&format!("Dot {weights}, vec3<f32>(0.25, 1.25, 2.25)"));
        let vertex = self.add_typed_value("u32", &format!("ConvertFToU {corner}"));
        self.reset_pool(&vertex, inputs);
        let input_positions = self.declare_input_positions();
        let position = self.declare_variable("Output vec4<f32> [BuiltIn Position]");
        self.store_position(&position, &vertex, input_positions.as_deref());
        self.write_outputs(outputs, &vertex, Rate::Vertex);
    }

    fn build_geometry_body(&mut self, inputs: &[Variable<'_>], outputs: &[Variable<'_>]) {
        let input_positions = self.declare_input_positions();
        let position = self.declare_variable("Output vec4<f32> [BuiltIn Position]");
        self.build_each_vertex(|builder, vertex| {
            builder.reset_pool(vertex, inputs);
            builder.store_position(&position, vertex, input_positions.as_deref());
            builder.write_outputs(outputs, vertex, Rate::Vertex);
            builder.add_statement("EmitVertex");
        });
    }

    fn build_mesh_body(&mut self, outputs: &[Variable<'_>]) {
        let positions = self.declare_variable("Output array<vec4<f32>, 3> [BuiltIn Position]");
        let indices = self
            .declare_variable("Output array<vec3<u32>, 1> [BuiltIn PrimitiveTriangleIndicesEXT]");
        self.add_statement("SetMeshOutputsEXT 3u, 1u");
        let triangle = self.add_value(&format!("DerefArray {indices}, 0u"));
        self.add_statement(&format!("Store {triangle}, vec3<u32>(0, 1, 2)"));
        self.build_each_vertex(|builder, vertex| {
            builder.reset_pool(vertex, &[]);
            let position = builder.add_value(&format!("DerefArray {positions}, {vertex}"));
            builder.store_position(&position, vertex, None);
            builder.write_outputs(outputs, vertex, Rate::Vertex);
        });
        self.write_outputs(outputs, "0u", Rate::Primitive);
    }

    /// Each channel is a triangle wave of a sum of inputs: continuous, and sensitive to each of them.
    fn build_fragment_body(&mut self, inputs: &[Variable<'_>]) {
        self.reset_pool("0u", inputs);
        let mut sums = ["0.125", "0.25", "0.375", "0.0625"].map(String::from);
        for (index, value) in self.pool.clone().iter().enumerate() {
            let term = self.add_value(&format!("FMul {value}, {:?}", [0.5, 0.75, 1.0][index % 3]));
            sums[index % 4] = self.add_value(&format!("FAdd {}, {term}", sums[index % 4]));
        }
        let sum = self.add_typed_value(
            "vec4<f32>",
            &format!("CompositeConstruct {}", sums.join(", ")),
        );
        let fraction = self.add_value(&format!("Fract {sum}"));
        let centered = self.add_value(&format!("FSub {fraction}, vec4<f32>(0.5)"));
        let distance = self.add_value(&format!("FAbs {centered}"));
        let wave = self.add_value(&format!("FAdd {distance}, vec4<f32>(0.25)"));
        let color = self.declare_variable("Output vec4<f32> [Location 0]");
        self.add_statement(&format!("Store {color}, {wave}"));
    }

    /// Builds three vertices. They usually use the same seed, so that constants and duplicates
    /// occur in all of them.
    fn build_each_vertex(&mut self, build_vertex: impl Fn(&mut Self, &str)) {
        let seed = self.rng.u64(..);
        let last_seed = seed ^ u64::from(self.rng.is_one_in(3));
        for (vertex, seed) in [("0u", seed), ("1u", seed), ("2u", last_seed)] {
            self.rng = Rng::with_seed(seed);
            build_vertex(self, vertex);
        }
    }

    fn declare_input_positions(&mut self) -> Option<String> {
        self.rng
            .bool()
            .then(|| self.declare_variable("Input array<vec4<f32>, 3> [BuiltIn Position]"))
    }

    /// Copies the position of `vertex` from `input_positions`, or else computes it. Each corner has
    /// a different `w`.
    fn store_position(&mut self, pointer: &str, vertex: &str, input_positions: Option<&str>) {
        let position = if let Some(positions) = input_positions {
            let element = self.add_value(&format!("DerefArray {positions}, {vertex}"));
            self.add_value(&format!("Load {element}"))
        } else {
            let is_right = self.add_value(&format!("IEqual {vertex}, 1u"));
            let is_below = self.add_value(&format!("IEqual {vertex}, 2u"));
            let other = self.add_value(&format!("Select {is_right}, vec4<f32>(1.875, -1.75, 1.0, 2.0), vec4<f32>(-0.9375, -0.9375, 0.5, 1.0)"));
            self.add_value(&format!(
                "Select {is_below}, vec4<f32>(-0.375, 0.46875, 0.25, 0.5), {other}"
            ))
        };
        self.add_statement(&format!("Store {pointer}, {position}"));
    }
}
