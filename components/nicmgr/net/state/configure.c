#include "configure.h"

#include <janus/self.h>
#include <stdlib.h>
#include <string.h>

#include "flows.h"
#include "host.h"
#include "number.h"
#include "port_leases.h"
#include "tenants.h"

const char TENANTS_NEED_MEMORY[] = "there is no memory for so many tenants";

static uint32_t borrowers;

static bool take_mark(const char **text, char mark)
{
    bool is_there = **text == mark;

    *text += is_there;
    return is_there;
}

static uint16_t take_component(const char **text)
{
    return take_number(text, janus_self.ids.components - 1);
}

static bool take_address(const char **text, char end, struct address *address)
{
    size_t length = strcspn(*text, "-/");

    *text += length;
    return host_parse_address(*text - length, length, address) && take_mark(text, end);
}

static bool take_rules(const char **text, struct rules *rules, bool *leaves_machine)
{
    while (**text && !take_mark(text, ';')) {
        struct address low, high;

        if ((rules->count && !take_mark(text, ',')) || !take_address(text, '-', &low) ||
            !take_address(text, '/', &high))
            return false;

        bool is_for_any = take_mark(text, '0');
        uint16_t port = is_for_any ? 0 : take_number(text, UINT16_MAX);
        if (!port && !is_for_any)
            return false;
        rules->list[rules->count++] =
            (struct rule){address_number(low), address_number(high), swap16(port)};
        *leaves_machine |= !address_component(low);
    }
    return true;
}

static uint32_t count_rules(const char *text)
{
    uint32_t count = 0;

    for (; *text && *text != ';'; text++)
        count += *text == '/';
    return count;
}

const char *configure_connect(const char *text)
{
    static const char malformed[] = "it must be a list of FIRST-LAST=RULES";
    const char *problem = NULL;

    while (*text) {
        uint16_t first = take_component(&text);
        uint16_t last = take_mark(&text, '-') ? take_component(&text) : 0;
        bool changes_hands = take_mark(&text, '*');
        bool leaves_machine = false;

        if (!first || !last || !take_mark(&text, '='))
            return malformed;

        struct rules *rules = rules_create(count_rules(text));
        if (!rules)
            return TENANTS_NEED_MEMORY;
        if (!take_rules(&text, rules, &leaves_machine))
            return malformed;
        for (uint32_t component = first; component <= last; component++) {
            struct tenant *tenant = tenant_enrol(component, changes_hands);

            if (tenant)
                tenant->rules = rules;
            else
                problem = TENANTS_NEED_MEMORY;
            borrowers += leaves_machine;
        }
    }
    return problem;
}

static bool grant(struct tenant *tenant, uint16_t machine)
{
    uint16_t *ports = realloc(tenant->ports, (tenant->port_count + 1) * sizeof *ports);

    if (!ports)
        return false;
    tenant->ports = ports;
    tenant->ports[tenant->port_count++] = machine;
    return true;
}

const char *configure_ports(const char *text)
{
    const char *problem = NULL;

    while (*text) {
        uint16_t machine = swap16(take_number(&text, UINT16_MAX));
        uint16_t component = take_mark(&text, ':') ? take_component(&text) : 0;
        uint16_t inner = take_mark(&text, '=') ? swap16(take_number(&text, UINT16_MAX)) : machine;
        bool changes_hands = take_mark(&text, '*');

        if (!machine || !component || !inner || (*text && !take_mark(&text, ',')))
            return "it must be a list of PORT:COMPONENT";
        if (machine_ports[machine].component || ports_find(component, inner))
            return "a port is granted twice";
        ports_join(machine, component, inner, false);

        struct tenant *tenant = tenant_enrol(component, changes_hands);
        if (!tenant || !grant(tenant, machine))
            problem = TENANTS_NEED_MEMORY;
    }
    tenants_divide_buffers();
    port_leases_divide(borrowers);
    if (!problem && !(flows_divide(tenant_count) && identifications_divide(tenant_count)))
        return TENANTS_NEED_MEMORY;
    return problem;
}
