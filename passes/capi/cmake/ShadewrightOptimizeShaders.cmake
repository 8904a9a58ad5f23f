# shadewright_optimize_shaders(<target> SOURCES <file>... OUTPUT_DIRECTORY <directory> [FLAGS <flag>...])
#
# Adds <target> to the default build. It optimizes each SPIR-V file in SOURCES to a file of the same name in
# OUTPUT_DIRECTORY. FLAGS are those of the command, and default to -O. A relative source is relative to the current
# source directory, and a relative OUTPUT_DIRECTORY to the current binary directory.
function(shadewright_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 argument "" OUTPUT_DIRECTORY "SOURCES;FLAGS")
  if(argument_UNPARSED_ARGUMENTS OR NOT argument_SOURCES OR NOT argument_OUTPUT_DIRECTORY)
    message(FATAL_ERROR
      "usage: shadewright_optimize_shaders(<target> SOURCES <file>... OUTPUT_DIRECTORY <directory> [FLAGS <flag>...])")
  endif()
  if(NOT argument_FLAGS)
    set(argument_FLAGS -O)
  endif()
  get_filename_component(output_directory "${argument_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  set(outputs "")
  foreach(source IN LISTS argument_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(file_name "${source}" NAME)
    set(output "${output_directory}/${file_name}")
    if(output IN_LIST outputs OR output STREQUAL source)
      message(FATAL_ERROR "shadewright_optimize_shaders: ${output} would overwrite its source or another output")
    endif()
    list(APPEND outputs "${output}")
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_directory}"
      COMMAND Shadewright::command ${argument_FLAGS} "${source}" -o "${output}"
      DEPENDS "${source}" Shadewright::command
      COMMENT "Optimizing ${file_name}"
      VERBATIM)
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
endfunction()
