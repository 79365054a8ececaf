# A user's project, which the package test copies out of the tree. LANGUAGE is C or CXX; Barge comes from GIT_URL if
# that is set, and otherwise from an installed package.
cmake_minimum_required(VERSION 3.18)
project(Consumer ${LANGUAGE})

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(Barge GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
    FetchContent_MakeAvailable(Barge)
else()
    find_package(Barge 0.1 REQUIRED) # a later release serves a project that was written for an earlier one
endif()

set_source_files_properties(consumer.c hops.c PROPERTIES LANGUAGE ${LANGUAGE})
add_compile_options(-Wall -Wextra -Werror)
add_executable(shared_consumer consumer.c)
target_link_libraries(shared_consumer Barge::barge)
add_executable(static_consumer consumer.c)
target_link_libraries(static_consumer Barge::barge_static)
add_executable(hops hops.c)
target_link_libraries(hops Barge::barge)
