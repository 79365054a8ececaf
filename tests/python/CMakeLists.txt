# scripts/test names the Python that has pytest and the libraries whose data the tests use.
if(TARGET python_package AND BARGE_PYARROW_PYTHON)
    add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${BARGE_PYARROW_PYTHON} ${PROJECT_BINARY_DIR})
    set_tests_properties(python PROPERTIES TIMEOUT 300)
endif()

# The extension on the GPU simulator, which on_simulated_gpu.py loads in place of the package's own.
if(TARGET python_package AND TARGET simulated_kernels)
    set_target_properties(simulated_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
    add_library(python_simulated MODULE $<TARGET_OBJECTS:python_objects>)
    barge_configure(python_simulated)
    set_target_properties(python_simulated PROPERTIES
        OUTPUT_NAME simulated PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(python_simulated PRIVATE simulated_kernels barge_static)
    target_link_options(python_simulated PRIVATE LINKER:--exclude-libs,ALL)
    if(TEST python)
        set_property(TEST python APPEND PROPERTY ENVIRONMENT SIMULATED_EXTENSION=$<TARGET_FILE:python_simulated>)
    endif()
endif()
