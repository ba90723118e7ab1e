// SPDX-License-Identifier: MIT
/* Every sample in the leaf must read leaf, parent, main. */
#include "cases/unwind/sampling.h"

/* Above the 48 bits of a user address, a return address may carry a signature. */
#define ADDRESS_MASK (BIT(48) - 1)

struct chain {
	u64 frames[4];
	size_t len;
};

/*
 * The kernel follows frame records, so it rightly leaves out the caller of a leaf
 * that has none. That caller is in LR, which the kernel passes on unstripped.
 */
static struct chain read_chain(const struct statement *said, const struct perf_sample *sample)
{
	struct chain chain = { 0 };
	bool user = false;
	u64 lr;

	for (size_t i = 0; i < sample->chain_len && chain.len < ARRAY_SIZE(chain.frames); i++) {
		u64 entry = perf_sample_chain(sample, i);

		if (entry >= (u64)PERF_CONTEXT_MAX)
			user = entry == (u64)PERF_CONTEXT_USER;
		else if (user)
			chain.frames[chain.len++] = entry;
		if (chain.len == 1 && !leaf_is_framed(said, sample->ip) &&
		    perf_sample_reg(sample, ARM64_REG_LR, &lr))
			chain.frames[chain.len++] = lr & ADDRESS_MASK;
	}
	return chain;
}

static void describe(const struct statement *said, const struct chain *chain, struct buf *text)
{
	for (size_t i = 0; i < chain->len; i++)
		buf_printf(text, "%s%s", i ? ", " : "",
			   statement_place(said, chain->frames[i]).text);
}

static void check_chain(const struct evidence *evidence, const struct perf_sample *sample,
			struct verdict *verdict)
{
	const struct statement *said = &evidence->said;
	struct chain found = read_chain(said, sample);
	/* The caller of main too, or a doubled main would go unseen. */
	struct chain wanted = { { sample->ip, said->marks[MARK_unwind_parent_return],
				  said->marks[MARK_unwind_main_return],
				  said->marks[MARK_unwind_entry_return] },
				ARRAY_SIZE(wanted.frames) };
	CLEANUP(buf_free) struct buf wanted_text = { 0 };
	CLEANUP(buf_free) struct buf found_text = { 0 };
	size_t same = 0;

	while (same < found.len && found.frames[same] == wanted.frames[same])
		same++;
	if (same == wanted.len)
		return;
	if (same < found.len && (found.frames[same] & ADDRESS_MASK) == wanted.frames[same])
		verdict_fail(verdict, STAGE_COMPARE,
			     "kernel fault: the callchain holds a signed return address");
	else
		verdict_fail(verdict, STAGE_COMPARE,
			     "a wrong callchain on cpu%s, from a leaf %s a frame record",
			     cpuset_text(&evidence->setup.cpus).text,
			     leaf_is_framed(said, sample->ip) ? "with" : "without");
	describe(said, &wanted, &wanted_text);
	describe(said, &found, &found_text);
	verdict_wanted(verdict, "%s", buf_text(&wanted_text));
	verdict_found(verdict, "%s", found.len ? found_text.data : "no user frames");
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	struct leaf_walk walk = { .evidence = evidence, .verdict = verdict };
	struct perf_sample sample;

	while (leaf_next(&walk, &sample))
		check_chain(evidence, &sample, verdict);
	leaf_conclude(&walk);
}

static bool attempt(struct trial *trial, int cpu)
{
	return (!routine_exists(ROUTINE_BARE_LEAF) || unwind_take(trial, cpu, ROUTINE_BARE_LEAF)) &&
	       unwind_take(trial, cpu, ROUTINE_FRAMED_LEAF);
}

static void run(struct trial *trial)
{
	struct cpuset cpus = board_core_types(trial->board, &trial->board->usable);

	trial_visit_cpus(trial, &cpus, attempt);
}

const struct case_def unwind_fp_leaf = {
	.name = "unwind_fp_leaf",
	.summary =
		"every sample in a leaf reads leaf, parent, main, with a frame record or without",
	.event = { .source = SOURCE_SAMPLES, .scope = SCOPE_TASK },
	.run = run,
	.judge = judge,
};
