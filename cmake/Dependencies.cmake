# Only MPI and OpenMP are required. Everything else is used if it is there, and named if it is not.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)

find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
find_library(ISAL_LIBRARY isal)
if(ISAL_INCLUDE_DIR AND ISAL_LIBRARY)
    set(BARGE_HAS_GZIP ON)
else()
    message(STATUS "Barge: left out gzip; add libisal-dev for it")
endif()

if(BARGE_TESTS)
    find_package(GTest QUIET)
    if(NOT GTest_FOUND)
        message(STATUS "Barge: left out the tests; add libgtest-dev for them")
    endif()
endif()
