// Assertions, files and malformed modules for the C and C++ tests.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK(condition) check_condition((condition), #condition, __FILE__, __LINE__)

enum { MALFORMED_MODULE_COUNT = 1000, THREAD_COUNT = 8, RUNS_PER_THREAD = 10 };

typedef struct {
  uint32_t* words;
  size_t word_count;
} WordBuffer;

// Exits with a message unless `condition` is true.
void check_condition(bool condition, const char* text, const char* file, int line);

// The caller frees the words.
WordBuffer read_words(const char* path);

bool equals_file(const uint32_t* words, size_t word_count, const char* path);

// Returns a copy of `original` that is truncated, or has one word changed. The caller frees the words.
WordBuffer mutate_module(WordBuffer original, uint32_t seed);

#ifdef __cplusplus
}
#endif
