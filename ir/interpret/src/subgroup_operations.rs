//! Operations whose result depends on the other invocations of a tangle.

use crate::arithmetic::{self, OperandValue};
use crate::machine::{ExecutionResult, Machine};
use crate::reconvergence::InvocationSet;
use crate::slot::{ScalarKind, Slot};
use shadewright_ir::ir::{Instr, Type};
use shadewright_ops::{GroupOperation, Op, Scalar, ScalarValue};
use smallvec::SmallVec;

type Components = SmallVec<Slot, 4>;

const QUAD_SIZE: u64 = 4;

#[derive(Clone, Copy)]
pub(crate) enum SubgroupOperation {
    Elect,
    /// Combines a Boolean over the tangle, or over a quad, with this operation.
    Vote {
        combine: Op,
        is_quad: bool,
    },
    AllEqual,
    Ballot,
    /// Returns the value of another invocation.
    Shuffle,
    /// A reduction or a scan with this operation.
    Arithmetic(Op),
    /// Computes a result from the bits of a ballot.
    BallotQuery,
}

impl SubgroupOperation {
    #[inline]
    pub fn from_op(op: Op) -> Option<SubgroupOperation> {
        use Op::*;
        Some(match op {
            GroupNonUniformElect => Self::Elect,
            GroupNonUniformAll | SubgroupAllKHR => Self::Vote {
                combine: LogicalAnd,
                is_quad: false,
            },
            GroupNonUniformAny | SubgroupAnyKHR => Self::Vote {
                combine: LogicalOr,
                is_quad: false,
            },
            GroupNonUniformQuadAllKHR => Self::Vote {
                combine: LogicalAnd,
                is_quad: true,
            },
            GroupNonUniformQuadAnyKHR => Self::Vote {
                combine: LogicalOr,
                is_quad: true,
            },
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => Self::AllEqual,
            GroupNonUniformBallot | SubgroupBallotKHR => Self::Ballot,
            GroupNonUniformBroadcast
            | GroupNonUniformBroadcastFirst
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleXor
            | GroupNonUniformShuffleUp
            | GroupNonUniformShuffleDown
            | GroupNonUniformRotateKHR
            | GroupNonUniformQuadBroadcast
            | GroupNonUniformQuadSwap
            | SubgroupFirstInvocationKHR
            | SubgroupReadInvocationKHR => Self::Shuffle,
            GroupNonUniformIAdd => Self::Arithmetic(IAdd),
            GroupNonUniformFAdd => Self::Arithmetic(FAdd),
            GroupNonUniformIMul => Self::Arithmetic(IMul),
            GroupNonUniformFMul => Self::Arithmetic(FMul),
            GroupNonUniformSMin => Self::Arithmetic(SMin),
            GroupNonUniformUMin => Self::Arithmetic(UMin),
            GroupNonUniformFMin => Self::Arithmetic(NMin),
            GroupNonUniformSMax => Self::Arithmetic(SMax),
            GroupNonUniformUMax => Self::Arithmetic(UMax),
            GroupNonUniformFMax => Self::Arithmetic(NMax),
            GroupNonUniformBitwiseAnd => Self::Arithmetic(BitwiseAnd),
            GroupNonUniformBitwiseOr => Self::Arithmetic(BitwiseOr),
            GroupNonUniformBitwiseXor => Self::Arithmetic(BitwiseXor),
            GroupNonUniformLogicalAnd => Self::Arithmetic(LogicalAnd),
            GroupNonUniformLogicalOr => Self::Arithmetic(LogicalOr),
            GroupNonUniformLogicalXor => Self::Arithmetic(LogicalNotEqual),
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => Self::BallotQuery,
            _ => return None,
        })
    }
}

/// The operands of one invocation.
struct Participant {
    /// The subgroup local invocation id.
    id: u64,
    value: Components,
    /// The operand after the value: an id, a mask, a delta, a direction or a cluster size.
    parameter: Option<Slot>,
}

