//! Alias analysis for pairs of derefs.

use super::{Path, Selector};
use crate::prelude::*;

/// How the memory that one deref addresses relates to that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    /// They do not overlap.
    Disjoint,
    /// They may overlap in any way.
    May,
    /// The first location contains the second.
    Contains,
    /// The second location contains the first.
    Inside,
    /// The two locations are equal.
    Equal,
}

/// Which other memory the root of a path may alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    /// No other variable: most variables, and buffers marked `Restrict`.
    None,
    /// Any other variable of its storage class: a storage buffer, or a block of workgroup memory.
    SameStorageClass,
    /// Any memory of its mode: a variable marked `Aliased`, or the target of a cast or of a
    /// computed pointer.
    Any,
}

impl Overlap {
    /// Returns the overlap of `var`, which is `None` if the variable is unknown.
    pub fn from_variable(globals: &Globals, var: Option<Var>) -> Overlap {
        let Some(var) = var.filter(|&var| !globals.is_decorated(var, Decoration::Aliased)) else {
            return Overlap::Any;
        };
        let mode = globals.get_mode(var);
        if mode != Modes::SSBO && mode != Modes::SHARED {
            return Overlap::None;
        }
        let Some(block) = globals.get_innermost_type(var) else {
            return Overlap::Any;
        };
        let mut is_block = false;
        let mut restrict_count = 0;
        for annotation in globals.iter_annotations(globals.get_annotations(block)) {
            match annotation.get_decoration() {
                Some(Decoration::Aliased) => return Overlap::Any,
                Some(Decoration::Block) => is_block = true,
                Some(Decoration::Restrict) => restrict_count += 1,
                _ => {}
            }
        }
        let is_unaliased = match mode {
            Modes::SHARED => !is_block,
            _ => {
                globals.get_element_count(block) == Some(restrict_count)
                    || globals.is_decorated(var, Decoration::Restrict)
            }
        };
        if is_unaliased {
            Overlap::None
        } else {
            Overlap::SameStorageClass
        }
    }
}

/// The modes of a pointer. An `Aliased` uniform buffer also counts as a storage buffer.
pub(super) fn get_effective_modes(ir: View<'_>, pointer: Value) -> Modes {
    let modes = ir.get_modes(pointer);
    if modes == Modes::UBO && !ir.is_constant_memory(pointer) {
        modes | Modes::SSBO
    } else {
        modes
    }
}

/// Returns the modes whose memory may alias that of `modes`.
pub(super) fn get_aliasing_modes(modes: Modes) -> Modes {
    let buffers = Modes::SSBO | Modes::GLOBAL;
    match modes {
        _ if modes.contains(Modes::OTHER) => Modes::all(),
        _ if modes.intersects(buffers) => modes | buffers,
        _ => modes,
    }
}

/// Whether a pointer is to an array of descriptors, whose elements are separate buffers.
pub(super) fn is_binding_array(ir: View<'_>, pointer: Value) -> bool {
    let is_array = |ty| matches!(ir.globals.get_op(ty), Op::TypeArray | Op::TypeRuntimeArray);
    let mut current = pointer;
    while ir.get_pointee_type(current).is_some_and(is_array) {
        match ir.get_def_op(current) {
            Op::DerefVar => return ir.get_modes(current).intersects(Modes::SSBO | Modes::UBO),
            Op::DerefArray | Op::DerefWildcard => {
                current = current
                    .as_instr()
                    .map_or(current, |link| ir.get_arg(link, 0))
            }
            _ => break,
        }
    }
    false
}

/// Returns how the memory that `first` addresses relates to that of `second`.
pub fn compare(ir: View<'_>, first: Value, second: Value) -> Alias {
    let get_modes = |pointer| get_aliasing_modes(get_effective_modes(ir, pointer));
    if !get_modes(first).intersects(get_modes(second)) {
        return Alias::Disjoint;
    }
    let first = Path::from_pointer(ir, first);
    let second = Path::from_pointer(ir, second);
    let [first_overlap, second_overlap] =
        [&first, &second].map(|path| Overlap::from_variable(ir.globals, path.get_variable(ir)));
    if first.root != second.root {
        let may_overlap = first_overlap.max(second_overlap) == Overlap::Any
            || first_overlap.min(second_overlap) == Overlap::SameStorageClass;
        return if may_overlap {
            Alias::May
        } else {
            Alias::Disjoint
        };
    }
    let iter_link_pairs = || {
        first
            .links
            .iter()
            .copied()
            .zip(second.links.iter().copied())
    };
    let common_length = iter_link_pairs()
        .take_while(|pair| pair.0 == pair.1)
        .count();
    if first.has_cast_or_offset_from(ir, common_length)
        || second.has_cast_or_offset_from(ir, common_length)
    {
        return Alias::May;
    }
    let mut contains = first.links.len() <= second.links.len();
    let mut is_inside = first.links.len() >= second.links.len();
    for (first_link, second_link) in iter_link_pairs().skip(common_length) {
        match (
            Selector::from_deref(ir, first_link),
            Selector::from_deref(ir, second_link),
        ) {
            (first_selector, second_selector) if first_selector == second_selector => {}
            _ if first_overlap != Overlap::None
                && is_binding_array(ir, ir.get_arg(first_link, 0)) =>
            {
                return Alias::May;
            }
            (Selector::Constant(_), Selector::Constant(_)) => return Alias::Disjoint,
            (Selector::Wildcard, _) => is_inside = false,
            (_, Selector::Wildcard) => contains = false,
            _ => (contains, is_inside) = (false, false),
        }
    }
    match (contains, is_inside) {
        (true, true) => Alias::Equal,
        (true, false) => Alias::Contains,
        (false, true) => Alias::Inside,
        (false, false) => Alias::May,
    }
}
