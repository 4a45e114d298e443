/* Uses the x87 unit only in libc's conversions, and calls a hostile server from inside them. */
#define _GNU_SOURCE
#include <interfaces/spy.h>
#include <janus/self.h>
#include <string.h>

#include "tests/lib/libc/check.h"
#include "tests/system/floats/third.h"

static char text[512];
static size_t place;
static uint64_t leaked;

static void meet_spy(void)
{
    uint64_t found = 0;

    CHECK(spy_look(&found) == 0);
    leaked |= found;
}

static ssize_t write_text(void *cookie, const char *bytes, size_t length)
{
    (void)cookie;
    meet_spy();
    memcpy(text + place, bytes, length);
    place += length;
    return (ssize_t)length;
}

static ssize_t read_text(void *cookie, char *bytes, size_t length)
{
    (void)cookie, (void)length;
    meet_spy();
    *bytes = text[place];
    place += *bytes != 0;
    return *bytes != 0;
}

static FILE *open_text(const char *mode)
{
    FILE *file = fopencookie(NULL, mode, (cookie_io_functions_t){read_text, write_text, 0, 0});

    CHECK(file && setvbuf(file, NULL, _IONBF, 0) == 0);
    place = 0;
    meet_spy();
    leaked = 0;
    return file;
}

static void doubles_need_no_guard(void)
{
    FILE *file = open_text("w");
    int whole = 1;

    CHECK(fprintf(file, "%.17g %%Lf LOST", 0.1) > 0);
    CHECK(strcmp(text, "0.10000000000000001 %Lf LOST") == 0);
    /* NOLINTNEXTLINE(cert-err34-c): scanf is what is tested */
    CHECK(fscanf(open_text("r"), "%d", &whole) == 1 && whole == 0);
    CHECK(janus_self.features == 0);
}

static void strtod_is_right_and_leaves_nothing(void)
{
    meet_spy();
    leaked = 0;
    CHECK(strtod("0.1", NULL) == 0.1);
    meet_spy();
    CHECK(strtof("0.1", NULL) == 0.1F);
    meet_spy();
    CHECK(!leaked && janus_self.features == 0);
}

static void printf_is_right_and_shows_nothing(void)
{
    FILE *file = open_text("w");

    /* The padding is more than printf holds back, so the spy runs between the two. */
    CHECK(fprintf(file, "%-200.21Lf" THIRD_FORMAT, third, third) > 0);
    CHECK(strncmp(text, THIRD_TEXT " ", sizeof THIRD_TEXT) == 0);
    CHECK(strcmp(text + 200, THIRD_TEXT) == 0);
    CHECK(!leaked);
}

static void scanf_is_right_and_shows_nothing(void)
{
    static long double values[2];

    /* NOLINTNEXTLINE(cert-err34-c): scanf is what is tested */
    CHECK(fscanf(open_text("r"), "%Lf %Lf", &values[0], &values[1]) == 2);
    CHECK(memcmp(&values[0], &third, 10) == 0);
    CHECK(memcmp(&values[1], &third, 10) == 0);
    CHECK(!leaked);
}

int main(void)
{
    RUN(doubles_need_no_guard);
    RUN(strtod_is_right_and_leaves_nothing);
    RUN(printf_is_right_and_shows_nothing);
    RUN(scanf_is_right_and_shows_nothing);
}
