use crate::prelude::*;

/// The condition under which a fragment passes the alpha test, as in `VkCompareOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are named as in Vulkan")]
pub enum CompareOp {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl std::str::FromStr for CompareOp {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            "never" => Self::Never,
            "less" => Self::Less,
            "equal" => Self::Equal,
            "less_or_equal" => Self::LessOrEqual,
            "greater" => Self::Greater,
            "not_equal" => Self::NotEqual,
            "greater_or_equal" => Self::GreaterOrEqual,
            "always" => Self::Always,
            _ => {
                return Err(
                    "expected never, less, equal, less_or_equal, greater, not_equal, greater_or_equal or always",
                );
            }
        })
    }
}

/// Discards each fragment whose final alpha at location 0 fails a comparison. A missing alpha is 1.
#[instr_pass(validated, changes_behavior)]
pub fn lower_alpha_test(
    b: &mut Editor,
    instr: Instr,
    /// The comparison of alpha with `reference`, such as `less` or `greater_or_equal`.
    #[option(default = CompareOp::Greater)]
    compare: CompareOp,
    /// The value that alpha is compared with.
    #[option(default = 0.5)]
    reference: f32,
) {
    let Return() = instr else { return };
    let entries = &b.get_globals().get_header().entry_points;
    let entry = entries
        .iter()
        .find(|entry| entry.func == b.get_func() && entry.model == ExecutionModel::Fragment);
    let Some(interface) = entry.map(|entry| entry.interface.clone()) else {
        return;
    };
    if compare == CompareOp::Always {
        return;
    }
    let alpha = match interface
        .into_iter()
        .find(|&var| is_first_color(b.get_globals(), var))
    {
        Some(var) => load_alpha(b, var),
        None => b.broadcast(1.0, 1),
    };
    let fails_test = match compare {
        CompareOp::Less => b.fge_unordered(alpha, reference),
        CompareOp::Equal => b.fne_unordered(alpha, reference),
        CompareOp::LessOrEqual => b.fgt_unordered(alpha, reference),
        CompareOp::Greater => b.fle_unordered(alpha, reference),
        CompareOp::NotEqual => b.feq(alpha, reference),
        CompareOp::GreaterOrEqual => b.flt_unordered(alpha, reference),
        CompareOp::Never | CompareOp::Always => b.intern_bool(true).into(),
    };
    let blocks = b.insert_if(fails_test);
    b.set_jump(blocks.then, Jump::Exit(Op::Kill, &[]));
}

/// Whether `var` is the float output that contains component 3 of location 0.
fn is_first_color(globals: &Globals, var: Var) -> bool {
    let get_word = |decoration| globals.get_decoration_word(var, None, decoration);
    let shape = globals
        .get_innermost_type(var)
        .and_then(|ty| globals.get_shape(ty));
    globals.get_mode(var) == Modes::OUTPUT
        && get_word(Decoration::Location) == Some(0)
        && get_word(Decoration::Index).unwrap_or(0) == 0
        && shape.is_some_and(|shape| {
            matches!(shape.scalar, Scalar::Float(_))
                && get_word(Decoration::Component).unwrap_or(0) + u32::from(shape.rows) == 4
        })
}

#[helper]
fn load_alpha(b: &mut Editor, color: Var) -> Value {
    let mut pointer = b.deref_var(color);
    while let Some(ty) = b.get_pointee_type(pointer)
        && let Some(count) = b.get_globals().get_element_count(ty)
    {
        pointer = b.deref_constituent(
            pointer,
            if b.get_globals().is_aggregate(ty) {
                0
            } else {
                count - 1
            },
        );
    }
    let alpha = b.load(pointer);
    let float_type = b.intern_float_type(32);
    if b.get_type(alpha) == float_type {
        alpha
    } else {
        b.fconvert(float_type, alpha)
    }
}
