// SPDX-License-Identifier: MIT
/* Reads the kernel's command line. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/file.h"
#include "init/init.h"

#define PREFIX "sightline."
/* The usual CONFIG_DRIVER_DEFERRED_PROBE_TIMEOUT, after which Linux stops waiting for suppliers. */
#define PROBE_TIMEOUT_MS (10 * SECOND_MS)
#define MAX_PROBE_TIMEOUT_SECONDS 300
/* For the probes that the timeout sets off, and for a device on USB to show up. */
#define PROBE_MARGIN_MS (10 * SECOND_MS)

/* Splits as the kernel does: double quotes protect spaces, and there are no escapes. */
static char *next_word(const char **line)
{
	struct buf word = { 0 };
	bool quoted = false;

	while (isspace((unsigned char)**line))
		++*line;
	if (!**line)
		return NULL;
	for (; **line && (quoted || !isspace((unsigned char)**line)); ++*line) {
		if (**line == '"')
			quoted = !quoted;
		else
			buf_append(&word, *line, 1);
	}
	return word.data ? word.data : xstrdup("");
}

static void replace_string(char **field, const char *value)
{
	free(*field);
	*field = value ? xstrdup(value) : NULL;
}

static int set_end(struct boot_options *options, const char *value, struct error *err)
{
	static const char *const ends[] = {
		[END_POWER_OFF] = "poweroff", [END_REBOOT] = "reboot", [END_WAIT] = "wait"
	};

	array_for_each(end, ends) {
		if (!strcasecmp(value, *end)) {
			options->end = (enum init_end)(end - ends);
			return 0;
		}
	}
	return error_set(err, PREFIX "end: \"%s\" is none of poweroff, reboot and wait", value);
}

static int set_watchdog(struct boot_options *options, const char *value, struct error *err)
{
	bool on = !*value || !strcasecmp(value, "yes") || !strcasecmp(value, "on") ||
		  !strcmp(value, "1");
	bool off = !strcasecmp(value, "no") || !strcasecmp(value, "off") || !strcmp(value, "0");

	if (!on && !off && *value != '/')
		return error_set(err, PREFIX "watchdog: \"%s\" is not yes, no, or a device's path",
				 value);
	replace_string(&options->watchdog, off ? NULL : on ? "/dev/watchdog" : value);
	return 0;
}

static int set_command(struct boot_options *options, const char *value, struct error *err)
{
	if (!value[strspn(value, " \t")])
		return error_set(err, PREFIX "command: give a command, such as doctor");
	replace_string(&options->command, value);
	return 0;
}

/* Only ever lengthens the wait. A negative timeout is the kernel's "never", and is passed over. */
static void set_probe_timeout(struct boot_options *options, const char *value)
{
	u64 seconds;

	if (attribute_number(value, &seconds) && *value != '-') {
		u64 timeout_ms = MIN(seconds, MAX_PROBE_TIMEOUT_SECONDS) * SECOND_MS;

		options->probe_wait_ms = MAX(timeout_ms, PROBE_TIMEOUT_MS) + PROBE_MARGIN_MS;
	}
}

static int parse_setting(struct boot_options *options, struct names *passed, const char *word,
			 struct error *err)
{
	AUTO_FREE char *key = xstrdup(word);
	char *value = key;

	strsep(&value, "=");
	if (!strcmp(key, "ip"))
		replace_string(&options->ip, value);
	else if (!fnmatch("deferred[-_]probe[-_]timeout", key, 0))
		set_probe_timeout(options, value);
	else if (!strcasecmp(key, PREFIX "command"))
		return set_command(options, value ? value : "", err);
	else if (!strcasecmp(key, PREFIX "disk"))
		replace_string(&options->disk, value ? value : "SIGHTLINE");
	else if (!strcasecmp(key, PREFIX "end"))
		return set_end(options, value ? value : "", err);
	else if (!strcasecmp(key, PREFIX "watchdog"))
		return set_watchdog(options, value ? value : "", err);
	else if (!strncasecmp(key, PREFIX, strlen(PREFIX)))
		*vec_push(&passed->list) = xasprintf("--%s", word + strlen(PREFIX));
	return 0;
}

/* A lab's command line says how and where to report, whichever command is then asked for. */
static bool is_for_run_alone(const char *command, const char *option)
{
	static const char *const commands[] = { "list", "plan", "tune", "measure", "doctor" };
	static const char *const options[] = {
		"--format=*",	    "--to=*",	 "--tls?*=*",
		"--link?timeout=*", "--label=*", "--send?evidence*"
	};

	if (!strcmp(command, "measure") && !strcasecmp(option, "--format=json"))
		return false;
	return glob_matches_any(commands, ARRAY_SIZE(commands), command) &&
	       glob_matches_any(options, ARRAY_SIZE(options), option);
}

/* The settings go between the command's name and the rest of its words. */
static void add_arguments(struct names *arguments, const char *words, const struct names *passed)
{
	const char *rest = words;
	AUTO_FREE char *first = next_word(&rest);
	bool named = first && *first != '-';
	char *command = xstrdup(named ? first : "run");

	for (char *letter = command; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	*vec_push(&arguments->list) = xstrdup("sightline");
	*vec_push(&arguments->list) = command;
	vec_for_each(option, &passed->list)
		if (!is_for_run_alone(command, *option))
			*vec_push(&arguments->list) = xstrdup(*option);
	rest = named ? rest : words;
	for (char *word; (word = next_word(&rest));)
		*vec_push(&arguments->list) = word;
	*vec_push(&arguments->list) = NULL;
}

int boot_options_parse(struct boot_options *options, const char *kernel_line, struct error *err)
{
	CLEANUP(names_free) struct names passed = { 0 };
	int result = 0;
	char *word;

	*options = (struct boot_options){ .probe_wait_ms = PROBE_TIMEOUT_MS + PROBE_MARGIN_MS };
	while ((word = next_word(&kernel_line)) && strcmp(word, "--") != 0) {
		result |= parse_setting(options, &passed, word, err);
		free(word);
	}
	free(word);
	kernel_line += strspn(kernel_line, " \t");
	if (options->command && *kernel_line)
		options->ignored = xstrdup(kernel_line);
	add_arguments(&options->arguments, options->command ? options->command : kernel_line,
		      &passed);
	return result;
}

/* How many words at the start of the list name a profile or a baseline on the disk. */
static size_t disk_file_words(char *const *words)
{
	static const char *const alone[] = { "--profile", "--baseline" };
	static const char *const joined[] = { "--profile=" DISK_DIR "/*",
					      "--baseline=" DISK_DIR "/*" };

	if (glob_matches_any(alone, ARRAY_SIZE(alone), words[0]))
		return words[1] && !fnmatch(DISK_DIR "/*", words[1], 0) ? 2 : 0;
	return glob_matches_any(joined, ARRAY_SIZE(joined), words[0]);
}

void boot_options_drop_disk_files(struct boot_options *options)
{
	struct names kept = { 0 };

	for (char **word = options->arguments.list.items; *word;) {
		size_t dropped = disk_file_words(word);

		if (!dropped)
			*vec_push(&kept.list) = xstrdup(*word++);
		word += dropped;
	}
	*vec_push(&kept.list) = NULL;
	names_free(&options->arguments);
	options->arguments = kept;
}

void boot_options_free(struct boot_options *options)
{
	names_free(&options->arguments);
	free(options->watchdog);
	free(options->ip);
	free(options->disk);
	free(options->command);
	free(options->ignored);
}
