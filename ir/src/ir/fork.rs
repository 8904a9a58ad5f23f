//! Merging the declarations that were added to a copy of [`Globals`], so that threads can edit functions of one
//! module at the same time.

use super::{
    AnnotationList, Body, Decl, Globals, Handle, Loc, Location, Merge, Meta, Operand, Text, Type,
    Var,
};
use crate::effects::Effects;
use smallvec::SmallVec;

/// The sizes of the append-only arenas of a [`Globals`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ArenaSizes {
    decl_count: usize,
    word_count: usize,
    annotation_count: usize,
    location_count: usize,
}

/// Maps the handles of a copy to those of the original that it was merged into.
pub(crate) struct Renumbering {
    /// The sizes when the copy was made. Lower handles are the same in both.
    shared: ArenaSizes,
    /// The sizes of the original before the merge, which is where the copy's additions start.
    target: ArenaSizes,
    /// For each declaration that the copy added.
    decls: Vec<Decl>,
}

impl Globals {
    pub(crate) fn get_arena_sizes(&self) -> ArenaSizes {
        ArenaSizes {
            decl_count: self.decls.len(),
            word_count: self.words.len(),
            annotation_count: self.annotations.len(),
            location_count: self.locations.len(),
        }
    }

    /// Appends what was added to `copy` since both had the sizes `shared`. Nothing else in `copy` may have changed.
    pub(crate) fn merge_copy(&mut self, copy: &Globals, shared: ArenaSizes) -> Renumbering {
        let mut renumbering = Renumbering {
            shared,
            target: self.get_arena_sizes(),
            decls: Vec::new(),
        };
        self.words.extend(&copy.words[shared.word_count..]);
        for decl in (shared.decl_count..copy.decls.len()).map(Decl::from_index) {
            let data = copy.get_data(decl);
            let ty = renumbering.map_type(data.ty);
            let operands = renumbering.map_operands(copy.get_operands(decl));
            let merged = if copy.is_interned(decl) {
                self.intern_decl(data.op, ty, &operands, data.payload)
            } else {
                let merged = self.push_decl(data.op, ty, &operands, data.payload);
                self.get_data_mut(merged).flags = data.flags;
                self.get_data_mut(merged).annotations =
                    renumbering.map_annotations(data.annotations);
                merged
            };
            renumbering.decls.push(merged);
        }
        for list in
            (shared.annotation_count..copy.annotations.len()).map(AnnotationList::from_index)
        {
            let (mut annotation, tail) =
                copy.split_annotations(list).expect("the list has an entry");
            let operands = renumbering.map_operands(annotation.operands);
            annotation.operands = &operands;
            self.add_annotation(renumbering.map_annotations(tail), annotation);
        }
        let map_marker = |marker: Option<Meta>| Some(Meta(renumbering.map_decl(marker?.into()).0));
        let locations = copy.locations[shared.location_count..].iter();
        self.locations.extend(locations.map(|location| Location {
            line: map_marker(location.line),
            span: map_marker(location.span),
            scope: map_marker(location.scope),
        }));
        renumbering
    }
}

/// The index in the original of the entry at `index` in an arena of the copy.
fn shift_index(index: usize, shared_count: usize, target_count: usize) -> usize {
    if index < shared_count {
        index
    } else {
        index - shared_count + target_count
    }
}

impl Renumbering {
    #[inline]
    fn map_decl(&self, decl: Decl) -> Decl {
        match decl.index().checked_sub(self.shared.decl_count) {
            Some(index) => self.decls[index],
            None => decl,
        }
    }

    #[inline]
    fn map_type(&self, ty: Type) -> Type {
        Type(self.map_decl(ty.into()).0)
    }

    #[inline]
    fn map_operand(&self, operand: Operand) -> Operand {
        let shift_word = |index| shift_index(index, self.shared.word_count, self.target.word_count);
        if let Some(decl) = operand.as_decl() {
            operand.with_decl(self.map_decl(decl))
        } else if let Some(text) = operand.as_text() {
            Text::from_index(shift_word(text.index())).into()
        } else if let Some(index) = operand.as_wide_index() {
            Operand::from_wide_index(shift_word(index))
        } else {
            operand
        }
    }

    fn map_operands(&self, operands: &[Operand]) -> SmallVec<Operand, 6> {
        operands
            .iter()
            .map(|&operand| self.map_operand(operand))
            .collect()
    }

    #[inline]
    fn map_annotations(&self, list: AnnotationList) -> AnnotationList {
        list.to_index().map_or(list, |index| {
            AnnotationList::from_index(shift_index(
                index,
                self.shared.annotation_count,
                self.target.annotation_count,
            ))
        })
    }

    #[inline]
    fn map_loc(&self, loc: Option<Loc>) -> Option<Loc> {
        let index = shift_index(
            loc?.index(),
            self.shared.location_count,
            self.target.location_count,
        );
        Some(Loc::from_index(index))
    }

    /// Rewrites a function that was edited with the copy.
    pub(crate) fn renumber_body(&self, body: &mut Body) {
        for data in &mut body.instrs {
            data.ty = self.map_type(data.ty);
            data.annotations = self.map_annotations(data.annotations);
            data.loc = self.map_loc(data.loc);
        }
        for operand in &mut body.operands {
            *operand = self.map_operand(*operand);
        }
        // Variables are never interned, so they keep their order.
        for (var, _) in &mut body.variable_derefs {
            *var = Var(self.map_decl((*var).into()).0);
        }
        for block in body.cfg.node_weights_mut() {
            block.annotations = self.map_annotations(block.annotations);
            if let Merge::Loop { parameters, .. } = &mut block.merge {
                *parameters = self.map_annotations(*parameters);
            }
        }
        for record in &mut body.debug.records {
            record.loc = self.map_loc(record.loc);
            record.operands = self.map_operands(&record.operands);
        }
        for replacement in body.debug.replacements.iter_mut() {
            *replacement = replacement.and_then(|value| self.map_operand(value.into()).as_value());
        }
        body.cache.invalidate(Effects::OPERANDS);
    }
}
