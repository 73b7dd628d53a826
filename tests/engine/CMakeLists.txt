find_path(PHASM_SIMDE_INCLUDE_DIR simde/x86/avx512.h)
find_program(PHASM_AARCH64_COMPILER aarch64-linux-gnu-gcc)
find_program(PHASM_QEMU_AARCH64 qemu-aarch64)
find_program(PHASM_QEMU_X86_64 qemu-x86_64)
if(NOT (PHASM_SIMDE_INCLUDE_DIR AND PHASM_AARCH64_COMPILER AND PHASM_QEMU_AARCH64 AND
        PHASM_QEMU_X86_64))
    message(FATAL_ERROR "The tests run every kernel on any CPU: install libsimde-dev, qemu-user, "
        "gcc-aarch64-linux-gnu and libc6-dev-arm64-cross, or run scripts/setup")
endif()
set(source "${PROJECT_SOURCE_DIR}/src")

# The x86 kernels over SIMDe.
add_library(engine_emulated OBJECT
    "${source}/engine/kernel_avx512.c" "${source}/engine/kernel_avx2.c")
target_include_directories(engine_emulated SYSTEM PRIVATE emulated "${PHASM_SIMDE_INCLUDE_DIR}")
target_compile_definitions(engine_emulated PRIVATE
    SIMD_PLAIN kernel_avx512=emulated_avx512 kernel_avx2=emulated_avx2
    kernel_avx512_paired=emulated_avx512_paired)
target_compile_options(engine_emulated PRIVATE -O2 -Wno-psabi)
target_link_libraries(engine_emulated PRIVATE phasm_internal)
# Tools that read the compile commands should see these files as the library builds them.
set_target_properties(engine_emulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(arm_runner "${CMAKE_CURRENT_BINARY_DIR}/runner_aarch64")
set(arm_sources base/error.c base/network.c engine/block.c engine/compact.c engine/engine.c
    engine/packing.c engine/shorts.c engine/kernel_neon.c engine/kernel_portable.c)
list(TRANSFORM arm_sources PREPEND "${source}/")
file(GLOB arm_headers *.h "${source}/base/*.h" "${source}/engine/*.h")
add_custom_command(OUTPUT "${arm_runner}"
    COMMAND "${PHASM_AARCH64_COMPILER}" -std=c11 -O2 -fno-schedule-insns -static -D_GNU_SOURCE
        ${PHASM_WARNINGS} ${PHASM_C_WARNINGS} -W$<$<NOT:$<BOOL:${PHASM_WERROR}>>:no->error
        "-I${source}" "-I${PROJECT_SOURCE_DIR}/include" runner.c fenced.c ${arm_sources} -lm
        -o "${arm_runner}"
    DEPENDS runner.c fenced.c ${arm_sources} ${arm_headers}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building the engine for AArch64" VERBATIM)
add_custom_target(engine_runner_aarch64 DEPENDS "${arm_runner}")

add_library(engine_test_tools STATIC fenced.c networks.c remote.c)
add_library(engine_test_kernels STATIC kernels.c $<TARGET_OBJECTS:engine_emulated>)
phasm_configure_target(engine_test_tools)
phasm_configure_target(engine_test_kernels)
target_include_directories(engine_test_tools PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(engine_test_tools PUBLIC phasm_engine "${PHASM_CMOCKA_LIBRARY}")
target_link_libraries(engine_test_kernels PUBLIC engine_test_tools)
target_compile_definitions(engine_test_kernels PRIVATE
    QEMU_AARCH64="${PHASM_QEMU_AARCH64}" RUNNER_AARCH64="${arm_runner}")
add_dependencies(engine_test_kernels engine_runner_aarch64)

phasm_add_test(blocks LINK engine_test_kernels)
phasm_add_test(compact LINK engine_test_tools)
phasm_add_test(interface LINK engine_test_tools LABELS threads)
phasm_add_test(kernels LINK engine_test_kernels)
phasm_add_test(score LINK engine_test_kernels)
phasm_add_test(shorts LINK engine_test_tools)
if(PHASM_WITH_TORCH)
    phasm_add_test(torch LINK engine_test_kernels phasm_backend LABELS torch)
    add_dependencies(test_engine_torch phasm_torch)
endif()

# This runs the library as built, and QEMU cannot host a sanitizer's shadow memory.
if(PHASM_X86_64 AND NOT PHASM_SANITIZE)
    add_executable(engine_runner runner.c)
    phasm_configure_target(engine_runner)
    target_link_libraries(engine_runner PRIVATE engine_test_tools)
    phasm_add_test(dispatch LINK engine_test_tools)
    target_compile_definitions(test_engine_dispatch PRIVATE
        QEMU_X86_64="${PHASM_QEMU_X86_64}" RUNNER_X86_64="$<TARGET_FILE:engine_runner>")
    add_dependencies(test_engine_dispatch engine_runner)
endif()
