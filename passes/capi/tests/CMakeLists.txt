# A project that uses Shadewright as an outside user does. `.ci/checks/c-api` copies it, fills inputs/ and runs it.
cmake_minimum_required(VERSION 3.21...4.4)
project(ShadewrightTests LANGUAGES C CXX)
enable_testing()

if(SHADEWRIGHT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Shadewright SOURCE_DIR "${SHADEWRIGHT_REPOSITORY}" SOURCE_SUBDIR passes/capi)
  FetchContent_MakeAvailable(Shadewright)
else()
  find_package(Shadewright REQUIRED COMPONENTS spirv-tools)
endif()
find_package(Threads REQUIRED)

# The command's outputs, which the tests compare theirs with.
function(add_expected_outputs name)
  shadewright_optimize_shaders(expected-${name} OUTPUT_DIRECTORY expected/${name} FLAGS ${ARGN}
    SOURCES inputs/terrain.spv inputs/uber.spv inputs/debug.frag.spv)
endfunction()
add_expected_outputs(default)
add_expected_outputs(none --quiet)
add_expected_outputs(size -Os)
add_expected_outputs(single-passes --merge-return --inline-entry-points-exhaustive --ssa-rewrite
                     --eliminate-dead-code-aggressive)
add_expected_outputs(variant "--set-spec-const-default-value=0:true 1:3" --freeze-spec-const -O)
foreach(option IN ITEMS exact-floats preserve-bindings preserve-interface strip-debug strip-nonsemantic)
  add_expected_outputs(${option} -O --${option})
endforeach()
shadewright_optimize_shaders(expected-legalized SOURCES inputs/hlsl.spv OUTPUT_DIRECTORY expected/legalized
  FLAGS --legalize-hlsl -O)
file(COPY inputs DESTINATION .)

add_compile_options(-g -Wall -Wextra -Wpedantic -Werror -fsanitize=address)
add_link_options(-fsanitize=address)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
add_library(support STATIC support.c)

function(add_test_program name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support ${library} Threads::Threads)
  add_test(NAME ${name} COMMAND ${name})
endfunction()
add_test_program(c-shared c_api_test.c Shadewright::shared)
add_test_program(c-static c_api_test.c Shadewright::static)
add_test_program(adapter adapter_test.cpp Shadewright::spirv-tools)

# The other tests' lack of leak reports means something only if a leaked handle is reported.
add_test(NAME leak-detection COMMAND c-shared --leak)
set_tests_properties(leak-detection PROPERTIES PASS_REGULAR_EXPRESSION "LeakSanitizer: detected memory leaks")
