use crate::deref::{
    get_constant_index, get_local_variables, is_non_volatile_access, visit_transitive_uses,
};
use crate::prelude::*;
use crate::transform::declarations::DebugDeclarations;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A variable that is also loaded or stored as a whole is split into at most this many elements,
/// since each such access becomes one access for each element.
const MAX_WHOLE_ACCESS_ELEMENT_COUNT: u32 = 64;

/// Splitting is free while it turns the average access of a variable into at most this many.
const FREE_ACCESS_EXPANSION: usize = 8;
/// Other variables are split only until this many instructions have been created in the module.
const MAX_MODULE_SIZE: usize = 1 << 19;

/// Splits local structs, arrays and matrices into one variable for each element, where elements are
/// written individually.
#[function_pass(matches(DerefStruct, DerefArray))]
pub fn split_vars(b: &mut Editor) {
    split_locals(b, u32::MAX);
}

/// As `split_vars`, but only for variables with a limited number of elements.
#[function_pass(matches(DerefStruct, DerefArray))]
pub fn split_small_vars(
    b: &mut Editor,
    /// The greatest number of elements or members.
    #[option(default = 100)]
    limit: u32,
) {
    split_locals(b, limit);
}

#[helper]
fn split_locals(b: &mut Editor, max_element_count: u32) {
    let mut pending = get_local_variables(b.as_view());
    pending.retain(|&(var, root)| should_split(b.as_view(), var, root, max_element_count));
    if pending.is_empty() {
        return;
    }
    let mut budget = SplitBudget {
        remaining_count: MAX_MODULE_SIZE.saturating_sub(b.count_created_instrs_in_module()),
        access_counts: FxHashMap::default(),
    };
    pending.retain(|&(_, root)| budget.reserve_accesses(b.as_view(), root));
    let mut declarations = DebugDeclarations::collect_records(b.as_view());
    while let Some((var, root)) = pending.pop() {
        let mut split = SplitVariable {
            var,
            root,
            roots: FxHashMap::default(),
            new_variables: Vec::new(),
        };
        while let Some(user) = b.get_newest_user(root) {
            rewrite_use(b, user, &mut split, &mut declarations);
        }
        b.remove(root);
        pending.extend(
            split
                .new_variables
                .into_iter()
                .filter(|&(var, root)| should_split(b.as_view(), var, root, max_element_count)),
        );
    }
}

/// Limits the instructions that splitting creates, since an access to an aggregate becomes one for
/// each element at each level of nesting.
struct SplitBudget {
    remaining_count: usize,
    /// The results of `count_split_accesses`.
    access_counts: FxHashMap<Type, usize>,
}

impl SplitBudget {
    /// Charges splitting the variable of `root`, or returns `false` if that exceeds the budget.
    fn reserve_accesses(&mut self, ir: View<'_>, root: Instr) -> bool {
        let mut old_count = 0;
        let mut new_count = 0usize;
        visit_transitive_uses(ir, root, |used| {
            if is_non_volatile_access(ir, used)
                && let Some(ty) = ir.get_pointee_type(ir.get_arg(used.user, 0))
            {
                old_count += 1;
                new_count = new_count.saturating_add(self.count_split_accesses(ir.globals, ty));
            }
            true
        });
        if new_count <= FREE_ACCESS_EXPANSION * old_count {
            return true;
        }
        // Each new access may need an extract or a construct too.
        let Some(remaining_count) = self
            .remaining_count
            .checked_sub(new_count.saturating_mul(2))
        else {
            return false;
        };
        self.remaining_count = remaining_count;
        true
    }

    /// An upper bound on the accesses that splitting creates for one access of type `ty`.
    fn count_split_accesses(&mut self, globals: &Globals, ty: Type) -> usize {
        let Some(element_count @ ..=MAX_WHOLE_ACCESS_ELEMENT_COUNT) =
            count_splittable_elements(globals, ty)
        else {
            return 1;
        };
        if let Some(&count) = self.access_counts.get(&ty) {
            return count;
        }
        let count = (0..element_count)
            .filter_map(|index| globals.get_element_type(ty, index))
            .map(|element| self.count_split_accesses(globals, element))
            .fold(1, usize::saturating_add);
        self.access_counts.insert(ty, count);
        count
    }
}

