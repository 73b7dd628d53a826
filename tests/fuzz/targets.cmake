# The fuzz targets, which scripts/fuzz builds.

find_library(PHASM_CMOCKA_LIBRARY cmocka REQUIRED)
find_program(PHASM_GFORTRAN gfortran REQUIRED)
set(tests "${PROJECT_SOURCE_DIR}/tests")
set(src "${PROJECT_SOURCE_DIR}/src")

# Each allocation in an arena gets its own block, so that AddressSanitizer sees a step outside it.
target_compile_definitions(phasm_discover PRIVATE ARENA_BLOCK_BYTES=0)
# Counting the engine's loops would slow every input, and steer by nothing that a file decides.
target_compile_options(phasm_engine PRIVATE -fno-sanitize=fuzzer-no-link -O1)

add_library(fuzz_support STATIC harness.c importing.c json_edits.c specimens.c traces_invent.c
    traces_read.c ../optics/random_tree.c ../store/fixture.c ../support/sandbox.c)
phasm_configure_target(fuzz_support)
target_compile_options(fuzz_support PUBLIC -fno-sanitize=fuzzer-no-link)
target_include_directories(fuzz_support PUBLIC "${tests}")
target_link_libraries(fuzz_support PUBLIC phasm_store "${PHASM_CMOCKA_LIBRARY}")

# add_fuzz_target(<name> [SOURCES <file>...] [LINK <target>...]) builds fuzz_<name>.c.
function(add_fuzz_target name)
    cmake_parse_arguments(PARSE_ARGV 1 fuzz "" "" "SOURCES;LINK")
    add_executable(fuzz_${name} fuzz_${name}.c)
    phasm_configure_target(fuzz_${name})
    target_sources(fuzz_${name} PRIVATE ${fuzz_SOURCES})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support ${fuzz_LINK})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:-u,LLVMFuzzerInitialize)
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PHASM_BIN_DIR}")
endfunction()

# These two name their readers' files, since the whole parts would bring training with them.
phasm_add_part(fuzzed_machine "${src}/predict/machine.c" USES base)
set(profile flame folded index names perf_script profile ranking ranking_output read)
list(TRANSFORM profile REPLACE ".+" "${src}/predict/profile/\\0.c")
phasm_add_part(fuzzed_profile ${profile} "${PROJECT_BINARY_DIR}/src/predict/profile/flame_files.c"
    "${src}/report/html.c" "${src}/report/numbers.c" "${src}/report/style.c" USES discover)

add_fuzz_target(binding SOURCES json_mutator.c)
add_fuzz_target(console LINK phasm_console)
add_fuzz_target(csv LINK phasm_tables)
add_fuzz_target(description SOURCES json_mutator.c LINK phasm_analysis)
add_fuzz_target(json)
add_fuzz_target(machine SOURCES json_mutator.c LINK phasm_fuzzed_machine)
add_fuzz_target(model SOURCES model_mutator.c LINK phasm_engine)
add_fuzz_target(npy LINK phasm_tables)
add_fuzz_target(profile LINK phasm_fuzzed_profile)
add_fuzz_target(settings)
add_fuzz_target(summary SOURCES json_mutator.c)
add_fuzz_target(torch_file)
add_fuzz_target(trace LINK phasm_analysis)

# The libraries that traces are of.
file(GLOB corpus "${tests}/discover/corpus/*.c")
list(FILTER corpus EXCLUDE REGEX "driver[.]c$")
set(awkward "${tests}/discover/traced/awkward.c")
set(legacy "${tests}/discover/traced/legacy.f90")
foreach(library awkward corpus legacy)
    add_custom_command(OUTPUT ${library}.so DEPENDS ${${library}}
        COMMAND "${PHASM_GFORTRAN}" -g -w -shared -fPIC ${${library}} -o ${library}.so)
endforeach()
add_custom_target(fuzz_libraries DEPENDS awkward.so corpus.so legacy.so)
foreach(name description trace)
    add_dependencies(fuzz_${name} fuzz_libraries)
    target_link_options(fuzz_${name} PRIVATE LINKER:--wrap=binary_open,--wrap=binary_close)
endforeach()
