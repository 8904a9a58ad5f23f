// Uses the adapter through SPIRV-Tools' own headers, as a program that was written for SPIRV-Tools does.
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <spirv-tools/optimizer.hpp>
#include <sstream>
#include <thread>

#include "support.h"

// These stand for the types in SPIRV-Tools' private headers.
class spvtools::opt::Pass {};
struct spvtools::opt::DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

namespace {

using namespace spvtools;
using Words = std::vector<uint32_t>;
using PassToken = Optimizer::PassToken;

Words take_words(WordBuffer buffer) {
  Words words(buffer.words, buffer.words + buffer.word_count);
  std::free(buffer.words);
  return words;
}

Words read_module(const std::string& path) { return take_words(read_words(path.c_str())); }

bool contains_text(const std::string& text, const char* expected) { return text.find(expected) != std::string::npos; }

// An optimizer that records its messages.
struct TestOptimizer : Optimizer {
  std::string messages;

  explicit TestOptimizer(spv_target_env env = SPV_ENV_VULKAN_1_3) : Optimizer(env) {
    SetMessageConsumer([this](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
      messages += message;
    });
  }

  // Whether it turns inputs/<file_name> into expected/<directory>/<file_name>, in place.
  bool matches_command(const std::string& file_name, const std::string& directory,
                       const OptimizerOptions& options = {}) const {
    Words words = read_module("inputs/" + file_name);
    return Run(words.data(), words.size(), &words, options) &&
           words == read_module("expected/" + directory + "/" + file_name);
  }

