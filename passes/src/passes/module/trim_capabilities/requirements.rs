//! Everything in a module that a capability or an extension may have to enable.

use crate::prelude::*;
use Capability as C;
use std::collections::BTreeSet;

/// The ray flags `SkipTrianglesKHR` and `SkipAABBsKHR`.
const PRIMITIVE_CULLING_FLAGS: u64 = 0x300;

/// Something that a module uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feature {
    Op(Op),
    /// A value of an enumeration, or one bit of a mask.
    Enumerant(OperandKind, u32),
}

impl From<Capability> for Feature {
    fn from(capability: Capability) -> Self {
        Self::Enumerant(Capability::KIND, capability.0)
    }
}

impl Feature {
    fn get_requirement(self) -> Option<&'static Requirement> {
        match self {
            Self::Op(op) => op.get_requirement(),
            Self::Enumerant(kind, value) => kind.get_requirement(value),
        }
    }

    /// The capabilities of which any one enables the feature. For a capability, those that it implicitly declares.
    pub fn get_capabilities(self) -> &'static [Capability] {
        self.get_requirement()
            .map_or(&[], |requirement| requirement.capabilities)
    }

    pub fn get_extensions(self) -> &'static [&'static str] {
        self.get_requirement()
            .map_or(&[], |requirement| requirement.extensions)
    }
}

#[derive(Default)]
pub(super) struct Requirements {
    /// The instructions and enumerants, whose requirements the grammar states.
    pub features: BTreeSet<Feature>,
    /// The requirements that the grammar lacks. Any one capability of an entry meets it.
    pub alternatives: BTreeSet<&'static [Capability]>,
    /// The names of the extended instruction sets, some of which are also names of extensions.
    pub imported_sets: Vec<String>,
    /// Referenced declarations that may not have been visited yet.
    pending_decls: Vec<Decl>,
}

impl Requirements {
    pub fn from_module(globals: &Globals, functions: &[View<'_>]) -> Self {
        let mut requirements = Self::default();
        let header = globals.get_header();
        requirements.add_enumerant(AddressingModel::KIND, header.addressing.0);
        requirements.add_enumerant(MemoryModel::KIND, header.memory_model.0);
        for entry in &header.entry_points {
            requirements.add_enumerant(ExecutionModel::KIND, entry.model.0);
        }
        for mode in &header.execution_modes {
            requirements.visit_operands(globals, mode.op.get_operand_specs(), &mode.operands);
        }
        for &ir in functions {
            requirements.visit_function(ir);
        }
        requirements.visit_declarations(globals);
        requirements
    }

    fn require(&mut self, alternatives: &'static [Capability]) {
        self.alternatives.insert(alternatives);
    }

    fn add_enumerant(&mut self, kind: OperandKind, value: u32) {
        self.features.insert(Feature::Enumerant(kind, value));
    }

    fn visit_operands(&mut self, globals: &Globals, specs: &[OperandSpec], operands: &[Operand]) {
        self.pending_decls
            .extend(operands.iter().filter_map(|operand| operand.as_decl()));
        if operands.iter().all(|operand| operand.as_value().is_some()) {
            return;
        }
        globals.visit_enumerants(specs, operands, |kind, value| {
            self.add_enumerant(kind, value)
        });
    }

    fn visit_annotations(&mut self, globals: &Globals, annotations: AnnotationList) {
        for decoration in globals
            .iter_annotations(annotations)
            .filter(|annotation| !annotation.is_debug())
        {
            self.visit_operands(
                globals,
                &Op::Decorate.get_operand_specs()[1..],
                decoration.operands,
            );
        }
    }

    fn visit_function(&mut self, ir: View<'_>) {
        self.pending_decls.push(ir.get_func().into());
        for instr in ir.iter_all_instrs() {
            let op = ir.get_op(instr);
            self.features.insert(Feature::Op(op));
            self.pending_decls.push(ir.get_type(instr).into());
            self.visit_operands(ir.globals, op.get_operand_specs(), ir.get_operands(instr));
            self.visit_annotations(ir.globals, ir.get_annotations(instr));
            self.add_operand_requirements(ir, instr);
        }
        for &operand in ir
            .get_debug_records()
            .iter()
            .flat_map(|record| &record.operands)
        {
            self.pending_decls.extend(
                operand
                    .as_decl()
                    .or(operand.as_instr().map(|instr| ir.get_type(instr).into())),
            );
        }
    }

    /// Adds the requirements that depend on the values or types of the operands.
    fn add_operand_requirements(&mut self, ir: View<'_>, instr: Instr) {
        let op = ir.get_op(instr);
        let lacks_format = || {
            let image = ImageType::decode(ir.globals, ir.get_type(ir.get_arg(instr, 0)));
            image.is_none_or(|image| {
                image.format == ImageFormat::Unknown && image.dimension != Dim::SubpassData
            })
        };
        let may_cull = |position| {
            ir.get_bits(ir.get_arg(instr, position))
                .is_none_or(|flags| flags & PRIMITIVE_CULLING_FLAGS != 0)
        };
        match op {
            Op::ImageRead | Op::ImageSparseRead if lacks_format() => {
                self.require(&[C::StorageImageReadWithoutFormat])
            }
            Op::ImageWrite if lacks_format() => self.require(&[C::StorageImageWriteWithoutFormat]),
            Op::LoadInputAtCentroid | Op::LoadInputAtSample | Op::LoadInputAtOffset => {
                self.require(&[C::InterpolationFunction])
            }
            Op::TraceRayKHR | Op::TraceRayMotionNV if may_cull(1) => {
                self.require(&[C::RayTraversalPrimitiveCullingKHR])
            }
            Op::RayQueryInitializeKHR if may_cull(2) => {
                self.require(&[C::RayTraversalPrimitiveCullingKHR])
            }
            _ if op.get_name().starts_with("HitObject") => {
                self.require(&[C::RayTraversalPrimitiveCullingKHR])
            }
            // The grammar lets the clustered and the partitioned capability enable a plain reduction too. Vulkan does not.
            _ if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op)
                && ir.get_literal(instr, 1) <= GroupOperation::ExclusiveScan.0 =>
            {
                self.require(&[C::GroupNonUniformArithmetic])
            }
            _ => {}
        }
        if may_have_device_scope(ir, instr) {
            self.require(&[C::VulkanMemoryModelDeviceScope]);
        }
    }

