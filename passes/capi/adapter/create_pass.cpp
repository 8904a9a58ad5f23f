// Every Create...Pass function of SPIRV-Tools, as the flag that selects the same pass. Unsupported passes are defined
// too, so that a program that refers to one still links, and gets an error only if it runs that pass.
#include <iomanip>
#include <locale>
#include <sstream>

#include "pass_token.hpp"

using shadewright::create_flag_token;
using shadewright::create_unsupported_token;
using shadewright::PassToken;

namespace {

// Returns a stream that contains `prefix`, and that formats numbers independently of the program's global locale.
std::ostringstream create_flag_stream(const char* prefix) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  stream << prefix;
  return stream;
}

}  // namespace

namespace spvtools {

#define DEFINE_FLAG_PASS(function, flag) \
  PassToken function() { return create_flag_token(flag); }

DEFINE_FLAG_PASS(CreateAmdExtToKhrPass, "--amd-ext-to-khr")
DEFINE_FLAG_PASS(CreateBlockMergePass, "--merge-blocks")
DEFINE_FLAG_PASS(CreateCCPPass, "--ccp")
DEFINE_FLAG_PASS(CreateCFGCleanupPass, "--cfg-cleanup")
DEFINE_FLAG_PASS(CreateCanonicalizeIdsPass, "--canonicalize-ids")
DEFINE_FLAG_PASS(CreateCombineAccessChainsPass, "--combine-access-chains")
DEFINE_FLAG_PASS(CreateCompactIdsPass, "--compact-ids")
DEFINE_FLAG_PASS(CreateConvertRelaxedToHalfPass, "--convert-relaxed-to-half")
DEFINE_FLAG_PASS(CreateCopyPropagateArraysPass, "--copy-propagate-arrays")
DEFINE_FLAG_PASS(CreateDeadBranchElimPass, "--eliminate-dead-branches")
DEFINE_FLAG_PASS(CreateDeadInsertElimPass, "--eliminate-dead-inserts")
DEFINE_FLAG_PASS(CreateDeadVariableEliminationPass, "--eliminate-dead-variables")
DEFINE_FLAG_PASS(CreateDescriptorArrayScalarReplacementPass, "--descriptor-array-scalar-replacement")
DEFINE_FLAG_PASS(CreateDescriptorCompositeScalarReplacementPass, "--descriptor-composite-scalar-replacement")
DEFINE_FLAG_PASS(CreateDescriptorScalarReplacementPass, "--descriptor-scalar-replacement")
DEFINE_FLAG_PASS(CreateEliminateDeadConstantPass, "--eliminate-dead-const")
DEFINE_FLAG_PASS(CreateEliminateDeadFunctionsPass, "--eliminate-dead-functions")
DEFINE_FLAG_PASS(CreateEliminateDeadInputComponentsSafePass, "--eliminate-dead-input-components")
DEFINE_FLAG_PASS(CreateEliminateDeadMembersPass, "--eliminate-dead-members")
DEFINE_FLAG_PASS(CreateFixFuncCallArgumentsPass, "--fix-func-call-param")
DEFINE_FLAG_PASS(CreateFixStorageClassPass, "--fix-storage-class")
DEFINE_FLAG_PASS(CreateFlattenDecorationPass, "--flatten-decorations")
DEFINE_FLAG_PASS(CreateFoldSpecConstantOpAndCompositePass, "--fold-spec-const-op-composite")
DEFINE_FLAG_PASS(CreateFreezeSpecConstantValuePass, "--freeze-spec-const")
DEFINE_FLAG_PASS(CreateGraphicsRobustAccessPass, "--graphics-robust-access")
DEFINE_FLAG_PASS(CreateIfConversionPass, "--if-conversion")
DEFINE_FLAG_PASS(CreateInlineExhaustivePass, "--inline-entry-points-exhaustive")
DEFINE_FLAG_PASS(CreateInsertExtractElimPass, "--eliminate-insert-extract")
DEFINE_FLAG_PASS(CreateInterpolateFixupPass, "--passes=forward_pointer_operands")
DEFINE_FLAG_PASS(CreateLegalizeMultidimArrayPass, "--legalize-multidim-array")
DEFINE_FLAG_PASS(CreateLocalAccessChainConvertPass, "--convert-local-access-chains")
DEFINE_FLAG_PASS(CreateLocalMultiStoreElimPass, "--eliminate-local-multi-store")
DEFINE_FLAG_PASS(CreateLocalRedundancyEliminationPass, "--local-redundancy-elimination")
DEFINE_FLAG_PASS(CreateLocalSingleBlockLoadStoreElimPass, "--eliminate-local-single-block")
DEFINE_FLAG_PASS(CreateLocalSingleStoreElimPass, "--eliminate-local-single-store")
DEFINE_FLAG_PASS(CreateLoopInvariantCodeMotionPass, "--loop-invariant-code-motion")
DEFINE_FLAG_PASS(CreateLoopPeelingPass, "--loop-peeling")
DEFINE_FLAG_PASS(CreateLoopUnswitchPass, "--loop-unswitch")
DEFINE_FLAG_PASS(CreateMergeReturnPass, "--merge-return")
DEFINE_FLAG_PASS(CreateOpExtInstWithForwardReferenceFixupPass, "--fix-opextinst-opcodes")
DEFINE_FLAG_PASS(CreatePrivateToLocalPass, "--private-to-local")
DEFINE_FLAG_PASS(CreateRedundancyEliminationPass, "--redundancy-elimination")
DEFINE_FLAG_PASS(CreateRelaxFloatOpsPass, "--relax-float-ops")
DEFINE_FLAG_PASS(CreateRemoveDuplicatesPass, "--remove-duplicates")
DEFINE_FLAG_PASS(CreateRemoveUnusedInterfaceVariablesPass, "--remove-unused-interface-variables")
DEFINE_FLAG_PASS(CreateReplaceDescArrayAccessUsingVarIndexPass, "--replace-desc-array-access-using-var-index")
DEFINE_FLAG_PASS(CreateReplaceInvalidOpcodePass, "--replace-invalid-opcode")
DEFINE_FLAG_PASS(CreateResolveBindingConflictsPass, "--resolve-binding-conflicts")
DEFINE_FLAG_PASS(CreateSSARewritePass, "--ssa-rewrite")
DEFINE_FLAG_PASS(CreateSimplificationPass, "--simplify-instructions")
DEFINE_FLAG_PASS(CreateSplitCombinedImageSamplerPass, "--split-combined-image-sampler")
DEFINE_FLAG_PASS(CreateSpreadVolatileSemanticsPass, "--spread-volatile-semantics")
DEFINE_FLAG_PASS(CreateStrengthReductionPass, "--strength-reduction")
DEFINE_FLAG_PASS(CreateStripDebugInfoPass, "--strip-debug")
DEFINE_FLAG_PASS(CreateStripNonSemanticInfoPass, "--strip-nonsemantic")
DEFINE_FLAG_PASS(CreateStripReflectInfoPass, "--strip-reflect")
DEFINE_FLAG_PASS(CreateTrimCapabilitiesPass, "--trim-capabilities")
DEFINE_FLAG_PASS(CreateUnifyConstantPass, "--unify-const")
DEFINE_FLAG_PASS(CreateUpgradeMemoryModelPass, "--upgrade-memory-model")
DEFINE_FLAG_PASS(CreateVectorDCEPass, "--vector-dce")
DEFINE_FLAG_PASS(CreateWorkaround1209Pass, "--workaround-1209")
DEFINE_FLAG_PASS(CreateWrapOpKillPass, "--wrap-opkill")

// These are empty passes in SPIRV-Tools too.
DEFINE_FLAG_PASS(CreateNullPass, "")
DEFINE_FLAG_PASS(CreatePropagateLineInfoPass, "")
DEFINE_FLAG_PASS(CreateRedundantLineInfoElimPass, "")

PassToken CreateAggressiveDCEPass() { return create_flag_token("--eliminate-dead-code-aggressive"); }

PassToken CreateAggressiveDCEPass(bool preserve_interface) {
  PassToken token = CreateAggressiveDCEPass();
  token.impl_->preserve_interface = preserve_interface;
  return token;
}

PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  if (remove_outputs) return create_unsupported_token("CreateAggressiveDCEPass with remove_outputs");
  return CreateAggressiveDCEPass(preserve_interface);
}

