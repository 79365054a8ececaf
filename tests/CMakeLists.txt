set(mpirun ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe -q --mca odls_base_sigkill_timeout 0
    --mca pml ob1 --mca btl self,vader -np)
# The tests run more threads than there are cores, so waiting ones must not spin. With epoll, mpirun sometimes
# adds a warning of its own to the one message of an aborted job.
# LeakSanitizer can crash at exit on the thread-local storage of libraries that MPI has loaded, unless it ignores that.
set(environment OMP_WAIT_POLICY=passive EVENT_NOEPOLL=1 ASAN_OPTIONS=intercept_tls_get_addr=0
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0")

set(has_simulator OFF)
if(BARGE_HAS_CUDA AND NCCL_INCLUDE_DIR)
    set(has_simulator ON)
    add_subdirectory(simulator)
endif()

function(barge_configure_tests target)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    # C++17 cannot name the fields that it sets, and the rest are meant to be zero.
    target_compile_options(${target} PRIVATE -Wno-missing-field-initializers)
    # Tests take longer to compile than to run, and under the sanitizers -O1 doubles that.
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${BARGE_SANITIZE}>,-Og,-O1>)
    target_compile_definitions(${target} PRIVATE HAS_GZIP=$<BOOL:${BARGE_HAS_GZIP}> HAS_ZSTD=$<BOOL:${BARGE_HAS_ZSTD}>
        HAS_XZ=$<BOOL:${BARGE_HAS_XZ}> HAS_BZIP2=$<BOOL:${BARGE_HAS_BZIP2}>
        HAS_METIS=$<BOOL:${BARGE_HAS_METIS}> HAS_CUDA=$<BOOL:${BARGE_HAS_CUDA}> HAS_SIMULATOR=$<BOOL:${has_simulator}>
        SOURCE="${PROJECT_SOURCE_DIR}" IS_SANITIZED=$<BOOL:${BARGE_SANITIZE}>)
    target_link_libraries(${target} PRIVATE barge_static barge_internals GTest::gtest)
endfunction()

# Parsing these headers takes as long as compiling a file of tests, so it is done once for all.
add_library(test_support OBJECT support/files.cpp)
barge_configure(test_support)
barge_configure_tests(test_support)
target_precompile_headers(test_support PRIVATE <gtest/gtest.h> <algorithm> <cmath> <deque> <filesystem> <fstream>
    <functional> <map> <numeric> <random> <thread>)

function(barge_add_test_objects target)
    add_library(${target} OBJECT ${ARGN})
    barge_configure(${target})
    barge_configure_tests(${target})
    target_precompile_headers(${target} REUSE_FROM test_support)
endfunction()

function(barge_add_tests target)
    barge_add_program(${target} tests/${target} $<TARGET_OBJECTS:test_support> ${ARGN})
    barge_configure_tests(${target})
    target_precompile_headers(${target} REUSE_FROM test_support)
endfunction()

# These are for either processor.
barge_add_test_objects(device_tests support/main.cpp algorithms/centrality_test.cpp algorithms/pagerank_test.cpp
    algorithms/paths_test.cpp algorithms/queries_test.cpp graph/engine_test.cpp io/checkpoint_test.cpp)

barge_add_tests(library_tests $<TARGET_OBJECTS:device_tests>
    core/cancel_test.cpp core/collect_test.cpp core/exchange_test.cpp core/host_test.cpp core/mailbox_test.cpp
    core/remote_test.cpp core/sort_test.cpp core/team_test.cpp
    core/util_test.cpp
    graph/graph_test.cpp graph/layouts_test.cpp graph/metis_test.cpp graph/partition_test.cpp graph/program_test.cpp graph/vertices_test.cpp
    io/formats_test.cpp io/meant_test.cpp io/ordinary_test.cpp
    io/output_test.cpp io/read_test.cpp io/release_test.cpp io/source_test.cpp io/store_test.cpp io/table_test.cpp
    graph/engine_programs.cpp
    algorithms/algorithms_test.cpp algorithms/rankings_test.cpp apps/allocation_test.cpp)
target_sources(library_tests PRIVATE algorithms/explain_test.cpp graph/bipartite_test.cpp graph/build_test.cpp io/questions_test.cpp)
add_test(NAME library_1_rank COMMAND library_tests)
foreach(ranks 2 3 5)
    add_test(NAME library_${ranks}_ranks COMMAND ${mpirun} ${ranks} $<TARGET_FILE:library_tests>)
endforeach()

# Several NCCL ranks can share one GPU if each takes itself for a host of its own.
function(barge_run_on_gpus name target)
    add_test(NAME ${name}_1_rank COMMAND ${target} gpu)
    add_test(NAME ${name}_3_ranks_mpi COMMAND ${mpirun} 3 $<TARGET_FILE:${target}> gpu mpi)
    add_test(NAME ${name}_3_ranks_nccl COMMAND ${mpirun} 3 ${PROJECT_SOURCE_DIR}/scripts/as-own-host $<TARGET_FILE:${target}> gpu nccl)
