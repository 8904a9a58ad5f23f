// spvtools::Optimizer. Registration collects spirv-opt flags, and Run passes them to the C API.
//
// The target environment is used only for validation, as no pass needs a version or capability that its input did not.
#include <shadewright.h>

#include <chrono>
#include <deque>

#include "pass_token.hpp"
#include "run_options.hpp"

namespace spvtools {
namespace {

using OptimizerHandle = std::unique_ptr<ShadewrightOptimizer, decltype(&shadewright_destroy_optimizer)>;
using BinaryHandle = std::unique_ptr<ShadewrightBinary, decltype(&shadewright_destroy_binary)>;

void report_error(const MessageConsumer& consumer, const std::string& message,
                  spv_message_level_t level = SPV_MSG_ERROR) {
  if (consumer) consumer(level, "shadewright", spv_position_t{}, message.c_str());
}

// Calls `function` with diagnostics. The consumer may throw, so it runs after the C API has returned.
template <typename Function>
bool call_and_report(const MessageConsumer& consumer, Function function) {
  std::string message;
  const auto store_message = [](void* user_data, ShadewrightStatus, const char* text) noexcept {
    *static_cast<std::string*>(user_data) = text;
  };
  const ShadewrightDiagnostics diagnostics{store_message, &message};
  const ShadewrightStatus status = function(&diagnostics);
  if (status == SHADEWRIGHT_STATUS_SUCCESS) return true;
  report_error(consumer, message, status == SHADEWRIGHT_STATUS_INTERNAL_ERROR ? SPV_MSG_INTERNAL_ERROR : SPV_MSG_ERROR);
  return false;
}

// Returns null after reporting an error.
OptimizerHandle create_optimizer(const MessageConsumer& consumer, const std::vector<const char*>& flags) {
  ShadewrightOptimizer* optimizer = nullptr;
  call_and_report(consumer, [&](const ShadewrightDiagnostics* diagnostics) {
    return shadewright_create_optimizer_from_flags(flags.data(), flags.size(), &optimizer, diagnostics);
  });
  return {optimizer, shadewright_destroy_optimizer};
}

}  // namespace

struct Optimizer::Impl {
  struct Pass {
    std::string name;
    std::string flag;
  };

  spv_target_env target_env;
  MessageConsumer consumer;
  // A deque, since GetPassNames returns pointers that must outlive later registrations.
  std::deque<Pass> passes;
  std::vector<std::string> unsupported_passes;
  bool preserve_interface = false;
  bool validate_output = false;
  std::ostream* disassembly_stream = nullptr;
  std::ostream* time_stream = nullptr;

  void add_flag(const std::string& flag, bool flag_preserves_interface) {
    const std::string name = flag.substr(0, flag.find('='));
    passes.push_back({name.substr(name.rfind("--", 0) == 0 ? 2 : 1), flag});
    preserve_interface |= flag_preserves_interface;
  }

  // Returns null after reporting an error.
  OptimizerHandle prepare_passes(const shadewright::RunOptions& options) const {
    for (const std::string& description : unsupported_passes) report_error(consumer, description + " is not supported");
    if (!unsupported_passes.empty()) return {nullptr, shadewright_destroy_optimizer};

    const std::string id_bound_flag = "--max-id-bound=" + std::to_string(options.max_id_bound);
    std::vector<const char*> flags{id_bound_flag.c_str()};
    if (options.preserve_bindings) flags.push_back("--preserve-bindings");
    if (preserve_interface) flags.push_back("--preserve-interface");
    for (const Pass& pass : passes) flags.push_back(pass.flag.c_str());
    return create_optimizer(consumer, flags);
  }

  // Returns null after reporting an error.
  BinaryHandle run_passes(const ShadewrightOptimizer* optimizer, const uint32_t* words, size_t word_count) const {
    const auto start_time = std::chrono::steady_clock::now();
    ShadewrightBinary* output = nullptr;
    call_and_report(consumer, [&](const ShadewrightDiagnostics* diagnostics) {
      return shadewright_optimize(optimizer, words, word_count, &output, diagnostics);
    });
    BinaryHandle binary{output, shadewright_destroy_binary};
    const std::chrono::duration<double, std::milli> duration = std::chrono::steady_clock::now() - start_time;
    if (time_stream) *time_stream << "all passes: " << duration.count() << " ms\n";
    return binary;
  }

  bool validate_module(const uint32_t* words, size_t word_count, spv_validator_options options) const {
    SpirvTools tools(target_env);
    if (!tools.IsValid()) {
      report_error(consumer, "SPIRV-Tools does not support the target environment " + std::to_string(target_env));
      return false;
    }
    if (consumer) tools.SetMessageConsumer(consumer);
    return tools.Validate(words, word_count, options);
  }

