/* A machine with an IOMMU, as far as the constructor sees it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    GRAPHICS = 0x0010,
    USB = 0x00a0,
    DISK = 0x00fa,
    /* From a root port hangs a bridge to conventional PCI, and from that the NIC. */
    NIC_PORT = 0x00e0,
    NIC_BRIDGE = 0x0100,
    NIC_NEIGHBOUR = 0x0200,
    NIC = 0x0218,
    /* The same for two functions of a server's management controller. */
    OTHER_PORT = 0x00e8,
    OTHER_BRIDGE = 0x0300,
    KEYBOARD = 0x0424,
    SENSORS = 0x0428,
};

/* The last line that the constructor said. */
extern char said[200];

/* All functions and their IOMMU are then there, and none is in segment 0. */
void firmware_move_to_segment(uint8_t number);

/* Adds an RMRR for that function to the DMAR table. */
void firmware_reserve_for(uint32_t function);

/* The frames that the constructor has taken for tables. */
enum {
    FIRST_FRAME_ADDRESS = 0x1000000,
    FRAMES = 32,
};

extern uint64_t frames[FRAMES][512];
