# Only a kernel's own file is compiled for its instruction set; engine.c asks the CPU before use.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PHASM_X86_64)
check_symbol_exists(__aarch64__ "" PHASM_AARCH64)

set(kernels kernel_portable.c)
if(PHASM_X86_64)
    list(APPEND kernels kernel_avx2.c kernel_avx512.c)
    set_source_files_properties(kernel_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
    set_source_files_properties(kernel_avx512.c PROPERTIES
        COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq")
elseif(PHASM_AARCH64)
    list(APPEND kernels kernel_neon.c)
    # gcc would load a step's weights all at once, and push sums out of the registers to do so.
    set_source_files_properties(kernel_neon.c PROPERTIES
        COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()

phasm_add_part(engine block.c compact.c engine.c packing.c shorts.c ${kernels} USES base)
# The kernels say where to fuse, so that every compiler gives the same bits. Unoptimised they would
# be slower than the functions they replace, so they are optimised in a host's debug build too.
target_compile_options(phasm_engine PRIVATE -ffp-contract=off -O2)
if(PHASM_SANITIZE)
    target_compile_definitions(phasm_engine PRIVATE SIMD_PLAIN)
endif()
