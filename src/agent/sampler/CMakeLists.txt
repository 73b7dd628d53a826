# The sampler of `phasm profile` is preloaded as the agent is, but is a library of its own: it stands
# in for pthread_create, which a program under `phasm run` is spared, and it needs only libc.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
set(CMAKE_REQUIRED_QUIET ON)
check_symbol_exists(_dl_find_object dlfcn.h PHASM_HAS_DL_FIND_OBJECT)
if(NOT PHASM_HAS_DL_FIND_OBJECT OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8
    OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    message(STATUS "phasm profile will need perf: its own sampler is for x86-64 with glibc 2.35")
    return()
endif()

phasm_add_plugin(sampler expression.c frame_rules.c sampler.c tally.c unwind.c
    EXPORTS pthread_create thrd_create)
# It is loaded into programs that have no sanitizer, and the loader's resolver must not run in its
# signal handler.
target_compile_options(phasm_sampler PRIVATE -O2 -fno-sanitize=all)
target_link_options(phasm_sampler PRIVATE -fno-sanitize=all
    LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,now)
