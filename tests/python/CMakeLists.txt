# scripts/test names the Python that has pytest and the libraries whose data the tests use.
if(TARGET python_package AND BARGE_PYARROW_PYTHON)
    add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${BARGE_PYARROW_PYTHON} ${PROJECT_BINARY_DIR})
    set_tests_properties(python PROPERTIES TIMEOUT 300)
endif()
