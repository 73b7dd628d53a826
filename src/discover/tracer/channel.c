/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the trace to the command, and learns from it which addresses to watch. If the command
 * goes away, the program runs on. */
#include "discover/tracer/tracer.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

/* Valgrind's own: moves a descriptor to where the program cannot close it. */
extern Int VG_(safe_fd)(Int descriptor);

static Int connection = -1;
static UChar pending[1 << 16];
static SizeT pending_size;
static XArray *watches;
static XArray *announced; /* the addresses of mappings, in order */

/* Valgrind gives its tools no sockets. */
static Word socket_call(Word number, Word descriptor, UWord data, UWord size, Word flags) {
    register Word fourth __asm__("r10") = flags;
    register Word fifth __asm__("r8") = 0;
    register Word sixth __asm__("r9") = 0;
    Word result = 0;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(descriptor), "S"(data), "d"(size), "r"(fourth), "r"(fifth),
                       "r"(sixth)
                     : "rcx", "r11", "memory");
    return result;
}

static void hang_up(void) {
    if (connection >= 0) {
        VG_(close)(connection);
    }
    connection = -1;
}

static Bool transfer(Word number, void *data, SizeT size, Word flags) {
    for (SizeT done = 0; connection >= 0 && done < size;) {
        Word count = socket_call(number, connection, (UWord)data + done, size - done, flags);
        if (count > 0) {
            done += (SizeT)count;
        } else if (count != -VKI_EINTR) {
            hang_up();
        }
    }
    return connection >= 0;
}

void channel_flush(void) {
    transfer(__NR_sendto, pending, pending_size, VKI_MSG_NOSIGNAL);
    pending_size = 0;
}

void channel_write(const void *data, SizeT size) {
    for (const UChar *next = data; size > 0;) {
        SizeT part = VG_MIN(size, sizeof pending - pending_size);
        VG_(memcpy)(pending + pending_size, next, part);
        pending_size += part;
        next += part;
        size -= part;
        if (pending_size == sizeof pending) {
            channel_flush();
        }
    }
}

void channel_write_list(XArray *list, SizeT item_size) {
    if (VG_(sizeXA)(list) > 0) {
        channel_write(VG_(indexXA)(list, 0), (SizeT)VG_(sizeXA)(list) * item_size);
    }
}

void channel_begin(enum trace_record_kind kind, SizeT size) {
    channel_write(&(struct trace_header){kind, (UInt)size}, sizeof(struct trace_header));
}

static void await_answer(void) {
    channel_flush();
    struct trace_watch watch = {0};
    while (transfer(__NR_recvfrom, &watch, sizeof watch, 0) && watch.kind != WATCH_END) {
        VG_(addToXA)(watches, &watch);
    }
}

void channel_pause(void) {
    channel_begin(TRACE_PAUSE, 0);
    await_answer();
}

void channel_announce(Addr address) {
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const HChar *path = segment && segment->hasX ? VG_(am_get_filename)(segment) : NULL;
    /* Valgrind lends the program a page of this very file. */
    if (!path || segment->fnIdx == VG_(am_find_nsegment)((Addr)channel_announce)->fnIdx) {
        return;
    }
    struct trace_mapping mapping = {segment->start, segment->end + 1 - segment->start,
                                    (ULong)segment->offset};
    channel_forget(mapping.address, mapping.size);
    VG_(addToXA)(announced, &segment->start);
    SizeT length = VG_(strlen)(path);
    SizeT padding = TRACE_WORD - length % TRACE_WORD;
    channel_begin(TRACE_MAPPING, sizeof mapping + length + padding);
    channel_write(&mapping, sizeof mapping);
    channel_write(path, length);
    channel_write(&(ULong){0}, padding);
    await_answer();
}

/* Each item starts with an address. */
static void remove_within(XArray *list, Addr address, SizeT size) {
    for (Word i = VG_(sizeXA)(list); i-- > 0;) {
        if (*(Addr *)VG_(indexXA)(list, i) - address < size) {
            VG_(removeIndexXA)(list, i);
        }
    }
}

void channel_forget(Addr address, SizeT size) {
    remove_within(watches, address, size);
    remove_within(announced, address, size);
}

const struct trace_watch *channel_watch_at(Addr address) {
    for (Word i = 0; i < VG_(sizeXA)(watches); i++) {
        const struct trace_watch *watch = VG_(indexXA)(watches, i);
        if (watch->address == address) {
            return watch;
        }
    }
    return NULL;
}

void channel_open(const HChar *path) {
    hang_up();
    pending_size = 0;
    struct vki_sockaddr_un address = {.sun_family = VKI_AF_UNIX};
    VG_(strncpy)(address.sun_path, path, sizeof address.sun_path - 1);
    Word descriptor = socket_call(__NR_socket, VKI_AF_UNIX, VKI_SOCK_STREAM, 0, 0);
    connection = descriptor < 0 ? -1 : VG_(safe_fd)((Int)descriptor);
    if (socket_call(__NR_connect, connection, (UWord)&address, sizeof address, 0) != 0) {
        hang_up();
    }
    struct trace_hello hello = {.version = TRACE_VERSION};
    VG_(memcpy)(hello.magic, TRACE_MAGIC, sizeof hello.magic);
    channel_begin(TRACE_HELLO, sizeof hello);
    channel_write(&hello, sizeof hello);

    XArray *inherited = announced;
    announced = NEW_LIST(Addr);
    watches = watches ? watches : NEW_LIST(struct trace_watch);
    for (Word i = 0; inherited && i < VG_(sizeXA)(inherited); i++) {
        channel_announce(*(Addr *)VG_(indexXA)(inherited, i));
    }
    if (inherited) {
        VG_(deleteXA)(inherited);
    }
}
