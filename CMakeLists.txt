cmake_minimum_required(VERSION 3.18)
project(Barge VERSION 0.1.0 DESCRIPTION "Graph-partitioned message passing" LANGUAGES C CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" barge_is_top_level)
option(BARGE_TESTS "Build the tests, if GoogleTest is there" ${barge_is_top_level})
option(BARGE_WERROR "Treat warnings as errors" OFF)
option(BARGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(barge_is_top_level AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(core)
add_subdirectory(graph)
add_subdirectory(io)
add_subdirectory(apps)
barge_add_library()

if(BARGE_TESTS AND GTest_FOUND)
    enable_testing()
    add_subdirectory(tests)
endif()
