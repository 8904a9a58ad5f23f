// Calls every function of the C API, and reaches every error that arguments can cause.
#include <pthread.h>
#include <shadewright.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define CHECK_SUCCESS(call) CHECK(consume_result(call, SHADEWRIGHT_STATUS_SUCCESS, ""))
#define CHECK_ERROR(call, status, text) CHECK(consume_result(call, SHADEWRIGHT_STATUS_##status, text))

typedef struct {
  int call_count;
  ShadewrightStatus status;
  char message[1024];
} CallbackLog;

static void record_diagnostic(void* user_data, ShadewrightStatus status, const char* message) {
  CallbackLog* log = user_data;
  log->call_count++;
  log->status = status;
  snprintf(log->message, sizeof log->message, "%s", message);
}

static CallbackLog callback_log;
static const ShadewrightDiagnostics diagnostics = {record_diagnostic, &callback_log};
static const ShadewrightSpecValue variant_values[] = {{.id = 0, .bits = 1}, {.id = 1, .bits = 3}, {.id = 99, .bits = 7}};

static WordBuffer terrain, uber, vertex_stage, fragment_stage;
static ShadewrightOptimizer* default_optimizer;
static ShadewrightSpecializer* default_specializer;
static ShadewrightModule* uber_module;

// Whether a call returned `expected_status`, and reported a failure once with `text` in its message. Clears the log.
static bool consume_result(ShadewrightStatus status, ShadewrightStatus expected_status, const char* text) {
  const int expected_call_count = status == SHADEWRIGHT_STATUS_SUCCESS ? 0 : 1;
  const bool is_expected = status == expected_status && callback_log.status == status &&
                           callback_log.call_count == expected_call_count && strstr(callback_log.message, text);
  if (!is_expected) fprintf(stderr, "status %d, message: %s\n", (int)status, callback_log.message);
  memset(&callback_log, 0, sizeof callback_log);
  return is_expected;
}

static bool binary_equals_file(const ShadewrightBinary* binary, const char* path) {
  return equals_file(shadewright_get_words(binary), shadewright_get_word_count(binary), path);
}

// Whether `optimizer` turns inputs/<file_name> into expected/<directory>/<file_name>.
static bool matches_command(const ShadewrightOptimizer* optimizer, const char* file_name, const char* directory) {
  char path[256];
  snprintf(path, sizeof path, "inputs/%s", file_name);
  const WordBuffer input = read_words(path);
  ShadewrightBinary* binary;
  CHECK(shadewright_optimize(optimizer, input.words, input.word_count, &binary, NULL) == SHADEWRIGHT_STATUS_SUCCESS);
  free(input.words);
  snprintf(path, sizeof path, "expected/%s/%s", directory, file_name);
  const bool is_equal = binary_equals_file(binary, path);
  shadewright_destroy_binary(binary);
  return is_equal;
}

static void test_version(void) {
  unsigned major, minor, patch;
  CHECK(sscanf(shadewright_get_version(), "%u.%u.%u", &major, &minor, &patch) == 3);
}

