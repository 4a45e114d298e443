/*
 * The compiler may emit calls to these two, even in freestanding code. A program without a C
 * library includes this file once.
 */
#pragma once

#include <stddef.h>

__attribute__((used)) void *memcpy(void *to, const void *from, size_t bytes)
{
    void *cursor = to;

    __asm__ volatile("rep movsb" : "+D"(cursor), "+S"(from), "+c"(bytes) : : "memory");
    return to;
}

__attribute__((used)) void *memset(void *to, int value, size_t bytes)
{
    void *cursor = to;

    __asm__ volatile("rep stosb" : "+D"(cursor), "+c"(bytes) : "a"(value) : "memory");
    return to;
}