  void print_module(const char* title, const uint32_t* words, size_t word_count) const {
    if (!disassembly_stream) return;
    const SpirvTools tools(target_env);
    std::string text;
    if (tools.IsValid() && tools.Disassemble(words, word_count, &text)) {
      *disassembly_stream << "; " << title << "\n" << text << "\n";
    }
  }
};

Optimizer::Optimizer(spv_target_env env) : impl_(std::make_unique<Impl>()) { SetTargetEnv(env); }

Optimizer::~Optimizer() = default;

void Optimizer::SetTargetEnv(const spv_target_env env) { impl_->target_env = env; }

void Optimizer::SetMessageConsumer(MessageConsumer consumer) { impl_->consumer = std::move(consumer); }

const MessageConsumer& Optimizer::consumer() const { return impl_->consumer; }

Optimizer& Optimizer::SetPrintAll(std::ostream* out) {
  impl_->disassembly_stream = out;
  return *this;
}

Optimizer& Optimizer::SetTimeReport(std::ostream* out) {
  impl_->time_stream = out;
  return *this;
}

Optimizer& Optimizer::SetValidateAfterAll(bool validate) {
  impl_->validate_output = validate;
  return *this;
}

Optimizer& Optimizer::RegisterPass(PassToken&& token) {
  const PassToken::Impl pass = shadewright::consume_token(std::move(token));
  if (!pass.unsupported_pass.empty()) impl_->unsupported_passes.push_back(pass.unsupported_pass);
  if (!pass.flag.empty()) impl_->add_flag(pass.flag, pass.preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterPerformancePasses() { return RegisterPerformancePasses(false); }

Optimizer& Optimizer::RegisterPerformancePasses(bool preserve_interface) {
  impl_->add_flag("-O", preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterSizePasses() { return RegisterSizePasses(false); }

Optimizer& Optimizer::RegisterSizePasses(bool preserve_interface) {
  impl_->add_flag("-Os", preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }

Optimizer& Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
  impl_->add_flag("--legalize-hlsl", preserve_interface);
  return *this;
}

bool Optimizer::FlagHasValidForm(const std::string& flag) const {
  if (flag == "-O" || flag == "-Os" || (flag.size() > 2 && flag.rfind("--", 0) == 0)) return true;
  report_error(consumer(), "the flag `" + flag + "` is not -O, -Os or --NAME[=VALUE]");
  return false;
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag) { return RegisterPassFromFlag(flag, false); }

bool Optimizer::RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
  if (!FlagHasValidForm(flag) || !create_optimizer(consumer(), {flag.c_str()})) return false;
  impl_->add_flag(flag, preserve_interface);
  return true;
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags) {
  return RegisterPassesFromFlags(flags, false);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface) {
  for (const std::string& flag : flags) {
    if (!RegisterPassFromFlag(flag, preserve_interface)) return false;
  }
  return true;
}

std::vector<const char*> Optimizer::GetPassNames() const {
  std::vector<const char*> names;
  for (const Impl::Pass& pass : impl_->passes) names.push_back(pass.name.c_str());
  return names;
}

bool Optimizer::Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* output) const {
  return Run(words, word_count, output, OptimizerOptions());
}

bool Optimizer::Run(const uint32_t* words, const size_t word_count, std::vector<uint32_t>* output,
                    const ValidatorOptions& validator_options, bool skip_validation) const {
  OptimizerOptions options;
  options.set_run_validator(!skip_validation);
  options.set_validator_options(validator_options);
  return Run(words, word_count, output, options);
}

// `words` may point into `output`, which is unchanged on failure.
bool Optimizer::Run(const uint32_t* words, const size_t word_count, std::vector<uint32_t>* output,
                    const spv_optimizer_options optimizer_options) const {
  if (!optimizer_options) return Run(words, word_count, output);
  if (!output) {
    report_error(consumer(), "`optimized_binary` is null");
    return false;
  }
  const shadewright::RunOptions options = shadewright::read_run_options(optimizer_options);
  const OptimizerHandle optimizer = impl_->prepare_passes(options);
  if (!optimizer) return false;
  if (options.run_validator && !impl_->validate_module(words, word_count, options.validator_options)) return false;

  impl_->print_module("IR before all passes", words, word_count);
  const BinaryHandle binary = impl_->run_passes(optimizer.get(), words, word_count);
  if (!binary) return false;
  const uint32_t* output_words = shadewright_get_words(binary.get());
  const size_t output_word_count = shadewright_get_word_count(binary.get());
  impl_->print_module("IR after all passes", output_words, output_word_count);

  if (impl_->validate_output && !impl_->validate_module(output_words, output_word_count, options.validator_options)) {
    return false;
  }
  output->assign(output_words, output_words + output_word_count);
  return true;
}

}  // namespace spvtools
