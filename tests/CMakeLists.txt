set(mpirun ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe -q --mca odls_base_sigkill_timeout 0
    --mca pml ob1 --mca btl self,vader -np)
# The tests run more threads than there are cores, so waiting ones must not spin.
set(environment OMP_WAIT_POLICY=passive
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0")

function(barge_add_tests target)
    barge_add_program(${target} tests/${target} ${ARGN})
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    # C++17 cannot name the fields that it sets, and the rest are meant to be zero.
    target_compile_options(${target} PRIVATE -O1 -Wno-missing-field-initializers)
    target_compile_definitions(${target} PRIVATE HAS_GZIP=$<BOOL:${BARGE_HAS_GZIP}> HAS_ARCHIVE=$<BOOL:${LibArchive_FOUND}>
        HAS_METIS=$<BOOL:${BARGE_HAS_METIS}> SOURCE="${PROJECT_SOURCE_DIR}" IS_SANITIZED=$<BOOL:${BARGE_SANITIZE}>)
    target_link_libraries(${target} PRIVATE GTest::gtest)
endfunction()

barge_add_tests(library_tests support/main.cpp support/files.cpp
    core/collect_test.cpp core/exchange_test.cpp core/mailbox_test.cpp core/remote_test.cpp core/sort_test.cpp
    graph/graph_test.cpp graph/partition_test.cpp graph/program_test.cpp graph/vertices_test.cpp
    io/checkpoint_test.cpp io/formats_test.cpp io/output_test.cpp io/read_test.cpp io/store_test.cpp
    apps/algorithms_test.cpp apps/allocation_test.cpp apps/pagerank_test.cpp)
add_test(NAME library_1_rank COMMAND library_tests)
foreach(ranks 2 3 5)
    add_test(NAME library_${ranks}_ranks COMMAND ${mpirun} ${ranks} $<TARGET_FILE:library_tests>)
endforeach()

barge_add_tests(command_tests support/files.cpp apps/cluster_test.cpp apps/command_test.cpp apps/examples_test.cpp
    apps/package_test.cpp apps/recipes_test.cpp)
list(JOIN mpirun " " mpirun_words)
target_compile_definitions(command_tests PRIVATE MPIRUN="${mpirun_words}"
    BUILD="${PROJECT_BINARY_DIR}" BIN="${PROJECT_BINARY_DIR}/bin" LIBDIR="${CMAKE_INSTALL_LIBDIR}"
    CMAKE="${CMAKE_COMMAND}" CPACK="${CMAKE_CPACK_COMMAND}")
target_link_libraries(command_tests PRIVATE GTest::gtest_main)
add_test(NAME commands COMMAND command_tests --gtest_filter=-*Package*)
add_test(NAME package COMMAND command_tests --gtest_filter=*Package*)

# The package test builds this outside the tree; here it only meets the warnings and the linters.
barge_add_program(consumer tests/consumer package/consumer.c)

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
