// SPDX-License-Identifier: MIT
/* sightline run */
#include <signal.h>

#include "base/clock.h"
#include "base/version.h"
#include "cli/cli.h"
#include "cli/run_bundles.h"
#include "cli/selection.h"
#include "compare/baseline.h"
#include "init/init.h"

#define HEARTBEAT_MS (5 * SECOND_MS)
#define LINK_TIMEOUT_MS (30 * SECOND_MS)
#define BOOT_DISK_CASE "boot_disk"
#define MAX_ROUNDS 10000

struct run {
	struct names to;
	struct link_options link;
	u64 rounds;
	struct seeds seeds;
	struct selection selection;
	const char *keep, *label;
	struct run_bundles bundles;
	struct baseline baseline;
	struct links *links;
	struct report *report;
	const char *running;
	bool has_result; /* the running case is over, but for its bundle */
	u64 started, last_heartbeat;
};

static int option_format(const struct option_def *option, const char *text, void *field,
			 struct error *err)
{
	(void)option;
	return format_parse(text, field, err);
}

static int parse_seeds(const struct option_def *option, const char *text, void *field,
		       struct error *err)
{
	char *end;
	u64 first = strtoull(text, &end, 10);
	u64 last = *end == '-' ? strtoull(end + 1, &end, 10) : first;

	(void)option;
	if (*end || !first || first > last || last > INT32_MAX)
		return error_set(err,
				 "\"%s\" is neither a seed from 1 to %d nor a range such as 1-1000",
				 text, INT32_MAX);
	*(struct seeds *)field = (struct seeds){ (u32)first, (u32)last };
	return 0;
}

static const struct option_def run_options[] = {
	{ .name = "repeat",
	  .value = "N",
	  .help = "run each case N times; a case that passes only sometimes fails",
	  .parse = option_count,
	  .offset = offsetof(struct run, rounds),
	  .min = 1,
	  .max = MAX_ROUNDS },
	{ .name = "seed",
	  .value = "N[-N]",
	  .help = "the seeds of the shuffle cases; 1-4 by default",
	  .parse = parse_seeds,
	  .offset = offsetof(struct run, seeds) },
	{ .name = "start-after",
	  .value = "CASE",
	  .help = "go on past a case that killed the board",
	  .parse = option_string,
	  .offset = offsetof(struct run, selection.start_after) },
	{ .name = "baseline",
	  .value = "FILE",
	  .help = "compare the run with an earlier report or log; only a regression then fails the run",
	  .parse = option_string,
	  .offset = offsetof(struct run, baseline.path) },
	{ .name = "keep",
	  .value = "DIR",
	  .help = "keep a bundle of evidence for each failed case, for \"replay\"; \"collect "
		  "--keep\" gets bundles over tls:// without this option",
	  .parse = option_string,
	  .offset = offsetof(struct run, keep) },
	{ .name = "keep-all",
	  .help = "keep a bundle for every case",
	  .parse = option_flag,
	  .offset = offsetof(struct run, bundles.all) },
	{ .name = "send-evidence",
	  .help = "send bundles in plain text to a tcp:// peer that asks or, with no network link, "
		  "as lines on stdout, kmsg or a serial port; they hold kernel addresses, the "
		  "kernel's log and other programs' trace",
	  .parse = option_flag,
	  .offset = offsetof(struct run, link.send_evidence) },
	{ .name = "label",
	  .value = "TEXT",
	  .help = "tells this board or run from others, in the report and in the names of files",
	  .parse = option_string,
	  .offset = offsetof(struct run, label),
	  .max = LABEL_SIZE - 1 },
	{ .name = "format",
	  .value = "tap|short|lava|junit|json|ktap|kselftest",
	  .help = "the format of the report (default: short on a pseudo-terminal, else tap)",
	  .parse = option_format,
	  .offset = offsetof(struct run, link.format) },
	{ .name = "verbose",
	  .help = "show every detail in the short format; also -v",
	  .parse = option_flag,
	  .offset = offsetof(struct run, link.verbose) },
	{ .name = "to",
	  .value = "LINK",
	  .help = "stdout (the default), kmsg, file:PATH, serial:DEVICE@SPEED, tcp://HOST:PORT "
		  "or tls://HOST:PORT; may be repeated; FORMAT=LINK gives a link its own format",
	  .parse = option_append,
	  .offset = offsetof(struct run, to) },
	{ .name = "tls-psk",
	  .value = "FILE",
	  .help = "the pre-shared key that verifies a TLS peer",
	  .parse = option_string,
	  .offset = offsetof(struct run, link.tls.psk) },
	{ .name = "tls-ca",
	  .value = "FILE",
	  .help = "the CA certificate that verifies a TLS peer",
	  .parse = option_string,
	  .offset = offsetof(struct run, link.tls.ca) },
	{ .name = "link-timeout",
	  .value = "TIME",
	  .help = "how long to keep trying a link after the last case (default: 30s)",
	  .parse = option_duration,
	  .offset = offsetof(struct run, link.timeout_ms) },
	{ 0 },
};

