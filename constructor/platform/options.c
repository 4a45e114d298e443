#include "constructor/platform/options.h"

#include "constructor/platform/console/console.h"
#include "constructor/state/image.h"

enum {
    MAX_SECONDS = 24 * 60 * 60,
};

long options_read_seconds(const char *value)
{
    long seconds = 0;

    do {
        if (*value < '0' || *value > '9' || seconds > MAX_SECONDS)
            return -1;
        seconds = seconds * 10 + *value - '0';
    } while (*++value);
    return seconds <= MAX_SECONDS ? seconds : -1;
}

/* Each of these says what is wrong with a value, or gives NULL. */

static const char *check_switch(const char *value)
{
    return option_equals(value, "on") || option_equals(value, "off") ? NULL
                                                                     : "it must be on or off";
}

static const char *check_delay(const char *value)
{
    return option_equals(value, "never") || options_read_seconds(value) >= 0
               ? NULL
               : "it must be never, or seconds from 0 to 86400";
}

/* The NIC manager checks the value, as it does the spec's. */
static const char *check_network(const char *value)
{
    (void)value;
    FOR_EACH_COMPONENT (component, SCHEDULER_ID) {
        if (component_has(component, PLAN_GRANTS_NIC))
            return NULL;
    }
    return "this system has no NIC manager";
}

static const char *check_internal(const char *value)
{
    return option_equals(value, "qemu") ? NULL : "it is internal";
}

static const char *find_problem(const char *word)
{
    const struct {
        const char *key;
        const char *(*check)(const char *value);
    } options[] = {
        {"address", check_network}, {"gateway", check_network}, {"mpk", check_switch},
        {"pcid", check_switch},     {"x2apic", check_switch},   {"tsc-deadline", check_switch},
        {"iommu", check_switch},    {"poweroff", check_delay},  {"exit", check_internal},
        {"update", check_internal},
    };

    for (unsigned i = 0; i < sizeof options / sizeof *options; i++) {
        const char *value = option_match(word, options[i].key);

        if (value && value != option_value(word, options[i].key))
            return "a later one replaces it";
        if (value)
            return options[i].check(value);
    }
    return "the options are address=, gateway=, mpk=, pcid=, x2apic=, tsc-deadline=, iommu= and "
           "poweroff=";
}

void options_check(void)
{
    for (const char *word = boot->found.options; *word; word = option_next(word)) {
        if (find_problem(word))
            console_say("the boot option \"%s\" is ignored: %s", word, find_problem(word));
    }
    if (boot->found.options_were_cut)
        console_say("boot options past the first %u bytes are ignored", MAX_OPTIONS_BYTES - 2);
}

static char *append(char *end, const char *key, const char *value)
{
    while (*key)
        *end++ = *key++;
    while (*value)
        *end++ = *value++;
    *end = 0;
    return end + 1;
}

struct boot_params options_params(const struct component *component)
{
    static char text[MAX_OPTIONS_BYTES + sizeof "gateway="];
    char *end = text;

    if (component_has(component, PLAN_GRANTS_NIC)) {
        const char *address = option_value(boot->found.options, "address");
        const char *gateway = option_value(boot->found.options, "gateway");

        if (address)
            end = append(end, "address=", address);
        /* The spec's gateway belongs to the spec's address. */
        if (address || gateway)
            end = append(end, "gateway=", gateway ? gateway : "");
    }
    return (struct boot_params){text, end - text};
}
