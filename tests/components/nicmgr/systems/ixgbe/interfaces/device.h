/* In place of the generated stubs. */
#pragma once

#include <janus.h>

long device_locate(uint32_t *address);
long device_next(void);
long device_config_read(uint32_t offset, uint32_t bytes, uint32_t *value);
long device_config_write(uint32_t offset, uint32_t bytes, uint32_t value);
long device_map_bar(uint32_t bar, uint64_t *address, uint64_t *bytes);
long device_port_read(uint32_t bar, uint32_t offset, uint32_t bytes, uint32_t *value);
long device_port_write(uint32_t bar, uint32_t offset, uint32_t bytes, uint32_t value);
long device_dma_allocate(uint64_t pages, uint64_t *address, uint64_t *bus_address);
long device_has_iommu(void);
long device_interrupt(uint32_t *line, uint64_t *message);
long device_route_pin(void);
