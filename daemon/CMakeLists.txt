file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(recalld_daemon STATIC ${sources})
target_link_libraries(recalld_daemon PUBLIC recalld_lib PkgConfig::io spdlog::spdlog OpenSSL::SSL ZLIB::ZLIB Threads::Threads)

add_executable(recalld main.cpp)
target_link_libraries(recalld PRIVATE recalld_daemon)
set_target_properties(recalld PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
