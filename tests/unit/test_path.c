// SPDX-License-Identifier: MIT
/* Stepping along the path of a workload. */
#include <setjmp.h>
#include <stdarg.h>

#include "workloads/path.h"

#include <cmocka.h>

/* The plainest way: one instruction at a time. */
static bool step(struct path *path)
{
	struct span *span = path_peek(path);

	if (span)
		span->start += INSTRUCTION_SIZE;
	return span;
}

static void assert_same_rest(struct path a, struct path b)
{
	while (path_peek(&a)) {
		assert_non_null(path_peek(&b));
		assert_int_equal(path_peek(&a)->start, path_peek(&b)->start);
		path_peek(&a)->start = path_peek(&a)->end;
		path_peek(&b)->start = path_peek(&b)->end;
	}
	assert_null(path_peek(&b));
}

static void a_skip_ends_where_single_steps_do(void **state)
{
	(void)state;
	for (enum routine routine = 0; routine < ROUTINE_COUNT; routine++) {
		struct job jobs[] = { { .routine = routine, .count = 5, .value = MIXED_BITS },
				      { .routine = ROUTINE_WALK, .count = 1 },
				      { .routine = routine, .count = 3 } };
		struct workload_log log = { .jobs = { jobs, ARRAY_SIZE(jobs), ARRAY_SIZE(jobs) } };
		struct path stepped = path_begin(&log, ANY_TID, ANY_CPU);
		u64 steps = 0;

		do {
			struct path skipped = path_begin(&log, ANY_TID, ANY_CPU);

			assert_int_equal(path_skip(&skipped, steps / 3), steps / 3);
			assert_int_equal(path_skip(&skipped, steps - steps / 3), steps - steps / 3);
			assert_same_rest(stepped, skipped);
			steps++;
		} while (step(&stepped));
		assert_int_equal(path_length(&log, ANY_TID, ANY_CPU), steps - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_skip_ends_where_single_steps_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
