# Finds Apache Arrow's libparquet, as the target barge_libparquet: installed with its CMake package, or in the pyarrow
# wheel of BARGE_PYARROW_PYTHON or else of the python3 on the path.
set(BARGE_PYARROW_PYTHON "" CACHE FILEPATH "A Python whose pyarrow supplies libparquet")

function(barge_find_installed_parquet)
    find_package(Parquet CONFIG QUIET)
    if(NOT TARGET Parquet::parquet_shared OR Parquet_VERSION VERSION_LESS 21)
        return()
    endif()
    add_library(barge_libparquet INTERFACE)
    get_target_property(library Parquet::parquet_shared LOCATION)
    get_target_property(arrow Arrow::arrow_shared LOCATION)
    get_target_property(headers Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
    get_filename_component(folder ${library} DIRECTORY)
    target_include_directories(barge_libparquet SYSTEM INTERFACE ${headers})
    target_link_libraries(barge_libparquet INTERFACE ${library} ${arrow})
    set(barge_libparquet_folder ${folder} PARENT_SCOPE)
endfunction()

function(barge_find_parquet_in_wheel python)
    # Importing pyarrow would also import NumPy, which another script may be installing just now.
    execute_process(COMMAND ${python} -c "from importlib import metadata, util
assert int(metadata.version('pyarrow').split('.')[0]) >= 21
print(*util.find_spec('pyarrow').submodule_search_locations)"
        OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(NOT folder)
        return()
    endif()
    # The names hold Arrow's version, so an upgrade of the wheel makes the next build configure again.
    file(GLOB libraries CONFIGURE_DEPENDS ${folder}/libparquet.so.*[0-9][0-9] ${folder}/libarrow.so.*[0-9][0-9])
    if(NOT libraries)
        return()
    endif()
    add_library(barge_libparquet INTERFACE)
    target_include_directories(barge_libparquet SYSTEM INTERFACE ${folder}/include)
    target_link_libraries(barge_libparquet INTERFACE ${libraries})
    set(barge_libparquet_folder ${folder} PARENT_SCOPE)
endfunction()

if(BARGE_PYARROW_PYTHON)
    barge_find_parquet_in_wheel(${BARGE_PYARROW_PYTHON})
endif()
if(NOT TARGET barge_libparquet)
    barge_find_installed_parquet()
endif()
if(NOT TARGET barge_libparquet)
    barge_find_parquet_in_wheel(python3)
endif()
if(NOT TARGET barge_libparquet)
    message(STATUS "Barge: left out Parquet; add pyarrow or libparquet, 21 or later, for it")
    file(REMOVE ${PROJECT_BINARY_DIR}/lib/libbarge-parquet-${PROJECT_VERSION}.so) # of an Arrow that has gone
endif()
