# Installs the libraries and headers, with a CMake package and a pkg-config file, and describes the .deb.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Barge)

get_property(include_folders GLOBAL PROPERTY barge_include_folders)
list(TRANSFORM include_folders APPEND /barge)
install(DIRECTORY ${include_folders} TYPE INCLUDE)
install(TARGETS barge barge_static EXPORT BargeTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT BargeTargets NAMESPACE Barge:: DESTINATION ${package_folder})
install(DIRECTORY docs/ apps/examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE PATTERN Doxyfile EXCLUDE)

write_basic_package_version_file(BargeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/BargeConfig.cmake ${PROJECT_BINARY_DIR}/BargeConfigVersion.cmake DESTINATION ${package_folder})

# The file finds its prefix from where it lies, so that it is right for any --prefix. It names the very MPI that Barge
# was built with, since no other would work.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_include ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE pc_cflags)
list(JOIN pc_cflags " " pc_cflags)
list(JOIN MPI_C_LIBRARIES " " pc_libs)
list(JOIN barge_optional_libraries " " pc_private)
configure_file(cmake/barge.pc.in barge.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/barge.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(barge_is_top_level)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_NAME barge)
    set(CPACK_PACKAGE_CONTACT "Barge maintainers")
    set(CPACK_PACKAGE_DESCRIPTION "The pagerank and barge commands, and the library with its headers.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION science)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, libopenmpi-dev, libisal-dev, libzstd-dev, liblzma-dev, libbz2-dev, libmetis-dev")
    # Arrow is in no Debian package, so the Parquet module's component stays out.
    set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /)
    include(CPack)
endif()
