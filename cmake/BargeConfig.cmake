# Defines Barge::barge, the shared library, and Barge::barge_static.
include(CMakeFindDependencyMacro)
enable_language(C) # Barge uses MPI's C interface, also from C++
find_dependency(MPI COMPONENTS C)
find_dependency(OpenMP COMPONENTS C)
include(${CMAKE_CURRENT_LIST_DIR}/BargeTargets.cmake)
