cmake_policy(VERSION 3.19...3.25)

# cleat_add_test(NAME <name> COMMAND <program> [<argument>...]
#                [OPTIONS <option of cleat check>...] [WORKING_DIRECTORY <directory>])
#
# Like add_test(), but runs the program under `cleat check --require-calls`.
function(cleat_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;WORKING_DIRECTORY" "COMMAND;OPTIONS")
    if(DEFINED test_UNPARSED_ARGUMENTS)
        list(JOIN test_UNPARSED_ARGUMENTS " " unexpected)
        message(FATAL_ERROR "cleat_add_test: unexpected arguments: ${unexpected}")
    endif()
    foreach(keyword NAME COMMAND)
        if("${test_${keyword}}" STREQUAL "")
            message(FATAL_ERROR "cleat_add_test: ${keyword} is missing")
        endif()
    endforeach()
    if(NOT TARGET cleat::command)
        message(FATAL_ERROR "cleat_add_test: there is no cleat::command here. "
            "Call find_package(cleat COMPONENTS checker), or set CLEAT_CHECKER=ON before adding cleat's sources.")
    endif()

    # As with add_test(), the program may be an executable target, even one that is defined later.
    list(GET test_COMMAND 0 program)
    if(program MATCHES "^[A-Za-z0-9_.:+-]+$")
        set(type "$<$<TARGET_EXISTS:${program}>:$<TARGET_PROPERTY:${program},TYPE>>")
        set(is_target "$<STREQUAL:${type},EXECUTABLE>")
        string(LENGTH "${program}" length)
        string(SUBSTRING "${test_COMMAND}" ${length} -1 arguments)
        set(test_COMMAND "$<${is_target}:$<TARGET_FILE:${program}>>$<$<NOT:${is_target}>:${program}>${arguments}")
    endif()

    # Each word is quoted, since expanding a list would drop the empty ones.
    set(words "")
    set(separator --)
    foreach(word IN LISTS test_OPTIONS separator test_COMMAND)
        string(APPEND words " [====[${word}]====]")
    endforeach()
    cmake_language(EVAL CODE "
        add_test(NAME \"\${test_NAME}\" WORKING_DIRECTORY \"\${test_WORKING_DIRECTORY}\"
            COMMAND cleat::command check --require-calls ${words})")
endfunction()
