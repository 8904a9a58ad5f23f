//! Forwarding loads from a local copy of read-only memory to its source.

use super::{LocalArray, Path};
use crate::deref::{get_constant_index, get_deref_chain};
use crate::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// How many instructions are searched for the origins of all variables of a function, since many
/// variables can store the same large value.
const BASE_SEARCH_BUDGET: usize = 1 << 16;
/// The additional search budget for each instruction, so that large arrays are forwarded too.
const SEARCH_BUDGET_PER_INSTR: usize = 8;

/// The memory that loads can be redirected to.
const SOURCE_MODES: Modes = Modes::UBO.union(Modes::INPUT).union(Modes::CONSTANT);

/// A memory location: a base pointer, and constant indices from it.
#[derive(Clone, PartialEq)]
struct AccessPath {
    base: Value,
    path: Path,
}

/// The state that the searches for the variables of one function share.
pub struct SourceSearch {
    /// The instruction order, computed on first use. It stays valid for the loads and stores of
    /// other variables.
    order: OnceCell<Snapshot<InstrIndex>>,
    budget: usize,
    /// The constructed values that were traced to read-only memory, which several variables may store.
    construct_origins: FxHashMap<Instr, AccessPath>,
}

impl SourceSearch {
    pub fn new(ir: View<'_>) -> Self {
        Self {
            order: OnceCell::new(),
            budget: BASE_SEARCH_BUDGET + SEARCH_BUDGET_PER_INSTR * ir.instr_count(),
            construct_origins: FxHashMap::default(),
        }
    }

    /// As `trace_origin`, but traces each copy of read-only memory only once.
    fn find_origin(&mut self, ir: View<'_>, value: Value) -> Option<AccessPath> {
        let construct = ir.get_def_with_op(value, Op::CompositeConstruct);
        if let Some(origin) = construct.and_then(|construct| self.construct_origins.get(&construct))
        {
            return Some(origin.clone());
        }
        let origin = trace_origin(ir, value, &mut self.budget)?;
        if let Some(construct) = construct
            && SOURCE_MODES.contains(ir.get_modes(origin.base))
        {
            self.construct_origins.insert(construct, origin.clone());
        }
        Some(origin)
    }
}

#[helper]
pub fn forward_read_only_source(b: &mut Editor, local: &LocalArray, search: &mut SourceSearch) {
    let Some(source) = find_read_only_source(b.as_view(), local, search) else {
        return;
    };
    for &load in &local.loads {
        b.set_cursor_at(load);
        let mut pointer = source.path.iter().fold(source.base, |parent, &index| {
            b.deref_constituent(parent, index)
        });
        for link in get_deref_chain(b.as_view(), b.get_arg(load, 0)) {
            pointer = match link {
                DerefStruct(_, member) => b.deref_member(pointer, member),
                _ => b.deref_element(pointer, b.get_arg(link, 1)),
            };
        }
        b.replace_with(b.load(pointer));
    }
}

/// Returns the memory that `local` is a copy of, if every load can be redirected to it.
fn find_read_only_source(
    ir: View<'_>,
    local: &LocalArray,
    search: &mut SourceSearch,
) -> Option<AccessPath> {
    if ir.globals.get_initializer(local.var).is_some() {
        return None;
    }

    let mut sources = local
        .writes
        .iter()
        .map(|(path, value)| search.find_origin(ir, *value)?.strip_path_suffix(path));
    let source = sources.next()??;
    if !sources.all(|other| other.as_ref() == Some(&source)) {
        return None;
    }
    let ty = source
        .path
        .iter()
        .try_fold(ir.get_pointee_type(source.base)?, |ty, &index| {
            ir.globals.get_element_type(ty, index)
        })?;
    // A non-uniform index is not allowed into push constants, built-ins or an array of descriptors.
    let is_descriptor_array = source.path.is_empty()
        && ir.globals.get_op(ty) == Op::TypeArray
        && ir.get_def_op(source.base) == Op::DerefVar
        && ir.get_modes(source.base) == Modes::UBO;
    if !SOURCE_MODES.contains(ir.get_modes(source.base))
        || is_descriptor_array
        || source
            .base
            .as_instr()
            .is_some_and(|base| ir.needs_uniform_index(base))
    {
        return None;
    }
    // An index in the base must be the one that the stores used.
    let is_stored_before = |load: Instr| {
        let store_block = ir.block_of(local.stores[0]);
        let load_block = ir.block_of(load);
        let is_in_store_block = |&store: &Instr| {
            ir.block_of(store) == store_block
                && (store_block != load_block
                    || search
                        .order
                        .get_or_init(|| Snapshot::from_ir(&ir))
                        .precedes(store, load))
        };
        local.stores.len() <= MAX_INDEXED_STORE_COUNT
            && ir.dominance().dominates(store_block, load_block)
            && local.stores.iter().all(is_in_store_block)
    };
    // A descriptor may be unbound on a path that does not copy from it.
    let first_copy = local
        .stores
        .iter()
        .filter(|&&store| !ir.is_undef(ir.get_arg(store, 1)))
        .map(|&store| ir.block_of(store))
        .min_by_key(|&block| ir.dominance().get_preorder_index(block))?;
    let is_bound = |load: Instr| {
        ir.get_modes(source.base) == Modes::INPUT
            || ir.dominance().dominates(first_copy, ir.block_of(load))
    };
    let is_variable = ir.get_def_op(source.base) == Op::DerefVar;
    let can_redirect = |&load: &Instr| {
        check_load_type(ir, load, ty).is_some()
            && (is_variable && is_bound(load) || is_stored_before(load))
    };
    local.loads.iter().all(can_redirect).then_some(source)
}

