// SPDX-License-Identifier: MIT
/* Text going in: sizes, CPU lists, and the kernel's log. */
#include <setjmp.h>
#include <stdarg.h>

#include "base/text.h"
#include "base/units.h"
#include "forge.h"
#include "runner/klog.h"

#include <cmocka.h>

static void sizes_as_people_type_them(void **state)
{
	static const char *const same[] = { "131072",  "0x20000", "128K",
					    "128 KiB", "128kb",	  "0.125M" };
	static const char *const bad[] = { "",
					   "K",
					   "-1",
					   "1.5",
					   "1.",
					   "12 8K",
					   "1X",
					   "1,024",
					   "0x",
					   "99999999999999999999",
					   "99999999999G" };
	struct error err;
	u64 value;

	(void)state;
	array_for_each(text, same) {
		assert_int_equal(parse_size(*text, &value, &err), 0);
		assert_int_equal(value, 131072);
	}
	array_for_each(text, bad)
		assert_int_equal(parse_size(*text, &value, &err), -1);
	assert_string_equal(size_text(1536 * KIB).text, "1536KiB");
}

static void durations_as_people_type_them(void **state)
{
	static const char *const same[] = {
		"5min", "300s", "300", "5 Minutes", "300000ms", "5.0m"
	};
	struct error err;
	u64 value;

	(void)state;
	array_for_each(text, same) {
		assert_int_equal(parse_duration(*text, &value, &err), 0);
		assert_int_equal(value, 300000);
	}
	assert_int_equal(parse_duration("5MiB", &value, &err), -1);
	assert_string_equal(duration_text(90000).text, "90s");
}

static void cpu_lists(void **state)
{
	static const char *const bad[] = { "a", "3-1", "1,", "-1", "1-", "1024", "1 2" };
	struct cpuset set;

	(void)state;
	assert_true(cpuset_parse("0-2, 63,64-65,1023", &set));
	assert_string_equal(cpuset_text(&set).text, "0-2,63-65,1023");
	assert_int_equal(cpuset_count(&set), 7);
	assert_int_equal(cpuset_nth(&set, 7 + 4), 64);
	array_for_each(text, bad)
		assert_false(cpuset_parse(*text, &set));
}

static void judge_record(const char *raw, struct verdict *verdict)
{
	struct kmsg_record record;

	copy_text(record.raw, raw);
	if (kmsg_parse(&record))
		klog_judge(&record, verdict);
}

/* The record is the example in Linux's Documentation/ABI/testing/dev-kmsg, shortened. */
static void a_record_of_the_kernels_log(void **state)
{
	struct kmsg_record record = {
		.raw = "7,160,424069,-;pci_root PNP0A03:00\n SUBSYSTEM=acpi\n"
	};

	(void)state;
	assert_true(kmsg_parse(&record));
	assert_int_equal(record.level, 7);
	assert_int_equal(record.time_us, 424069);
	assert_string_equal(record.text, "pci_root PNP0A03:00");
	assert_string_equal(kmsg_find_splat("[  1.5] Internal error: Oops: 96000004"),
			    "Internal error: Oops: 96000004");
	assert_null(kmsg_find_splat("ttyAMA0 at MMIO 0x9000000 (irq = 13) is a PL011"));
}

static void a_kernel_warning_fails_the_case(void **state)
{
	static const char *const warnings[] = {
		"4,1,1,-;etm4x: trying to read unsupported register @200\n",
		"3,1,1,-;arm_trbe: Unsupported alignment on cpu 0\n",
		"4,1,1,-;ete: trying to write to unsupported register @40\n",
	};
	static const char *const harmless[] = {
		"4,1,1,-;hrtimer: interrupt took 20859680 ns\n",
		"6,2,2,-;coresight etm0: CPU0: etm v4.0 initialized\n",
		"10,3,3,-;WARNING: written by a program\n",
		"3,3,3,-;arm_trbe: Disabling TRBE on cpu0 due to erratum\n",
		"4,4,4,-; not_after_a_warning+0x1/0x2\n",
	};
	struct verdict verdict = { .outcome = OUTCOME_PASS }, timeout = verdict;

	(void)state;
	array_for_each(record, harmless)
		judge_record(*record, &verdict);
	assert_int_equal(verdict.outcome, OUTCOME_PASS);
	judge_record("3,5,5,-;coresight tmc_etr0: timeout while waiting\n SUBSYSTEM=amba\n",
		     &timeout);
	assert_int_equal(timeout.outcome, OUTCOME_FAIL);
	array_for_each(record, warnings) {
		struct verdict warned = { 0 };

		judge_record(*record, &warned);
		assert_int_equal(warned.outcome, OUTCOME_FAIL);
	}
	judge_record("4,6,6,-;WARNING: CPU: 0 PID: 1 at x.c:1\n", &verdict);
	judge_record("4,7,7,-;Modules linked in: coresight\n", &verdict);
	judge_record("4,8,8,-; etm_event_start+0x10/0x20\n", &verdict);
	assert_int_equal(verdict.outcome, OUTCOME_FAIL);
	assert_string_equal(verdict.kernel_log[0], "WARNING: CPU: 0 PID: 1 at x.c:1");
	assert_contains(verdict.kernel_log[1], " etm_event_start");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_as_people_type_them),
		cmocka_unit_test(durations_as_people_type_them),
		cmocka_unit_test(cpu_lists),
		cmocka_unit_test(a_record_of_the_kernels_log),
		cmocka_unit_test(a_kernel_warning_fails_the_case),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
