#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_condition(bool condition, const char* text, const char* file, int line) {
  if (condition) return;
  fprintf(stderr, "%s:%d: check failed: %s\n", file, line, text);
  _Exit(EXIT_FAILURE);
}

WordBuffer read_words(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) perror(path);
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  WordBuffer buffer = {.word_count = (size_t)ftell(file) / sizeof(uint32_t)};
  buffer.words = malloc(buffer.word_count * sizeof(uint32_t));
  rewind(file);
  CHECK(fread(buffer.words, sizeof(uint32_t), buffer.word_count, file) == buffer.word_count);
  fclose(file);
  return buffer;
}

bool equals_file(const uint32_t* words, size_t word_count, const char* path) {
  const WordBuffer expected = read_words(path);
  const bool is_equal = word_count == expected.word_count && !memcmp(words, expected.words, word_count * sizeof *words);
  free(expected.words);
  return is_equal;
}

WordBuffer mutate_module(WordBuffer original, uint32_t seed) {
  enum { TRUNCATE, FLIP_BIT, REPLACE_WITH_RANDOM_WORD, REPLACE_WITH_ID, MUTATION_COUNT } mutation = seed % MUTATION_COUNT;
  srand(seed + 1);
  const size_t index = (size_t)rand() % original.word_count;
  const uint32_t random_word = (uint32_t)rand();
  const uint32_t id_bound = original.words[3];

  WordBuffer mutated = {.word_count = mutation == TRUNCATE ? index : original.word_count};
  mutated.words = malloc(mutated.word_count * sizeof(uint32_t));
  memcpy(mutated.words, original.words, mutated.word_count * sizeof(uint32_t));
  if (mutation == FLIP_BIT) mutated.words[index] ^= 1u << random_word % 32;
  if (mutation == REPLACE_WITH_RANDOM_WORD) mutated.words[index] = random_word;
  if (mutation == REPLACE_WITH_ID) mutated.words[index] = random_word % id_bound;
  return mutated;
}
