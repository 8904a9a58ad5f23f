//! Builders for expressions of several instructions: swizzles, conditionals and loops.

use super::misuse::{OrReject, require};
use super::{Argument, Editor, IntoArgument};
use crate::effects::Contract;
use crate::ir::{Block, CustomIntrinsic, Inspect, Merge, Operand, Type, Value};
use shadewright_macros::edits;
use shadewright_ops::Op;
use smallvec::SmallVec;

#[edits]
impl<C: Contract> Editor<'_, C> {
    /// The components of `vector` at `indices`: a scalar for one index, and otherwise a vector.
    #[effects(insert)]
    pub fn swizzle(&mut self, vector: impl Into<Value>, indices: &[u32]) -> Value {
        let vector = vector.into();
        let shape = self.get_shape(vector).filter(|shape| shape.columns == 1);
        let count = u32::from(
            shape
                .or_reject("`vector` must be a scalar or a vector")
                .rows,
        );
        require!(
            (1..=4).contains(&indices.len()) && indices.iter().all(|&index| index < count),
            "`indices` must be 1 to 4 numbers below {count}, but is {indices:?}"
        );
        if count == 1 {
            return self.broadcast(vector, indices.len() as u32);
        }
        if indices.len() == 1 {
            return self.extract(vector, indices);
        }
        let element = self.get_globals().get_scalar_type(self.get_type(vector));
        let ty = self
            .state
            .get_globals_mut()
            .intern_vector_type(element, indices.len() as u32);
        let mut operands: SmallVec<Operand, 6> = SmallVec::from([vector.into(); 2]);
        operands.extend(
            indices
                .iter()
                .map(|&index| Operand::from_small_literal(index)),
        );
        self.state.insert(Op::VectorShuffle, ty, &operands).into()
    }

    /// A vector with `scalar` in each of `count` components, or `scalar` itself for a count of one.
    #[effects(insert)]
    pub fn broadcast(&mut self, scalar: impl IntoArgument, count: u32) -> Value {
        let scalar = self.state.intern_immediate(scalar.into_argument(), &[]);
        self.state.broadcast_scalar(scalar, count)
    }

    /// Builds a custom intrinsic, whose type rule determines the result type.
    #[effects(insert)]
    pub fn build_intrinsic(&mut self, intrinsic: &CustomIntrinsic, args: &[Value]) -> Value {
        let types: SmallVec<Type, 4> = args.iter().map(|&arg| self.get_type(arg)).collect();
        let ty = (intrinsic.type_rule)(self.get_globals(), &types);
        let Some(ty) = ty else {
            super::misuse::reject_call(format_args!(
                "the type rule of `{}` rejects the operands",
                intrinsic.name
            ));
        };
        let name = self
            .state
            .get_globals_mut()
            .intern_intrinsic_name(intrinsic.name);
        let mut operands: SmallVec<Operand, 6> = SmallVec::from([name.into()]);
        operands.extend(args.iter().map(|&arg| Operand::from(arg)));
        self.state.insert(intrinsic.get_op(), ty, &operands).into()
    }

    /// Builds `if condition { then }` at the cursor, and leaves the cursor after it.
    #[effects(control_flow)]
    pub fn build_if(&mut self, condition: impl Into<Value>, then: impl FnOnce(&mut Self)) {
        let cursor = self.state.cursor;
        let blocks = self.insert_if(condition);
        self.state.cursor = cursor;
        self.build_in_block(blocks.then, then);
    }

    /// Builds `if condition { then } else { otherwise }` at the cursor, and returns its value.
    #[effects(control_flow, insert)]
    pub fn build_if_else<T: Into<Value>, U: Into<Value>>(
        &mut self,
        condition: impl Into<Value>,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> U,
    ) -> Value {
        let cursor = self.state.cursor;
        let blocks = self.insert_if(condition);
        self.state.cursor = cursor;
        let (then_block, then_value) = self.build_in_block(blocks.then, |b| then(b).into());
        let (else_block, else_value) =
            self.build_in_block(blocks.otherwise, |b| otherwise(b).into());
        if then_value == else_value {
            return then_value;
        }
        let ty = self.get_type(then_value);
        require!(
            ty == self.get_type(else_value),
            "the values of `then` and `otherwise` have different types"
        );
        self.phi(
            blocks.merge,
            ty,
            &[(then_block, then_value), (else_block, else_value)],
        )
        .into()
    }

    /// Builds `for index in 0..count { value = body(index, value) }` at the cursor, and returns the
    /// last `value`. `count` is an unsigned integer, and `value` starts as `initial`.
    #[effects(control_flow, insert, operands)]
    pub fn build_loop(
        &mut self,
        count: impl IntoArgument,
        initial: impl IntoArgument,
        body: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let count = self.state.intern_immediate(count.into_argument(), &[]);
        let initial = self.state.intern_immediate(initial.into_argument(), &[]);
        let zero = self
            .state
            .intern_immediate(Argument::Int(0), &[Argument::Value(count)]);
        let (preheader, merge) = self.split_for_construct();
        let [header, first, latch] = [(); 3].map(|()| self.state.add_block(Op::Branch));
        self.state.set_jump(preheader, Op::Branch, &[], &[header]);
        self.state.body.write_edges(first, &[latch]);
        self.state.body.write_edges(latch, &[header]);
        let [index, value] = [zero, initial].map(|start| {
            self.phi(
                header,
                self.get_type(start),
                &[(preheader, start), (latch, start)],
            )
        });
        let (_, is_in_range) = self.build_in_block(header, |b| b.ult(index, count));
        self.state.set_jump(
            header,
            Op::BranchConditional,
            &[is_in_range.into()],
            &[first, merge],
        );
        self.state
            .body
            .write_merge(header, Merge::new_loop(merge, latch));
        let (_, next_value) = self.build_in_block(first, |b| body(b, index.into(), value.into()));
        let (_, next_index) = self.build_in_block(latch, |b| b.iadd(index, 1));
        self.set_phi_source(value, latch, next_value);
        self.set_phi_source(index, latch, next_index);
        value.into()
    }

    /// Calls `build` with the cursor before the jump of `block`, and returns the block that
    /// contains that jump afterwards.
    fn build_in_block<T>(
        &mut self,
        block: Block,
        build: impl FnOnce(&mut Self) -> T,
    ) -> (Block, T) {
        let cursor = self.state.cursor;
        let jump = self.get_jump(block);
        self.state.cursor.before = Some(jump);
        let result = build(self);
        self.state.cursor = cursor;
        (self.block_of(jump), result)
    }
}
