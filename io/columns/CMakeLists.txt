target_sources(barge_io PRIVATE batches.c chunk.c export.c parquet.c results.c types.c)

if(NOT SKBUILD) # the Python package reads Parquet through pyarrow itself
    include(${PROJECT_SOURCE_DIR}/cmake/Parquet.cmake)
endif()

# parquet.c loads this by name. It is a component of its own, so that a package can do without it and Arrow.
if(TARGET barge_libparquet)
    add_library(barge_parquet MODULE parquet_shim.cpp)
    barge_configure(barge_parquet)
    set_target_properties(barge_parquet PROPERTIES OUTPUT_NAME barge-parquet-${PROJECT_VERSION} CXX_STANDARD 20
        INSTALL_RPATH "${barge_libparquet_folder}")
    target_include_directories(barge_parquet PRIVATE
        ${PROJECT_SOURCE_DIR}/core/include ${PROJECT_SOURCE_DIR}/io/include)
    target_link_libraries(barge_parquet PRIVATE barge_libparquet)
    if(BARGE_INSTALL)
        barge_keep_run_path(barge_parquet)
        install(TARGETS barge_parquet LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT parquet)
    endif()
endif()
