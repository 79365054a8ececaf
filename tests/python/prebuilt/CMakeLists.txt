# Stands in for the project when the tests pip-install the package, so that the library is not compiled a second time.
cmake_minimum_required(VERSION 3.18)
project(Prebuilt LANGUAGES NONE)
add_custom_target(python_package)
file(GLOB modules ${BUILD}/python/barge/*.so)
install(FILES ${modules} DESTINATION barge COMPONENT python)
