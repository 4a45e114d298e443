/*
 * This folder stands where DPDK's layer for an operating system would: it defines the rte_
 * functions that ethdev, the mempool and the drivers call, on top of the constructor's services.
 */
#pragma once

#include <rte_config.h>

#include <bus_pci_driver.h>
#include <rte_mempool.h>
#include <stdbool.h>

enum {
    PORT = 0,
    QUEUE = 0,
    RING_DESCRIPTORS = 256,
};

/* What DPDK's interface does not say about a driver. */
struct model {
    const char *driver;
    size_t bytes;        /* of heap and rings, at most */
    bool uses_msix;      /* and nothing else; the other drivers leave MSI-X unprogrammed */
    bool needs_rearming; /* after each interrupt */
    bool needs_watching; /* of its link, for as long as it runs */
    /* Each may be NULL. */
    void (*prepare)(void);                /* once configured */
    void (*tune)(void);                   /* once started */
    void (*switch_interrupt)(bool armed); /* the queue's, in place of the driver */
};

/* NULL for a driver that is linked in but not offered. */
const struct model *model_of(const struct rte_pci_driver *driver);

void virtio_prepare(void);

/* For a ring that keeps such counts, which differ while frames wait in it; else NULL. */
extern const volatile uint16_t *ring_filled_index;
extern const uint16_t *ring_taken_index;

/* Both are set by pci_attach. */
extern struct rte_pci_device nic;
extern const struct model *nic_model;

/* Finds the first NIC whose PCI id a driver lists, and lets that driver probe it. */
void pci_attach(void);

/* The NIC's configuration space, 1, 2 or 4 aligned bytes at a time. */
uint32_t pci_read(uint32_t offset, uint32_t bytes);
void pci_write(uint32_t offset, uint32_t bytes, uint32_t value);

enum interrupt_kind {
    INTERRUPT_NONE,
    INTERRUPT_PIN,
    INTERRUPT_MSI,
    INTERRUPT_MSIX,
};

/* Both are set by vectors_attach. */
extern enum interrupt_kind interrupt_kind;
extern uint32_t interrupt_line;

/* Points all of the NIC's interrupts at one line, in the best way there is. Needs its BARs. */
void vectors_attach(void);

void vectors_mask(bool masked);

/* Calls the driver's handler for interrupts other than the queue's. */
void interrupts_run_handler(void);

/* Runs the driver's alarms that are due, and returns the time of the next. */
uint64_t alarms_run(uint64_t now);

/* Whether the driver is at work on a thread of its own. */
bool driver_thread_is_running(void);

/* A pool of packet buffers, each with `private_bytes` after its struct rte_mbuf. */
struct rte_mempool *pool_create(uint32_t buffers, uint16_t private_bytes);

/* The pool for the rings, with enough more for the manager to hold `buffers`. */
struct rte_mempool *rings_create_pool(uint32_t buffers);
size_t rings_pool_bytes(uint32_t buffers);
