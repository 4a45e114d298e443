"""The kernel's steps between cores: file, function, statement, and a case that fails without it."""

_DELETE = "deleting_an_endpoint_settles"
_REPLACE = "replacing_an_endpoint_settles_in_between"
_TAKE_THREAD = "taking_a_thread_from_its_scheduler_settles"
_STOP = "stopping_a_component_settles"
_FAULT = "a_fault_asks_at_once_and_stopping_again_waits"
_IDLE = "an_idle_core_is_left_alone_and_flushes_when_it_wakes"
_WAKE = "a_core_does_not_wake_into_a_stopped_component"
_LOCK = "a_core_that_waits_for_the_lock_settles_and_looks_again"
_WAIT = "a_core_that_waits_for_its_change_settles_and_looks_again"
_KEEP = "entries_outlast_a_switch"
_DISPATCH = "a_scheduler_cannot_dispatch_another_cores_thread"
_STALE = "random_changes_leave_nothing_stale_under_any_pcid"
_NODES = "an_idle_core_is_woken_before_its_nodes_are_freed"
_LEAVING = "nodes_are_not_freed_under_a_core_that_is_leaving_their_table"
_REUSE = "a_new_page_table_at_an_old_address_inherits_nothing"
_GATE_TABLE = "a_destroyed_components_gate_table_is_gone_from_every_space"
_HELD = "a_root_stays_while_it_has_pages_or_threads"
_LEFT = "a_core_has_left_its_root_before_that_can_be_dropped"
_SHOWN = "all_roots_show_what_lasts_under_the_key"

STEPS = [
    ("x86/tlb.h", "tlb_switch", "cpu->pcid_owners[serial % PCID_COUNT] = serial", _KEEP),
    ("x86/tlb.h", "tlb_switch", "__builtin_memset", _STALE),
    ("x86/tlb.h", "tlb_switch", "cpu->last_loaded =", _LEAVING),
    ("x86/tlb.h", "tlb_flush", "paging_load", _STALE),
    ("x86/tlb.h", "tlb_flush", "tlb_disown_all", _GATE_TABLE),
    ("x86/tlb.h", "tlb_forget", "tlb_disown_all", _GATE_TABLE),
    ("x86/tlb.h", "tlb_forget", "paging_forget", "destroying_a_component_settles"),
    ("x86/paging.c", "paging_make_root", "root[ROOT_SERIAL_ENTRY] =", _REUSE),
    ("memory/mapping.c", "fill", "note_change", _STALE),
    ("memory/mapping.c", "mapping_protect", "note_change", _STALE),
    ("memory/mapping.c", "mapping_finish", "cores_forget_change", _STALE),
    ("memory/page_table.c", "sys_page_table_link", "shared[i] |=", _STALE),
    ("cores.c", "must_interrupt", "tlb_disown(", _STALE),
    ("cores.c", "must_interrupt", "tlb_disown_all", _STALE),
    ("cores.c", "cores_forget_change", "cores[i]->askers |=", _STALE),
    ("cores.c", "cores_forget_change", "apic_interrupt_core", _STALE),
    ("cores.c", "cores_forget_change", "while", _STALE),
    ("cores.c", "cores_forget_change", "core_settle", _WAIT),
    ("cores.c", "core_settle", "forget", _STALE),
    ("cores.c", "core_idle", "self->must_settle = true", _STALE),
    ("cores.c", "core_idle", "self->is_catching_up = true", _NODES),
    ("syscall.c", "finish_change", "sync_component", _WAIT),
    ("memory/system_domain.c", "system_domain_unmap_gate_table", "tlb_forget", _GATE_TABLE),
    ("objects/capability.c", "empty_slot", "cores_settle", _DELETE),
    ("objects/capability.c", "empty_slot", "thread->dcb->core_tag = 0", _TAKE_THREAD),
    ("objects/capability.c", "grant", "empty_slot", _REPLACE),
    ("objects/capability.c", "grant", "thread->dcb->core_tag =", _DISPATCH),
    ("objects/component.c", "sys_component_stop", "cores_settle", _STOP),
    (
        "objects/component.c",
        "sys_component_destroy",
        "cores_settle",
        "destroying_a_component_settles",
    ),
    ("objects/thread.c", "sys_thread_destroy", "cores_settle", "destroying_a_thread_settles"),
    (
        "objects/thread.c",
        "dispatch",
        "return KERNEL_BAD_CAPABILITY;\n    struct thread *next",
        _DISPATCH,
    ),
    ("invocation.c", "invocation_fault", "cores_ask_to_settle", _FAULT),
    ("cores.c", "cores_ask_to_settle", "cores[i]->must_settle = true", _DELETE),
    ("cores.c", "cores_ask_to_settle", "apic_interrupt_core", _DELETE),
    ("cores.c", "cores_settle", "cores_ask_to_settle", _DELETE),
    ("cores.c", "cores_settle", "while", _DELETE),
    ("cores.c", "core_settle", "tlb_flush", _DELETE),
    ("cores.c", "core_idle", "self->is_idle = true", _IDLE),
    ("cores.c", "core_idle", "self->is_idle = false", _IDLE),
    ("cores.c", "core_idle", "core_settle", _IDLE),
    ("cores.c", "cores_lock", "core_settle", _LOCK),
    ("core.c", "sys_timer_idle", "sync_component", _WAKE),
    ("memory/flat.c", "enter_root", "thread_hold_root", _HELD),
    ("memory/flat.c", "enter_root", "tlb_switch", _LEFT),
    ("memory/mapping.c", "mapping_extend", "*path.entries[ROOT_LEVEL] |=", _SHOWN),
    ("syscall.c", "run", "cores_lock", _LOCK),
    ("syscall.c", "run", "sync_component", _LOCK),
    ("x86/trap.c", "handle_interrupt", "core_settle", _DELETE),
    ("x86/trap.c", "handle_interrupt", "sync_entry", _STOP),
    ("x86/trap.c", "handle_interrupt", "sync_interrupted_gate", _DELETE),
]
