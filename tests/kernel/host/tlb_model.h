/*
 * The running core's TLB, at its worst: it keeps each entry for as long as the rules of CR3 and
 * invlpg allow. It is no part of struct hardware, since only test_tlb.c fills it.
 */
#pragma once

#include <stdint.h>

void tlb_model_reset(void);
void tlb_model_load(uint64_t control3);
void tlb_model_forget(uint64_t address);

/* The entry that an access would use, or 0 if it would fault. */
uint64_t tlb_model_translate(uint64_t address);

/* If set, it runs just before the running core loads a page table. */
extern void (*tlb_model_before_load)(void);

/* Accesses that were served without a walk. */
extern uint64_t tlb_model_hits;