// The public headers leave this type incomplete, so each caller defines it.
struct opt::DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

PassToken CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding>& bindings) {
  std::string flag = "--convert-to-sampled-image=";
  for (const auto& [set, binding] : bindings) flag += std::to_string(set) + ":" + std::to_string(binding) + " ";
  return create_flag_token(flag);
}

PassToken CreateLoopFissionPass(size_t threshold) {
  return create_flag_token("--loop-fission=" + std::to_string(threshold));
}

PassToken CreateLoopFusionPass(size_t max_registers_per_loop) {
  return create_flag_token("--loop-fusion=" + std::to_string(max_registers_per_loop));
}

PassToken CreateLoopUnrollPass(bool fully_unroll, int factor) {
  return create_flag_token(fully_unroll ? "--loop-unroll" : "--loop-unroll-partial=" + std::to_string(factor));
}

PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return create_flag_token(add ? "--modify-maximal-reconvergence=add" : "--modify-maximal-reconvergence=remove");
}

PassToken CreateReduceLoadSizePass(double load_replacement_threshold) {
  // The default argument in SPIRV-Tools' header.
  constexpr double default_threshold = 0.9;
  if (load_replacement_threshold == default_threshold) return create_flag_token("--reduce-load-size");
  std::ostringstream flag = create_flag_stream("--reduce-load-size=");
  flag << load_replacement_threshold;
  return create_flag_token(flag.str());
}

