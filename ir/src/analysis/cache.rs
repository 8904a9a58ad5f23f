//! Typed access to the per-function cache of analyses.

use super::{BlockIndex, Divergence, Dominance, InstrIndex, LiveDefs, LoopAnalysis};
use crate::effects::{Analyses, Effects};
use crate::ir::{Body, Cache, CacheEntry, View};
use std::any::{TypeId, type_name};
use std::sync::Arc;

/// A result that is computed from one function on demand, and cached until an edit invalidates it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an analysis",
    note = "a pass takes state as `&mut State`, and a setting as a parameter with `#[option]`"
)]
pub trait Analysis: PartialEq + Send + Sync + Sized + 'static {
    /// The effects that can change the result. [`Effects::CONTROL_FLOW`] always does, listed or not.
    const INVALIDATED_BY: Effects = Effects::all();

    /// The flag under which a built-in analysis is listed.
    const ID: Analyses = Analyses::empty();

    /// Computes the analysis without using its cached result.
    fn compute(ir: View<'_>) -> Self;

    /// Whether the result is still valid for `ir`. Some analyses remain valid although recomputing
    /// them would give a different result.
    fn is_valid_for(&self, ir: View<'_>) -> bool {
        *self == Self::compute(ir)
    }
}

/// All effects that invalidate `A`. A control-flow edit can contain any smaller edit.
pub const fn get_invalidating_effects<A: Analysis>() -> Effects {
    A::INVALIDATED_BY.union(Effects::CONTROL_FLOW)
}

macro_rules! define_built_in_analyses {
    ($($analysis:ident = $id:ident, |$ir:ident| $compute:expr $(, $is_valid:expr)?;)*) => {
        /// The cache slot of a built-in analysis. The comparisons are evaluated at compile time.
        #[inline(always)]
        fn find_slot<A: Analysis>() -> Option<usize> {
            $(if TypeId::of::<A>() == TypeId::of::<$analysis>() {
                return Some(get_slot_index(Analyses::$id));
            })*
            None
        }

        impl View<'_> {
            /// Caches every built-in analysis.
            pub fn compute_all_analyses(self) {
                $(self.get_analysis::<$analysis>();)*
            }
        }

        $(impl Analysis for $analysis {
            const ID: Analyses = Analyses::$id;
            const INVALIDATED_BY: Effects = Analyses::$id.get_invalidating_effects();

            fn compute($ir: View<'_>) -> Self {
                $compute
            }

            $(fn is_valid_for(&self, ir: View<'_>) -> bool {
                $is_valid(self, ir)
            })?
        })*
    };
}

define_built_in_analyses! {
    BlockIndex = BLOCK_INDEX, |ir| BlockIndex::new(&ir);
    Dominance = DOMINANCE, |ir| Dominance::new(&ir);
    LiveDefs = LIVE_DEFS, |ir| LiveDefs::new(&ir);
    InstrIndex = INSTR_INDEX, |ir| InstrIndex::new(&ir), InstrIndex::is_consistent_with;
    LoopAnalysis = LOOP_ANALYSIS, |ir| LoopAnalysis::new(ir);
    Divergence = DIVERGENCE, |ir| Divergence::new(ir), Divergence::is_consistent_with;
}

const _: () = assert!(Analyses::all().bits().count_ones() as usize == Cache::SLOT_COUNT);

#[inline(always)]
const fn get_slot_index(analysis: Analyses) -> usize {
    analysis.bits().trailing_zeros() as usize
}

fn make_entry<A: Analysis>(analysis: A, declaration_revision: Option<u64>) -> CacheEntry {
    CacheEntry {
        value: Arc::new(Arc::new(analysis)),
        name: type_name::<A>(),
        invalidated_by: get_invalidating_effects::<A>(),
        declaration_revision,
        is_valid_for: |value, ir| {
            value
                .downcast_ref::<Arc<A>>()
                .is_some_and(|value| value.is_valid_for(ir))
        },
    }
}

