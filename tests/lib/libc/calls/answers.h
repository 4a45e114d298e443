#pragma once

void run_answer_checks(void);
