/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracer's options, and its place in Valgrind. */
#include "discover/tracer/tracer.h"

#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>

static const HChar *socket_path = "";
static ULong most_calls;

/* The linker puts this in the place of Valgrind's reader of debug information. The command reads
 * that itself; Valgrind's reader is slow to start, and before 3.20 aborts on clang's DWARF 5. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_own_files, Int descriptor);
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_own_files, Int descriptor) {
    (void)address, (void)allow_own_files, (void)descriptor;
    return 0;
}

static const HChar *value_of(const HChar *word, const HChar *option) {
    SizeT length = VG_(strlen)(option);
    return VG_(strncmp)(word, option, length) == 0 ? word + length : NULL;
}

static Bool take_option(const HChar *word) {
    const HChar *path = value_of(word, "--socket=");
    const HChar *calls = value_of(word, "--calls=");
    socket_path = path ? path : socket_path;
    most_calls = calls ? VG_(strtoull10)(calls, NULL) : most_calls;
    return VG_(check_clom)(cloP, word, word, path || calls);
}

static void print_usage(void) {
    VG_(printf)
    ("    --socket=PATH  where to write the trace\n"
     "    --calls=N      pause after N calls\n");
}

static void mapped(Addr address, SizeT size, Bool is_readable, Bool is_writable, Bool is_executable,
                   ULong handle) {
    (void)size, (void)is_readable, (void)is_writable, (void)handle;
    if (is_executable) {
        channel_announce(address);
    }
}

static void forked(ThreadId id) {
    (void)id;
    calls_after_fork();
    channel_open(socket_path);
}

static void start(void) {
    /* Each translation is then one run, with all of its arithmetic still in it. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_level = 1;
    calls_start(most_calls);
    heap_start();
    channel_open(socket_path);
    VG_(atfork)(NULL, NULL, forked);
}

static void finish(Int status) {
    (void)status;
    calls_finish();
}

static void introduce(void) {
    VG_(details_name)("phasm");
    VG_(details_version)(NULL);
    VG_(details_description)("the tracer behind `phasm trace`");
    VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("the maintainers of phasm");
    VG_(details_avg_translation_sizeB)(640);
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_usage);
    VG_(track_new_mem_startup)(mapped);
    VG_(track_new_mem_mmap)(mapped);
    VG_(track_die_mem_munmap)(channel_forget);
    calls_register();
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
