// The spvOptimizer... functions of libspirv.h. The spvOptimizerOptions... functions remain SPIRV-Tools' own.
#include <algorithm>
#include <spirv-tools/optimizer.hpp>

struct spv_optimizer_t : spvtools::Optimizer {
  using Optimizer::Optimizer;
};

namespace {

bool register_flags(spv_optimizer_t* optimizer, const char** flags, size_t flag_count, bool preserve_interface) {
  return optimizer->RegisterPassesFromFlags(std::vector<std::string>(flags, flags + flag_count), preserve_interface);
}

}  // namespace

spv_optimizer_t* spvOptimizerCreate(spv_target_env env) { return new spv_optimizer_t(env); }

void spvOptimizerDestroy(spv_optimizer_t* optimizer) { delete optimizer; }

void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer) {
  optimizer->SetMessageConsumer(
      [consumer](spv_message_level_t level, const char* source, const spv_position_t& position, const char* message) {
        if (consumer) consumer(level, source, &position, message);
      });
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer) { optimizer->RegisterLegalizationPasses(); }

void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer) { optimizer->RegisterPerformancePasses(); }

void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer) { optimizer->RegisterSizePasses(); }

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag) {
  return optimizer->RegisterPassFromFlag(flag);
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags, const size_t flag_count) {
  return register_flags(optimizer, flags, flag_count, /*preserve_interface=*/false);
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t* optimizer, const char** flags,
                                                                    const size_t flag_count) {
  return register_flags(optimizer, flags, flag_count, /*preserve_interface=*/true);
}

spv_result_t spvOptimizerRun(spv_optimizer_t* optimizer, const uint32_t* binary, const size_t word_count,
                             spv_binary* optimized_binary, const spv_optimizer_options options) {
  if (!optimizer || !optimized_binary) return SPV_ERROR_INVALID_POINTER;
  *optimized_binary = nullptr;
  try {
    std::vector<uint32_t> words;
    if (!optimizer->Run(binary, word_count, &words, options)) return SPV_ERROR_INTERNAL;
    // spvBinaryDestroy frees the words with delete[], and the struct with delete.
    auto code = std::make_unique<uint32_t[]>(words.size());
    std::copy(words.begin(), words.end(), code.get());
    *optimized_binary = new spv_binary_t{nullptr, words.size()};
    (*optimized_binary)->code = code.release();
    return SPV_SUCCESS;
  } catch (const std::bad_alloc&) {
    return SPV_ERROR_OUT_OF_MEMORY;
  }
}