static void test_options_match_command(void) {
  const struct {
    ShadewrightOption option;
    uint32_t value;
    const char* file_name;
    const char* directory;
  } cases[] = {
      {SHADEWRIGHT_OPTION_PIPELINE, SHADEWRIGHT_PIPELINE_NONE, "terrain.spv", "none"},
      {SHADEWRIGHT_OPTION_PIPELINE, SHADEWRIGHT_PIPELINE_SIZE, "terrain.spv", "size"},
      {SHADEWRIGHT_OPTION_EXACT_FLOATS, 1, "debug.frag.spv", "exact-floats"},
      {SHADEWRIGHT_OPTION_LEGALIZE_HLSL, 1, "hlsl.spv", "legalized"},
      {SHADEWRIGHT_OPTION_PRESERVE_BINDINGS, 1, "debug.frag.spv", "preserve-bindings"},
      {SHADEWRIGHT_OPTION_PRESERVE_INTERFACE, 1, "debug.frag.spv", "preserve-interface"},
      {SHADEWRIGHT_OPTION_STRIP_DEBUG, 1, "debug.frag.spv", "strip-debug"},
      {SHADEWRIGHT_OPTION_STRIP_NONSEMANTIC, 1, "debug.frag.spv", "strip-nonsemantic"},
  };
  for (size_t index = 0; index < LENGTH(cases); index++) {
    printf("option case: %s\n", cases[index].directory);
    ShadewrightOptions* options;
    ShadewrightOptimizer* optimizer;
    CHECK_SUCCESS(shadewright_create_options(&options, &diagnostics));
    CHECK_SUCCESS(shadewright_set_option(options, cases[index].option, cases[index].value, &diagnostics));
    CHECK_SUCCESS(shadewright_create_optimizer(options, &optimizer, &diagnostics));
    shadewright_destroy_options(options);
    CHECK(matches_command(optimizer, cases[index].file_name, cases[index].directory));
    CHECK(!matches_command(default_optimizer, cases[index].file_name, cases[index].directory));
    shadewright_destroy_optimizer(optimizer);
  }
}

static void test_invalid_options(void) {
  ShadewrightOptions* options;
  CHECK_ERROR(shadewright_create_options(NULL, &diagnostics), INVALID_ARGUMENT, "`out_options` is NULL");
  CHECK_SUCCESS(shadewright_create_options(&options, &diagnostics));
  CHECK_ERROR(shadewright_set_option(NULL, 0, 0, &diagnostics), INVALID_ARGUMENT, "`options` is NULL");
  CHECK_ERROR(shadewright_set_option(options, 999, 0, &diagnostics), INVALID_ARGUMENT, "`option` is 999");
  CHECK_ERROR(shadewright_set_option(options, SHADEWRIGHT_OPTION_PIPELINE, 3, &diagnostics), INVALID_ARGUMENT, "is 3");
  CHECK_ERROR(shadewright_set_option(options, SHADEWRIGHT_OPTION_STRIP_DEBUG, 2, &diagnostics), INVALID_ARGUMENT, "0 or 1");
  CHECK_ERROR(shadewright_set_target_env(NULL, "vulkan1.2", &diagnostics), INVALID_ARGUMENT, "`options` is NULL");
  CHECK_ERROR(shadewright_set_target_env(options, NULL, &diagnostics), INVALID_ARGUMENT, "`target_env` is NULL");
  CHECK_ERROR(shadewright_set_target_env(options, "opencl2.0", &diagnostics), INVALID_ARGUMENT, "opencl2.0");

  ShadewrightOptimizer* optimizer;
  CHECK_ERROR(shadewright_create_optimizer(options, NULL, &diagnostics), INVALID_ARGUMENT, "`out_optimizer` is NULL");
  CHECK_SUCCESS(shadewright_create_optimizer(options, &optimizer, &diagnostics));
  CHECK(matches_command(optimizer, "terrain.spv", "default"));
  shadewright_destroy_optimizer(optimizer);
  shadewright_destroy_options(options);
}

// Checks that optimizing and specializing `input` with `options` both fail with `status`.
static void check_rejection(const ShadewrightOptions* options, WordBuffer input, ShadewrightStatus status, const char* text) {
  ShadewrightOptimizer* optimizer;
  ShadewrightSpecializer* specializer;
  ShadewrightModule* module;
  ShadewrightBinary* binary;
  CHECK_SUCCESS(shadewright_create_optimizer(options, &optimizer, &diagnostics));
  CHECK_SUCCESS(shadewright_create_specializer(options, &specializer, &diagnostics));
  CHECK_SUCCESS(shadewright_read_module(input.words, input.word_count, &module, &diagnostics));
  CHECK(consume_result(shadewright_optimize(optimizer, input.words, input.word_count, &binary, &diagnostics), status, text));
  CHECK(consume_result(shadewright_specialize(specializer, module, NULL, 0, &binary, &diagnostics), status, text));
  shadewright_destroy_optimizer(optimizer);
  shadewright_destroy_specializer(specializer);
  shadewright_destroy_module(module);
}

