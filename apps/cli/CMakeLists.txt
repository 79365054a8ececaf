add_library(barge_cli STATIC command.c completion.c help.c hints.c job.c launch.c manual.c option_table.c options.c
    progress.c report.c signals.c summary.c table.c words.c)
barge_configure(barge_cli)
target_include_directories(barge_cli PUBLIC ..)
target_link_libraries(barge_cli PUBLIC barge_static barge_internals m)

function(barge_add_command name)
    barge_add_program(${name}_command bin/${name} ${ARGN})
    target_link_libraries(${name}_command PRIVATE barge_cli)
    if(BARGE_INSTALL)
        # The program writes its own manual and completion, from the table of options.
        set(share ${PROJECT_BINARY_DIR}/share)
        file(MAKE_DIRECTORY ${share})
        add_custom_command(TARGET ${name}_command POST_BUILD
            COMMAND ${name}_command --manual > ${share}/${name}.1
            COMMAND ${name}_command --completion > ${share}/${name})
        barge_keep_run_path(${name}_command)
        set_property(TARGET ${name}_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib") # as in the build folder
        install(TARGETS ${name}_command)
        install(FILES ${share}/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
        install(FILES ${share}/${name} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    endif()
endfunction()
