// The contents of a pass token, which SPIRV-Tools' header leaves opaque.
#pragma once

#include <spirv-tools/optimizer.hpp>
#include <string>

struct spvtools::Optimizer::PassToken::Impl {
  // Identifies the tokens of this library. It is the first member because SPIRV-Tools' own Impl is one pointer.
  const void* tag;
  // The spirv-opt flag that selects the pass. Empty if the pass does nothing, or if it is unsupported.
  std::string flag;
  // A description of the pass if no flag selects it, for the error message. Otherwise empty.
  std::string unsupported_pass;
  bool preserve_interface = false;
};

namespace shadewright {

using PassToken = spvtools::Optimizer::PassToken;

// Whether Shadewright supports `flag` is decided by the C API, when the optimizer runs.
PassToken create_flag_token(std::string flag);

PassToken create_unsupported_token(std::string description);

// Moves the contents out of `token`.
PassToken::Impl consume_token(PassToken token);

}  // namespace shadewright