  // Whether it fails on `input` with `text` in a message, and leaves the output unchanged.
  bool fails_with_message(const Words& input, const char* text, const OptimizerOptions& options = {}) {
    messages.clear();
    Words output = input;
    return !Run(output.data(), output.size(), &output, options) && output == input && contains_text(messages, text);
  }
};

void test_recipes() {
  TestOptimizer performance, size, legalization;
  performance.RegisterPerformancePasses();
  CHECK(performance.matches_command("terrain.spv", "default"));
  size.RegisterSizePasses();
  CHECK(size.matches_command("terrain.spv", "size"));
  legalization.RegisterLegalizationPasses().RegisterPerformancePasses();
  OptimizerOptions options;
  options.set_run_validator(false);
  CHECK(legalization.matches_command("hlsl.spv", "legalized", options));
}

void test_preservation() {
  TestOptimizer optimizer;
  optimizer.RegisterPerformancePasses();
  OptimizerOptions options;
  options.set_preserve_spec_constants(true);
  CHECK(optimizer.matches_command("debug.frag.spv", "default", options));
  options.set_preserve_bindings(true);
  CHECK(optimizer.matches_command("debug.frag.spv", "preserve-bindings", options));
  options.set_max_id_bound(7);
  CHECK(optimizer.fails_with_message(read_module("inputs/uber.spv"), "limit of 7", options));

  TestOptimizer recipe, flags, token;
  recipe.RegisterPerformancePasses(true);
  CHECK(flags.RegisterPassesFromFlags({"-O"}, true));
  token.RegisterPerformancePasses().RegisterPass(CreateAggressiveDCEPass(true, false));
  for (const TestOptimizer* preserving : {&recipe, &flags, &token}) {
    CHECK(preserving->matches_command("debug.frag.spv", "preserve-interface"));
  }
}

void test_tokens_and_flags() {
  TestOptimizer tokens;
  PassToken reassigned = CreateLoopPeelingPass();
  reassigned = CreateMergeReturnPass();
  tokens.RegisterPass(std::move(reassigned)).RegisterPass(CreateInlineExhaustivePass());
  tokens.RegisterPass(CreateNullPass()).RegisterPass(CreatePropagateLineInfoPass());
  tokens.RegisterPass(CreateRedundantLineInfoElimPass());
  tokens.RegisterPass(CreateSSARewritePass()).RegisterPass(CreateAggressiveDCEPass());
  CHECK(tokens.matches_command("terrain.spv", "single-passes"));

  TestOptimizer flags;
  for (const char* name : tokens.GetPassNames()) CHECK(flags.RegisterPassFromFlag(std::string("--") + name));
  CHECK(!flags.RegisterPassesFromFlags({"--no-such-flag", "-O"}) && contains_text(flags.messages, "no-such-flag"));
  CHECK(!flags.RegisterPassFromFlag("--loop-fission=2") && contains_text(flags.messages, "not supported"));
  CHECK(!flags.RegisterPassFromFlag("") && !flags.FlagHasValidForm("ccp") && flags.FlagHasValidForm("--ccp"));
  CHECK(flags.matches_command("terrain.spv", "single-passes"));
}

void test_specialization() {
  const std::unordered_map<uint32_t, std::string> strings{{0, "true"}, {1, "3"}};
  const std::unordered_map<uint32_t, Words> bit_patterns{{0, {1}}, {1, {3, 0}}};
  PassToken tokens[] = {CreateSetSpecConstantDefaultValuePass(strings), CreateSetSpecConstantDefaultValuePass(bit_patterns)};
  for (PassToken& token : tokens) {
    TestOptimizer optimizer;
    optimizer.RegisterPass(std::move(token)).RegisterPass(CreateFreezeSpecConstantValuePass()).RegisterPerformancePasses();
    CHECK(optimizer.matches_command("uber.spv", "variant"));
  }
}

// A token either runs and writes a valid module, or is reported. Returns whether it ran.
bool run_token(PassToken token) {
  TestOptimizer optimizer;
  optimizer.RegisterPass(std::move(token)).SetValidateAfterAll(true);
  Words words = read_module("inputs/terrain.spv");
  if (optimizer.Run(words.data(), words.size(), &words)) return true;
  std::cout << optimizer.messages << std::endl;
  CHECK(contains_text(optimizer.messages, "not supported"));
  return false;
}

void test_every_pass() {
  // The passes of Slang's, Filament's, glslang's and DXC's optimization sequences.
  PassToken (*const required_passes[])() = {
      CreateBlockMergePass, CreateCCPPass, CreateCFGCleanupPass, CreateCombineAccessChainsPass, CreateCompactIdsPass,
      CreateCopyPropagateArraysPass, CreateDeadBranchElimPass, CreateDeadInsertElimPass,
      CreateEliminateDeadFunctionsPass, CreateIfConversionPass, CreateInlineExhaustivePass,
      CreateInterpolateFixupPass, CreateLocalAccessChainConvertPass, CreateLocalMultiStoreElimPass,
      CreateLocalSingleBlockLoadStoreElimPass, CreateLocalSingleStoreElimPass, CreateMergeReturnPass,
      CreatePrivateToLocalPass, CreateRedundancyEliminationPass, CreateSSARewritePass, CreateSimplificationPass,
      CreateStripDebugInfoPass, CreateVectorDCEPass, CreateWrapOpKillPass,
      CreateOpExtInstWithForwardReferenceFixupPass, CreateReplaceInvalidOpcodePass};
  for (const auto create_pass : required_passes) CHECK(run_token(create_pass()));
  CHECK(run_token(CreateLoopUnrollPass(true)) && run_token(CreateReduceLoadSizePass()));
  CHECK(run_token(CreateScalarReplacementPass()) && run_token(CreateScalarReplacementPass(100)));

  PassToken (*const other_passes[])() = {
      CreateAmdExtToKhrPass, CreateCanonicalizeIdsPass, CreateCodeSinkingPass, CreateConvertRelaxedToHalfPass,
      CreateConvertToUntypedPass, CreateDeadVariableEliminationPass, CreateDescriptorArrayScalarReplacementPass,
      CreateDescriptorCompositeScalarReplacementPass, CreateDescriptorScalarReplacementPass,
      CreateEliminateDeadConstantPass, CreateEliminateDeadInputComponentsPass,
      CreateEliminateDeadInputComponentsSafePass, CreateEliminateDeadMembersPass,
      CreateEliminateDeadOutputComponentsPass, CreateFixFuncCallArgumentsPass, CreateFixStorageClassPass,
      CreateFlattenDecorationPass, CreateFoldSpecConstantOpAndCompositePass, CreateFreezeSpecConstantValuePass,
      CreateGraphicsRobustAccessPass, CreateInlineOpaquePass, CreateInsertExtractElimPass,
      CreateInterfaceVariableScalarReplacementPass, CreateInvocationInterlockPlacementPass,
      CreateLegalizeMultidimArrayPass, CreateLocalRedundancyEliminationPass, CreateLoopInvariantCodeMotionPass,
      CreateLoopPeelingPass, CreateLoopUnswitchPass,
      CreateRelaxFloatOpsPass, CreateRemoveDontInlinePass, CreateRemoveDuplicatesPass,
      CreateRemoveUnusedInterfaceVariablesPass, CreateReplaceDescArrayAccessUsingVarIndexPass,
      CreateResolveBindingConflictsPass, CreateSplitCombinedImageSamplerPass,
      CreateSpreadVolatileSemanticsPass, CreateStrengthReductionPass, CreateStripNonSemanticInfoPass,
      CreateStripReflectInfoPass, CreateTrimCapabilitiesPass, CreateUnifyConstantPass, CreateUpgradeMemoryModelPass,
      CreateWorkaround1209Pass};
  for (const auto create_pass : other_passes) run_token(create_pass());
  PassToken tokens[] = {CreateLoopFissionPass(2), CreateLoopFusionPass(2), CreateLoopUnrollPass(false, 2),
                        CreateModifyMaximalReconvergencePass(false), CreateReduceLoadSizePass(1.1),
                        CreateStructPackingPass("Name", "std140"), CreateSwitchDescriptorSetPass(0, 1),
                        CreateConvertToSampledImagePass({{7, 8}, {7, 9}})};
  for (PassToken& token : tokens) run_token(std::move(token));
}

void test_unsupported_tokens() {
  std::unordered_set<uint32_t> locations, built_ins;
  CHECK(!run_token(CreateAnalyzeLiveInputPass(&locations, &built_ins)));
  CHECK(!run_token(CreateEliminateDeadOutputStoresPass(&locations, &built_ins)));
  CHECK(!run_token(CreateAggressiveDCEPass(false, true)));
  CHECK(!run_token(PassToken(std::make_unique<opt::Pass>())));

  PassToken token = CreateCCPPass();
  CHECK(run_token(std::move(token)));
  CHECK(!run_token(std::move(token)));

  // The Impl of a token from SPIRV-Tools itself is one pointer, to a pass. The adapter must not read past it, or free it.
  const auto foreign_impl = std::make_unique<void*>(nullptr);
  PassToken foreign_token = CreateNullPass();
  PassToken original_token = std::move(foreign_token);
  void* const address = foreign_impl.get();
  std::memcpy(static_cast<void*>(&foreign_token.impl_), &address, sizeof address);
  CHECK(!run_token(std::move(foreign_token)));
}

void test_validation() {
  // Shadewright does not check layouts, so only SPIRV-Tools' validator rejects this module's scalar layout.
  const Words input = read_module("inputs/scalar-layout.comp.spv");
  Words output;
  TestOptimizer optimizer;
  optimizer.RegisterPerformancePasses();
  CHECK(optimizer.fails_with_message(input, "layout rules"));
  CHECK(!optimizer.Run(input.data(), input.size(), &output));
  CHECK(optimizer.Run(input.data(), input.size(), &output, ValidatorOptions(), /*skip_validation=*/true));

  OptimizerOptions options;
  {
    ValidatorOptions validator_options;
    validator_options.SetScalarBlockLayout(true);
    CHECK(optimizer.Run(input.data(), input.size(), &output, validator_options, /*skip_validation=*/false));
    options.set_validator_options(validator_options);
  }
  CHECK(optimizer.Run(input.data(), input.size(), &output, options));
  optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_0);
  CHECK(optimizer.fails_with_message(input, "version", options));
  optimizer.SetTargetEnv(SPV_ENV_MAX);
  CHECK(optimizer.fails_with_message(input, "target environment", options));

  optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_3);
  OptimizerOptions without_validation;
  without_validation.set_run_validator(false);
  optimizer.SetValidateAfterAll(true);
  CHECK(optimizer.fails_with_message(input, "layout rules", without_validation));
}

void test_reports() {
  std::ostringstream disassembly, times;
  TestOptimizer optimizer;
  optimizer.RegisterPerformancePasses().SetPrintAll(&disassembly).SetTimeReport(&times);
  CHECK(optimizer.matches_command("uber.spv", "default"));
  CHECK(contains_text(disassembly.str(), "; IR after all passes\nOpCapability Shader"));
  CHECK(contains_text(times.str(), " ms"));
}

void test_null_arguments() {
  const Optimizer without_consumer(SPV_ENV_VULKAN_1_3);
  const Words input = read_module("inputs/uber.spv");
  Words output;
  CHECK(!without_consumer.consumer());
  CHECK(!without_consumer.Run(input.data(), input.size(), nullptr));
  CHECK(!without_consumer.Run(nullptr, 0, &output));
  CHECK(!without_consumer.Run(nullptr, 5, &output, ValidatorOptions(), /*skip_validation=*/true));
}

void test_malformed_modules() {
  Words original = read_module("inputs/terrain.spv");
  TestOptimizer optimizer;
  optimizer.RegisterPerformancePasses();
  int rejected_count = 0;
  // A mutation can leave a module valid.
  for (uint32_t seed = 0; rejected_count < MALFORMED_MODULE_COUNT; ++seed) {
    CHECK(seed < 2 * MALFORMED_MODULE_COUNT);
    Words words = take_words(mutate_module({original.data(), original.size()}, seed));
    optimizer.messages.clear();
    const bool succeeded = optimizer.Run(words.data(), words.size(), &words, ValidatorOptions(), /*skip_validation=*/true);
    CHECK(succeeded == optimizer.messages.empty() && !contains_text(optimizer.messages, "panicked"));
    rejected_count += !succeeded;
  }
}

