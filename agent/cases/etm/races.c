// SPDX-License-Identifier: MIT
/* Cases in which two CPUs use the same device at the same moment. */
#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "harness/etm/exact.h"
#include "harness/etm/sysfs.h"
#include "harness/system.h"

#define RACE_RECORDINGS 16
#define RACE_SLEEPS 8
#define RACE_SLEEP_US 200
#define LINK_RACE_OVERLAPS 4000
#define MIN_LINK_RACE_OVERLAPS 1000
/* A round that took longer than this many of the quickest rounds was not running all the time. */
#define QUICK_ROUND_FACTOR 4
#define SYSFS_RACE_ROUNDS 200

/* A thread sleeps on each CPU, so that their events start and stop all at once. */
static bool record_sink_race(struct case_ctx *ctx, const struct target *target)
{
	struct job jobs[MAX_JOBS];
	size_t count = markers_on(&target->cpus, jobs);
	SESSION(session, ctx);
	struct record_config config;

	for (size_t i = 0; i < count; i++) {
		jobs[i].routine = ROUTINE_CALLS;
		jobs[i].count = case_scale_count(ctx, RACE_SLEEPS);
		jobs[i].value = calls_value((u16)i, RACE_SLEEP_US);
	}
	if (!etm_prepare(&session, target, 0, &config) || !session_open(&session, &config) ||
	    !session_spawn(&session, (u32)count, WORKER_THREAD))
		return false;
	for (int recording = 0; recording < RACE_RECORDINGS; recording++)
		if (!session_record(&session, jobs, count, JOBS_TOGETHER))
			return false;
	return true;
}

static void judge_sink_race(const struct evidence *evidence, struct verdict *verdict)
{
	etm_judge_exact(evidence, verdict);
	if (verdict->outcome == OUTCOME_FAIL && !verdict->why.fix[0])
		verdict_fix(
			verdict,
			"if only this case fails, the sink's driver loses or repeats trace when CPUs start and stop together: record CPU-wide, or on one CPU");
}

DEFINE_CASE(etm_sink_race,
	.summary = "CPUs that start and stop together on a shared sink lose and repeat no trace",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_ETM, .shared_sink = true },
	.event = "cs_etm/time/u",
	.scope = SCOPE_TASK,
	.targets = etm_all_cpus,
	.record = record_sink_race,
	.judge = judge_sink_race,
	.known_bug = "sink-race",
	.opt_in = OPT_IN_DISTURB);

/* Enables and disables one CPU's event from that CPU, as fast as it can. */
struct switcher {
	struct ring *ring;
	pthread_t thread;
	const struct switcher *rival; /* may be NULL */
	_Atomic u64 rounds;
	_Atomic u64 overlaps; /* the quick rounds during which the rival finished a round */
	_Atomic bool stop;
};

/* Nobody wants the records, but a full ring would keep the driver from starting the event. */
static void *keep_switching(void *arg)
{
	struct switcher *switcher = arg;
	const struct switcher *rival = switcher->rival;
	struct ring *ring = switcher->ring;
	u64 quickest = UINT64_MAX;

	pin_thread(0, ring->cpu);
	while (!switcher->stop) {
		u64 start = clock_ns(), before = rival ? rival->rounds : 0;

		if (!ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0) &&
		    !ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0)) {
			bool met = rival && rival->rounds != before;
			u64 took = clock_ns() - start;

			quickest = MIN(quickest, took);
			switcher->rounds++;
			switcher->overlaps += met && took <= QUICK_ROUND_FACTOR * quickest;
		}
		ring->control->aux_tail = ring->control->aux_head;
	}
	return NULL;
}

static bool start_switching(struct case_ctx *ctx, struct switcher *switcher, struct ring *ring)
{
	switcher->ring = ring;
	return case_expect_errno(ctx, 0,
				 pthread_create(&switcher->thread, NULL, keep_switching, switcher),
				 "starting a thread");
}

static bool check_raced(struct case_ctx *ctx, bool raced)
{
	if (raced)
		return true;
	verdict_fail(&ctx->verdict, STAGE_WORKLOAD,
		     "the two CPUs hardly met, so nothing is proved");
	verdict_fix(&ctx->verdict, "stop the board's other work, or raise budget.case_timeout");
	verdict_retry(&ctx->verdict, RETRY_SAME_WORK);
	return false;
}

static void stop_switching(struct case_ctx *ctx, struct switcher *switcher)
{
	switcher->stop = true;
	pthread_join(switcher->thread, NULL);
	verdict_count(&ctx->verdict, "switches", switcher->rounds);
}