static void report_recording(void *arg, const char *line)
{
	report_progress(((struct run *)arg)->report, "recording", line);
}

static void tick(void *arg)
{
	struct run *run = arg;
	AUTO_FREE char *text = NULL;
	u64 now = clock_ms();

	links_poll(run->links);
	if (now - run->last_heartbeat < HEARTBEAT_MS)
		return;
	run->last_heartbeat = now;
	text = xasprintf("%s%s, %" PRIu64 " s so far", run->has_result ? "the bundle of " : "",
			 run->running, (now - run->started) / SECOND_MS);
	report_progress(run->report, run->has_result ? "sending" : "alive", text);
}

static void list_devices(const struct board *board, struct buf *text)
{
	if (cpuset_count(&board->etm.cpus))
		buf_printf(text, "tracers on cpu%s", cpuset_text(&board->etm.cpus).text);
	vec_for_each(sink, &board->etm.sinks)
		buf_printf(text, "%s%s", text->len ? ", " : "", sink->name);
	vec_for_each(spe, &board->spe)
		buf_printf(text, "%s%s on cpu%s", text->len ? ", " : "", spe->pmu.name,
			   cpuset_text(&spe->cpus).text);
}

static void begin_report(struct run *run, const struct selection *selection, struct runner *runner)
{
	const struct board *board = runner->board;
	CLEANUP(buf_free) struct buf devices = { 0 };
	struct cpulist cpus = cpuset_text(&board->usable);
	struct date date = date_now();
	struct run_header header = {
		.profile_board = selection->profile.names_board ? selection->profile.board : NULL,
		.label = run->label,
		.date = date.text,
		.build = sightline_version,
		.kernel = board->release,
		.board = board->compatible ? board->compatible : selection->profile.board,
		.profile = selection->profile.origin,
		.cpus = cpus.text,
		.unchecked = klog_unchecked(runner->log),
	};

	list_devices(board, &devices);
	header.devices = devices.len ? devices.data : "none";
	if (boot_disk_error())
		*vec_push(&header.cases.list) = xstrdup(BOOT_DISK_CASE);
	vec_for_each(test, &selection->list.cases)
		*vec_push(&header.cases.list) = xstrdup(test->name);
	run->report = links_new_report(run->links);
	report_begin(run->report, &header);
	run->bundles.links = run->links;
	run->bundles.report = run->report;
	run->bundles.runner = runner;
	run_bundles_begin(&run->bundles, &header);
	baseline_begin(&run->baseline, &header);
	names_free(&header.cases);
}

static void start_heartbeat(struct run *run, const char *name, bool has_result)
{
	run->running = name;
	run->has_result = has_result;
	run->started = run->last_heartbeat = clock_ms();
}

