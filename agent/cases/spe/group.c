// SPDX-License-Identifier: MIT
/* A group runs as a whole or not at all, so an SPE event that cannot start must say so to perf. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/spe/account.h"
#include "harness/spe/target.h"
#include "harness/system.h"

/* Twice what the ring holds even of the smallest records, which have 16 bytes. */
#define OVERFLOWING_SAMPLES(aux_size) ((aux_size) / 8)

static int open_clock(const struct ring *leader)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER5,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.exclude_kernel = true };

	return (int)syscall(SYS_perf_event_open, &attr, leader->tid, leader->cpu, leader->fd,
			    PERF_FLAG_FD_CLOEXEC);
}

static u64 read_clock(int fd)
{
	u64 ns;

	return read(fd, &ns, sizeof(ns)) == sizeof(ns) ? ns : 0;
}

/*
 * perf itself stops an event whose ring is quite full. With less than a page free, the driver must.
 */
static bool run_with_no_room(struct session *session, const struct job *job)
{
	struct error err;

	if (recorder_switch(&session->recorder, false, &err))
		return case_error(session->ctx, STAGE_RECORD, &err);
	session->recorder.rings.items[0].control->aux_tail += SPE_RECORD_SIZE;
	if (recorder_switch(&session->recorder, true, &err))
		return case_error(session->ctx, STAGE_RECORD, &err);
	return session_run(session, job, 1);
}

static bool watch_sibling(struct case_ctx *ctx, const struct target *target, struct facts *facts)
{
	struct record_config config = spe_config(ctx, target);
	AUTO_CLOSE int sibling = -1;
	SESSION(session, ctx);
	struct job flood, loop;
	u64 with_room;

	config.aux_size = small_aux_size(ctx);
	flood = spe_job(&config, ROUTINE_ADDITIONS, OVERFLOWING_SAMPLES(config.aux_size));
	loop = spe_job(&config, ROUTINE_PURE_LOOP, SPE_ENOUGH);
	if (!spe_open(&session, &config))
		return false;
	sibling = open_clock(session.recorder.rings.items);
	if (!case_expect_errno(ctx, 0, sibling < 0 ? errno : 0,
			       "a clock in the SPE event's group") ||
	    !session_start(&session, &flood, 1, JOBS_IN_TURN) || !session_finish(&session))
		return false;
	workload_await_sleep(workload_tid(&session.workload, 0));
	with_room = read_clock(sibling);
	if (!run_with_no_room(&session, &loop))
		return false;
	fact_set(facts, "ns_with_room", with_room);
	fact_set(facts, "ns_without_room", read_clock(sibling) - with_room);
	return true;
}

static bool record(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);
	struct job loop = spe_job(&config, ROUTINE_PURE_LOOP, spe_planned(ctx, &config));
	SESSION(session, ctx);

	return watch_sibling(ctx, target, &session.facts) && spe_open(&session, &config) &&
	       session_record(&session, &loop, 1, JOBS_IN_TURN);
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	u64 without_room = fact_value(&evidence->facts, "ns_without_room");

	if (!fact_value(&evidence->facts, "ns_with_room")) {
		verdict_fail(
			verdict, STAGE_RECORD,
			"a clock in the SPE event's group did not run while the ring had room");
	} else if (without_room) {
		verdict_fail(
			verdict, STAGE_RECORD,
			"kernel fault: an SPE event found no room in its ring, but its group ran without the event");
		verdict_found(verdict, "%" PRIu64 " ns on a clock in the group", without_room);
	} else {
		spe_judge_samples(evidence, verdict);
	}
}

/* Stable kernels before 6.12.y lack the fix. */
DEFINE_CASE(spe_group,
	.summary = "when an SPE event that leads a group finds no room in its ring, the group does not run",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record,
	.judge = judge,
	.commits = COMMITS("perf: arm_spe: Properly set hw.state on failures"),
	.opt_in = OPT_IN_DISTURB);
