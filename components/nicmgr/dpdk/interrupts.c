/* Interrupts as the drivers see them. */
#include "backend.h"

#include <rte_interrupts.h>

static rte_intr_callback_fn handler;
static void *handler_argument;

int rte_intr_enable(const struct rte_intr_handle *intr_handle __rte_unused)
{
    vectors_mask(false);
    return 0;
}

int rte_intr_disable(const struct rte_intr_handle *intr_handle __rte_unused)
{
    vectors_mask(true);
    return 0;
}

/* Neither a message nor an edge needs an acknowledgement. */
int rte_intr_ack(const struct rte_intr_handle *intr_handle __rte_unused)
{
    return 0;
}

int rte_intr_cap_multiple(struct rte_intr_handle *intr_handle __rte_unused)
{
    return interrupt_kind == INTERRUPT_MSIX;
}

/* Whether the driver may keep its handler beside the queue's interrupt. */
int rte_intr_allow_others(struct rte_intr_handle *intr_handle __rte_unused)
{
    return 1;
}

/* Linux has a descriptor for each queue; here the vectors lead to the line already. */
int rte_intr_efd_enable(struct rte_intr_handle *intr_handle, uint32_t nb_efd)
{
    return rte_intr_nb_efd_set(intr_handle, (int)nb_efd);
}

void rte_intr_efd_disable(struct rte_intr_handle *intr_handle)
{
    rte_intr_nb_efd_set(intr_handle, 0);
}

int rte_intr_dp_is_en(struct rte_intr_handle *intr_handle)
{
    return rte_intr_nb_efd_get(intr_handle) > 0;
}

/* Each driver has one handler, which it may register more than once. */
int rte_intr_callback_register(const struct rte_intr_handle *intr_handle __rte_unused,
                               rte_intr_callback_fn cb, void *cb_arg)
{
    if (handler && handler != cb)
        return -ENOSPC;
    handler = cb;
    handler_argument = cb_arg;
    return 0;
}

int rte_intr_callback_unregister(const struct rte_intr_handle *intr_handle __rte_unused,
                                 rte_intr_callback_fn cb, void *cb_arg __rte_unused)
{
    if (handler != cb)
        return -ENOENT;
    handler = NULL;
    return 1;
}

void interrupts_run_handler(void)
{
    if (handler)
        handler(handler_argument);
}
