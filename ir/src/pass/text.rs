//! Pipeline text: `a, b{key=value}, requires(form), fixpoint(c, d)`.

use super::form::FORMS;
use super::{Forms, PassInfo, Registry, Settings, Step};
use shadewright_ops::find_nearest_name;

/// Checking the order takes time exponential in the nesting depth.
const MAX_FIXPOINT_DEPTH: usize = 8;

/// An error in a pipeline's text or order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PipelineError {
    /// The text is invalid at `column`, counted in characters from 1.
    #[error("column {column}: {message}")]
    #[allow(missing_docs)]
    Text { column: usize, message: String },
    /// A pass lacks a form that it requires.
    #[error("{0}")]
    Order(String),
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    registry: &'a Registry,
    steps: Vec<Step>,
    settings: Vec<Settings>,
}

/// The steps, and the options of each pass among them.
pub(crate) fn parse_pipeline(
    text: &str,
    registry: &Registry,
) -> Result<(Vec<Step>, Vec<Settings>), PipelineError> {
    let mut parser = Parser {
        text,
        rest: text,
        registry,
        steps: Vec::new(),
        settings: Vec::new(),
    };
    parser.parse_list(None, |parser| parser.parse_step(0))?;
    Ok((parser.steps, parser.settings))
}

fn format_unknown_name<'a>(
    description: &str,
    name: &str,
    known_names: impl IntoIterator<Item = &'a str>,
    fallback_hint: &str,
) -> String {
    match find_nearest_name(name, known_names) {
        Some(suggestion) => {
            format!("there is no {description} `{name}`; did you mean `{suggestion}`?")
        }
        None => format!("there is no {description} `{name}`; {fallback_hint}"),
    }
}

impl<'a> Parser<'a> {
    /// An error at `substring`, which must be a slice of `self.text`.
    fn build_error(&self, substring: &str, message: String) -> PipelineError {
        let offset = substring.as_ptr().addr() - self.text.as_ptr().addr();
        PipelineError::Text {
            column: self.text[..offset].chars().count() + 1,
            message,
        }
    }

    fn build_expected_error(&self, description: &str) -> PipelineError {
        let actual = self
            .rest
            .chars()
            .next()
            .map_or("the end".to_string(), |next| {
                format!("`{}`", next.escape_debug())
            });
        self.build_error(self.rest, format!("expected {description}, found {actual}"))
    }

    fn consume_char(&mut self, token: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        self.rest = self.rest.trim_start();
        let (prefix, rest) = self.rest.split_at(
            self.rest
                .find(|character| !predicate(character))
                .unwrap_or(self.rest.len()),
        );
        self.rest = rest;
        prefix.trim_end()
    }

    fn parse_name(&mut self, description: &str) -> Result<&'a str, PipelineError> {
        let name = self.take_while(|character| {
            character.is_alphanumeric() || character == '_' || character == '-'
        });
        if name.is_empty() {
            Err(self.build_expected_error(description))
        } else {
            Ok(name)
        }
    }

    /// Reads items and commas up to `closing_delimiter`, or else the end of the text.
    fn parse_list(
        &mut self,
        closing_delimiter: Option<char>,
        mut parse_item: impl FnMut(&mut Self) -> Result<(), PipelineError>,
    ) -> Result<(), PipelineError> {
        let is_closed = |parser: &mut Self| {
            closing_delimiter.map_or(parser.rest.trim_start().is_empty(), |closing_delimiter| {
                parser.consume_char(closing_delimiter)
            })
        };
        while !is_closed(self) {
            parse_item(self)?;
            if !self.consume_char(',') {
                let expected = closing_delimiter.map_or("`,`".to_string(), |closing_delimiter| {
                    format!("`,` or `{closing_delimiter}`")
                });
                return if is_closed(self) {
                    Ok(())
                } else {
                    Err(self.build_expected_error(&expected))
                };
            }
        }
        Ok(())
    }

    fn parse_step(&mut self, depth: usize) -> Result<(), PipelineError> {
        let name = self.parse_name("the name of a pass")?;
        match name {
            "fixpoint" | "repeat" | "requires" if !self.consume_char('(') => {
                Err(self.build_expected_error("`(`"))
            }
            "fixpoint" | "repeat" if depth == MAX_FIXPOINT_DEPTH => Err(self.build_error(
                name,
                format!("fixpoints nest at most {MAX_FIXPOINT_DEPTH} deep"),
            )),
            "fixpoint" | "repeat" => {
                self.steps.push(if name == "repeat" {
                    Step::Repeat
                } else {
                    Step::Fixpoint
                });
                self.parse_list(Some(')'), |parser| parser.parse_step(depth + 1))?;
                self.steps.push(Step::End);
                Ok(())
            }
            "requires" => self.parse_list(Some(')'), |parser| {
                parser
                    .parse_form()
                    .map(|forms| parser.steps.push(Step::Requires(forms)))
            }),
            _ => self.parse_pass(name),
        }
    }

    fn parse_form(&mut self) -> Result<Forms, PipelineError> {
        let name = self.parse_name("the name of a form")?;
        let known_names = FORMS.map(|(_, form_name, _)| form_name);
        let forms = FORMS
            .iter()
            .find(|&&(_, form_name, _)| form_name == name)
            .map(|&(flag, _, _)| flag);
        forms.ok_or_else(|| {
            self.build_error(
                name,
                format_unknown_name(
                    "form",
                    name,
                    known_names,
                    &format!("the forms are {}", known_names.join(", ")),
                ),
            )
        })
    }

    fn parse_pass(&mut self, name: &'a str) -> Result<(), PipelineError> {
        let Some(pass) = self.registry.get(name) else {
            let known_names = self
                .registry
                .get_passes()
                .iter()
                .map(|pass| pass.name)
                .chain(["fixpoint", "repeat", "requires"]);
            let hint = "a pass of another crate is found only if the program names that crate in `linked!(..)`";
            return Err(
                self.build_error(name, format_unknown_name("pass", name, known_names, hint))
            );
        };
        let mut settings = (pass.default_settings)();
        if self.consume_char('{') {
            self.parse_list(Some('}'), |parser| parser.parse_option(pass, &mut settings))?;
        }
        self.steps.push(Step::Pass(pass, |_| {}));
        self.settings.push(settings);
        Ok(())
    }

    /// Reads `key=value`, or `key` alone for `key=true`.
    fn parse_option(
        &mut self,
        pass: &PassInfo,
        settings: &mut Settings,
    ) -> Result<(), PipelineError> {
        let key = self.parse_name("the name of an option")?;
        let Some(spec) = pass.get_options().iter().find(|spec| spec.name == key) else {
            let known_names: Vec<&str> = pass.get_options().iter().map(|spec| spec.name).collect();
            let option_names = if known_names.is_empty() {
                "none".to_string()
            } else {
                known_names.join(", ")
            };
            return Err(self.build_error(
                key,
                format_unknown_name(
                    "option",
                    key,
                    known_names,
                    &format!("`{}` has {option_names}", pass.name),
                ),
            ));
        };
        let value = match self.consume_char('=') {
            true => self.take_while(|character| character != ',' && character != '}'),
            false if spec.ty == "bool" => "true",
            false => return Err(self.build_expected_error("`=`")),
        };
        let format_invalid_value = |cause| {
            format!(
                "`{value}` is not a valid value for `{key}`, which has the type `{}`: {cause}",
                spec.ty
            )
        };
        (spec.set)(&mut **settings, value)
            .map_err(|cause| self.build_error(key, format_invalid_value(cause)))
    }
}
