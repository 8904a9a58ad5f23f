//! Derives the opcodes that an instruction pass can fire on.
//!
//! The type system cannot verify the result, so only three kinds of body are recognized, each of
//! which is a no-op for any other opcode: one `match` with an empty fallback, one `if let` with no
//! `else`, and a leading `let .. else { return }`.

use crate::pattern::{self, Head};
use syn::{BinOp, Block, Expr, Ident, Pat, Stmt};

/// The opcodes and kinds of `instr` for which `body` is not a no-op, or `None` if they are unknown.
pub fn derive_matched_heads(body: &Block, instr: &Ident) -> Option<Vec<Head>> {
    let is_instr = |expr: &Expr| matches!(expr, Expr::Path(path) if path.path.is_ident(instr));
    let mut statements = body
        .stmts
        .iter()
        .filter(|statement| !matches!(statement, Stmt::Item(_)));
    match statements.next()? {
        Stmt::Local(local) => {
            let init = local.init.as_ref().filter(|init| is_instr(&init.expr))?;
            is_no_op(&init.diverge.as_ref()?.1).then(|| get_pattern_heads(&local.pat))?
        }
        _ if !statements.all(is_empty_statement) => None,
        Stmt::Expr(Expr::Match(match_expr), _) if is_instr(&match_expr.expr) => {
            let (fallback, arms) = match_expr.arms.split_last()?;
            let arms = (matches!(fallback.pat, Pat::Wild(_)) && is_no_op(&fallback.body))
                .then_some(arms)?;
            Some(
                arms.iter()
                    .map(|arm| get_pattern_heads(&arm.pat))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            )
        }
        Stmt::Expr(Expr::If(branch), _) if branch.else_branch.is_none() => {
            match get_first_conjunct(&branch.cond) {
                Expr::Let(binding) if is_instr(&binding.expr) => get_pattern_heads(&binding.pat),
                _ => None,
            }
        }
        _ => None,
    }
}

fn get_pattern_heads(pat: &Pat) -> Option<Vec<Head>> {
    let pat = if let Pat::Guard(guarded) = pat {
        &guarded.pat
    } else {
        pat
    };
    pattern::parse_pattern(pat).ok()?.get_heads()
}

fn get_first_conjunct(condition: &Expr) -> &Expr {
    match condition {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => {
            get_first_conjunct(&binary.left)
        }
        _ => condition,
    }
}

fn is_empty_statement(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Expr(expr, _) if is_no_op(expr))
}

/// Whether an expression is made only of `()`, `Ok`, `return` and braces.
fn is_no_op(expr: &Expr) -> bool {
    match expr {
        Expr::Tuple(tuple) => tuple.elems.is_empty(),
        Expr::Block(block) => block.block.stmts.iter().all(is_empty_statement),
        Expr::Return(exit) => exit.expr.as_deref().is_none_or(is_no_op),
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if path.path.is_ident("Ok"))
                && call.args.iter().all(is_no_op)
        }
        _ => false,
    }
}
