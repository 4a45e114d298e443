/* Each leaves the machine's memory and the maker's own as it found them, but for crowd and races.
 */
#pragma once

/* templates.c */
void a_template_bounds_how_many_there_are(void);
void a_template_bounds_what_each_uses(void);
void only_the_creator_has_a_say(void);

/* lifetimes.c */
void the_copy_outlasts_its_file_and_its_handle(void);
void a_replacement_is_kept_only_if_it_gets_ready(void);
void rights_outlast_a_replacement_but_not_a_deletion(void);
void a_revocation_by_a_server_ends_with_its_deletion(void);
void regions_outlast_a_replacement_but_not_a_deletion(void);

/* races.c */
void a_successor_has_all_of_a_region_or_nothing(void);
void a_deletion_waits_for_no_clients_allocation(void);

/* descriptions.c */
void false_features_harm_nobody_else(void);
void a_refusal_names_its_cause(void);

/* endurance.c */
void churn(void);
void await_in_a_crowd(void);
void fault_while_a_plugin_keeps_threads(const char *kind);
void a_storm_leaves_nothing_behind(void);
void all_places_and_programs_are_still_there(void);
