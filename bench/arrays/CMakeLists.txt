# scripts/bench builds it when it needs it.
add_executable(cleat-array-bench EXCLUDE_FROM_ALL
    copy.cpp launch.cpp main.cpp product.cpp product_raw.cpp stencil.cpp)
set_target_properties(cleat-array-bench PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(cleat-array-bench PRIVATE cleat::cleat)
if(STARPU_FOUND)
    target_sources(cleat-array-bench PRIVATE starpu.cpp)
    set_source_files_properties(starpu.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(cleat-array-bench PRIVATE CLEAT_HAVE_STARPU)
    target_link_libraries(cleat-array-bench PRIVATE PkgConfig::STARPU)
endif()
