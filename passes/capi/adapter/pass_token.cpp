// Pass tokens. A token from a function that only a newer SPIRV-Tools defines has that library's layout, so each token's
// tag is checked before anything else in it is read.
#include "pass_token.hpp"

#include <utility>

namespace shadewright {
namespace {

const char token_tag = 0;

// Leaks a foreign Impl, since only SPIRV-Tools has its destructor.
void release_if_foreign(std::unique_ptr<PassToken::Impl>& impl) {
  if (impl && impl->tag != &token_tag) static_cast<void>(impl.release());
}

}  // namespace

PassToken create_flag_token(std::string flag) {
  return std::make_unique<PassToken::Impl>(PassToken::Impl{&token_tag, std::move(flag), {}});
}

PassToken create_unsupported_token(std::string description) {
  return std::make_unique<PassToken::Impl>(PassToken::Impl{&token_tag, {}, std::move(description)});
}

PassToken::Impl consume_token(PassToken token) {
  release_if_foreign(token.impl_);
  if (!token.impl_) return {&token_tag, {}, "a pass token that is moved from, or that SPIRV-Tools itself created"};
  return std::move(*token.impl_);
}

}  // namespace shadewright

namespace spvtools {

Optimizer::PassToken::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

// The caller's unique_ptr keeps the pass, whose type is incomplete here.
Optimizer::PassToken::PassToken(std::unique_ptr<opt::Pass>&&)
    : PassToken(shadewright::create_unsupported_token("a pass derived from spvtools::opt::Pass")) {}

Optimizer::PassToken::PassToken(PassToken&&) = default;

Optimizer::PassToken& Optimizer::PassToken::operator=(PassToken&& other) {
  shadewright::release_if_foreign(impl_);
  impl_ = std::move(other.impl_);
  return *this;
}

Optimizer::PassToken::~PassToken() { shadewright::release_if_foreign(impl_); }

}  // namespace spvtools
