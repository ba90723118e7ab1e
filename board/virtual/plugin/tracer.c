// SPDX-License-Identifier: MIT
/*
 * The working half of a trace unit: decides what to say about each thing that its CPU does.
 *
 * Trace begins at the first instruction that the filters let through. It can end only at a
 * waypoint or an exception, because a decoder learns of nothing in between.
 */
#include "tracer.h"

#include "clock.h"

static bool in_view(const struct tracer_config *config, u64 pc, unsigned int level)
{
	bool must_match = false;
	bool matched = false;

	if (config->excluded_levels & BIT(level))
		return false;
	for (unsigned int i = 0; i < config->range_count; i++) {
		const struct address_range *range = &config->ranges[i];
		bool inside = pc >= range->first && pc <= range->last &&
			      !(range->ignored_levels & BIT(level));

		if (inside && range->exclude)
			return false;
		must_match |= range->include;
		matched |= inside;
	}
	return matched || !must_match;
}

static void put_timestamp(struct tracer *tracer)
{
	if (tracer->config.timestamps)
		encode_timestamp(&tracer->encoder, clock_now());
}

static void put_context(struct tracer *tracer, u64 pc, struct context context)
{
	encode_context(&tracer->encoder, pc, context, tracer->config.context_ids);
	tracer->context = context;
}

static bool context_changed(const struct tracer *tracer, struct context context)
{
	return context.level != tracer->context.level ||
	       (tracer->config.context_ids && context.id != tracer->context.id);
}

static bool sync_is_due(const struct tracer *tracer)
{
	size_t period = tracer->config.sync_period;

	return !tracer->synchronised || (period && tracer->encoder.since_sync >= period);
}

/* Gives a decoder all that it needs to follow execution from pc. */
static void state_position(struct tracer *tracer, u64 pc, struct context context)
{
	if (sync_is_due(tracer))
		encode_sync(&tracer->encoder);
	if (!tracer->active)
		encode_trace_on(&tracer->encoder);
	put_context(tracer, pc, context);
	put_timestamp(tracer);
	tracer->synchronised = true;
	tracer->active = true;
}

static void begin_within(struct tracer *tracer, const struct run *run)
{
	if (tracer->config.excluded_levels & BIT(run->context.level))
		return;
	for (unsigned int i = 0; i < run->count && !tracer->active; i++)
		if (in_view(&tracer->config, run->pc + A64_SIZE * i, run->context.level))
			state_position(tracer, run->pc + A64_SIZE * i, run->context);
}

/* Follows a waypoint or an exception. `jumped` if a decoder cannot work out pc by itself. */
static void arrive(struct tracer *tracer, u64 pc, struct context context, bool jumped)
{
	bool visible = in_view(&tracer->config, pc, context.level);

	if (visible && context_changed(tracer, context))
		put_context(tracer, pc, context);
	else if (jumped)
		encode_address(&tracer->encoder, pc);

	if (!visible) {
		encode_pending_atoms(&tracer->encoder);
		tracer->active = false;
	} else if (sync_is_due(tracer)) {
		state_position(tracer, pc, context);
	}
}

void tracer_run(struct tracer *tracer, const struct run *run)
{
	if (!tracer->active)
		begin_within(tracer, run);
	if (!tracer->active || !flow_is_waypoint(run->flow))
		return;

	bool broadcast = tracer->config.branch_broadcast && flow_is_branch(run->flow) && run->taken;

	encode_atom(&tracer->encoder, run->taken);
	if (run->flow == FLOW_EXCEPTION_RETURN) {
		encode_exception_return(&tracer->encoder);
		put_timestamp(tracer);
	}
	arrive(tracer, run->next, run->next_context, flow_is_indirect(run->flow) || broadcast);
}

void tracer_exception(struct tracer *tracer, const struct exception *exception)
{
	struct context context = exception->vector_context;

	if (!tracer->active)
		return;
	encode_exception(&tracer->encoder, exception->type, exception->return_address);
	put_timestamp(tracer);
	arrive(tracer, exception->vector, context,
	       in_view(&tracer->config, exception->vector, context.level));
}

void tracer_start(struct tracer *tracer, const struct tracer_config *config)
{
	*tracer = (struct tracer){ .config = *config };
}

void tracer_stop(struct tracer *tracer)
{
	encode_pending_atoms(&tracer->encoder);
	if (tracer->synchronised)
		put_timestamp(tracer);
	tracer->active = false;
}