static void test_rejected_modules(void) {
  const WordBuffer illegal = read_words("inputs/illegal-hlsl.spv");
  ShadewrightOptions* options;
  CHECK_SUCCESS(shadewright_create_options(&options, &diagnostics));
  CHECK_SUCCESS(shadewright_set_option(options, SHADEWRIGHT_OPTION_LEGALIZE_HLSL, 1, &diagnostics));
  check_rejection(options, illegal, SHADEWRIGHT_STATUS_OPTIMIZATION_FAILED, "pass `");
  CHECK_SUCCESS(shadewright_set_option(options, SHADEWRIGHT_OPTION_MAX_ID_BOUND, 5, &diagnostics));
  check_rejection(options, fragment_stage, SHADEWRIGHT_STATUS_OPTIMIZATION_FAILED, "id bound");
  CHECK_SUCCESS(shadewright_set_target_env(options, "vulkan1.0", &diagnostics));
  check_rejection(options, fragment_stage, SHADEWRIGHT_STATUS_INVALID_MODULE, "vulkan1.0");
  shadewright_destroy_options(options);
  free(illegal.words);
}

static void test_flags(void) {
  const char* flags[] = {"--target-env", "vulkan1.3", "-Os"};
  ShadewrightOptimizer* optimizer;
  CHECK_SUCCESS(shadewright_create_optimizer_from_flags(flags, 3, &optimizer, &diagnostics));
  CHECK(matches_command(optimizer, "terrain.spv", "size"));
  shadewright_destroy_optimizer(optimizer);
  CHECK_SUCCESS(shadewright_create_optimizer_from_flags(NULL, 0, &optimizer, &diagnostics));
  CHECK(matches_command(optimizer, "terrain.spv", "none"));
  shadewright_destroy_optimizer(optimizer);
  // Passes register their names in static constructors, which the linker must retain.
  const char* pass_flag = "--passes=cse,strip_debug";
  CHECK_SUCCESS(shadewright_create_optimizer_from_flags(&pass_flag, 1, &optimizer, &diagnostics));
  shadewright_destroy_optimizer(optimizer);

  const char* invalid_flags[][2] = {
      {"--no-such-flag", "unknown flag"}, {"input.spv", "unknown flag"},   {"--loop-fission=2", "not supported"},
      {"--target-env", "needs a value"},  {"--max-id-bound=x", "max-id-bound"}, {"--passes=no_such_pass", "no_such_pass"},
      {"--print-all", "only by the command"},
  };
  for (size_t index = 0; index < LENGTH(invalid_flags); index++) {
    optimizer = default_optimizer;
    CHECK_ERROR(shadewright_create_optimizer_from_flags(invalid_flags[index], 1, &optimizer, &diagnostics), INVALID_FLAG,
                invalid_flags[index][1]);
    CHECK(optimizer == NULL);
  }
  const char* invalid_strings[] = {"-O", NULL, "--\xff"};
  CHECK_ERROR(shadewright_create_optimizer_from_flags(invalid_strings, 2, &optimizer, &diagnostics), INVALID_ARGUMENT,
              "`flags[1]` is NULL");
  CHECK_ERROR(shadewright_create_optimizer_from_flags(invalid_strings + 2, 1, &optimizer, &diagnostics), INVALID_ARGUMENT,
              "not UTF-8");
  CHECK_ERROR(shadewright_create_optimizer_from_flags(NULL, 1, &optimizer, &diagnostics), INVALID_ARGUMENT, "`flags`");
  CHECK_ERROR(shadewright_create_optimizer_from_flags(flags, 3, NULL, &diagnostics), INVALID_ARGUMENT, "`out_optimizer`");
}

