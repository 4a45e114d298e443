/* The rest of DPDK's environment: one process and one core, which the manager's lock makes true. */
#include "backend.h"

#include <rte_bus.h>
#include <rte_cycles.h>
#include <rte_eal_memconfig.h>
#include <rte_errno.h>
#include <rte_mbuf_dyn.h>
#include <rte_random.h>
#include <rte_tailq.h>
#include <rte_vect.h>

RTE_DEFINE_PER_LCORE(unsigned, _lcore_id);

enum rte_proc_type_t rte_eal_process_type(void)
{
    return RTE_PROC_PRIMARY;
}

unsigned rte_socket_id(void)
{
    return 0;
}

uint16_t rte_vect_get_max_simd_bitwidth(void)
{
    return RTE_VECT_SIMD_128;
}

/* Buses are looked up for device arguments, of which there are none. */
struct rte_bus *rte_bus_find_by_name(const char *busname __rte_unused)
{
    return NULL;
}

/* Makes up a MAC address for a NIC that has none. It need only differ between machines. */
uint64_t rte_rand(void)
{
    return rte_rdtsc() * 0x9e3779b97f4a7c15;
}

int rte_eal_tailq_register(struct rte_tailq_elem *t)
{
    t->head = calloc(1, sizeof *t->head);
    if (!t->head)
        return -1;
    TAILQ_INIT(&t->head->tailq_head);
    return 0;
}

/* These locks keep other processes out of DPDK's lists. */
void rte_mcfg_tailq_read_lock(void)
{
}

void rte_mcfg_tailq_read_unlock(void)
{
}

void rte_mcfg_tailq_write_lock(void)
{
}

void rte_mcfg_tailq_write_unlock(void)
{
}

void rte_mcfg_mempool_write_lock(void)
{
}

void rte_mcfg_mempool_write_unlock(void)
{
}

/* Only offloads, all of which stay off, add fields to a buffer. */
int rte_mbuf_dynfield_register(const struct rte_mbuf_dynfield *params __rte_unused)
{
    rte_errno = ENOTSUP;
    return -1;
}

int rte_mbuf_dynflag_register(const struct rte_mbuf_dynflag *params __rte_unused)
{
    rte_errno = ENOTSUP;
    return -1;
}
