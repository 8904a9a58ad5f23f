//! Names and decorations, as immutable lists that copies of an instruction share.

use super::Annotated;
use super::handles::Span;
use super::{Decl, Globals, Operand};
use shadewright_ops::{Decoration, Op};
use std::num::NonZeroU32;

/// The names and decorations of a declaration, instruction or block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AnnotationList(Option<NonZeroU32>);

impl AnnotationList {
    /// The empty list.
    pub const NONE: Self = Self(None);

    /// Whether the list is empty.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    /// The list that starts with the entry at `index` of the arena.
    pub(super) fn from_index(index: usize) -> Self {
        Self(NonZeroU32::new(index as u32 + 1))
    }

    #[inline]
    pub(super) fn to_index(self) -> Option<usize> {
        Some(self.0?.get() as usize - 1)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct AnnotationData {
    op: Op,
    member: Option<u16>,
    operands: Span,
    tail: AnnotationList,
    /// The longest suffix of this list that starts with one of the [`Annotated`] decorations.
    first_rare: AnnotationList,
}

/// One `Name`, `MemberName`, `Decorate`, `MemberDecorate` or related instruction, without its
/// target; or the `Line` of a global variable or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Annotation<'a> {
    /// The SPIR-V opcode that encodes it.
    pub op: Op,
    /// The struct member that it applies to.
    pub member: Option<u16>,
    /// The name, or the decoration followed by its parameters.
    pub operands: &'a [Operand],
}

impl Annotation<'_> {
    /// Whether this is a name or a line, which has no semantics.
    #[inline]
    pub fn is_debug(&self) -> bool {
        matches!(self.op, Op::Name | Op::MemberName | Op::Line)
    }

    /// The decoration, or `None` for a name or a line.
    #[inline]
    pub fn get_decoration(&self) -> Option<Decoration> {
        self.operands.first()?.as_literal().map(Decoration)
    }

    #[inline]
    fn get_rare_decorations(&self) -> Annotated {
        self.get_decoration()
            .map_or(Annotated::empty(), Annotated::from_decoration)
    }

    /// Whether this is `decoration`. An unknown decoration may forbid any transformation, so it counts as `Volatile`.
    #[inline]
    pub fn may_imply(&self, decoration: Decoration) -> bool {
        self.get_decoration().is_some_and(|actual| {
            actual == decoration || decoration == Decoration::Volatile && !actual.is_known()
        })
    }
}

impl Globals {
    /// The names and decorations of a declaration.
    #[inline]
    pub fn get_annotations(&self, decl: impl Into<Decl>) -> AnnotationList {
        self.get_data(decl).annotations
    }