/// The number of elements of `ty`, if it is a struct, an array or a matrix.
fn count_splittable_elements(globals: &Globals, ty: Type) -> Option<u32> {
    match globals.get_op(ty) {
        Op::TypeStruct | Op::TypeArray | Op::TypeMatrix => globals.get_element_count(ty),
        _ => None,
    }
}

/// A variable whose elements are only read is not split, since `vars_to_ssa` promotes it to one
/// value.
fn should_split(ir: View<'_>, var: Var, root: Instr, max_element_count: u32) -> bool {
    let Some(count) = ir
        .get_pointee_type(root)
        .and_then(|ty| count_splittable_elements(ir.globals, ty))
        .filter(|&count| count <= max_element_count)
    else {
        return false;
    };
    let can_split = ir.iter_uses(root).all(|used| match ir.get_op(used.user) {
        Op::DerefStruct | Op::DerefArray => get_constant_index(ir, used.user).is_some(),
        _ => is_non_volatile_access(ir, used) && count <= MAX_WHOLE_ACCESS_ELEMENT_COUNT,
    });
    let is_only_read = |link| {
        visit_transitive_uses(ir, link, |Use { user, .. }| {
            ir.get_op(user) == Op::Load
                || ir.is_element_deref(user) && get_constant_index(ir, user).is_some()
        })
    };
    let has_splittable_initializer = ir.globals.get_initializer(var).is_none_or(|initializer| {
        initializer
            .as_constant()
            .is_some_and(|constant| ir.globals.get_op(constant) != Op::SpecConstantOp)
    });
    can_split
        && has_splittable_initializer
        && ir
            .iter_users(root)
            .any(|user| ir.is_element_deref(user) && !is_only_read(user))
}

/// A variable being split, and the element variables created so far.
struct SplitVariable {
    var: Var,
    root: Instr,
    roots: FxHashMap<u32, Instr>,
    new_variables: Vec<(Var, Instr)>,
}

#[helper]
fn rewrite_use(
    b: &mut Editor,
    user: Instr,
    split: &mut SplitVariable,
    declarations: &mut DebugDeclarations,
) {
    let count = b
        .get_pointee_type(split.root)
        .and_then(|ty| b.get_globals().get_element_count(ty))
        .unwrap_or(0);
    b.set_cursor_before(user);
    match user {
        Load(..) => {
            let values: SmallVec<Value, 8> = (0..count)
                .map(|index| b.load(get_element_variable(b, index, split, declarations)))
                .collect();
            b.replace_instr(user, b.construct(b.get_type(user), &values));
        }
        Store(_, value, ..) => {
            for index in 0..count {
                b.store(
                    get_element_variable(b, index, split, declarations),
                    extract_element(b, value, index),
                );
            }
            b.remove(user);
        }
        _ => {
            let index = get_constant_index(b.as_view(), user).expect("the index was checked");
            b.replace_instr(user, get_element_variable(b, index, split, declarations));
        }
    }
}

#[helper]
fn extract_element(b: &mut Editor, value: Value, index: u32) -> Value {
    match value {
        CompositeConstruct(..) if let Some(construct) = value.as_instr() => {
            b.get_arg(construct, index as usize)
        }
        _ if let Some(element) = value
            .as_constant()
            .and_then(|constant| b.get_constituent(constant, index)) =>
        {
            element.into()
        }
        _ => b.extract(value, &[index]),
    }
}

#[helper]
fn get_element_variable(
    b: &mut Editor,
    index: u32,
    split: &mut SplitVariable,
    declarations: &mut DebugDeclarations,
) -> Instr {
    if let Some(&existing) = split.roots.get(&index) {
        return existing;
    }
    let globals = b.get_globals();
    let ty = globals
        .get_value_type(split.var)
        .and_then(|ty| globals.get_element_type(ty, index))
        .expect("the index was checked");
    let composite = globals
        .get_initializer(split.var)
        .and_then(Operand::as_constant);
    let annotations = globals.get_annotations(split.var);
    let initializer = composite
        .and_then(|composite| b.get_constituent(composite, index))
        .filter(|&element| b.get_globals().get_op(element) != Op::Undef);
    let root = b.add_local(ty, initializer.map(Operand::from), annotations);
    for declaration in declarations
        .get_records(split.root)
        .cloned()
        .collect::<Vec<_>>()
    {
        declarations.push(root, b.add_debug_fragment(&declaration, index, root));
    }
    split.roots.insert(index, root);
    split
        .new_variables
        .extend(b.get_operands(root)[0].as_var().map(|var| (var, root)));
    root
}
