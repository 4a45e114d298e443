/* Prints a digest of what each format makes of many numbers. It runs on Linux too. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tests/system/floats/samples.h"

enum {
    ROUNDS = 500,
};

static void print_with(const char *format)
{
    static char text[5100];
    static union extended wide;

    for (int i = 0; i < ROUNDS; i++) {
        any_extended(&wide);
        int length = strchr(format, 'L') ? snprintf(text, sizeof text, format, wide.value)
                                         : snprintf(text, sizeof text, format, any_double());
        absorb(text, length);
    }
    report(format);
}

static void scan_with(const char *format)
{
    for (int i = 0; i < ROUNDS; i++) {
        char text[64];
        union extended value = {0};

        any_literal(text);
        errno = 0;
        digest += sscanf(text, format, &value);
        digest += errno;
        absorb(&value, 10);
    }
    report(format);
}

static void print_at_each_precision(const char *format)
{
    for (int i = 0; i < 4 * ROUNDS; i++) {
        char text[400];

        absorb(text, snprintf(text, sizeof text, format, i % 25, any_double()));
    }
    report(format);
}

static void parse(void)
{
    for (int i = 0; i < 10 * ROUNDS; i++) {
        char text[64];

        any_literal(text);
        errno = 0;
        absorb(&(double){strtod(text, NULL)}, sizeof(double));
        absorb(&(float){strtof(text, NULL)}, sizeof(float));
        digest += errno;
    }
    report("strtod");
}

int main(void)
{
    static const char *const precise[] = {"%.*f", "%.*e", "%.*g", "%.*a"};
    static const char *const printed[] = {"%f",    "%.17g",  "%.40e",   "%a",    "%.3a",
                                          "%#.0f", "%.21Lg", "%+030Le", "%1$La", "%%%-'5.2La"};
    static const char *const scanned[] = {"%f", "%lf", "%9lg", "%Lf", "%12Lg", "%1$La"};

    for (size_t i = 0; i < sizeof printed / sizeof *printed; i++)
        print_with(printed[i]);
    for (size_t i = 0; i < sizeof scanned / sizeof *scanned; i++)
        scan_with(scanned[i]);
    for (size_t i = 0; i < sizeof precise / sizeof *precise; i++)
        print_at_each_precision(precise[i]);
    parse();
}