#[inline(always)]
fn get_value<A: Analysis>(entry: &CacheEntry) -> &Arc<A> {
    entry
        .value
        .downcast_ref()
        .expect("the entry was created for this analysis")
}

#[inline]
fn get_built_in<A: Analysis>(cache: &Cache, compute: impl FnOnce() -> A) -> &Arc<A> {
    #[cold]
    fn fill_slot<A: Analysis>(
        cache: &Cache,
        slot: usize,
        compute: impl FnOnce() -> A,
    ) -> &CacheEntry {
        cache.fill_slot(slot, make_entry(compute(), None))
    }
    let slot = find_slot::<A>().expect("the analysis is built in");
    get_value(
        cache
            .get_slot(slot)
            .unwrap_or_else(|| fill_slot(cache, slot, compute)),
    )
}

impl<'a> View<'a> {
    /// The analysis `A` of the function's current state. A clone of the `Arc` is a snapshot that
    /// outlives edits.
    #[inline]
    pub fn get_analysis<A: Analysis>(self) -> &'a Arc<A> {
        let cache = &self.body.cache;
        if find_slot::<A>().is_some() {
            return get_built_in(cache, || A::compute(self));
        }
        let cached = cache
            .iter_list()
            .find(|entry| entry.value.is::<Arc<A>>() && self.is_current_entry(entry));
        get_value(cached.unwrap_or_else(|| {
            let reads_declarations = A::INVALIDATED_BY.contains(Effects::DECLARE);
            cache.append_entry(make_entry(
                A::compute(self),
                reads_declarations.then_some(self.globals.revision),
            ))
        }))
    }

    /// Adding a declaration invalidates no function's cache, so an entry that depends on
    /// declarations is current only while its `declaration_revision` equals that of the globals.
    fn is_current_entry(self, entry: &CacheEntry) -> bool {
        entry
            .declaration_revision
            .is_none_or(|revision| revision == self.globals.revision)
    }

    /// The type names of the cached analyses that are no longer valid. The list is empty if every
    /// edit recorded its effects.
    pub fn find_stale_analyses(self) -> Vec<&'static str> {
        let uncached = Body {
            cache: Cache::default(),
            ..self.body.clone()
        };
        let uncached = View::new(self.globals, &uncached);
        self.body
            .cache
            .iter_entries()
            .filter(|entry| {
                self.is_current_entry(entry) && !(entry.is_valid_for)(&*entry.value, uncached)
            })
            .map(|entry| entry.name)
            .collect()
    }

    /// The loops, with their exits, induction variables and trip counts.
    #[inline]
    pub fn loop_analysis(self) -> &'a Arc<LoopAnalysis> {
        self.get_analysis()
    }

    /// The values and blocks that can differ between the invocations of a subgroup.
    #[inline]
    pub fn divergence(self) -> &'a Arc<Divergence> {
        self.get_analysis()
    }
}

impl Body {
    /// The built-in analyses that are currently cached.
    pub fn get_cached_analyses(&self) -> Analyses {
        Analyses::all()
            .iter()
            .filter(|&analysis| self.cache.get_slot(get_slot_index(analysis)).is_some())
            .collect()
    }

    /// The blocks in program order, and how constructs nest.
    #[inline]
    pub fn block_index(&self) -> &Arc<BlockIndex> {
        get_built_in(&self.cache, || BlockIndex::new(self))
    }

    /// The dominator tree.
    #[inline]
    pub fn dominance(&self) -> &Arc<Dominance> {
        get_built_in(&self.cache, || Dominance::new(self))
    }

    /// The liveness of SSA values.
    #[inline]
    pub fn live_defs(&self) -> &Arc<LiveDefs> {
        get_built_in(&self.cache, || LiveDefs::new(self))
    }

    /// The order of instructions.
    #[inline]
    pub fn instr_index(&self) -> &Arc<InstrIndex> {
        get_built_in(&self.cache, || InstrIndex::new(self))
    }
}
