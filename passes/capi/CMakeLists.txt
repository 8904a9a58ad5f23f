# Builds the C API and the command with Cargo, and the SPIRV-Tools adapter if SPIRV-Tools is found.
cmake_minimum_required(VERSION 3.21...4.4)

get_filename_component(workspace_directory "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
file(STRINGS "${workspace_directory}/Cargo.toml" version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" workspace_version "${version_line}")
project(Shadewright VERSION ${workspace_version} DESCRIPTION "A fast SPIR-V optimizer" LANGUAGES C)

if(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "This CMake project builds only for the host. "
                      "Use `cargo build --release -p shadewright-capi --target TRIPLE` to cross-compile the C API.")
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/ShadewrightImport.cmake)
include(cmake/ShadewrightOptimizeShaders.cmake)

option(SHADEWRIGHT_BUILD_ADAPTER "Build the SPIRV-Tools adapter if SPIRV-Tools is found" ON)
option(SHADEWRIGHT_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
set(SHADEWRIGHT_CARGO_PROFILE release CACHE STRING "The Cargo profile, regardless of CMAKE_BUILD_TYPE")
set(SHADEWRIGHT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Cargo's target directory")
find_program(SHADEWRIGHT_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)

# The Rust artifacts

if(SHADEWRIGHT_CARGO_PROFILE STREQUAL "dev")
  set(cargo_output_directory "${SHADEWRIGHT_CARGO_TARGET_DIR}/debug")
else()
  set(cargo_output_directory "${SHADEWRIGHT_CARGO_TARGET_DIR}/${SHADEWRIGHT_CARGO_PROFILE}")
endif()
_shadewright_import_targets("${cargo_output_directory}" "${cargo_output_directory}" "${PROJECT_SOURCE_DIR}/include" GLOBAL)

get_target_property(command_file Shadewright::command IMPORTED_LOCATION)
get_target_property(shared_library_file Shadewright::shared IMPORTED_LOCATION)
get_target_property(static_library_file Shadewright::static IMPORTED_LOCATION)
get_target_property(system_libraries Shadewright::static INTERFACE_LINK_LIBRARIES)
set(executable_files "${command_file}")
set(archive_files "${static_library_file}")
if(WIN32)
  get_target_property(import_library_file Shadewright::shared IMPORTED_IMPLIB)
  list(APPEND executable_files "${shared_library_file}")
  list(APPEND archive_files "${import_library_file}")
else()
  list(APPEND archive_files "${shared_library_file}")
endif()

# Cargo decides what is out of date. One invocation builds both packages, so that they share the compiled optimizer.
add_custom_target(shadewright-cargo ALL
  COMMAND "${SHADEWRIGHT_CARGO}" build --locked --package shadewright --package shadewright-capi
          --profile "${SHADEWRIGHT_CARGO_PROFILE}" --target-dir "${SHADEWRIGHT_CARGO_TARGET_DIR}"
  BYPRODUCTS ${executable_files} ${archive_files}
  WORKING_DIRECTORY "${workspace_directory}"
  USES_TERMINAL VERBATIM)
foreach(target IN ITEMS command shared static)
  add_dependencies(Shadewright::${target} shadewright-cargo)
endforeach()

# The adapter

if(SHADEWRIGHT_BUILD_ADAPTER)
  # An enclosing project may have added SPIRV-Tools as a subdirectory.
  if(NOT TARGET SPIRV-Tools AND NOT TARGET SPIRV-Tools-static)
    find_package(SPIRV-Tools CONFIG QUIET)
  endif()
  if(TARGET SPIRV-Tools)
    set(spirv_tools_target SPIRV-Tools)
  elseif(TARGET SPIRV-Tools-static)
    set(spirv_tools_target SPIRV-Tools-static)
  else()
    message(STATUS "Shadewright: not building the adapter, since SPIRV-Tools is not in CMAKE_PREFIX_PATH")
  endif()
endif()

if(SHADEWRIGHT_BUILD_ADAPTER AND spirv_tools_target)
  enable_language(CXX)
  add_library(shadewright-spirv-tools SHARED
    adapter/c_interface.cpp adapter/create_pass.cpp adapter/optimizer.cpp adapter/pass_token.cpp adapter/run_options.cpp)
  add_library(Shadewright::spirv-tools ALIAS shadewright-spirv-tools)
  target_compile_features(shadewright-spirv-tools PRIVATE cxx_std_17)
  target_link_libraries(shadewright-spirv-tools PUBLIC ${spirv_tools_target} PRIVATE Shadewright::shared)
  set_target_properties(shadewright-spirv-tools PROPERTIES
    EXPORT_NAME spirv-tools
    CXX_VISIBILITY_PRESET default
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>"
    INSTALL_RPATH_USE_LINK_PATH ON
    WINDOWS_EXPORT_ALL_SYMBOLS ON)
endif()

# Installation

if(NOT SHADEWRIGHT_INSTALL)
  return()
endif()

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/Shadewright")
install(PROGRAMS ${executable_files} TYPE BIN)
install(FILES ${archive_files} TYPE LIB)
install(FILES include/shadewright.h TYPE INCLUDE)
if(TARGET shadewright-spirv-tools)
  install(TARGETS shadewright-spirv-tools EXPORT ShadewrightAdapter)
  install(EXPORT ShadewrightAdapter NAMESPACE Shadewright:: DESTINATION "${package_directory}")
endif()

configure_package_config_file(cmake/ShadewrightConfig.cmake.in package/ShadewrightConfig.cmake
  INSTALL_DESTINATION "${package_directory}"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(package/ShadewrightConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/package/ShadewrightConfig.cmake" "${PROJECT_BINARY_DIR}/package/ShadewrightConfigVersion.cmake"
  cmake/ShadewrightImport.cmake cmake/ShadewrightOptimizeShaders.cmake
  DESTINATION "${package_directory}")

# The paths in the pkg-config file are relative to that file, so `cmake --install --prefix` works.
file(RELATIVE_PATH relative_include_directory "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM system_libraries PREPEND -l)
list(JOIN system_libraries " " system_library_flags)
configure_file(cmake/shadewright.pc.in package/shadewright.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/shadewright.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