/// The operands of all invocations of a tangle.
struct TangleOperands {
    participants: Vec<Participant>,
    value_type: Type,
    group_operation: Option<GroupOperation>,
    /// The cluster size of a rotation.
    rotation_size: u64,
}

impl Machine<'_> {
    pub(crate) fn execute_subgroup_operation(
        &mut self,
        operation: SubgroupOperation,
        active: InvocationSet,
        instr: Instr,
    ) -> ExecutionResult {
        let operands = self.collect_tangle_operands(operation, active, instr)?;
        // Unspecified results are undefined only in a run with a race detector.
        let is_specified = !active.is_unspecified || self.race_detector.is_none();
        let shared_results = self.compute_shared_results(operation, &operands);
        for (position, participant) in operands.participants.iter().enumerate() {
            self.select_invocation(active.base_index + participant.id as u32);
            let result = match operation {
                SubgroupOperation::Elect => {
                    Some(repeat_slot(Slot::from_bits((position == 0).into()), 1))
                }
                SubgroupOperation::BallotQuery => self
                    .query_ballot(&operands, participant)
                    .map(|slot| repeat_slot(slot, 1)),
                SubgroupOperation::Shuffle => self.shuffle_value(&operands, participant),
                _ => shared_results
                    .as_ref()
                    .map(|results| results[position].clone()),
            };
            match result {
                Some(mut result) => {
                    result
                        .iter_mut()
                        .for_each(|slot| slot.is_defined &= is_specified);
                    self.define_result(instr, &result)?;
                }
                None => self.execute_instr(instr, &mut Vec::new())?,
            }
        }
        Ok(())
    }

    fn collect_tangle_operands(
        &mut self,
        operation: SubgroupOperation,
        active: InvocationSet,
        instr: Instr,
    ) -> ExecutionResult<TangleOperands> {
        let has_scope = !self.op.get_name().starts_with("Subgroup")
            && !matches!(operation, SubgroupOperation::Vote { is_quad: true, .. });
        let has_group_operation = matches!(operation, SubgroupOperation::Arithmetic(_))
            || self.op == Op::GroupNonUniformBallotBitCount;
        // `Elect` has only a scope, which is read as its value.
        let value_position = match operation {
            SubgroupOperation::Elect => 0,
            _ => usize::from(has_scope) + usize::from(has_group_operation),
        };
        let mut participants = Vec::new();
        for index in active.iter() {
            self.begin_instr(index, instr)?;
            participants.push(Participant {
                id: (index - active.base_index).into(),
                value: self
                    .get_operand(instr, value_position)?
                    .slots
                    .iter()
                    .copied()
                    .collect(),
                parameter: self
                    .get_operand(instr, value_position + 1)
                    .ok()
                    .map(|operand| operand.slots[0]),
            });
        }
        let rotation_size = self
            .get_operand(instr, value_position + 2)
            .map(|size| size.slots[0].bits);
        Ok(TangleOperands {
            participants,
            value_type: self.get_operand(instr, value_position)?.ty,
            group_operation: has_group_operation
                .then(|| GroupOperation(self.ir.get_literal(instr, 1))),
            rotation_size: rotation_size.unwrap_or(self.subgroup_size.into()),
        })
    }

    /// The result for each participant, for operations that combine the values of several.
    fn compute_shared_results(
        &self,
        operation: SubgroupOperation,
        operands: &TangleOperands,
    ) -> Option<Vec<Components>> {
        let participants = &operands.participants;
        let ty = operands.value_type;
        let subgroup_size = u64::from(self.subgroup_size);
        let result = match operation {
            SubgroupOperation::Vote { combine, is_quad } => {
                return self.reduce_clusters(
                    combine,
                    operands,
                    if is_quad { QUAD_SIZE } else { subgroup_size },
                );
            }
            SubgroupOperation::Arithmetic(combine) => {
                return match operands.group_operation? {
                    GroupOperation::Reduce => {
                        self.reduce_clusters(combine, operands, subgroup_size)
                    }
                    GroupOperation::ClusteredReduce => self.reduce_clusters(
                        combine,
                        operands,
                        participants[0].parameter?.bits.max(1),
                    ),
                    GroupOperation::InclusiveScan => self.scan_values(combine, ty, participants),
                    GroupOperation::ExclusiveScan => {
                        let mut results = self.scan_values(combine, ty, participants)?;
                        let identity = get_identity(combine, self.ir.globals.get_shape(ty)?.scalar);
                        results.pop();
                        results.insert(
                            0,
                            repeat_slot(Slot::from_bits(identity), participants[0].value.len()),
                        );
                        Some(results)
                    }
                    _ => None,
                };
            }
            SubgroupOperation::AllEqual => {
                let mut result = Slot::from_bits(1);
                self.program.types.visit_scalars(ty, |index, kind| {
                    for participant in participants {
                        let slot = participant.value[index];
                        result.bits &=
                            u64::from(is_equal(kind, slot, participants[0].value[index]));
                        result.is_defined &= slot.is_defined;
                    }
                });
                repeat_slot(result, 1)
            }
            SubgroupOperation::Ballot => {
                let mut words = repeat_slot(Slot::from_bits(0), 4);
                for participant in participants {
                    let word = &mut words[participant.id as usize / 32];
                    word.bits |= participant.value[0].bits << (participant.id % 32);
                    word.is_defined &= participant.value[0].is_defined;
                }
                words
            }
            SubgroupOperation::Elect
            | SubgroupOperation::Shuffle
            | SubgroupOperation::BallotQuery => return None,
        };
        Some(vec![result; participants.len()])
    }

    /// The inclusive scan of the values of `participants`.
    fn scan_values(
        &self,
        combine: Op,
        ty: Type,
        participants: &[Participant],
    ) -> Option<Vec<Components>> {
        let mut results = vec![participants[0].value.clone()];
        let mut combined = Vec::new();
        for participant in &participants[1..] {
            let operands = [
                OperandValue {
                    ty,
                    slots: results.last()?,
                },
                OperandValue {
                    ty,
                    slots: &participant.value,
                },
            ];
            arithmetic::evaluate_operation(
                self.program,
                combine,
                (ty, None),
                &operands,
                None,
                &mut combined,
            )?;
            results.push(combined.drain(..).collect());
        }
        Some(results)
    }

    fn reduce_clusters(
        &self,
        combine: Op,
        operands: &TangleOperands,
        cluster_size: u64,
    ) -> Option<Vec<Components>> {
        let mut results = Vec::new();
        for cluster in operands
            .participants
            .chunk_by(|left, right| left.id / cluster_size == right.id / cluster_size)
        {
            let total = self
                .scan_values(combine, operands.value_type, cluster)?
                .pop()?;
            results.extend(std::iter::repeat_n(total, cluster.len()));
        }
        Some(results)
    }

    /// Returns `None` if the source is one of the invocations that a single-invocation run omits.
    fn shuffle_value(
        &self,
        operands: &TangleOperands,
        participant: &Participant,
    ) -> Option<Components> {
        let Some(parameter) = participant.parameter else {
            return Some(operands.participants[0].value.clone());
        };
        let id = participant.id;
        let source_id = match self.op {
            Op::GroupNonUniformShuffleXor => id ^ parameter.bits,
            Op::GroupNonUniformShuffleUp => id.wrapping_sub(parameter.bits),
            Op::GroupNonUniformShuffleDown => id.saturating_add(parameter.bits),
            Op::GroupNonUniformQuadBroadcast if parameter.bits < QUAD_SIZE => {
                id - id % QUAD_SIZE + parameter.bits
            }
            Op::GroupNonUniformQuadBroadcast => u64::MAX,
            // The directions 0, 1 and 2 are horizontal, vertical and diagonal.
            Op::GroupNonUniformQuadSwap => id ^ parameter.bits.saturating_add(1),
            Op::GroupNonUniformRotateKHR => {
                let size = operands.rotation_size.max(1);
                id - id % size + id.wrapping_add(parameter.bits) % size
            }
            _ => parameter.bits,
        };
        match operands
            .participants
            .binary_search_by_key(&source_id, |source| source.id)
        {
            Ok(position) => Some(
                operands.participants[position]
                    .value
                    .iter()
                    .map(|slot| slot.mark_undefined_unless(parameter.is_defined))
                    .collect(),
            ),
            Err(_) if self.subgroup_size == 1 => None,
            Err(_) => Some(repeat_slot(Slot::UNDEFINED, participant.value.len())),
        }
    }

    fn query_ballot(&self, operands: &TangleOperands, participant: &Participant) -> Option<Slot> {
        let words = participant
            .value
            .get(..self.subgroup_size.div_ceil(32) as usize)?;
        let all_bits = words.iter().rfold(0, |bits, word| bits << 32 | word.bits);
        let ballot = all_bits & (u64::MAX >> (u64::BITS - self.subgroup_size));
        let lower_mask = (1 << participant.id) - 1;
        let result = match (self.op, operands.group_operation) {
            (Op::GroupNonUniformInverseBallot, _) => Slot::from_bits(ballot >> participant.id & 1),
            (Op::GroupNonUniformBallotBitExtract, _) => {
                let index = participant.parameter?;
                let is_in_range = index.bits < self.subgroup_size.into();
                Slot::new(
                    ballot >> (index.bits % 64) & 1,
                    index.is_defined && is_in_range,
                )
            }
            (Op::GroupNonUniformBallotFindLSB, _) => {
                Slot::new(ballot.trailing_zeros().into(), ballot != 0)
            }
            (Op::GroupNonUniformBallotFindMSB, _) => {
                Slot::new(ballot.max(1).ilog2().into(), ballot != 0)
            }
            (_, Some(GroupOperation::InclusiveScan)) => {
                Slot::from_bits((ballot & (lower_mask << 1 | 1)).count_ones().into())
            }
            (_, Some(GroupOperation::ExclusiveScan)) => {
                Slot::from_bits((ballot & lower_mask).count_ones().into())
            }
            _ => Slot::from_bits(ballot.count_ones().into()),
        };
        Some(result.mark_undefined_unless(words.iter().all(|word| word.is_defined)))
    }
}

