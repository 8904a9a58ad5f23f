//! The text of one random stage, and its declarations.

use super::interface::{Rate, Varying, VaryingType};
use crate::ops::ExecutionModel as Model;
use fastrand::Rng;

/// A declared input or output.
pub struct Variable<'a> {
    pub name: String,
    pub varying: &'a Varying,
    pub is_arrayed: bool,
}

pub struct ShaderBuilder {
    pub rng: Rng,
    pub model: Model,
    /// The names of the inputs and outputs.
    pub interface: Vec<String>,
    pub declarations: String,
    /// The members of each struct that was declared, as text.
    pub structs: Vec<String>,
    pub code: String,
    pub value_count: usize,
    /// The `f32` values that outputs are computed from.
    pub pool: Vec<String>,
}

impl ShaderBuilder {
    pub(super) fn add_statement(&mut self, statement: &str) {
        self.code += &format!("  {statement}\n");
    }

    pub(super) fn add_value(&mut self, expression: &str) -> String {
        self.value_count += 1;
        self.code += &format!("  %{} = {expression}\n", self.value_count);
        format!("%{}", self.value_count)
    }

    pub(super) fn add_typed_value(&mut self, ty: &str, expression: &str) -> String {
        self.value_count += 1;
        self.code += &format!("  %{}: {ty} = {expression}\n", self.value_count);
        format!("%{}", self.value_count)
    }

    pub(super) fn declare_variable(&mut self, definition: &str) -> String {
        let name = format!("@v{}", self.interface.len());
        self.declarations += &format!("var {name}: {definition}\n");
        self.interface.push(name.clone());
        name
    }

    fn declare_struct(&mut self, definition: String) -> String {
        let index = self
            .structs
            .iter()
            .position(|other| *other == definition)
            .unwrap_or_else(|| {
                self.declarations += &format!("@S{} = {definition}\n", self.structs.len());
                self.structs.push(definition);
                self.structs.len() - 1
            });
        format!("@S{index}")
    }

    pub(super) fn format_type(&mut self, ty: &VaryingType) -> String {
        match ty {
            VaryingType::Vector(scalar, 1) => scalar.to_string(),
            VaryingType::Vector(scalar, count) => format!("vec{count}<{scalar}>"),
            VaryingType::Matrix(columns, rows) => format!("mat{columns}x{rows}<f32>"),
            VaryingType::Array(element, length) => {
                format!("array<{}, {length}>", self.format_type(element))
            }
            VaryingType::Struct(members) => {
                let members: Vec<String> = members
                    .iter()
                    .map(|member| self.format_type(member))
                    .collect();
                self.declare_struct(format!("struct {{ {} }}", members.join(", ")))
            }
        }
    }

    pub(super) fn declare_varying<'a>(
        &mut self,
        varying: &'a Varying,
        class: &str,
    ) -> Variable<'a> {
        let mut decorations = format!(
            "Location {}, Component {}",
            varying.location, varying.component
        )
        .replace(", Component 0", "");
        let mut ty = if varying.is_block {
            let format_member = |(member, interpolation): (&VaryingType, &Option<&str>)| {
                self.format_type(member)
                    + &interpolation
                        .map(|name| format!(" [{name}]"))
                        .unwrap_or_default()
            };
            let members: Vec<String> = varying
                .ty
                .list_constituents()
                .iter()
                .zip(&varying.interpolations)
                .map(format_member)
                .collect();
            self.declare_struct(format!("struct {{ {} }} [Block]", members.join(", ")))
        } else {
            decorations.extend(varying.interpolations[0].map(|name| format!(", {name}")));
            self.format_type(&varying.ty)
        };
        decorations += match varying.rate {
            Rate::Vertex => "",
            Rate::Patch => ", Patch",
            Rate::Primitive => ", PerPrimitiveEXT",
        };
        if varying.is_invariant && class == "Output" {
            decorations += ", Invariant";
        }
        let is_arrayed = varying.rate != Rate::Patch
            && match self.model {
                Model::TessellationControl | Model::MeshEXT => true,
                Model::TessellationEvaluation | Model::Geometry => class == "Input",
                _ => false,
            };
        if is_arrayed {
            ty = format!(
                "array<{ty}, {}>",
                if varying.rate == Rate::Primitive {
                    1
                } else {
                    3
                }
            );
        }
        let name = self.declare_variable(&format!("{class} {ty} [{decorations}]"));
        Variable {
            name,
            varying,
            is_arrayed,
        }
    }

    pub(super) fn deref_vertex(&mut self, variable: &Variable<'_>, vertex: &str) -> String {
        if variable.is_arrayed {
            self.add_value(&format!("DerefArray {}, {vertex}", variable.name))
        } else {
            variable.name.clone()
        }
    }

    pub(super) fn deref_constituent(
        &mut self,
        varying: &Varying,
        pointer: &str,
        ty: &VaryingType,
        index: usize,
    ) -> String {
        let is_dynamic = index == 1 && varying.has_dynamic_indices && self.rng.bool();
        self.add_value(&match ty {
            VaryingType::Struct(_) => format!("DerefStruct {pointer}, {index}"),
            VaryingType::Array(..) if is_dynamic => format!("DerefArray {pointer}, @one"),
            _ => format!("DerefArray {pointer}, {index}u"),
        })
    }
}