static void run_case(struct run *run, struct runner *runner, const struct test_case *test)
{
	struct verdict verdict;

	start_heartbeat(run, test->name, false);
	if (!runner_has_ended(runner))
		report_running(run->report, test->name);
	runner->interrupted |= links_abandoned(run->links);
	verdict = runner_run(runner, test, test == vec_last(&run->selection.list.cases));
	report_result(run->report, test->name, &verdict);
	baseline_add(&run->baseline, test->name, &verdict);
	start_heartbeat(run, test->name, true);
	run_bundles_keep(&run->bundles, test, &verdict);
}

/* No profile can excuse this failure, since the profile that the user meant was not read. */
static void fail_boot_disk(struct run *run, const struct error *why)
{
	struct verdict verdict = { 0 };

	verdict_error(&verdict, STAGE_SETUP, why);
	verdict_note(&verdict, "the cases run without the disk's files, under the profile %.120s",
		     run->selection.profile.origin);
	report_running(run->report, BOOT_DISK_CASE);
	report_result(run->report, BOOT_DISK_CASE, &verdict);
	baseline_add(&run->baseline, BOOT_DISK_CASE, &verdict);
}

static int run_cases(struct run *run, const struct selection *selection, struct board *board,
		     struct klog *log)
{
	CLEANUP(runner_end) struct runner runner;
	struct totals totals;
	bool delivered;
	int signal;

	runner_begin(&runner, board, &selection->profile, log, run->rounds,
		     (struct listener){ report_recording, tick, run });
	if (run->seeds.first)
		runner.seeds = run->seeds;
	begin_report(run, selection, &runner);
	if (boot_disk_error())
		fail_boot_disk(run, boot_disk_error());
	vec_for_each(test, &selection->list.cases)
		run_case(run, &runner, test);
	baseline_report(&run->baseline, run->report);
	totals = report_end(run->report);
	signal = links_abandoned(run->links) ? SIGPIPE : runner_signal(&runner);
	delivered = links_close(run->links);
	if (signal)
		return EXIT_SIGNAL + signal;
	return delivered ? baseline_status(&run->baseline, &totals) : EXIT_FAILED;
}

static int open_bundle_dir(struct run *run)
{
	struct error err;

	if (run->keep && bundle_dir_open(&run->bundles.bundle_dir, run->keep, &err))
		return usage_error("run", "--keep: %s", err.cause);
	if (run->keep || run->link.send_evidence || !run->bundles.all)
		return 0;
	vec_for_each(spec, &run->to.list) {
		struct address address;
		enum format format;

		if (link_spec_parse(*spec, &format, &address, &err) || address_is_network(&address))
			return 0;
	}
	return usage_error(
		"run", "--keep-all needs --keep DIR, --send-evidence, or a tcp:// or tls:// link");
}

static int open_links(struct run *run)
{
	struct error err;

	run->links = links_open(&run->to, &run->link, &err);
	if (run->links)
		return 0;
	error_print(&err);
	return EXIT_USAGE;
}

static int run_main(int argc, char **argv)
{
	struct run run = { .selection.root = "", .link.timeout_ms = LINK_TIMEOUT_MS, .rounds = 1 };
	CLEANUP(board_free) struct board board = { 0 };
	KLOG(log); /* from before the probe, which reads registers */
	int status;

	run_bundles_set_command(&run.bundles, argc, argv);
	status = selection_parse(&run.selection, &run_command, argc, argv, &run);
	if (!status)
		status = baseline_open(&run.baseline);
	if (!status)
		status = selection_probe(&run.selection, &board);
	if (!status)
		status = open_bundle_dir(&run);
	if (!status)
		status = open_links(&run);
	if (!status)
		status = run_cases(&run, &run.selection, &board, log);
	names_free(&run.to);
	baseline_free(&run.baseline);
	selection_free(&run.selection);
	return status;
}

const struct command run_command = {
	.name = "run",
	.summary = "run the cases, and report them",
	.description =
		"Runs the cases, and reports each as it finishes. Uses the network only where "
		"--to says.",
	.groups = { { profile_options, offsetof(struct run, selection) },
		    { case_options, offsetof(struct run, selection) },
		    { budget_options, offsetof(struct run, selection) },
		    { run_options, 0 } },
	.main = run_main,
};
