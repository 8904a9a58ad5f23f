//! The flags whose value is an option of the pass that they run.

use crate::analysis::descriptors::{DescriptorBindings, parse_number_pair};
use crate::manager::PipelineBuilder;
use crate::passes::*;
use crate::pipeline;
use std::num::{NonZeroU32, ParseIntError};

/// A pass with the value of its flag.
#[derive(Clone)]
pub(crate) enum ConfiguredPass {
    CombineImageSamplers(DescriptorBindings),
    SplitVars { limit: u32 },
    SwitchDescriptorSet { from: u32, to: u32 },
    UnrollPartially { factor: NonZeroU32 },
}

/// Parses the value of a flag.
pub(crate) type PassParser = fn(&str) -> Result<ConfiguredPass, String>;

impl ConfiguredPass {
    pub fn parse_sampled_images(text: &str) -> Result<Self, String> {
        text.parse().map(Self::CombineImageSamplers)
    }

    pub fn parse_split_limit(text: &str) -> Result<Self, String> {
        Ok(Self::SplitVars {
            limit: parse_number(text)?,
        })
    }

    pub fn parse_descriptor_sets(text: &str) -> Result<Self, String> {
        parse_number_pair(text).map(|(from, to)| Self::SwitchDescriptorSet { from, to })
    }

    pub fn parse_unroll_factor(text: &str) -> Result<Self, String> {
        Ok(Self::UnrollPartially {
            factor: parse_number(text)?,
        })
    }

    pub fn push_to<'a>(&self, builder: &'a mut PipelineBuilder) -> &'a mut PipelineBuilder {
        match *self {
            Self::CombineImageSamplers(ref bindings) => builder
                .push_configured(&combine_image_samplers, |options| {
                    options.bindings = bindings.clone()
                }),
            Self::SplitVars { limit: 0 } => builder.push(pipeline![split_vars]),
            Self::SplitVars { limit } => {
                builder.push_configured(&split_small_vars, |options| options.limit = limit)
            }
            Self::SwitchDescriptorSet { from, to } => {
                builder.push_configured(&switch_descriptor_set, |options| {
                    options.from = from;
                    options.to = to;
                })
            }
            Self::UnrollPartially { factor } => builder
                .push_configured(&unroll_loops_partially, |options| {
                    options.factor = factor.get()
                }),
        }
    }
}

fn parse_number<T: std::str::FromStr<Err = ParseIntError>>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|error| format!("invalid number `{}`: {error}", text.escape_debug()))
}
