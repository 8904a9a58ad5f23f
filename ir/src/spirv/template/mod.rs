//! Variants of a module, made by copying the words that they keep.
//!
//! A template divides a module's words into [`segments`], each owned by a node: a function, a block, a constant or
//! the module itself. For one variant, [`liveness`] finds the nodes that the values of the specialization constants
//! leave reachable, and [`emit`] copies their segments.

mod emit;
mod liveness;
mod segments;

use super::ReadError;
use super::read::read_with_definitions;
use crate::edit::EditState;
use crate::effects::AllEffects;
use crate::ir::{Globals, Module};
use liveness::Liveness;
use segments::SegmentIndex;

/// A written module, indexed so that a variant costs little more than a copy of its words.
#[derive(Clone, Debug)]
pub struct Template {
    words: Vec<u32>,
    module: Module,
    declarations: Module,
    index: SegmentIndex,
}

impl Template {
    /// Indexes `words`, which must be the output of [`write`](super::write): its blocks are in program order, and it
    /// has no unreachable code. With `has_exact_floats`, a variant folds only the float comparisons that
    /// [`Module::protect_all_floats`] allows.
    pub fn new(words: Vec<u32>, has_exact_floats: bool) -> Result<Self, ReadError> {
        let (mut module, definitions) = read_with_definitions(&words)?;
        if has_exact_floats {
            module.protect_all_floats();
        }
        let index = SegmentIndex::new(&words, &module, &definitions)?;
        let mut state = EditState::new(module.clone());
        for func in module.iter_all_functions() {
            state.get_editor::<AllEffects>().remove_function(func);
        }
        Ok(Self {
            words,
            module,
            declarations: state.into_module(),
            index,
        })
    }

    /// The module without its functions, in which to freeze the specialization constants.
    pub fn get_declarations(&self) -> &Module {
        &self.declarations
    }

    /// The words of the variant for `frozen`, a copy of [`get_declarations`](Self::get_declarations) whose
    /// specialization constants were frozen in place.
    ///
    /// It lacks the blocks that branches on those constants skip, and the functions and constants that only they use.
    pub fn write_variant(&self, frozen: &Globals) -> Vec<u32> {
        let liveness = Liveness::compute(&self.index, &self.module, frozen);
        emit::emit_variant(&self.words, &self.index, &liveness, frozen)
    }
}