PassToken CreateScalarReplacementPass(uint32_t size_limit) {
  return create_flag_token("--scalar-replacement=" + std::to_string(size_limit));
}

PassToken CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::string>& id_value_map) {
  std::string flag = "--set-spec-const-default-value=";
  for (const auto& [id, value] : id_value_map) flag += std::to_string(id) + ":" + value + " ";
  return create_flag_token(flag);
}

PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& id_value_map) {
  std::unordered_map<uint32_t, std::string> hexadecimal_values;
  for (const auto& [id, words] : id_value_map) {
    // The least significant word comes first.
    std::ostringstream text = create_flag_stream("0x");
    for (auto word = words.rbegin(); word != words.rend(); ++word) {
      text << std::hex << std::setfill('0') << std::setw(8) << *word;
    }
    hexadecimal_values[id] = text.str();
  }
  return CreateSetSpecConstantDefaultValuePass(hexadecimal_values);
}

PassToken CreateStructPackingPass(const char* struct_name, const char* packing_rule) {
  return create_flag_token(std::string("--struct-packing=") + struct_name + ":" + packing_rule);
}

PassToken CreateSwitchDescriptorSetPass(uint32_t source_set, uint32_t destination_set) {
  return create_flag_token("--switch-descriptorset=" + std::to_string(source_set) + ":" +
                           std::to_string(destination_set));
}

// No documented flag of spirv-opt selects these passes.
#define DEFINE_UNSUPPORTED_PASS(function, parameters) \
  PassToken function parameters { return create_unsupported_token(#function); }

DEFINE_UNSUPPORTED_PASS(CreateAnalyzeLiveInputPass, (std::unordered_set<uint32_t>*, std::unordered_set<uint32_t>*))
DEFINE_UNSUPPORTED_PASS(CreateEliminateDeadInputComponentsPass, ())
DEFINE_UNSUPPORTED_PASS(CreateEliminateDeadOutputComponentsPass, ())
DEFINE_UNSUPPORTED_PASS(CreateEliminateDeadOutputStoresPass,
                        (std::unordered_set<uint32_t>*, std::unordered_set<uint32_t>*))
DEFINE_UNSUPPORTED_PASS(CreateInterfaceVariableScalarReplacementPass, ())
DEFINE_UNSUPPORTED_PASS(CreateInvocationInterlockPlacementPass, ())
DEFINE_UNSUPPORTED_PASS(CreateCodeSinkingPass, ())
DEFINE_UNSUPPORTED_PASS(CreateConvertToUntypedPass, ())
DEFINE_UNSUPPORTED_PASS(CreateInlineOpaquePass, ())
DEFINE_UNSUPPORTED_PASS(CreateRemoveDontInlinePass, ())

}  // namespace spvtools
