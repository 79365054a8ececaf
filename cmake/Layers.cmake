# The library is made of layers. Each sees only the headers of those it links, so a wrong include fails.

# How the project's own code is compiled.
function(barge_configure target)
    set_target_properties(${target} PROPERTIES
        C_STANDARD 11 C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF CUDA_STANDARD 17
        C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE BARGE_VERSION="${PROJECT_VERSION}")
    # A parent project with no build type still gets a fast Barge. Without contraction, every instruction set rounds
    # alike, and as the error bound assumes.
    set(options -ffp-contract=off -fno-trapping-math -fno-math-errno
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla $<$<BOOL:${BARGE_WERROR}>:-Werror>)
    set(cuda_options -fmad=false -Xcompiler=-ffp-contract=off,-Wall $<$<BOOL:${BARGE_WERROR}>:-Werror=all-warnings>)
    target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3> "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
    if(BARGE_FUZZ)
        list(APPEND options -fsanitize=fuzzer-no-link)
    endif()
    if(BARGE_SANITIZE)
        list(APPEND options -fsanitize=address,undefined -fno-sanitize-recover=all -g1 -O1 -UNDEBUG -DBARGE_CHECKED=1)
        target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    endif()
    if(BARGE_SANITIZE_THREADS)
        list(APPEND options -fsanitize=thread -g1 -O1 -UNDEBUG -DBARGE_CHECKED=1 -DBARGE_SANITIZE_THREADS)
        target_link_options(${target} PUBLIC -fsanitize=thread)
    endif()
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>" "$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
endfunction()

# Lets the project's own programs include the modules' headers, which are not installed. They count as system headers
# there, since the tests read their C as C++.
add_library(barge_internals INTERFACE)

# barge_add_layer(NAME [ABOVE layer...] MODULES folder...), with its installed headers in include/barge. Each module adds
# its own sources, and the layers above include its header as "folder/folder.h".
function(barge_add_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "ABOVE;MODULES")
    add_library(${name} OBJECT)
    barge_configure(${name})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-fno-semantic-interposition>)
    if(NOT BARGE_SANITIZE AND NOT BARGE_SANITIZE_THREADS)
        # Worker threads may have stacks of only 128 KiB.
        target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wframe-larger-than=49152>)
    endif()
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC MPI::MPI_C ${layer_ABOVE} PRIVATE OpenMP::OpenMP_C)
    target_include_directories(barge_internals SYSTEM INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
    set_property(GLOBAL APPEND PROPERTY barge_layers ${name})
    set_property(GLOBAL APPEND PROPERTY barge_include_folders ${CMAKE_CURRENT_SOURCE_DIR}/include)
    foreach(module ${layer_MODULES})
        add_subdirectory(${module})
    endforeach()
endfunction()

# Gives a layer the kernels of PATH.cu, or PATH_absent.c in their place.
function(barge_add_kernels layer path)
    if(BARGE_HAS_CUDA)
        target_sources(${layer} PRIVATE ${path}.cu)
    else()
        target_sources(${layer} PRIVATE ${path}_absent.c)
    endif()
endfunction()

# Lets a program or library that is installed in `folder` load the Parquet module, there and in the build folder.
function(barge_find_modules_from target folder)
    file(RELATIVE_PATH to_modules ${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_modules}")
    set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${PROJECT_BINARY_DIR}/lib)
    if(BARGE_SANITIZE)
        # The sanitizer calls dlopen in the program's place, and so sees only the older kind of run path.
        target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
    endif()
    if(TARGET barge_libparquet)
        add_dependencies(${target} barge_parquet)
    endif()
endfunction()

# For what gets installed. CMake would end its run path in the build folder with an empty entry, as room for the later
# one, and the loader would then take libraries from the user's current folder. So one run path serves in both places.
function(barge_keep_run_path target)
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# Joins the layers into the shared library `barge` and its static twin.
function(barge_add_libraries)
    get_property(layers GLOBAL PROPERTY barge_layers)
    get_property(include_folders GLOBAL PROPERTY barge_include_folders)
    list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
    add_library(barge SHARED ${layers})
    add_library(barge_static STATIC ${layers})
    foreach(library barge barge_static)
        add_library(Barge::${library} ALIAS ${library})
        barge_configure(${library})
        set_target_properties(${library} PROPERTIES OUTPUT_NAME barge)
        target_include_directories(${library} PUBLIC "$<BUILD_INTERFACE:${include_folders}>")
        # The C++ library is named for the sake of projects that have only C enabled.
        target_link_libraries(${library} PUBLIC MPI::MPI_C PRIVATE OpenMP::OpenMP_C stdc++ m ${CMAKE_DL_LIBS})
        target_link_libraries(${library} PRIVATE ${barge_optional_libraries})
    endforeach()
    barge_find_modules_from(barge ${CMAKE_INSTALL_FULL_LIBDIR})
    barge_keep_run_path(barge)
    set_target_properties(barge PROPERTIES VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# barge_add_program(TARGET PATH file...) builds a program at PATH in the build folder.
function(barge_add_program target path)
    get_filename_component(folder ${path} DIRECTORY)
    get_filename_component(name ${path} NAME)
    add_executable(${target} ${ARGN})
    barge_configure(${target})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    target_link_libraries(${target} PRIVATE barge_static barge_internals m)
    barge_find_modules_from(${target} ${CMAKE_INSTALL_FULL_BINDIR})
endfunction()
