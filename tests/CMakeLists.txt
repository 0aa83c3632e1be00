add_compile_definitions(RECALLD_SOURCE="${PROJECT_SOURCE_DIR}")

add_executable(recalld_load bench/load.cpp)
target_link_libraries(recalld_load PRIVATE recalld_daemon)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(recalld_tests ${sources})
target_link_libraries(recalld_tests PRIVATE recalld_daemon)
foreach(suite events join rounds simulation findings windows clock scores drop_test overload estimates state)
  add_test(NAME ${suite} COMMAND recalld_tests --test-suite=${suite})
endforeach()
set_target_properties(recalld_load recalld_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(recalld_faults MODULE e2e/faults.cpp)
target_compile_options(recalld_faults PRIVATE -fno-sanitize=all -fno-builtin)
target_link_options(recalld_faults PRIVATE -fno-sanitize=all)
set_target_properties(recalld_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Without Clang they are only listed, for clang-tidy.
foreach(name events config state)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE recalld_daemon -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

# GCC 12 warns falsely about appending to an emptied string, when it optimizes at link time.
target_link_options(recalld_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