static void test_invalid_word_arrays(void) {
  const struct {
    const uint32_t* words;
    size_t word_count;
    ShadewrightStatus status;
    const char* text;
  } cases[] = {
      {NULL, 5, SHADEWRIGHT_STATUS_INVALID_ARGUMENT, "`words` is NULL"},
      {(const uint32_t*)((const char*)terrain.words + 1), 5, SHADEWRIGHT_STATUS_INVALID_ARGUMENT, "not aligned"},
      {terrain.words, SIZE_MAX, SHADEWRIGHT_STATUS_INVALID_ARGUMENT, "address space"},
      {NULL, 0, SHADEWRIGHT_STATUS_INVALID_MODULE, "word"},
      {terrain.words, terrain.word_count - 1, SHADEWRIGHT_STATUS_INVALID_MODULE, "word"},
      {terrain.words + 1, terrain.word_count - 1, SHADEWRIGHT_STATUS_INVALID_MODULE, "magic"},
  };
  for (size_t index = 0; index < LENGTH(cases); index++) {
    const uint32_t* words = cases[index].words;
    const size_t word_count = cases[index].word_count;
    ShadewrightBinary* binary;
    ShadewrightModule* module;
    CHECK(consume_result(shadewright_optimize(default_optimizer, words, word_count, &binary, &diagnostics),
                         cases[index].status, cases[index].text));
    CHECK(consume_result(shadewright_read_module(words, word_count, &module, &diagnostics), cases[index].status,
                         cases[index].text));
    CHECK(binary == NULL && module == NULL);
  }
}

static void test_null_handles(void) {
  ShadewrightBinary* binary;
  CHECK_ERROR(shadewright_optimize(NULL, uber.words, uber.word_count, &binary, &diagnostics), INVALID_ARGUMENT, "`optimizer`");
  CHECK_ERROR(shadewright_optimize(default_optimizer, uber.words, uber.word_count, NULL, &diagnostics), INVALID_ARGUMENT,
              "`out_binary`");
  CHECK_ERROR(shadewright_read_module(uber.words, uber.word_count, NULL, &diagnostics), INVALID_ARGUMENT, "`out_module`");
  CHECK_ERROR(shadewright_create_specializer(NULL, NULL, &diagnostics), INVALID_ARGUMENT, "`out_specializer`");

  const ShadewrightDiagnostics without_callback = {NULL, NULL};
  CHECK(shadewright_create_options(NULL, &without_callback) == SHADEWRIGHT_STATUS_INVALID_ARGUMENT);
  CHECK(shadewright_create_options(NULL, NULL) == SHADEWRIGHT_STATUS_INVALID_ARGUMENT);
  CHECK(shadewright_get_words(NULL) == NULL && shadewright_get_word_count(NULL) == 0);
  shadewright_destroy_binary(NULL);
  shadewright_destroy_module(NULL);
  shadewright_destroy_optimizer(NULL);
  shadewright_destroy_options(NULL);
  shadewright_destroy_specializer(NULL);
}

static void test_invalid_specialization(void) {
  const ShadewrightSpecValue repeated[] = {{.id = 1, .bits = 2}, {.id = 1, .bits = 3}};
  const ShadewrightSpecializer* specializer = default_specializer;
  ShadewrightBinary* binary;
  CHECK_ERROR(shadewright_specialize(specializer, uber_module, repeated, 2, &binary, &diagnostics), INVALID_ARGUMENT, "twice");
  CHECK_ERROR(shadewright_specialize(NULL, uber_module, NULL, 0, &binary, &diagnostics), INVALID_ARGUMENT, "`specializer`");
  CHECK_ERROR(shadewright_specialize(specializer, NULL, NULL, 0, &binary, &diagnostics), INVALID_ARGUMENT, "`module`");
  CHECK_ERROR(shadewright_specialize(specializer, uber_module, NULL, 1, &binary, &diagnostics), INVALID_ARGUMENT, "`values`");
  CHECK_ERROR(shadewright_specialize(specializer, uber_module, NULL, 0, NULL, &diagnostics), INVALID_ARGUMENT, "`out_binary`");
}

