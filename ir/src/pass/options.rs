//! Typed options, which can also be set by name from text.

use std::any::Any;
use std::fmt::Display;
use std::str::FromStr;

/// The type-erased options of one use of a pass.
pub(crate) type Settings = Box<dyn Any + Send + Sync>;

/// The struct that contains a pass's `#[option]` parameters.
pub trait Options: Default + Send + Sync + 'static {
    /// A description of each field.
    const SPECS: &'static [OptionSpec];
}

impl Options for () {
    const SPECS: &'static [OptionSpec] = &[];
}

/// One option of a pass.
#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    /// The parameter's name.
    pub name: &'static str,
    /// Its Rust type, as written.
    pub ty: &'static str,
    /// Its default, as written; empty if it is the type's own.
    pub default: &'static str,
    /// The first paragraph of its doc comment.
    pub summary: &'static str,
    /// Parses text into this field of the options.
    pub set: fn(&mut dyn Any, &str) -> Result<(), String>,
}

/// Downcasts `settings` to the options type `O`.
pub fn get_options_mut<O: Options>(settings: &mut dyn Any) -> &mut O {
    settings
        .downcast_mut()
        .expect("`settings` has the options type of this pass")
}

/// Reads an option of the type `T` from pipeline text. The inherent function applies if `T` has
/// `FromStr`, and otherwise that of [`WithoutTextForm`].
pub struct OptionParser<T>(std::marker::PhantomData<T>);

impl<T: FromStr<Err: Display>> OptionParser<T> {
    /// The value that `text` denotes.
    pub fn parse_text(text: &str) -> Result<T, String> {
        text.parse().map_err(|error: T::Err| error.to_string())
    }
}

/// The parser of an option that only Rust code can set.
pub trait WithoutTextForm<T> {
    /// Always fails.
    fn parse_text(_: &str) -> Result<T, String> {
        Err("the type has no text form; set the option in Rust".to_string())
    }
}

impl<T> WithoutTextForm<T> for OptionParser<T> {}
