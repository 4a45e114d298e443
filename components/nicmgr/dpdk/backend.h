/*
 * This folder stands where DPDK's layer for an operating system would: it defines the rte_
 * functions that ethdev, the mempool and the drivers call, on top of the constructor's services.
 */
#pragma once

#include <rte_config.h>

#include <bus_pci_driver.h>
#include <rte_mempool.h>

/* Finds the NIC and lets the driver that lists its PCI id probe it. Returns the driver's name. */
const char *pci_attach(void);

/* The NIC's configuration space, 1, 2 or 4 aligned bytes at a time. */
uint32_t pci_read(uint32_t offset, uint32_t bytes);
void pci_write(uint32_t offset, uint32_t bytes, uint32_t value);

/* Points the NIC's interrupts at our line. Its BARs must be mapped. */
void interrupts_attach(struct rte_pci_device *device);

/* A pool of packet buffers, each with `private_bytes` after its struct rte_mbuf. */
struct rte_mempool *pool_create(uint32_t buffers, uint16_t private_bytes);
