//! The rules of SPIR-V and Vulkan that decide what a pass may remove, repeat, move or fold.
//!
//! Each rule has one implementation here, which the editor, the analyses and every pass consult.

mod convergence;
mod floats;
mod memory;
mod undefined;

pub use floats::{FloatMode, evaluate_operation};
pub use memory::is_mutable_built_in;

use crate::ir::{Inspect, Instr, Value};
use shadewright_ops::{Kind, MemoryAccess, Op, Props};

/// Semantic queries on a [`View`](crate::ir::View) or an editor.
pub trait Semantics: Inspect {
    /// Whether the memory at `pointer` is the same throughout an invocation.
    #[inline]
    fn is_constant_memory(&self, pointer: Value) -> bool {
        memory::is_constant_memory(self.as_view(), pointer)
    }

    /// Whether `Coherent` may apply to the memory at `pointer`, so that other invocations can read
    /// and write it at any time.
    fn is_coherent_memory(&self, pointer: Value) -> bool {
        memory::is_coherent_memory(self.as_view(), pointer)
    }

    /// The pointer that an image or a sampled image was loaded from, unless a phi or a call supplies it.
    fn find_image_pointer(&self, image: Value) -> Option<Value> {
        memory::find_image_pointer(self.as_view(), image)
    }

    /// Whether an access to memory or to an image must happen exactly as written.
    #[inline]
    fn is_volatile(&self, instr: Instr) -> bool {
        memory::is_volatile(self.as_view(), instr)
    }

    /// Whether a load, a store or a copy may be removed, merged or moved: it is not volatile, and
    /// its memory operands state only an alignment or a caching hint.
    #[inline]
    fn is_ordinary_access(&self, access: Instr) -> bool {
        (MemoryAccess::Aligned | MemoryAccess::Nontemporal).contains(self.get_memory_access(access))
            && !self.is_volatile(access)
    }

    /// Whether a read can observe a write that another invocation makes without a barrier, as the
    /// read of a polling loop does.
    fn may_observe_concurrent_writes(&self, read: Instr) -> bool {
        memory::may_observe_concurrent_writes(self.as_view(), read)
    }

    /// Whether an instruction must be kept even if nothing uses its result.
    #[inline]
    fn has_side_effects(&self, instr: Instr) -> bool {
        let op = self.as_view().get_op(instr);
        if op
            .get_props()
            .intersects(Props::WRITES | Props::SIDE_EFFECTS)
        {
            return true;
        }
        (op.get_props().contains(Props::READS) || op.get_kind() == Kind::Tex)
            && self.is_volatile(instr)
    }

    /// Whether the result depends only on the operands and on the set of active invocations, so
    /// that an equal instruction that dominates this one can replace it.
    #[inline(always)]
    fn is_deterministic(&self, instr: Instr) -> bool {
        let ir = self.as_view();
        match ir.get_op(instr) {
            Op::Load => ir.is_constant_memory(ir.get_arg(instr, 0)) && ir.is_ordinary_access(instr),
            op if op
                .get_props()
                .intersects(Props::READS | Props::WRITES | Props::SIDE_EFFECTS) =>
            {
                false
            }
            op => op.get_kind() != Kind::Tex || memory::is_constant_texel(ir, instr),
        }
    }

    /// Whether a copy of the instruction gives the same result wherever its operands are available.
    #[inline]
    fn is_repeatable(&self, instr: Instr) -> bool {
        self.as_view().get_op(instr) != Op::Phi
            && self.is_deterministic(instr)
            && !self.is_convergent(instr)
    }

    /// Whether the instruction depends on which invocations execute it together: a derivative, an
    /// implicit-LOD sample, a barrier, or a subgroup or cooperative operation.
    #[inline]
    fn is_convergent(&self, instr: Instr) -> bool {
        convergence::is_convergent(self.as_view(), instr)
    }

    /// Whether an instruction may access a descriptor or a push constant by an index that must be
    /// the same in all invocations that execute it together.
    fn needs_uniform_index(&self, instr: Instr) -> bool {
        convergence::needs_uniform_index(self.as_view(), instr)
    }

    /// Whether other invocations can observe when the instruction executes, or change its result:
    /// an atomic, a barrier, or an access to mutable memory that they share.
    fn is_observable_by_other_invocations(&self, instr: Instr) -> bool {
        convergence::is_observable_by_other_invocations(self.as_view(), instr)
    }

    /// Whether the instruction may move to the other side of a reconvergence point: into or out
    /// of a branch or a loop. Maximal reconvergence is assumed whether or not it is declared.
    fn can_cross_reconvergence(&self, instr: Instr) -> bool {
        !self.is_convergent(instr)
            && !self.is_observable_by_other_invocations(instr)
            && !self.needs_uniform_index(instr)
    }

    /// Whether an ALU instruction has no undefined behaviour for any values of its non-constant
    /// operands. Its result may still be [poison](Self::may_be_poison).
    #[inline]
    fn is_safe_on_any_operand(&self, instr: Instr) -> bool {
        undefined::is_safe_on_any_operand(self.as_view(), instr)
    }

    /// Whether `value` may depend on an operation outside its domain, such as an oversized shift.
    /// A branch on such a value is undefined behaviour, and only a select or a branch guards it.
    fn may_be_poison(&self, value: Value) -> bool {
        undefined::may_be_poison(self.as_view(), value)
    }

    /// Which constant results of a float instruction may be folded.
    fn get_float_mode(&self, instr: Instr) -> FloatMode {
        floats::get_float_mode(self.as_view(), instr)
    }

    /// Whether the instruction computes with 16-bit or `RelaxedPrecision` floats, for which a new
    /// intermediate result can overflow.
    fn has_narrow_range(&self, instr: Instr) -> bool {
        floats::has_narrow_range(self.as_view(), instr)
    }

    /// Whether a float operation may be reassociated with its operands and users, which changes
    /// their rounding.
    fn can_reassociate(&self, instr: Instr) -> bool {
        self.get_float_mode(instr) == FloatMode::Approximate && !self.has_narrow_range(instr)
    }

    /// Whether the instruction tests its operand for NaN or infinity.
    #[inline]
    fn is_special_value_test(&self, instr: Instr) -> bool {
        floats::is_special_value_test(self.as_view(), instr)
    }

    /// Whether a comparison could detect that the result of `instr` is NaN or infinite, as in
    /// `x * 0.0 + y * 0.0 != 0.0`.
    fn is_compared_for_special_values(&self, instr: Instr) -> bool {
        floats::is_compared_for_special_values(self.as_view(), instr)
    }
}

impl<T: Inspect> Semantics for T {}
