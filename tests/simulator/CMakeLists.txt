# A program that lists simulated_kernels first gets these in place of CUDA, NCCL and the library's own kernels.
function(barge_use_cuda_headers target)
    barge_configure(${target})
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} $<TARGET_PROPERTY:barge,INTERFACE_INCLUDE_DIRECTORIES>)
    target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE MPI::MPI_C barge_internals)
endfunction()

add_library(simulated_cuda SHARED runtime.cpp)
add_library(simulated_nccl SHARED nccl.cpp)
add_library(simulated_kernels OBJECT graph_kernels.cpp harmonic_kernels.cpp katz_kernels.cpp vector_kernels.cpp pagerank_kernels.cpp
    queries_kernels.cpp search_kernels.cpp)
add_library(simulated_programs OBJECT test_kernels.cpp)
foreach(target simulated_cuda simulated_nccl simulated_kernels simulated_programs)
    barge_use_cuda_headers(${target})
    target_compile_options(${target} PRIVATE -O1 -fno-strict-aliasing -Wno-missing-field-initializers)
endforeach()
set_target_properties(simulated_cuda simulated_nccl PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(simulated_nccl PROPERTIES OUTPUT_NAME nccl SOVERSION 2)
target_link_libraries(simulated_nccl PRIVATE simulated_cuda)

# Barge's dlopen then finds this NCCL loaded already, whatever LD_LIBRARY_PATH holds.
target_link_libraries(simulated_kernels INTERFACE -Wl,--no-as-needed,--disable-new-dtags simulated_nccl simulated_cuda)

add_executable(simulated_pagerank ${PROJECT_SOURCE_DIR}/apps/pagerank/main.c)
barge_configure(simulated_pagerank)
set_target_properties(simulated_pagerank PROPERTIES OUTPUT_NAME pagerank)
target_link_libraries(simulated_pagerank PRIVATE simulated_kernels barge_pagerank_cli)

add_executable(simulated_barge $<TARGET_OBJECTS:barge_command_objects>)
barge_configure(simulated_barge)
set_target_properties(simulated_barge PROPERTIES OUTPUT_NAME barge)
target_link_libraries(simulated_barge PRIVATE simulated_kernels barge_pagerank_cli)
