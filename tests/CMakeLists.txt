add_executable(recalld_load bench/load.cpp)
target_link_libraries(recalld_load PRIVATE recalld_daemon)
set_target_properties(recalld_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
