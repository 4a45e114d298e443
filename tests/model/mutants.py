"""Each safeguard that the model can do without: a scenario that needs it, and the rule it keeps."""

GATE_CHECKS = {
    "call_enters_system_domain": ("calls", "fault_is_deserved"),
    "call_knows_its_thread": ("calls", "stacks_are_intact"),
    "call_has_room": ("calls", "call_is_legal"),
    "call_slot_in_table": ("calls", "call_is_legal"),
    "call_is_granted": ("calls", "call_is_legal"),
    "call_leaves_system_domain": ("calls", "rights_match_top_frame"),
    "return_enters_system_domain": ("calls", "fault_is_deserved"),
    "return_knows_its_thread": ("calls", "stacks_are_intact"),
    "return_answers_gate_call": ("calls", "return_is_legal"),
    "return_finds_caller_alive": ("reuse", "top_frame_is_alive"),
    "return_leaves_system_domain": ("calls", "rights_match_top_frame"),
    "dispatch_knows_its_thread": ("dispatch", "switch_is_legal"),
    "dispatch_by_scheduler": ("dispatch", "switch_is_legal"),
    "dispatch_thread_in_table": ("dispatch", "switch_is_legal"),
    "dispatch_is_granted": ("dispatch", "switch_is_legal"),
    "dispatch_keeps_page_table": ("dispatch", "key_opens_own_memory"),
    "dispatch_finds_context": ("dispatch", "switch_is_legal"),
    "dispatch_leaves_system_domain": ("dispatch", "rights_match_top_frame"),
    "answer_follows_gate_call": ("dispatch", "return_is_legal"),
    "answer_finds_caller_alive": ("together", "top_frame_is_alive"),
    "answer_leaves_system_domain": ("dispatch", "rights_match_top_frame"),
}

# With other rights the dispatch gate either works as it should, or faults before its commit.
REDUNDANT_CHECK = "dispatch_enters_system_domain"

KERNEL_STEPS = {
    "reading_thread": ("dispatch", "stacks_are_intact"),
    "reading_top": ("calls", "kernel_acts_for_top_frame"),
    "restart": ("calls", "fault_is_deserved"),
    "roll_forward": ("calls", "fault_is_deserved"),
    "clearing_ip": ("dispatch", "switch_is_legal"),
    "fresh_call_checks": ("calls", "call_is_legal"),
    "fresh_return_checks": ("reuse", "top_frame_is_alive"),
    "fresh_dispatch_checks": ("dispatch", "switch_is_legal"),
    "fresh_answer_checks": ("together", "top_frame_is_alive"),
    "recomputing_pkru": ("calls", "rights_match_top_frame"),
    "recomputing_scb_rights": ("calls", "rights_match_top_frame"),
    "loading_page_table": ("calls", "key_opens_own_memory"),
    "publishing_floor": ("calls", "return_is_legal"),
    "publishing_page_table": ("dispatch", "key_opens_own_memory"),
    "new_generation": ("reuse", "call_is_legal"),
    "clearing_record": ("reuse", "call_is_legal"),
    "clearing_gate_entry": ("calls", "call_is_legal"),
    "clearing_core_tag": ("dispatch", "switch_is_legal"),
    "checking_reach": ("calls", "key_opens_own_memory"),
}

UPCALL_STEPS = {
    "marking_first_frame": ("upcall_calls", "interruption_is_not_lost"),
    "restoring_first_frame": ("upcall_calls", "switch_is_legal"),
    "awaiting_depth_0": ("upcall_calls", "interruption_is_not_lost"),
    "making_begun_call": ("upcall_calls", "fault_is_deserved"),
    "marking_after_call": ("upcall_calls", "interruption_is_not_lost"),
    "finishing_return": ("upcall_calls", "fault_is_deserved"),
    "finishing_answer": ("upcall_answers", "fault_is_deserved"),
    "taking_callers_stack": ("upcall_calls", "resumes_on_own_stack"),
    "clearing_after_gate": ("upcall_calls", "upcall_shows_own_registers"),
    "replacing_rcx_and_r11": ("upcall_calls", "upcall_shows_own_registers"),
    "refusing_faults_in_gates": ("upcall_calls", "upcall_is_outside_gates"),
}