    /// Visits the declarations that the writer emits.
    fn visit_declarations(&mut self, globals: &Globals) {
        self.pending_decls
            .extend(globals.iter_variables().map(Decl::from));
        self.pending_decls.extend(
            globals
                .iter_decls()
                .filter(|&decl| globals.get_flags(decl).contains(DeclFlags::KEPT)),
        );
        let mut is_written = Table::<Decl, bool>::with_value(globals.get_decl_count(), false);
        while let Some(decl) = self.pending_decls.pop() {
            if globals.is_removed(decl) || std::mem::replace(&mut is_written[decl], true) {
                continue;
            }
            let op = globals.get_op(decl);
            self.features.insert(Feature::Op(op));
            self.pending_decls.push(globals.get_type(decl).into());
            self.visit_operands(globals, op.get_operand_specs(), globals.get_operands(decl));
            self.visit_annotations(globals, globals.get_annotations(decl));
            if op == Op::ExtInstImport {
                self.add_import(
                    globals.get_operands(decl)[0]
                        .as_text()
                        .map(|name| globals.get_text(name))
                        .unwrap_or_default(),
                );
            }
        }
        let types = globals.iter_decls().filter(|&decl| is_written[decl]);
        self.visit_types(
            globals,
            types.filter_map(|decl| globals.get_decl_operand(decl).as_type()),
        );
    }

    fn add_import(&mut self, name: String) {
        match name.as_str() {
            "SPV_AMD_shader_ballot" => self.require(&[C::Groups]),
            "SPV_AMD_shader_explicit_vertex_parameter" => self.require(&[C::InterpolationFunction]),
            _ => {}
        }
        self.imported_sets.push(name);
    }

