//! Names, decorations and decoration groups.

use super::instruction::Instruction;
use super::{ReadProblem, Reader, Result};
use crate::ir::{Annotation, AnnotationList, Flags};
use shadewright_ops::{Decoration, Op};

/// Decoration groups expand to the product of their decoration and target counts. This limit, in
/// annotations per input word, keeps memory linear in the input.
const MAX_ANNOTATIONS_PER_WORD: usize = 16;

impl<'a> Reader<'a> {
    pub(super) fn read_annotation(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let op = instruction.op;
        let is_member = matches!(
            op,
            Op::MemberName
                | Op::MemberDecorate
                | Op::MemberDecorateString
                | Op::MemberDecorateIdEXT
        );
        let (target, member, operand_words) = match (instruction.words, is_member) {
            ([target, member, operand_words @ ..], true) => {
                (*target, Some(convert_member_index(*member)?), operand_words)
            }
            ([target, operand_words @ ..], false) => (*target, None, operand_words),
            _ => return Err(ReadProblem::OperandCount),
        };
        match operand_words.split_last() {
            // Fast path: half of a small module's instructions are names, which need no grammar
            // lookup.
            Some((last, first))
                if matches!(op, Op::Name | Op::MemberName)
                    && has_zero_byte(*last)
                    && !first.iter().any(|&word| has_zero_byte(word)) =>
            {
                self.operands
                    .push(self.module.globals.add_text_words(operand_words).into());
            }
            _ if matches!(op, Op::Decorate | Op::MemberDecorate)
                && is_common_decoration(operand_words) =>
            {
                self.operands.extend(
                    operand_words
                        .iter()
                        .map(|&word| self.module.globals.encode_literal(word)),
                );
            }
            _ => self.decode_extensible(
                op,
                &op.get_operand_specs()[1 + usize::from(is_member)..],
                operand_words,
            )?,
        }
        let annotations = self.ids.get_annotations_mut(target)?;
        let annotation = Annotation {
            op,
            member,
            operands: &self.operands,
        };
        // A decoration may duplicate one from a group, but must not be emitted twice.
        if self.has_groups
            && self.unresolved.is_empty()
            && self
                .module
                .iter_annotations(*annotations)
                .any(|existing| existing == annotation)
        {
            return Ok(());
        }
        *annotations = self.module.globals.add_annotation(*annotations, annotation);
        self.record_forward_references(instruction);
        Ok(())
    }

    pub(super) fn read_group_annotation(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.has_groups = true;
        let stride = if instruction.op == Op::GroupMemberDecorate {
            2
        } else {
            1
        };
        let [group, targets @ ..] = instruction.words else {
            return Err(ReadProblem::OperandCount);
        };
        for target in targets.chunks(stride) {
            if target.len() != stride {
                return Err(ReadProblem::OperandCount);
            }
            if self.module.globals.annotations.len() > MAX_ANNOTATIONS_PER_WORD * self.words.len() {
                return Err(ReadProblem::Malformed(
                    "decoration groups expand to more than 16 decorations for each word",
                ));
            }
            let member = target
                .get(1)
                .map(|&member| convert_member_index(member))
                .transpose()?;
            let group = self.ids.get_annotations(*group);
            let annotations = self.ids.get_annotations_mut(target[0])?;
            *annotations = self
                .module
                .globals
                .apply_decoration_group(*annotations, group, member);
        }
        Ok(())
    }

    /// The annotations of the result `id`, with the common decorations converted to flags.
    #[inline(always)]
    pub(super) fn get_flags_and_annotations(&mut self, id: u32) -> (Flags, AnnotationList) {
        let annotations = self.ids.get_annotations(id);
        if annotations.is_empty() {
            (Flags::empty(), annotations)
        } else {
            self.extract_flags(annotations)
        }
    }

    fn extract_flags(&mut self, annotations: AnnotationList) -> (Flags, AnnotationList) {
        let mut flags = Flags::empty();
        let annotations = self
            .module
            .globals
            .filter_annotations(annotations, |annotation| {
                let flag = Flags::DECORATIONS
                    .iter()
                    .find(|&&(_, decoration)| Some(decoration) == annotation.get_decoration());
                flag.inspect(|&&(bit, _)| flags |= bit).is_none()
            });
        (flags, annotations)
    }
}

/// Whether `words` encode one of the most common decorations with its required parameter.
fn is_common_decoration(words: &[u32]) -> bool {
    use Decoration as D;
    match *words {
        [kind] => matches!(
            D(kind),
            D::RelaxedPrecision | D::Block | D::ColMajor | D::NonWritable
        ),
        [kind, _] => matches!(
            D(kind),
            D::Offset
                | D::Location
                | D::Binding
                | D::DescriptorSet
                | D::ArrayStride
                | D::MatrixStride
        ),
        _ => false,
    }
}

fn has_zero_byte(word: u32) -> bool {
    word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0
}

fn convert_member_index(word: u32) -> Result<u16> {
    u16::try_from(word).map_err(|_| ReadProblem::Malformed("the member index exceeds 65535"))
}