/// The maximum number of stores from a base with a dynamic index, since each is compared with each
/// load.
const MAX_INDEXED_STORE_COUNT: usize = 64;

/// Returns `Some` if the deref chain of `load` is in range in `ty` too, and ends at the loaded
/// type.
fn check_load_type(ir: View<'_>, load: Instr, mut ty: Type) -> Option<()> {
    for link in get_deref_chain(ir, ir.get_arg(load, 0)) {
        let local_type = ir.get_pointee_type(ir.get_arg(link, 0))?;
        if ir.globals.get_op(local_type) != ir.globals.get_op(ty)
            || ir.globals.get_element_count(local_type)? != ir.globals.get_element_count(ty)?
        {
            return None;
        }
        ty = ir
            .globals
            .get_element_type(ty, ir.get_operands(link).get(1)?.as_literal().unwrap_or(0))?;
    }
    (ty == ir.get_type(load)).then_some(())
}

impl AccessPath {
    /// Returns this path without `suffix`, or `None` if it does not end in `suffix`.
    fn strip_path_suffix(mut self, suffix: &[u32]) -> Option<Self> {
        let length = self.path.strip_suffix(suffix)?.len();
        self.path.truncate(length);
        Some(self)
    }
}

/// Returns the read-only memory that `value` is a copy of, ignoring layouts. The recursion depth is
/// bounded by the nesting of types.
fn trace_origin(ir: View<'_>, mut value: Value, budget: &mut usize) -> Option<AccessPath> {
    // The indices, in order from `value` to the base pointer.
    let mut reversed_path = Path::new();
    let mut source = loop {
        *budget = budget.checked_sub(1)?;
        let def = value.as_instr()?;
        match ir.get_op(def) {
            Op::CopyLogical => {}
            Op::CompositeExtract => reversed_path.extend(
                ir.get_operands(def)[1..]
                    .iter()
                    .rev()
                    .filter_map(|&index| ir.globals.get_literal_word(index)),
            ),
            Op::CompositeConstruct
                if reversed_path.is_empty()
                    && ir.globals.get_element_count(ir.get_type(def))? as usize
                        == ir.get_operands(def).len() =>
            {
                let mut constituents = (0..).zip(ir.iter_args(def)).map(|(index, constituent)| {
                    trace_origin(ir, constituent, budget)?.strip_path_suffix(&[index])
                });
                let first = constituents.next()??;
                break constituents
                    .all(|constituent| constituent.as_ref() == Some(&first))
                    .then_some(first)?;
            }
            Op::Load if ir.is_deterministic(def) => {
                let mut base = ir.get_arg(def, 0);
                while let Some(link) = base.as_instr().filter(|&link| ir.is_element_deref(link))
                    && let Some(index) = get_constant_index(ir, link)
                {
                    reversed_path.push(index);
                    base = ir.get_arg(link, 0);
                }
                break AccessPath {
                    base,
                    path: Path::new(),
                };
            }
            _ => return None,
        }
        value = ir.get_arg(def, 0);
    };
    source.path.extend(reversed_path.into_iter().rev());
    Some(source)
}
