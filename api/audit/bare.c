#include "api/audit/bare.h"

#include <fcntl.h>
#include <unistd.h>

long system_call(long number, intptr_t first, intptr_t second, intptr_t third, intptr_t fourth)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third, x3 __asm__("x3") = fourth;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
    return syscall(number, first, second, third, fourth);
#endif
}

void text_cut(struct text *text, size_t length)
{
    text->length = length;
    text->chars[length] = '\0';
}

void text_append(struct text *text, const char *more)
{
    while (*more && text->length < sizeof text->chars - 1) text->chars[text->length++] = *more++;
    text_cut(text, text->length);
}

void text_append_number(struct text *text, size_t number)
{
    if (number >= 10) text_append_number(text, number / 10);
    text_append(text, (char[]){(char)('0' + number % 10), '\0'});
}

bool find_real_path(const char *path, struct text *real)
{
    static struct text link;
    long file = system_call(SYS_openat, AT_FDCWD, (intptr_t)path, O_PATH | O_CLOEXEC, 0), length = 0;
    if (file >= 0) {
        text_cut(&link, 0);
        text_append(&link, "/proc/self/fd/");
        text_append_number(&link, file);
        length = system_call(SYS_readlinkat, AT_FDCWD, (intptr_t)link.chars, (intptr_t)real->chars, PATH_MAX - 1);
        system_call(SYS_close, file, 0, 0, 0);
    }
    text_cut(real, WF_MAX(length, 0));
    return length > 0;
}

const char *after(const char *text, const char *start)
{
    while (*start)
        if (*text++ != *start++) return NULL;
    return text;
}

const char *after_last(const char *text, const char *part)
{
    const char *found = NULL;
    for (; text && *text; text++) {
        const char *rest = after(text, part);
        if (rest) found = rest;
    }
    return found;
}

const char *find_variable(char *const *environment, const char *start)
{
    const char *value = NULL;
    while (*environment && !value) value = after(*environment++, start);
    return value;
}
