#pragma once

void run_number_checks(void);
void run_signal_checks(void);
void run_time_checks(void);
