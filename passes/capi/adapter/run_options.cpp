// The layout of the options is private to SPIRV-Tools and changes between its releases. So the offset of each field is
// measured once, by calling the field's public setter and observing which byte changes.
#include "run_options.hpp"

#include <cstring>
#include <spirv-tools/libspirv.hpp>

namespace shadewright {
namespace {

struct FieldOffsets {
  size_t run_validator;
  size_t validator_options;
  size_t max_id_bound;
  size_t preserve_bindings;
};

// Returns the offset of the first byte of `object` that `set_field` writes. It reads no byte after that one.
template <typename Setter>
size_t find_field_offset(const void* object, Setter set_field) {
  const auto* bytes = static_cast<const unsigned char*>(object);
  for (size_t offset = 0;; ++offset) {
    set_field(0);
    const unsigned char cleared_byte = bytes[offset];
    set_field(UINT32_MAX);
    if (bytes[offset] != cleared_byte) return offset;
  }
}

FieldOffsets measure_field_offsets() {
  spvtools::OptimizerOptions options;
  const spv_optimizer_options object = options;
  FieldOffsets offsets;
  offsets.run_validator = find_field_offset(object, [&](uint32_t value) { options.set_run_validator(value != 0); });
  offsets.max_id_bound = find_field_offset(object, [&](uint32_t value) { options.set_max_id_bound(value); });
  offsets.preserve_bindings =
      find_field_offset(object, [&](uint32_t value) { options.set_preserve_bindings(value != 0); });

  // The validator options are an embedded copy, so one of their fields is located in both objects.
  spvtools::ValidatorOptions validator_options;
  const auto set_validator_field = [&](uint32_t value) {
    validator_options.SetUniversalLimit(spv_validator_limit_max_struct_members, value);
    options.set_validator_options(validator_options);
  };
  offsets.validator_options = find_field_offset(object, set_validator_field) -
                              find_field_offset(spv_validator_options{validator_options}, set_validator_field);
  return offsets;
}

template <typename Field>
Field read_field(const unsigned char* address) {
  Field value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace

RunOptions read_run_options(spv_optimizer_options options) {
  static const FieldOffsets offsets = measure_field_offsets();
  auto* bytes = reinterpret_cast<unsigned char*>(options);
  RunOptions result;
  result.run_validator = read_field<bool>(bytes + offsets.run_validator);
  result.validator_options = reinterpret_cast<spv_validator_options>(bytes + offsets.validator_options);
  result.max_id_bound = read_field<uint32_t>(bytes + offsets.max_id_bound);
  result.preserve_bindings = read_field<bool>(bytes + offsets.preserve_bindings);
  return result;
}

}  // namespace shadewright
