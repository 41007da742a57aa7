# Compiles shaders with hlslc as part of a CMake build (3.21 or later).
#
#   hlslc_compile(<output> SOURCE <file> PROFILE <profile> [ENTRY <name>] [SPIRV]
#                 [DEFINES <NAME[=BODY]>...] [INCLUDE_DIRECTORIES <directory>...] [FLAGS <flag>...])
#
# adds a command that generates <output>, relative to the current binary directory. It runs again when the source, an
# included file or the compiler changes. A target must depend on <output> for it to be built.
#
# The compiler is HLSLC_EXECUTABLE, which defaults to the hlslc on PATH.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21)
find_program(HLSLC_EXECUTABLE hlslc REQUIRED DOC "The hlslc shader compiler")

function(hlslc_compile output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SPIRV" "SOURCE;PROFILE;ENTRY" "DEFINES;INCLUDE_DIRECTORIES;FLAGS")
  if(NOT arg_SOURCE OR NOT arg_PROFILE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hlslc_compile(${output}) needs SOURCE and PROFILE, and does not know '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  # A depfile's relative paths would be resolved against the build directory, so every path is made absolute.
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_SOURCE NORMALIZE)

  set(flags -T ${arg_PROFILE})
  if(arg_ENTRY)
    list(APPEND flags -E ${arg_ENTRY})
  endif()
  if(arg_SPIRV)
    list(APPEND flags -spirv)
  endif()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND flags -D "${define}")
  endforeach()
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND flags -I "${folder}")
  endforeach()

  cmake_path(GET output FILENAME name)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${HLSLC_EXECUTABLE}" ${flags} ${arg_FLAGS} "${arg_SOURCE}" -Fo "${output}" -MF "${output}.d"
    DEPENDS "${arg_SOURCE}" "${HLSLC_EXECUTABLE}"
    DEPFILE "${output}.d"
    COMMENT "Compiling shader ${name}"
    VERBATIM)
endfunction()