    /// `types` has each type after those that it is composed of.
    fn visit_types(&mut self, globals: &Globals, types: impl Iterator<Item = Type>) {
        let mut has_16_bits = Table::<Type, bool>::with_value(globals.get_decl_count(), false);
        let mut physical_pointees = Vec::new();
        for ty in types {
            match (globals.get_op(ty), globals.get_scalar_width(ty)) {
                (Op::TypeInt, Some(64)) => self.require(&[C::Int64]),
                (Op::TypeFloat, Some(64)) => self.require(&[C::Float64]),
                (op, Some(16)) => {
                    has_16_bits[ty] = true;
                    let arithmetic: &[Capability] = if op == Op::TypeInt {
                        &[C::Int16]
                    } else {
                        &[C::Float16]
                    };
                    let has_arithmetic = globals.get_header().has_capability(arithmetic[0]);
                    self.require(if has_arithmetic {
                        arithmetic
                    } else {
                        C::STORAGE_16_BIT
                    });
                }
                (Op::TypePointer, _)
                    if globals.get_storage_class(ty)
                        == Some(StorageClass::PhysicalStorageBuffer) =>
                {
                    physical_pointees.extend(globals.get_pointee_type(ty));
                }
                (Op::TypePointer, _) => {}
                // Any type can be accessed through an untyped pointer.
                (Op::TypeUntypedPointerKHR, _) => C::STORAGE_16_BIT
                    .chunks(1)
                    .for_each(|capability| self.require(capability)),
                _ => {
                    has_16_bits[ty] = globals
                        .get_operands(ty)
                        .iter()
                        .filter_map(|operand| operand.as_type())
                        .any(|element| has_16_bits[element])
                }
            }
            if ImageType::decode(globals, ty)
                .is_some_and(|image| image.is_multisampled_storage_array)
            {
                self.require(&[C::ImageMSArray]);
            }
        }
        let variables = globals
            .iter_variables()
            .filter_map(|var| Some((globals.get_value_type(var)?, globals.get_mode(var))));
        for (ty, mode) in
            variables.chain(physical_pointees.into_iter().map(|ty| (ty, Modes::GLOBAL)))
        {
            match mode {
                _ if !has_16_bits[ty] => {}
                Modes::UBO => self.require(&[C::UniformAndStorageBuffer16BitAccess]),
                Modes::PUSH_CONSTANT => self.require(&[C::StoragePushConstant16]),
                Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE => {
                    self.require(&[C::StorageInputOutput16])
                }
                Modes::PRIVATE | Modes::SHARED => {}
                _ => self.require(&[C::StorageBuffer16BitAccess]),
            }
        }
    }
}

struct ImageType {
    dimension: Dim,
    format: ImageFormat,
    is_multisampled_storage_array: bool,
}

impl ImageType {
    fn decode(globals: &Globals, ty: Type) -> Option<Self> {
        const IS_SAMPLED: u32 = 1;
        let (Op::TypeImage, [_, dimension, _, arrayed, multisampled, sampled, format, ..]) =
            (globals.get_op(ty), globals.get_operands(ty))
        else {
            return None;
        };
        Some(Self {
            dimension: Dim(dimension.as_literal()?),
            format: ImageFormat(format.as_literal()?),
            is_multisampled_storage_array: arrayed.as_literal()? != 0
                && multisampled.as_literal()? != 0
                && sampled.as_literal()? != IS_SAMPLED,
        })
    }
}

fn may_have_device_scope(ir: View<'_>, instr: Instr) -> bool {
    let may_be_device = |scope: Value| {
        ir.get_bits(scope)
            .is_none_or(|bits| bits == u64::from(Scope::Device.0))
    };
    let operands = ir.get_operands(instr);
    let mut specified = ir.get_op(instr).get_operand_specs().iter().zip(operands);
    if specified.any(|(spec, operand)| {
        spec.kind == OperandKind::IdScope && operand.as_value().is_some_and(may_be_device)
    }) {
        return true;
    }
    // The scopes of these bits are among the values that follow the mask.
    let has_scope_parameter = ir
        .get_memory_access(instr)
        .intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible)
        || ir
            .get_image_operands(instr)
            .intersects(ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible);
    let parameters = operands
        .iter()
        .skip_while(|operand| operand.as_value().is_some());
    has_scope_parameter
        && parameters
            .filter_map(|operand| operand.as_value())
            .any(may_be_device)
}