CORE_STEPS = {
    "settling_on_delete": ("cores_calls", "call_is_legal"),
    "settling_on_replace": ("cores_calls", "call_is_legal"),
    "settling_for_stopped_server": ("cores_calls", "call_is_legal"),
    "settling_for_thread": ("cores_dispatch", "switch_is_legal"),
    "settling_on_stop": ("cores_returns", "top_frame_is_alive"),
    "settling_on_destroy": ("cores_returns", "no_freed_object_is_read"),
    "asking_on_fault": ("cores_returns", "interrupt_is_on_its_way"),
    "clearing_before_settling": ("cores_calls", "call_is_legal"),
    "endpoint_function_first": ("cores_returns", "function_is_the_servers"),
    "endpoint_type_last": ("cores_calls", "call_is_legal"),
    "gate_function_first": ("cores_returns", "function_is_the_servers"),
    "record_stops_last": ("cores_returns", "fault_is_deserved"),
    "asking_before_looking": ("cores_dispatch", "interrupt_is_on_its_way"),
    "waiting_for_answer": ("cores_dispatch", "switch_is_legal"),
    "settling_on_waking": ("cores_dispatch", "interrupt_is_on_its_way"),
    "waking_before_settling": ("cores_dispatch", "interrupt_is_on_its_way"),
    "syncing_on_waking": ("cores_returns", "top_frame_is_alive"),
}

# A gate that goes on after a settling interrupt, with its checks stale.
NO_RESTART_ON_SETTLING = {
    "fresh_call_checks": ("cores_calls", "top_frame_is_alive"),
    "fresh_return_checks": ("cores_returns", "top_frame_is_alive"),
    "fresh_dispatch_checks": ("cores_dispatch", "switch_is_legal"),
}

# In shootdown.pml.
SHOOTDOWN_STEPS = {
    "erasing_note": ("shootdown", "freed_page_is_in_no_tlb"),
    "erasing_all_notes": ("shootdown", "freed_page_is_in_no_tlb"),
    "erasing_before_looking": ("shootdown", "freed_page_is_in_no_tlb"),
    "announcing_before_reading": ("shootdown", "freed_page_is_in_no_tlb"),
    "looking_for_shared_node": ("shootdown", "freed_page_is_in_no_tlb"),
    "sparing_other_spaces": ("shootdown", "only_its_cores_are_asked"),
    "asking_before_interrupting": ("shootdown", "interrupt_is_on_its_way"),
    "waiting_before_freeing": ("shootdown", "freed_page_is_in_no_tlb"),
    "answering_while_waiting": ("shootdown", "nobody_waits_for_ever"),
    "flushing_on_waking": ("shootdown", "freed_page_is_in_no_tlb"),
    "waking_for_nodes": ("shootdown", "freed_node_is_in_no_cache"),
    "waiting_for_catching_up": ("shootdown", "freed_node_is_in_no_cache"),
    "looking_at_last_loaded": ("shootdown", "freed_node_is_in_no_cache"),
    "loading_before_leaving": ("shootdown", "freed_node_is_in_no_cache"),
    "looking_in_order": ("shootdown", "freed_node_is_in_no_cache"),
    "loading_before_upcall": ("shootdown", "kernel_writes_no_freed_page"),
}

# In flat.pml.
FLAT_STEPS = {
    "checking_range": ("flat", "library_os_is_untouched"),
    "checking_source": ("flat", "borrows_only_what_lasts"),
    "marking_borrowed": ("flat", "file_is_never_writable"),
    "passing_mark_on": ("flat", "file_is_never_writable"),
    "checking_payer": ("flat", "file_is_never_writable"),
    "locking_space": ("flat", "stop_leaves_nothing"),
    "forgetting_before_freeing": ("flat", "no_free_frame_is_reachable"),
    "forgetting_in_all_roots": ("flat", "no_free_frame_is_reachable"),
    "holding_shared_frame": ("flat", "stop_leaves_nothing"),
    "holding_root": ("flat", "no_dropped_root_is_loaded"),
    "counting_roots_pages": ("flat", "stop_leaves_nothing"),
    "leaving_root_under_lock": ("flat", "no_dropped_root_is_loaded"),
    "awaiting_threads": ("flat", "stop_leaves_nothing"),
}

SAFEGUARDS = [GATE_CHECKS, KERNEL_STEPS, UPCALL_STEPS, CORE_STEPS, SHOOTDOWN_STEPS, FLAT_STEPS]
MUTANTS = [
    (safeguard, scenario, rule)
    for group in (*SAFEGUARDS, NO_RESTART_ON_SETTLING)
    for safeguard, (scenario, rule) in group.items()
]
