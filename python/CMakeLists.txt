# The extension is linked twice from the same objects. `_serial` has stand-ins for MPI's functions, so that it loads on a
# machine without MPI. `_parallel` needs libmpi, and is loaded only for a `comm`. Both use Python's stable ABI.
if(SKBUILD)
    find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
else()
    find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_FOUND)
    message(STATUS "Barge: left out the Python package; add python3-dev, 3.11 or later, for it")
    return()
endif()

add_library(python_objects OBJECT
    native/algorithms.c native/centrality.c native/context.c native/frames.c native/graph.c native/messages.c native/module.c
    native/parquet.c native/tables.c)
barge_configure(python_objects)
set_target_properties(python_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(python_objects PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(python_objects SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(python_objects PRIVATE barge_static barge_internals)

# With links to the sources beside the modules, PYTHONPATH=BUILD/python runs the package without installing it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/barge)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} barge/*.py)
foreach(source ${sources} barge_networkx)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()

add_custom_target(python_package)
function(barge_add_extension name)
    add_library(python${name} MODULE $<TARGET_OBJECTS:python_objects> ${ARGN})
    barge_configure(python${name})
    set_target_properties(python${name} PROPERTIES
        OUTPUT_NAME ${name} PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
    target_link_libraries(python${name} PRIVATE barge_static)
    target_link_options(python${name} PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
    add_dependencies(python_package python${name})
    if(NOT SKBUILD) # a wheel is for other machines, and gets no run path
        barge_keep_run_path(python${name})
    endif()
    install(TARGETS python${name} LIBRARY DESTINATION barge COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

barge_add_extension(_serial native/mpi_absent.c)
if(MPI_C_FOUND)
    barge_add_extension(_parallel)
endif()