endfunction()

if(BARGE_HAS_CUDA)
    barge_add_test_objects(gpu_only_tests gpu/gpu_test.cpp)
    set(gpu_test_objects $<TARGET_OBJECTS:test_support> $<TARGET_OBJECTS:device_tests> $<TARGET_OBJECTS:gpu_only_tests>)
    barge_add_program(gpu_tests tests/gpu_tests ${gpu_test_objects} gpu/programs.cu)
    target_link_libraries(gpu_tests PRIVATE GTest::gtest)
    barge_run_on_gpus(gpu gpu_tests)
    set_tests_properties(gpu_1_rank gpu_3_ranks_mpi gpu_3_ranks_nccl PROPERTIES SKIP_RETURN_CODE 77)
endif()
if(has_simulator)
    barge_add_test_objects(simulator_only_tests gpu/faults_test.cpp)
    target_include_directories(simulator_only_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    add_executable(simulated_tests ${gpu_test_objects} $<TARGET_OBJECTS:simulator_only_tests> $<TARGET_OBJECTS:simulated_programs>)
    barge_configure(simulated_tests)
    target_link_libraries(simulated_tests PRIVATE simulated_kernels barge_static GTest::gtest)
    barge_run_on_gpus(simulated simulated_tests)
endif()

barge_add_tests(command_tests apps/advice_test.cpp apps/cluster_test.cpp apps/command_test.cpp apps/device_test.cpp
    apps/examples_test.cpp apps/jobs_test.cpp apps/launch_test.cpp apps/output_test.cpp apps/package_test.cpp apps/recipes_test.cpp
    apps/usage_test.cpp)
target_sources(command_tests PRIVATE apps/tables_test.cpp)
list(JOIN mpirun " " mpirun_words)
target_compile_definitions(command_tests PRIVATE MPIRUN="${mpirun_words}"
    BUILD="${PROJECT_BINARY_DIR}" BIN="${PROJECT_BINARY_DIR}/bin" LIBDIR="${CMAKE_INSTALL_LIBDIR}"
    CMAKE="${CMAKE_COMMAND}" CPACK="${CMAKE_CPACK_COMMAND}")
target_link_libraries(command_tests PRIVATE GTest::gtest_main)
# These spend half of their time waiting for mpirun and for timeouts.
add_test(NAME commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/in-shards 3 $<TARGET_FILE:command_tests> --gtest_filter=-*Package*)
add_test(NAME package COMMAND command_tests --gtest_filter=*Package*)

target_sources(command_tests PRIVATE apps/queries_test.cpp)
target_sources(library_tests PRIVATE io/frame_test.cpp io/plain_rows_test.cpp)
target_sources(library_tests PRIVATE core/grid_test.cpp io/parts_test.cpp)

# These also run as if their five ranks were many, so with a tree for reductions and two hops for small messages.
set(as_many Exchange.* Reduce.* Gather.TakesUnequal* Agreement.* Mailbox.DeliversInTheSame* Mailbox.AFailing*
    Sweep.AStep* Sweep.ARank* Parts.AreOpened*)
list(JOIN as_many : as_many)
add_test(NAME as_many_ranks COMMAND ${CMAKE_COMMAND} -E env BARGE_TEST_MANY_RANKS=1
    ${mpirun} 5 $<TARGET_FILE:library_tests> --gtest_filter=${as_many})

# Other tools write the Parquet files, so these tests are in Python.
if(TARGET barge_libparquet AND BARGE_PYARROW_PYTHON)
    add_test(NAME parquet COMMAND ${CMAKE_COMMAND} -E env BIN=${PROJECT_BINARY_DIR}/bin "MPIRUN=${mpirun_words}"
        ${BARGE_PYARROW_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/parquet)
endif()

# The package test builds these outside the tree; here they only meet the warnings and the linters.
add_library(first_release OBJECT EXCLUDE_FROM_ALL package/first_release/hops.c package/first_release/influence.c)
target_link_libraries(first_release PRIVATE barge_static)
barge_add_program(consumer tests/consumer package/consumer.c)

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
# Ranks that share cores hand them to each other thousands of times a second, and any other test would hold them up.
list(FILTER tests INCLUDE REGEX "_ranks|commands")
set_tests_properties(${tests} PROPERTIES RUN_SERIAL ON)
if(has_simulator)
    # As on an H100; the others have the least that Barge supports.
    set_property(TEST simulated_1_rank APPEND PROPERTY ENVIRONMENT SIMULATOR_SHARED_BYTES=232448)
endif()
