# Defines the imported targets for Cargo's artifacts, in the build tree and in the installed package.
# Further arguments are passed to add_library and add_executable.
function(_shadewright_import_targets binary_directory library_directory include_directory)
  add_executable(Shadewright::command IMPORTED ${ARGN})
  add_library(Shadewright::shared SHARED IMPORTED ${ARGN})
  add_library(Shadewright::static STATIC IMPORTED ${ARGN})

  set(shared_name "shadewright_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
  if(WIN32)
    set_target_properties(Shadewright::shared PROPERTIES
      IMPORTED_LOCATION "${binary_directory}/${shared_name}"
      IMPORTED_IMPLIB "${library_directory}/${CMAKE_IMPORT_LIBRARY_PREFIX}${shared_name}${CMAKE_STATIC_LIBRARY_SUFFIX}")
    set(system_libraries dbghelp ntdll userenv ws2_32)
  else()
    set_target_properties(Shadewright::shared PROPERTIES IMPORTED_LOCATION "${library_directory}/lib${shared_name}")
    set(system_libraries m pthread ${CMAKE_DL_LIBS})
  endif()

  set_target_properties(Shadewright::command PROPERTIES
    IMPORTED_LOCATION "${binary_directory}/shadewright${CMAKE_EXECUTABLE_SUFFIX}")
  set_target_properties(Shadewright::static PROPERTIES
    IMPORTED_LOCATION "${library_directory}/${CMAKE_STATIC_LIBRARY_PREFIX}shadewright_c${CMAKE_STATIC_LIBRARY_SUFFIX}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")
  set_target_properties(Shadewright::shared Shadewright::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_directory}")
endfunction()
