use crate::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Removes repeated capabilities, extensions, imports and decorations, and merges the types that have equal operands
/// and decorations. A merged type keeps the names of the first.
#[module_pass]
pub fn remove_duplicates(
    b: &mut Editor,
    /// Keep each struct that a descriptor or a stage interface contains, so that reflection finds the same names.
    #[option(default = false)]
    keep_reflection: bool,
) {
    let mut capabilities = FxHashSet::default();
    b.retain_capabilities(|capability| capabilities.insert(capability));
    let mut extensions = FxHashSet::default();
    b.retain_extensions(|name| extensions.insert(name.to_string()));
    for decl in b.get_globals().iter_decls() {
        b.set_annotations(
            decl,
            remove_repeated_annotations(b, b.get_globals().get_annotations(decl)),
        );
    }
    let replacements = find_duplicate_decls(b.get_globals(), keep_reflection);
    b.replace_decls(&replacements);
    for func in b.collect_functions() {
        b.enter(func);
        for instr in b.iter_all_instrs().collect::<Vec<_>>() {
            b.set_instr_annotations(
                instr,
                remove_repeated_annotations(b, b.get_annotations(instr)),
            );
            // `CopyLogical` requires two different types.
            if b.get_op(instr) == Op::CopyLogical
                && b.get_type(instr) == b.get_type(b.get_arg(instr, 0))
            {
                b.replace_instr(instr, b.get_arg(instr, 0));
            }
        }
    }
}

/// An operand by its value: equal strings and wide literals have different handles.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum OperandKey {
    Decl(Decl),
    Literal(Option<u32>),
    Text(Vec<u32>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct AnnotationKey {
    op: Op,
    member: Option<u16>,
    operands: Vec<OperandKey>,
}

#[derive(PartialEq, Eq, Hash)]
struct DeclKey {
    op: Op,
    ty: Decl,
    operands: Vec<OperandKey>,
    decorations: Vec<AnnotationKey>,
}

fn make_operand_keys(
    globals: &Globals,
    operands: &[Operand],
    map_decl: impl Fn(Decl) -> Decl,
) -> Vec<OperandKey> {
    let make_key = |&operand: &Operand| match (operand.as_decl(), operand.as_text()) {
        (Some(decl), _) => OperandKey::Decl(map_decl(decl)),
        (_, Some(text)) => OperandKey::Text(globals.get_text_words(text).to_vec()),
        _ => OperandKey::Literal(globals.get_literal_word(operand)),
    };
    operands.iter().map(make_key).collect()
}

fn make_annotation_key(globals: &Globals, annotation: Annotation<'_>) -> AnnotationKey {
    let operands = make_operand_keys(globals, annotation.operands, |decl| decl);
    AnnotationKey {
        op: annotation.op,
        member: annotation.member,
        operands,
    }
}

#[helper]
fn remove_repeated_annotations(b: &mut Editor, annotations: AnnotationList) -> AnnotationList {
    let globals = b.get_globals();
    let mut keys = FxHashSet::default();
    let is_first: Vec<bool> = globals
        .iter_annotations(annotations)
        .map(|annotation| keys.insert(make_annotation_key(globals, annotation)))
        .collect();
    let mut is_first = is_first.into_iter();
    b.filter_annotations(annotations, |_| is_first.next() == Some(true))
}

/// For each type, constant aggregate and import, the first declaration that equals it, unless that is itself.
fn find_duplicate_decls(globals: &Globals, keep_reflection: bool) -> Table<Decl, Option<Decl>> {
    let mut replacements = Table::<Decl, Option<Decl>>::default();
    let mut first_decls = FxHashMap::<DeclKey, Decl>::default();
    let is_reflected = if keep_reflection {
        find_reflected_types(globals)
    } else {
        Table::default()
    };
    for decl in globals.iter_decls() {
        let op = globals.get_op(decl);
        let is_mergeable = match op {
            Op::ExtInstImport => true,
            Op::ConstantComposite | Op::ConstantNull | Op::Undef => {
                globals.is_aggregate(globals.get_type(decl))
            }
            // A forward pointer precedes its pointee, so its key is not known yet.
            _ => {
                op.get_class() == Class::Type
                    && !globals.get_flags(decl).contains(DeclFlags::FORWARD)
            }
        };
        if !is_mergeable || op == Op::TypeStruct && is_reflected.get_or_default(decl) {
            continue;
        }
        let map_decl = |referenced| {
            replacements
                .get_or_default(referenced)
                .unwrap_or(referenced)
        };
        let annotations = globals.iter_annotations(globals.get_annotations(decl));
        let mut decorations: Vec<AnnotationKey> = annotations
            .filter(|annotation| !annotation.is_debug())
            .map(|annotation| make_annotation_key(globals, annotation))
            .collect();
        decorations.sort_unstable();
        let key = DeclKey {
            op,
            ty: map_decl(globals.get_type(decl).into()),
            operands: make_operand_keys(globals, globals.get_operands(decl), map_decl),
            decorations,
        };
        let first = *first_decls.entry(key).or_insert(decl);
        if first != decl {
            *replacements.entry(decl) = Some(first);
        }
    }
    replacements
}

/// The types at any depth of the variables that an application can see.
fn find_reflected_types(globals: &Globals) -> Table<Decl, bool> {
    let mut is_reflected = Table::default();
    let mut pending: Vec<Type> = globals
        .iter_variables()
        .filter(|&var| !(Modes::PRIVATE | Modes::SHARED).contains(globals.get_mode(var)))
        .map(|var| globals.get_type(var))
        .collect();
    while let Some(ty) = pending.pop() {
        if !std::mem::replace(is_reflected.entry(Decl::from(ty)), true) {
            pending.extend(
                globals
                    .get_operands(ty)
                    .iter()
                    .filter_map(|operand| operand.as_type()),
            );
        }
    }
    is_reflected
}
