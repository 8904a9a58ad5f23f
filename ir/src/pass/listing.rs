//! A registry's passes as a table, as JSON and as Markdown.

use super::{OptionSpec, PassInfo, Registry};
use shadewright_ops::{Kind, Op, OpSet};
use std::fmt::Write;

/// The members of a set of effects, analyses or forms, by their user-facing names.
pub(crate) fn list_flag_names(set: impl bitflags::Flags) -> Vec<String> {
    set.iter_names()
        .map(|(name, _)| name.to_lowercase())
        .collect()
}

/// The opcodes that `pass` matches. A complete kind is listed by its name, and all opcodes as `*`.
fn list_matched_opcodes(pass: &PassInfo) -> Vec<String> {
    if pass.matches == OpSet::ALL {
        return vec!["*".to_string()];
    }
    let mut names = Vec::new();
    let mut remaining_ops = pass.matches;
    for kind in [
        Kind::Alu,
        Kind::Deref,
        Kind::Intrinsic,
        Kind::Tex,
        Kind::Jump,
    ] {
        let kind_ops = OpSet::from_kind(kind);
        if remaining_ops.union(kind_ops) == remaining_ops {
            names.push(format!("{kind:?}"));
            remaining_ops.remove_all(&kind_ops);
        }
    }
    names.extend(remaining_ops.iter().map(Op::get_name).map(String::from));
    names
}

fn list_contract_fields(pass: &PassInfo) -> [(&'static str, Vec<String>); 7] {
    [
        ("matches", list_matched_opcodes(pass)),
        ("effects", list_flag_names(pass.get_effects())),
        ("preserves", list_flag_names(pass.get_preserved_analyses())),
        ("uses", list_flag_names(pass.uses)),
        (
            "requires",
            list_form_names(pass.requires, pass.required_forms),
        ),
        ("ensures", list_form_names(pass.ensures, pass.ensured_forms)),
        ("breaks", list_flag_names(pass.get_broken_forms())),
    ]
}

impl PassInfo {
    /// Its derived contract as names: `matches`, `effects`, `preserves` and so on, with members.
    pub fn describe_contract(&self) -> impl Iterator<Item = (&'static str, Vec<String>)> {
        list_contract_fields(self).into_iter()
    }
}

fn describe_option(option: &OptionSpec) -> String {
    let default = if option.default.is_empty() {
        String::new()
    } else {
        format!(" = {}", option.default)
    };
    format!("{}: {}{default}", option.name, option.ty)
}

impl Registry {
    /// One line for each pass, and one for each of its options.
    pub fn to_table(&self) -> String {
        let width = self
            .get_passes()
            .iter()
            .map(|pass| pass.name.len())
            .max()
            .unwrap_or(0)
            .max("PASS".len());
        let mut table = format!("{:width$}  {:8}  SUMMARY\n", "PASS", "WORKS ON");
        for pass in self.get_passes() {
            let scope = format!("{:?}", pass.get_scope()).to_lowercase();
            _ = writeln!(table, "{:width$}  {scope:8}  {}", pass.name, pass.summary);
            for option in pass.get_options() {
                _ = writeln!(
                    table,
                    "{:width$}  {:8}    {{{}}} {}",
                    "",
                    "",
                    describe_option(option),
                    option.summary
                );
            }
        }
        table
    }

    /// A section for each pass.
    pub fn to_markdown(&self) -> String {
        let mut markdown = String::new();
        for pass in self.get_passes() {
            _ = write!(markdown, "\n## `{}`\n\n{}\n\n", pass.name, pass.summary);
            for (key, names) in list_contract_fields(pass)
                .iter()
                .filter(|(_, names)| !names.is_empty())
            {
                _ = writeln!(markdown, "- {key}: `{}`", names.join("`, `"));
            }
            for option in pass.get_options() {
                _ = writeln!(
                    markdown,
                    "- option `{}`: {}",
                    describe_option(option),
                    option.summary
                );
            }
        }
        markdown
    }
}

fn list_form_names(built_in: super::Forms, listed: &[super::Form]) -> Vec<String> {
    let custom = listed
        .iter()
        .filter(|form| form.is_custom())
        .map(|form| form.name.to_string());
    list_flag_names(built_in)
        .into_iter()
        .chain(custom)
        .collect()
}
