// Reads an spv_optimizer_options object, for which SPIRV-Tools has setters but no getters.
#pragma once

#include <spirv-tools/libspirv.h>

namespace shadewright {

// There is no field for preserve_spec_constants, since Shadewright always preserves them.
struct RunOptions {
  bool run_validator;
  // Points into the object that was read.
  spv_validator_options validator_options;
  uint32_t max_id_bound;
  bool preserve_bindings;
};

RunOptions read_run_options(spv_optimizer_options options);

}  // namespace shadewright
