#!/usr/bin/env bash
# misuse.sh BUILD: a wrong use of the CMake package stops the configuration, and names the cause.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
cmake --install "$1" --prefix installed >/dev/null

configure() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(user NONE)' "$@" >CMakeLists.txt
    cmake -B build --fresh -Dcleat_DIR="$package"
}
package=$(dirname "$(find "$work/installed" -name cleat-config.cmake)")
checker='find_package(cleat REQUIRED COMPONENTS checker)'

expect 0 "Generating done" configure "$checker" 'cleat_add_test(NAME a COMMAND python3 a.py)'
expect 1 "NAME is missing" configure "$checker" 'cleat_add_test(COMMAND program)'
expect 1 "COMMAND is missing" configure "$checker" 'cleat_add_test(NAME a COMMAND)'
expect 1 "unexpected arguments: a program" configure "$checker" 'cleat_add_test(a program)'
expect 1 "no component 'command'. This installation has: checker, library" \
    configure 'find_package(cleat REQUIRED COMPONENTS command)'
expect 1 "set CLEAT_CHECKER=ON" \
    configure "include(\"$package/cleat-add-test.cmake\")" 'cleat_add_test(NAME a COMMAND program)'
expect 1 'requested version "99"' configure 'find_package(cleat 99 REQUIRED)'