fn repeat_slot(slot: Slot, count: usize) -> Components {
    std::iter::repeat_n(slot, count).collect()
}

/// Compares floats by value, and everything else by bits.
fn is_equal(kind: ScalarKind, left: Slot, right: Slot) -> bool {
    match kind.to_scalar() {
        scalar @ Scalar::Float(_) => {
            ScalarValue::new(scalar, left.bits).to_float()
                == ScalarValue::new(scalar, right.bits).to_float()
        }
        _ => left.bits == right.bits,
    }
}

/// The bits of the identity element of `combine`.
fn get_identity(combine: Op, scalar: Scalar) -> u64 {
    match (combine, scalar) {
        (Op::FMul, Scalar::Float(width)) => ScalarValue::from_float(width, 1.0).bits,
        (Op::NMin, Scalar::Float(width)) => ScalarValue::from_float(width, f64::INFINITY).bits,
        (Op::NMax, Scalar::Float(width)) => ScalarValue::from_float(width, f64::NEG_INFINITY).bits,
        (Op::IMul | Op::LogicalAnd, _) => 1,
        (Op::UMin | Op::BitwiseAnd, _) => scalar.get_mask(),
        (Op::SMin, _) => scalar.get_mask() >> 1,
        (Op::SMax, _) => (scalar.get_mask() >> 1) + 1,
        _ => 0,
    }
}
