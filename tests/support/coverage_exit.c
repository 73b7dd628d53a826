/* Explore mode's processes leave without running exit handlers, and would take their counts of
 * lines with them. scripts/coverage links this in with --wrap, to write the counts first. */
#include <stdarg.h>
#include <sys/syscall.h>

void write_counts(void) __asm__("__gcov_dump");
void real_exit(int status) __asm__("__real__exit");
void wrapped_exit(int status) __asm__("__wrap__exit");
long real_syscall(long number, ...) __asm__("__real_syscall");
long wrapped_syscall(long number, ...) __asm__("__wrap_syscall");

void wrapped_exit(int status) {
    write_counts();
    real_exit(status);
}

long wrapped_syscall(long number, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++) {
        words[i] = va_arg(arguments, long);
    }
    va_end(arguments);
    if (number == SYS_exit_group) {
        write_counts();
    }
    return real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