/* Busy CPUs can take turns for thousands of rounds, so only the overlaps count. */
static u64 count_overlaps(const struct switcher switchers[2])
{
	u64 first = switchers[0].overlaps, second = switchers[1].overlaps;

	return MAX(first, second);
}

static bool race_links(struct case_ctx *ctx, const struct target *target)
{
	struct switcher switchers[2] = { { .rival = &switchers[1] }, { .rival = &switchers[0] } };
	u64 deadline = case_soft_deadline(ctx);
	struct record_config config;
	SESSION(session, ctx);
	bool started;

	if (!etm_prepare(&session, target, 0, &config) || !session_open(&session, &config) ||
	    !start_switching(ctx, &switchers[0], &session.recorder.rings.items[0]))
		return false;
	started = start_switching(ctx, &switchers[1], vec_last(&session.recorder.rings));
	while (started && count_overlaps(switchers) < LINK_RACE_OVERLAPS && clock_ms() < deadline)
		sleep_ms(10);
	stop_switching(ctx, &switchers[0]);
	if (started)
		stop_switching(ctx, &switchers[1]);
	verdict_count(&ctx->verdict, "overlaps", count_overlaps(switchers));
	return started && check_raced(ctx, count_overlaps(switchers) >= MIN_LINK_RACE_OVERLAPS);
}

/* What the race records is not judged: etm_sink_race does that. */
static bool record_link_race(struct case_ctx *ctx, const struct target *target)
{
	return race_links(ctx, target) && etm_record_markers(ctx, target);
}

DEFINE_CASE(etm_link_race,
	.summary = "after two CPUs have started and stopped thousands of times through the same links, the kernel has not warned, and both trace exactly",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_ETM, .shared_sink = true },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_all_cpus,
	.record = record_link_race,
	.judge = etm_judge_exact,
	.commits = COMMITS("coresight: Serialize enabling/disabling a link device"),
	.opt_in = OPT_IN_DISTURB);

/* A new size each time keeps the driver longer between its check of the mode and its start. */
static bool switch_through_sysfs(struct case_ctx *ctx, struct record_config *config)
{
	int cpu = cpuset_first(&config->cpus);
	u64 deadline = case_soft_deadline(ctx), size = config->sink_size;
	u32 wins = 0, refusals = 0;

	pin_thread(0, cpu);
	for (u32 i = 0; i < SYSFS_RACE_ROUNDS && clock_ms() < deadline; i++) {
		int error;

		if (!sysfs_set_size(ctx, config, size - i % 2 * ctx->board->page_size))
			return false;
		error = file_try_write(tracer_attribute(cpu, "enable_source").path, "1");
		wins += !error;
		refusals += error == EBUSY;
		if (!tracer_write(ctx, cpu, "enable_source", 0))
			return false;
	}
	verdict_count(&ctx->verdict, "sysfs_wins", wins);
	return check_raced(ctx, wins && refusals);
}

static bool record_sysfs_race(struct case_ctx *ctx, const struct target *target)
{
	struct target first = { target->sink, cpuset_of(cpuset_first(&target->cpus)) };
	struct target second = { target->sink, cpuset_of(cpuset_nth(&target->cpus, 1)) };
	struct job marker = marker_job(0, cpuset_first(&target->cpus), MIXED_BITS);
	struct record_config sysfs, config;
	struct switcher switcher = { 0 };
	SESSION(session, ctx);
	bool passed;

	if (!sysfs_prepare(&session, &first, 1, &sysfs) || !sysfs_program(&session, &sysfs))
		return false;
	config = etm_config(&session, &second);
	if (!session_open(&session, &config) ||
	    !start_switching(ctx, &switcher, session.recorder.rings.items))
		return false;
	passed = switch_through_sysfs(ctx, &sysfs);
	stop_switching(ctx, &switcher);
	recorder_close(&session.recorder);
	sysfs_set_size(ctx, &sysfs, config.sink_size);
	return passed && sysfs_record(&session, &sysfs, &marker, 1) &&
	       etm_record_markers(ctx, target);
}

DEFINE_CASE(etm_sysfs_race,
	.summary = "after sysfs and perf have fought hundreds of times for one ETR, the kernel has not warned, and each traces exactly",
	.order = ORDER_LATER,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET, .shared_sink = true, .etr = true },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_shared_sinks,
	.record = record_sysfs_race,
	.judge = etm_judge_alone,
	.commits = COMMITS("coresight: tmc-etr: Fix race condition between sysfs and perf mode (e6e43e82c79c, CVE-2026-46272)"),
	.opt_in = OPT_IN_DISTURB,
	.two_sinks = true);