    /// The entries of a list, newest first.
    #[inline]
    pub fn iter_annotations(
        &self,
        mut annotations: AnnotationList,
    ) -> impl Iterator<Item = Annotation<'_>> {
        std::iter::from_fn(move || {
            let data = self.get_annotation_data(annotations)?;
            annotations = data.tail;
            Some(self.decode_annotation(data))
        })
    }

    /// The list `tail` with `annotation` prepended.
    #[inline(always)]
    pub fn add_annotation(
        &mut self,
        tail: AnnotationList,
        annotation: Annotation<'_>,
    ) -> AnnotationList {
        self.annotated |= annotation.get_rare_decorations();
        self.may_have_decorations_with_ids |= !matches!(
            annotation.op,
            Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate
        ) || annotation
            .operands
            .iter()
            .any(|operand| operand.as_decl().is_some());
        let operands = Span::append_to_pool(&mut self.operands, annotation.operands);
        self.push_annotation(AnnotationData {
            op: annotation.op,
            member: annotation.member,
            operands,
            tail,
            first_rare: AnnotationList::NONE,
        })
    }

    /// The list `annotations` with only the entries that `keep` accepts.
    pub fn filter_annotations(
        &mut self,
        annotations: AnnotationList,
        mut keep: impl FnMut(Annotation<'_>) -> bool,
    ) -> AnnotationList {
        let links = std::iter::successors(annotations.0, |link| {
            self.annotations[link.get() as usize - 1].tail.0
        });
        let filtered = links
            .zip(self.iter_annotations(annotations))
            .map(|(link, annotation)| (link, keep(annotation)));
        let entries: smallvec::SmallVec<_, 8> = filtered.collect();
        if entries.iter().all(|&(_, is_kept)| is_kept) {
            return annotations;
        }
        entries.iter().rev().filter(|&&(_, is_kept)| is_kept).fold(
            AnnotationList::NONE,
            |tail, &(link, _)| {
                self.push_annotation(AnnotationData {
                    tail,
                    ..self.annotations[link.get() as usize - 1]
                })
            },
        )
    }

    /// The list `tail` with the decorations of `group` prepended, applied to `member` if there is
    /// one.
    pub(crate) fn apply_decoration_group(
        &mut self,
        tail: AnnotationList,
        group: AnnotationList,
        member: Option<u16>,
    ) -> AnnotationList {
        let links = std::iter::successors(group.0, |link| {
            self.annotations[link.get() as usize - 1].tail.0
        });
        let entries: Vec<AnnotationData> = links
            .map(|link| self.annotations[link.get() as usize - 1].clone())
            .collect();
        entries
            .into_iter()
            .rev()
            .filter(|entry| entry.op != Op::Name)
            .fold(tail, |tail, entry| {
                let op = match (entry.op, member) {
                    (op, None) => op,
                    (Op::DecorateString, _) => Op::MemberDecorateString,
                    (Op::DecorateId, _) => Op::MemberDecorateIdEXT,
                    _ => Op::MemberDecorate,
                };
                let annotation = Annotation {
                    op,
                    member,
                    operands: &self.operands[entry.operands.to_range()],
                };
                let is_duplicate = self
                    .iter_annotations(tail)
                    .any(|existing| existing == annotation);
                if is_duplicate {
                    tail
                } else {
                    self.push_annotation(AnnotationData {
                        op,
                        member,
                        tail,
                        ..entry
                    })
                }
            })
    }

    /// Appends `data` to the arena, and computes its `first_rare`.
    #[inline]
    fn push_annotation(&mut self, mut data: AnnotationData) -> AnnotationList {
        let list = AnnotationList(NonZeroU32::new(self.annotations.len() as u32 + 1));
        data.first_rare = if self
            .decode_annotation(&data)
            .get_rare_decorations()
            .is_empty()
        {
            self.get_first_rare(data.tail)
        } else {
            list
        };
        self.annotations.push(data);
        list
    }

    #[inline]
    fn get_annotation_data(&self, list: AnnotationList) -> Option<&AnnotationData> {
        Some(&self.annotations[list.to_index()?])
    }

    /// The newest entry of a list, and the rest.
    pub(super) fn split_annotations(
        &self,
        list: AnnotationList,
    ) -> Option<(Annotation<'_>, AnnotationList)> {
        let data = self.get_annotation_data(list)?;
        Some((self.decode_annotation(data), data.tail))
    }

    #[inline]
    fn get_first_rare(&self, list: AnnotationList) -> AnnotationList {
        self.get_annotation_data(list)
            .map_or(AnnotationList::NONE, |data| data.first_rare)
    }

    #[inline]
    fn decode_annotation(&self, data: &AnnotationData) -> Annotation<'_> {
        Annotation {
            op: data.op,
            member: data.member,
            operands: &self.operands[data.operands.to_range()],
        }
    }

    /// Conservative: false only if `member` of the struct `ty` lacks `decoration`, which must be
    /// one of the [`Annotated`] decorations. The time is independent of the number of members.
    pub(crate) fn may_member_have_decoration(
        &self,
        ty: super::Type,
        member: u32,
        decoration: Decoration,
    ) -> bool {
        // Bounds the time of one query if every member of a large struct is `Coherent`, for example.
        const MAX_VISITED_ANNOTATION_COUNT: usize = 512;
        let get_rare_data = |list| self.get_annotation_data(self.get_first_rare(list));
        let first = get_rare_data(self.get_annotations(ty));
        let mut entries = std::iter::successors(first, |data| get_rare_data(data.tail));
        let is_match = |data: &AnnotationData| {
            data.member.map(u32::from) == Some(member)
                && self.decode_annotation(data).may_imply(decoration)
        };
        entries
            .by_ref()
            .take(MAX_VISITED_ANNOTATION_COUNT)
            .any(is_match)
            || entries.next().is_some()
    }

    /// The parameters of a decoration on the declaration itself, or on one of its members.
    pub fn get_decoration_operands(
        &self,
        decl: impl Into<Decl>,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<&[Operand]> {
        let mut annotations = self.iter_annotations(self.get_annotations(decl));
        let annotation = annotations.find(|annotation| {
            annotation.member.map(u32::from) == member
                && annotation.get_decoration() == Some(decoration)
        })?;
        Some(&annotation.operands[1..])
    }

    /// The first parameter of a decoration such as `Binding` or `Offset`.
    pub fn get_decoration_word(
        &self,
        decl: impl Into<Decl>,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<u32> {
        self.get_literal_word(
            *self
                .get_decoration_operands(decl, member, decoration)?
                .first()?,
        )
    }

    /// Whether the declaration itself has a decoration.
    pub fn is_decorated(&self, decl: impl Into<Decl>, decoration: Decoration) -> bool {
        self.get_decoration_operands(decl, None, decoration)
            .is_some()
    }

    /// Conservative: false only if no member at any depth of `ty` has `decoration`.
    pub fn may_contain_decoration(&self, ty: super::Type, decoration: Decoration) -> bool {
        // Bounds the time of one query, since nested types can repeat exponentially often.
        const MAX_VISITED_TYPE_COUNT: usize = 256;
        let mut types: smallvec::SmallVec<_, 8> = smallvec::SmallVec::from([ty]);
        let mut visited_count = 0;
        while let Some(&ty) = types
            .get(visited_count)
            .filter(|&&ty| self.is_aggregate(ty))
        {
            visited_count += 1;
            if visited_count > MAX_VISITED_TYPE_COUNT
                || self
                    .iter_annotations(self.get_annotations(ty))
                    .any(|annotation| annotation.may_imply(decoration))
            {
                return true;
            }
            types.extend(
                self.get_operands(ty)
                    .iter()
                    .filter_map(|member| member.as_type())
                    .filter(|&member| self.is_aggregate(member)),
            );
        }
        false
    }

    /// Whether `annotations` contains any decoration.
    #[inline]
    pub fn has_decorations(&self, annotations: AnnotationList) -> bool {
        self.iter_annotations(annotations)
            .any(|annotation| !annotation.is_debug())
    }

    /// The name in a list.
    pub fn find_name(&self, annotations: AnnotationList) -> Option<String> {
        let annotation = self
            .iter_annotations(annotations)
            .find(|annotation| annotation.op == Op::Name)?;
        Some(self.get_text(annotation.operands.first()?.as_text()?))
    }

    /// A declaration's name.
    pub fn get_name(&self, decl: impl Into<Decl>) -> Option<String> {
        self.find_name(self.get_annotations(decl))
    }
}
