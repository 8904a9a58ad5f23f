use crate::prelude::*;

/// Deletes the struct members that no instruction selects, from uniform buffers, push constants and temporaries.
///
/// The other members keep their offsets. Stage interfaces and memory that the application or another stage can read
/// keep all members, and every struct keeps at least one.
#[module_pass]
pub fn remove_dead_members(b: &mut Editor) {
    let mut liveness = MemberLiveness::default();
    liveness.visit_declarations(b.get_globals());
    for func in b.get_globals().iter_all_functions() {
        let ir = b.get_function_view(func);
        if ir.is_import() || ir.globals.is_decorated(func, Decoration::LinkageAttributes) {
            liveness
                .complete_types
                .extend(ir.globals.get_signature(func));
        }
        ir.iter_all_instrs()
            .for_each(|instr| liveness.visit_instr(ir, instr));
    }
    let new_indices = liveness.assign_indices(b.get_globals());
    for func in b.collect_functions() {
        b.enter(func);
        for instr in b.iter_all_instrs().collect::<Vec<_>>() {
            renumber_members(b, instr, &new_indices);
        }
    }
    b.remove_members(&new_indices);
}

/// An operand that selects a member of a struct.
struct MemberOperand {
    position: usize,
    ty: Type,
    member: u32,
}

fn collect_member_operands(ir: View<'_>, instr: Instr) -> Vec<MemberOperand> {
    let (first_position, mut current_type) = match ir.get_op(instr) {
        Op::DerefStruct | Op::ArrayLength => (1, ir.get_pointee_type(ir.get_arg(instr, 0))),
        Op::CompositeExtract => (1, Some(ir.get_type(ir.get_arg(instr, 0)))),
        Op::CompositeInsert => (2, Some(ir.get_type(instr))),
        _ => return Vec::new(),
    };
    let mut members = Vec::new();
    for (position, &operand) in ir
        .get_operands(instr)
        .iter()
        .enumerate()
        .skip(first_position)
    {
        let Some((ty, member)) = current_type.zip(ir.globals.get_literal_word(operand)) else {
            break;
        };
        if ir.globals.get_op(ty) == Op::TypeStruct {
            members.push(MemberOperand {
                position,
                ty,
                member,
            });
        }
        current_type = ir.globals.get_element_type(ty, member);
    }
    members
}

#[derive(Default)]
struct MemberLiveness {
    live_members: rustc_hash::FxHashSet<(Type, u32)>,
    /// The types that keep all members, at any depth.
    complete_types: Vec<Type>,
}

impl MemberLiveness {
    fn visit_declarations(&mut self, globals: &Globals) {
        let shrinkable = Modes::UBO | Modes::PUSH_CONSTANT | Modes::PRIVATE;
        for var in globals.iter_variables() {
            if !shrinkable.contains(globals.get_mode(var))
                || globals.get_op(var) != Op::Variable
                || globals.is_decorated(var, Decoration::LinkageAttributes)
            {
                self.complete_types.extend(globals.get_value_type(var));
            }
        }
        for decl in globals.iter_decls() {
            let operands = globals.get_operands(decl).iter();
            match globals.get_decl_operand(decl).as_type() {
                Some(ty)
                    if globals.get_storage_class(ty)
                        == Some(StorageClass::PhysicalStorageBuffer) =>
                {
                    self.complete_types.push(ty)
                }
                None if globals.get_op(decl) == Op::SpecConstantOp => {
                    let constants = operands.filter_map(|operand| operand.as_constant());
                    self.complete_types
                        .extend(constants.map(|constant| globals.get_type(constant)));
                }
                _ => {}
            }
        }
    }

    fn visit_instr(&mut self, ir: View<'_>, instr: Instr) {
        let get_first_operand_type = || ir.get_type(ir.get_arg(instr, 0));
        match ir.get_op(instr) {
            Op::DerefStruct | Op::ArrayLength | Op::CompositeExtract => {
                self.live_members.extend(
                    collect_member_operands(ir, instr)
                        .iter()
                        .map(|used| (used.ty, used.member)),
                );
            }
            // These forward a value without changing its type or reading its members.
            Op::DerefVar
            | Op::DerefArray
            | Op::DerefWildcard
            | Op::Phi
            | Op::Select
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::FunctionParameter
            | Op::FunctionCall
            | Op::ReturnValue => {}
            Op::Load | Op::Store
                if ir
                    .globals
                    .get_pointee_type(get_first_operand_type())
                    .is_some() => {}
            Op::DerefCast if get_first_operand_type() == ir.get_type(instr) => {}
            _ => {
                let value_types = ir
                    .iter_args(instr)
                    .chain([instr.into()])
                    .map(|value| ir.get_type(value));
                let type_operands = ir
                    .get_operands(instr)
                    .iter()
                    .filter_map(|operand| operand.as_type());
                self.complete_types.extend(
                    value_types
                        .chain(type_operands)
                        .filter(|&ty| ir.globals.get_shape(ty).is_none()),
                );
            }
        }
    }

    /// For each struct with deleted members, the new index of each member.
    fn assign_indices(mut self, globals: &Globals) -> Table<Type, Vec<Option<u32>>> {
        let mut is_complete = Table::<Type, bool>::with_value(globals.get_decl_count(), false);
        while let Some(ty) = self.complete_types.pop() {
            if !std::mem::replace(&mut is_complete[ty], true) {
                self.complete_types.extend(
                    globals
                        .get_operands(ty)
                        .iter()
                        .filter_map(|operand| operand.as_type()),
                );
            }
        }
        let mut new_indices = Table::<Type, Vec<Option<u32>>>::default();
        for ty in globals
            .iter_decls()
            .filter_map(|decl| globals.get_decl_operand(decl).as_type())
        {
            let TypeKind::Struct { members } = globals.get_type_kind(ty) else {
                continue;
            };
            // The members of a struct of descriptors determine their bindings.
            if is_complete[ty] || members == 0 || !globals.is_non_opaque_type(ty) {
                continue;
            }
            let mut free_indices = 0..members;
            let assign_index = |member| {
                if self.live_members.contains(&(ty, member)) {
                    free_indices.next()
                } else {
                    None
                }
            };
            let mut indices: Vec<Option<u32>> = (0..members).map(assign_index).collect();
            if indices.iter().all(Option::is_none) {
                indices[0] = Some(0);
            }
            if indices.contains(&None) {
                *new_indices.entry(ty) = indices;
            }
        }
        new_indices
    }
}

#[helper]
fn renumber_members(b: &mut Editor, instr: Instr, new_indices: &Table<Type, Vec<Option<u32>>>) {
    let get_indices = |ty| new_indices.get(ty).filter(|indices| !indices.is_empty());
    if b.get_op(instr) == Op::CompositeConstruct
        && let Some(indices) = get_indices(b.get_type(instr))
    {
        let members = b.get_operands(instr).iter().zip(indices);
        let retained_members: Vec<Operand> = members
            .filter_map(|(&member, index)| index.map(|_| member))
            .collect();
        b.set_operands(instr, &retained_members);
    }
    for MemberOperand {
        position,
        ty,
        member,
    } in collect_member_operands(b.as_view(), instr)
    {
        match get_indices(ty).map(|indices| indices[member as usize]) {
            Some(Some(index)) => b.set_operand(instr, position, Operand::from_small_literal(index)),
            // Only a `CompositeInsert` can name a deleted member.
            Some(None) => return b.replace_instr(instr, b.get_arg(instr, 1)),
            None => {}
        }
    }
}
