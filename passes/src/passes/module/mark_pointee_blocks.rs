use crate::analysis::interface_legality::has_nested_type;
use crate::prelude::*;

/// Decorates with `Block` each struct that is accessed only member by member, through physical
/// pointers, as glslang does for a `buffer_reference`.
///
/// SPIRV-Cross declares any other pointee both as a GLSL struct and as a buffer block. Some versions
/// give the two the same name if they need a second compilation pass, which a forwarded store causes.
#[module_pass]
pub fn mark_pointee_blocks(b: &mut Editor) {
    let globals = b.get_globals();
    if globals.get_header().addressing != AddressingModel::PhysicalStorageBuffer64 {
        return;
    }
    let mut references = References::default();
    for func in b.collect_functions() {
        references.visit_function(b.get_function_view(func));
    }
    references.visit_declarations(globals);
    let pointees: Vec<Type> = globals
        .iter_decls()
        .filter(|&decl| references.kinds.get_or_default(decl) == ReferenceKind::PhysicalPointee)
        .filter_map(|decl| globals.get_decl_operand(decl).as_type())
        .filter(|&ty| can_be_block(globals, ty))
        .collect();
    for ty in pointees {
        b.set_decoration(ty, None, Decoration::Block, &[]);
    }
}

/// How a declaration is referenced. Each kind includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum ReferenceKind {
    #[default]
    Unreferenced,
    /// It is written although nothing references it.
    Kept,
    PhysicalPointee,
    Any,
}

#[derive(Default)]
struct References {
    kinds: Table<Decl, ReferenceKind>,
    /// The referenced declarations whose operands are not visited yet.
    pending_decls: Vec<Decl>,
}

impl References {
    fn add_reference(&mut self, decl: Decl, kind: ReferenceKind) {
        let old_kind = self.kinds.entry(decl);
        if *old_kind == ReferenceKind::Unreferenced {
            self.pending_decls.push(decl);
        }
        *old_kind = kind.max(*old_kind);
    }

    fn visit_function(&mut self, ir: View<'_>) {
        self.add_reference(ir.get_func().into(), ReferenceKind::Any);
        for instr in ir.iter_all_instrs() {
            let operands = ir.get_operands(instr).iter();
            for decl in operands.filter_map(|operand| operand.as_decl()) {
                self.add_reference(decl, ReferenceKind::Any);
            }
            self.add_reference(ir.get_type(instr).into(), ReferenceKind::Any);
            // A block is neither an element of an array nor copied as a whole.
            if matches!(ir.get_op(instr), Op::DerefPtrAsArray | Op::CopyMemory) {
                for pointee in ir
                    .iter_args(instr)
                    .filter_map(|arg| ir.get_pointee_type(arg))
                {
                    self.add_reference(pointee.into(), ReferenceKind::Any);
                }
            }
        }
    }

    fn visit_declarations(&mut self, globals: &Globals) {
        let kept_decls = globals
            .iter_decls()
            .filter(|&decl| globals.get_flags(decl).contains(DeclFlags::KEPT));
        for decl in kept_decls.chain(globals.iter_variables().map(Decl::from)) {
            self.add_reference(decl, ReferenceKind::Kept);
        }
        while let Some(decl) = self.pending_decls.pop() {
            let ty = globals.get_decl_operand(decl).as_type();
            let kind = match ty.and_then(|ty| globals.get_storage_class(ty)) {
                Some(StorageClass::PhysicalStorageBuffer) => ReferenceKind::PhysicalPointee,
                _ => ReferenceKind::Any,
            };
            let operands = globals.get_operands(decl).iter();
            for referenced in operands.filter_map(|operand| operand.as_decl()) {
                self.add_reference(referenced, kind);
            }
            self.add_reference(globals.get_type(decl).into(), ReferenceKind::Any);
        }
    }
}

/// Whether `ty` is a struct with an explicit layout that neither is nor contains a block.
fn can_be_block(globals: &Globals, ty: Type) -> bool {
    let is_block = |ty| {
        globals.is_decorated(ty, Decoration::Block)
            || globals.is_decorated(ty, Decoration::BufferBlock)
    };
    globals.get_op(ty) == Op::TypeStruct
        && globals
            .get_decoration_word(ty, Some(0), Decoration::Offset)
            .is_some()
        && !has_nested_type(globals, ty, is_block)
}