void test_threads() {
  TestOptimizer optimizer;
  optimizer.RegisterPerformancePasses();
  std::vector<std::thread> threads;
  for (int index = 0; index < THREAD_COUNT; ++index) {
    threads.emplace_back([&optimizer] {
      for (int run = 0; run < RUNS_PER_THREAD; ++run) CHECK(optimizer.matches_command("uber.spv", "default"));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// As TestOptimizer::matches_command, for the C functions. Destroys `optimizer`.
bool run_and_destroy(spv_optimizer_t* optimizer, const std::string& file_name, const std::string& directory) {
  const Words input = read_module("inputs/" + file_name);
  OptimizerOptions options;
  options.set_run_validator(false);
  spv_binary binary;
  CHECK(spvOptimizerRun(optimizer, input.data(), input.size(), &binary, options) == SPV_SUCCESS);
  const bool is_equal = equals_file(binary->code, binary->wordCount, ("expected/" + directory + "/" + file_name).c_str());
  spvBinaryDestroy(binary);
  spvOptimizerDestroy(optimizer);
  return is_equal;
}

void test_c_functions() {
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
  spvOptimizerRegisterLegalizationPasses(optimizer);
  spvOptimizerRegisterPerformancePasses(optimizer);
  CHECK(run_and_destroy(optimizer, "hlsl.spv", "legalized"));

  optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
  spvOptimizerRegisterSizePasses(optimizer);
  CHECK(run_and_destroy(optimizer, "terrain.spv", "size"));

  const char* flags[] = {"-O", "--strip-debug"};
  optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
  CHECK(spvOptimizerRegisterPassesFromFlags(optimizer, flags, 2));
  CHECK(run_and_destroy(optimizer, "debug.frag.spv", "strip-debug"));

  optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
  CHECK(spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(optimizer, flags, 1));
  static int message_count = 0;
  spvOptimizerSetMessageConsumer(optimizer, [](spv_message_level_t level, const char*, const spv_position_t*, const char*) {
    CHECK(level == SPV_MSG_ERROR);
    ++message_count;
  });
  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, "--no-such-flag") && message_count == 1);
  const uint32_t words[5] = {};
  spv_binary binary;
  CHECK(spvOptimizerRun(optimizer, words, 5, &binary, nullptr) == SPV_ERROR_INTERNAL && !binary && message_count == 2);
  CHECK(spvOptimizerRun(optimizer, words, 5, nullptr, nullptr) == SPV_ERROR_INVALID_POINTER);
  CHECK(run_and_destroy(optimizer, "debug.frag.spv", "preserve-interface"));
}

}  // namespace

int main() {
  test_threads();
  test_recipes();
  test_preservation();
  test_tokens_and_flags();
  test_specialization();
  test_every_pass();
  test_unsupported_tokens();
  test_validation();
  test_reports();
  test_null_arguments();
  test_malformed_modules();
  test_c_functions();
}
