//! Random reads and writes of varyings. The values are small dyadic fractions, which minimizes
//! rounding errors.

use super::builder::{ShaderBuilder, Variable};
use super::interface::{Rate, Varying, VaryingType};
use crate::ops::ExecutionModel as Model;
use crate::testing::random::rng::RngExt;

/// A float is scaled by this before it becomes an integer.
const INTEGER_SCALE: f32 = 64.0;

impl ShaderBuilder {
    /// Fills the pool with a value that depends on `vertex`, and with some components of `inputs`.
    pub(super) fn reset_pool(&mut self, vertex: &str, inputs: &[Variable<'_>]) {
        // The specialization constant keeps the value from being folded.
        let index = self.add_value(&format!("IAdd {vertex}, @one"));
        let number = self.add_typed_value("f32", &format!("ConvertUToF {index}"));
        self.pool = vec![self.add_value(&format!("FMul {number}, 0.25"))];
        for input in inputs {
            if !self.rng.is_one_in(5) {
                self.read_variable(input, vertex);
            }
        }
    }

    pub(super) fn read_variable(&mut self, variable: &Variable<'_>, vertex: &str) {
        let varying = variable.varying;
        if variable.is_arrayed
            && self.rng.is_one_in(6)
            && let Some(index) = vertex.strip_suffix('u')
        {
            let vertices = self.add_value(&format!("Load {}", variable.name));
            let value = self.add_value(&format!("CompositeExtract {vertices}, {index}"));
            return self.add_to_pool(&value, &varying.ty);
        }
        let pointer = self.deref_vertex(variable, vertex);
        self.read_memory(varying, &pointer, &varying.ty);
    }

    fn read_memory(&mut self, varying: &Varying, pointer: &str, ty: &VaryingType) {
        let constituents = ty.list_constituents();
        let is_vector = matches!(ty, VaryingType::Vector(..));
        if constituents.is_empty() || self.rng.is_one_in(if is_vector { 2 } else { 4 }) {
            let can_interpolate = self.model == Model::Fragment
                && varying.rate == Rate::Vertex
                && varying.interpolations == [None];
            let value = match ty {
                VaryingType::Vector("f32", 2..) if can_interpolate && self.rng.is_one_in(3) => {
                    let result_type = self.format_type(ty);
                    self.add_typed_value(&result_type, &format!("InterpolateAtCentroid {pointer}"))
                }
                _ => self.add_value(&format!("Load {pointer}")),
            };
            return self.add_to_pool(&value, ty);
        }
        for (index, constituent) in constituents.iter().enumerate() {
            if !self.rng.is_one_in(3) {
                let element = self.deref_constituent(varying, pointer, ty, index);
                self.read_memory(varying, &element, constituent);
            }
        }
    }

    /// Converts some scalars of `value` to `f32`.
    fn add_to_pool(&mut self, value: &str, ty: &VaryingType) {
        if let VaryingType::Vector(scalar, 1) = *ty {
            let converted = match scalar {
                "f32" => value.to_string(),
                "f16" | "f64" => self.add_typed_value("f32", &format!("FConvert {value}")),
                _ => {
                    let number = self.add_typed_value("f32", &format!("ConvertUToF {value}"));
                    self.add_value(&format!("FMul {number}, {:?}", INTEGER_SCALE.recip()))
                }
            };
            self.pool.push(converted);
        }
        for (index, constituent) in ty.list_constituents().iter().enumerate() {
            if !self.rng.is_one_in(4) {
                let element = self.add_value(&format!("CompositeExtract {value}, {index}"));
                self.add_to_pool(&element, constituent);
            }
        }
    }

    pub(super) fn write_outputs(&mut self, outputs: &[Variable<'_>], vertex: &str, rate: Rate) {
        // Other invocations write the same patch, and a mesh shader may not read its outputs.
        let is_exclusive = rate != Rate::Patch;
        let can_read_back = is_exclusive && self.model != Model::MeshEXT;
        for output in outputs.iter().filter(|output| output.varying.rate == rate) {
            let pointer = self.deref_vertex(output, vertex);
            self.write_memory(output.varying, &pointer, &output.varying.ty);
            if is_exclusive && self.rng.is_one_in(6) {
                let index = self.add_value(&format!("IMul {vertex}, @one"));
                let condition = self.add_value(&format!("INotEqual {index}, 1u"));
                let label = self.value_count;
                self.add_statement(&format!("BranchConditional {condition}, ^then{label}, ^merge{label} merge ^merge{label}\n^then{label}:"));
                self.write_memory(output.varying, &pointer, &output.varying.ty);
                self.add_statement(&format!("Branch ^merge{label}\n^merge{label}:"));
            }
            if can_read_back && self.rng.is_one_in(5) {
                self.read_memory(output.varying, &pointer, &output.varying.ty);
            }
        }
    }

    fn write_memory(&mut self, varying: &Varying, pointer: &str, ty: &VaryingType) {
        let constituents = ty.list_constituents();
        let stores_entire_value = match ty {
            VaryingType::Vector(..) => constituents.is_empty() || !self.rng.is_one_in(4),
            VaryingType::Struct(_) if varying.is_block => false,
            _ => self.rng.is_one_in(3),
        };
        if stores_entire_value {
            let value = self.build_value(ty);
            return self.add_statement(&format!("Store {pointer}, {value}"));
        }
        for (index, constituent) in constituents.iter().enumerate() {
            let element = self.deref_constituent(varying, pointer, ty, index);
            self.write_memory(varying, &element, constituent);
        }
    }

    fn build_value(&mut self, ty: &VaryingType) -> String {
        let VaryingType::Vector(scalar, 1) = *ty else {
            let constituents: Vec<String> = ty
                .list_constituents()
                .iter()
                .map(|constituent| self.build_value(constituent))
                .collect();
            let result_type = self.format_type(ty);
            return self.add_typed_value(
                &result_type,
                &format!("CompositeConstruct {}", constituents.join(", ")),
            );
        };
        let constant = format!("{:?}", self.rng.u32(0..8) as f32 / 16.0);
        let source = self.rng.pick_element(&self.pool);
        let value = match self.rng.next_below(6) {
            0 => constant,
            1 | 2 => source,
            _ => {
                let half = self.add_value(&format!("FMul {source}, 0.5"));
                self.add_value(&format!("FAdd {half}, {constant}"))
            }
        };
        match scalar {
            "f32" => value,
            "f16" | "f64" => self.add_typed_value(scalar, &format!("FConvert {value}")),
            _ => {
                let scaled = self.add_value(&format!("FMul {value}, {INTEGER_SCALE:?}"));
                self.add_typed_value(scalar, &format!("ConvertFToS {scaled}"))
            }
        }
    }
}
