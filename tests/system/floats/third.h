/* A third, for programs that must have no x87 instruction of their own. */
#pragma once

#define THIRD_TEXT "0.333333333333333333342"
#define THIRD_FORMAT "%.21Lf"

/* As an argument it is copied to the stack in whole words, if the compiler cannot know its value.
 */
__attribute__((weak)) long double third = 1.0L / 3;