static void test_template(void) {
  ShadewrightTemplate* variant_template;
  CHECK_ERROR(shadewright_prepare_template(NULL, uber_module, &variant_template, &diagnostics), INVALID_ARGUMENT, "`specializer`");
  CHECK_ERROR(shadewright_prepare_template(default_specializer, NULL, &variant_template, &diagnostics), INVALID_ARGUMENT, "`module`");
  CHECK_ERROR(shadewright_prepare_template(default_specializer, uber_module, NULL, &diagnostics), INVALID_ARGUMENT, "`out_template`");
  CHECK_SUCCESS(shadewright_prepare_template(default_specializer, uber_module, &variant_template, &diagnostics));

  const ShadewrightSpecValue fog_values[] = {{.id = 0, .bits = 0}, {.id = 0, .bits = 1}};
  ShadewrightBinary *clear, *fogged;
  CHECK_ERROR(shadewright_write_variant(variant_template, fog_values, 2, &clear, &diagnostics), INVALID_ARGUMENT, "twice");
  CHECK_ERROR(shadewright_write_variant(NULL, NULL, 0, &clear, &diagnostics), INVALID_ARGUMENT, "`variant_template`");
  CHECK_SUCCESS(shadewright_write_variant(variant_template, &fog_values[0], 1, &clear, &diagnostics));
  CHECK_SUCCESS(shadewright_write_variant(variant_template, &fog_values[1], 1, &fogged, &diagnostics));
  CHECK(shadewright_get_word_count(clear) < shadewright_get_word_count(fogged));
  shadewright_destroy_binary(clear);
  shadewright_destroy_binary(fogged);
  shadewright_destroy_template(variant_template);
  shadewright_destroy_template(NULL);
}

static void test_link(void) {
  ShadewrightStage stages[] = {{vertex_stage.words, vertex_stage.word_count},
                               {fragment_stage.words, fragment_stage.word_count}};
  ShadewrightBinary* binaries[LENGTH(stages)];
  CHECK_SUCCESS(shadewright_link(NULL, stages, 2, binaries, &diagnostics));
  CHECK(binary_equals_file(binaries[0], "inputs/linked/stage.vert.spv"));
  CHECK(binary_equals_file(binaries[1], "inputs/linked/stage.frag.spv"));
  shadewright_destroy_binary(binaries[0]);
  shadewright_destroy_binary(binaries[1]);

  CHECK_ERROR(shadewright_link(NULL, NULL, 2, binaries, &diagnostics), INVALID_ARGUMENT, "`stages` is NULL");
  CHECK(binaries[0] == NULL && binaries[1] == NULL);
  CHECK_ERROR(shadewright_link(NULL, stages, 2, NULL, &diagnostics), INVALID_ARGUMENT, "`out_binaries` is NULL");
  stages[1] = stages[0];
  CHECK_ERROR(shadewright_link(NULL, stages, 2, binaries, &diagnostics), LINK_FAILED, "two Vertex");
  CHECK_ERROR(shadewright_link(NULL, NULL, 0, NULL, &diagnostics), LINK_FAILED, "no modules");
  stages[1].word_count = 3;
  CHECK_ERROR(shadewright_link(NULL, stages, 2, binaries, &diagnostics), INVALID_MODULE, "word");
  stages[1].words = NULL;
  CHECK_ERROR(shadewright_link(NULL, stages, 2, binaries, &diagnostics), INVALID_ARGUMENT, "`stages[1].words` is NULL");
}

// Checks that a call on a mutated module did not panic, and stored a handle only on success. Returns whether it failed.
static bool check_mutation_result(ShadewrightStatus status, const void* handle) {
  CHECK(consume_result(status, status, "") && status != SHADEWRIGHT_STATUS_INTERNAL_ERROR);
  CHECK((handle != NULL) == (status == SHADEWRIGHT_STATUS_SUCCESS));
  return handle == NULL;
}

