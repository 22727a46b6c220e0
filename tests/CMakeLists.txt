file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC jitney_static jitney_private m)

set(JITNEY_TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH "The C tests' kernel cache")
# The leak checker can misjudge the thread-local storage of a loaded kernel, and crash at exit.
set(test_environment JITNEY_CACHE_DIR=${JITNEY_TEST_CACHE} ASAN_OPTIONS=intercept_tls_get_addr=0)

# A sanitized Debug build spends most of its tests' time in these files' loops. The fuzz targets
# learn nothing from the first group's branches.
if(JITNEY_SANITIZE MATCHES "fuzzer-no-link")
  set(unwatched base/hash.c backend/cpu/block.c backend/cpu/fiber.c backend/cpu/warp.c
                backend/cpu/worker.c)
  set(watched diagnose/logs/clean.c diagnose/logs/search.c diagnose/logs/sieve.c
              pairwise/formula/derivatives.c)
  list(TRANSFORM unwatched PREPEND ${PROJECT_SOURCE_DIR}/src/)
  list(TRANSFORM watched PREPEND ${PROJECT_SOURCE_DIR}/src/)
  set_source_files_properties(${unwatched} TARGET_DIRECTORY jitney_objects
                              PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=fuzzer-no-link")
  set_source_files_properties(${watched} TARGET_DIRECTORY jitney_objects
                              PROPERTIES COMPILE_OPTIONS -O2)
endif()

set(test_seconds 300)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_support INTERFACE EMULATED)
  set(test_seconds 3000)
endif()

function(jitney_test name)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${test_seconds}
                       ENVIRONMENT "${test_environment}")
endfunction()

add_subdirectory(backend/standin)

# Any further argument is a stand-in driver to link.
function(test_program program name)
  string(REGEX REPLACE "/test_|/" "_" name ${name})
  string(REGEX REPLACE "\\.c$" "" name ${name})
  if(ARGN AND NOT TARGET ${ARGN})
    add_test(NAME ${name} COMMAND sh -c "echo skipped: no HIP headers here; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    return()
  endif()
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support ${ARGN})
  jitney_test(${name})
endfunction()

file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
list(FILTER programs EXCLUDE REGEX "^faults/")
foreach(program IN LISTS programs)
  if(program MATCHES "^backend/gpu/(.*)")
    set(file ${CMAKE_MATCH_1})
    test_program(${program} backend/cuda/${file} standin_13000)
    test_program(${program} backend/hip/${file} standin_hip)
  elseif(program MATCHES "^backend/cuda/test_driver_([0-9]+)")
    test_program(${program} ${program} standin_${CMAKE_MATCH_1})
  elseif(program MATCHES "^backend/cuda/")
    test_program(${program} ${program} standin_13000)
  elseif(program MATCHES "^backend/hip/test_(loading|both_vendors)")
    test_program(${program} ${program} standin_hip_unloaded)
  elseif(program MATCHES "^backend/hip/")
    test_program(${program} ${program} standin_hip)
  else()
    test_program(${program} ${program})
  endif()
endforeach()

add_subdirectory(faults)
add_subdirectory(fuzz)

jitney_test(saxpy)
target_compile_definitions(pairwise_formula_text PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/formulas.md")
target_link_options(pairwise_formula_memory PRIVATE "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc")
jitney_test(pairwise)

add_executable(causes_page ${PROJECT_SOURCE_DIR}/tools/causes_page.c)
target_link_libraries(causes_page PRIVATE jitney_static jitney_private)

add_executable(launch_layouts backend/hip/launch_layouts.c)
target_link_libraries(launch_layouts PRIVATE test_support)