static void test_malformed_modules(void) {
  int rejected_count = 0;
  // A mutation can leave a module valid.
  for (uint32_t seed = 0; rejected_count < MALFORMED_MODULE_COUNT; seed++) {
    CHECK(seed < 2 * MALFORMED_MODULE_COUNT);
    const WordBuffer inputs[] = {terrain, uber, fragment_stage};
    const WordBuffer input = mutate_module(inputs[seed % LENGTH(inputs)], seed);
    ShadewrightBinary* binaries[2];
    ShadewrightStatus status = shadewright_optimize(default_optimizer, input.words, input.word_count, binaries, &diagnostics);
    rejected_count += check_mutation_result(status, binaries[0]);
    shadewright_destroy_binary(binaries[0]);

    ShadewrightModule* module;
    status = shadewright_read_module(input.words, input.word_count, &module, &diagnostics);
    if (!check_mutation_result(status, module)) {
      status = shadewright_specialize(default_specializer, module, variant_values, 2, binaries, &diagnostics);
      check_mutation_result(status, binaries[0]);
      shadewright_destroy_binary(binaries[0]);
      shadewright_destroy_module(module);
    }

    const ShadewrightStage stages[] = {{vertex_stage.words, vertex_stage.word_count}, {input.words, input.word_count}};
    status = shadewright_link(NULL, stages, 2, binaries, &diagnostics);
    check_mutation_result(status, binaries[1]);
    shadewright_destroy_binary(binaries[0]);
    shadewright_destroy_binary(binaries[1]);
    free(input.words);
  }
}

static void* use_shared_handles(void* argument) {
  for (int run = 0; run < RUNS_PER_THREAD; run++) {
    CHECK(matches_command(default_optimizer, run % 2 ? "uber.spv" : "terrain.spv", "default"));
    ShadewrightBinary* variant;
    CHECK(shadewright_specialize(default_specializer, uber_module, variant_values, LENGTH(variant_values), &variant,
                                 NULL) == SHADEWRIGHT_STATUS_SUCCESS);
    CHECK(binary_equals_file(variant, "expected/variant/uber.spv"));
    shadewright_destroy_binary(variant);
  }
  return argument;
}

static void test_threads(void) {
  pthread_t threads[THREAD_COUNT];
  for (int index = 0; index < THREAD_COUNT; index++) CHECK(!pthread_create(&threads[index], NULL, use_shared_handles, NULL));
  for (int index = 0; index < THREAD_COUNT; index++) CHECK(!pthread_join(threads[index], NULL));
}

static void leak_handles(void) {
  ShadewrightOptions* options;
  // The last handle can remain reachable from the stack.
  for (int index = 0; index < 10; index++) shadewright_create_options(&options, NULL);
}

int main(int argument_count, char** arguments) {
  setvbuf(stdout, NULL, _IONBF, 0);
  if (argument_count == 2 && !strcmp(arguments[1], "--leak")) {
    leak_handles();
    return 0;
  }
  terrain = read_words("inputs/terrain.spv");
  uber = read_words("inputs/uber.spv");
  vertex_stage = read_words("inputs/stage.vert.spv");
  fragment_stage = read_words("inputs/stage.frag.spv");
  CHECK_SUCCESS(shadewright_create_optimizer(NULL, &default_optimizer, &diagnostics));
  CHECK_SUCCESS(shadewright_create_specializer(NULL, &default_specializer, &diagnostics));
  CHECK_SUCCESS(shadewright_read_module(uber.words, uber.word_count, &uber_module, &diagnostics));

  test_threads();
  test_version();
  test_options_match_command();
  test_invalid_options();
  test_rejected_modules();
  test_flags();
  test_invalid_word_arrays();
  test_null_handles();
  test_invalid_specialization();
  test_template();
  test_link();
  test_malformed_modules();

  shadewright_destroy_optimizer(default_optimizer);
  shadewright_destroy_specializer(default_specializer);
  shadewright_destroy_module(uber_module);
  // LeakSanitizer ignores memory that a global still points to.
  default_optimizer = NULL;
  default_specializer = NULL;
  uber_module = NULL;
  return 0;
}
