// SPDX-License-Identifier: MIT
/* What process 1 makes of the kernel's command line. */
#include <setjmp.h>
#include <stdarg.h>

#include "base/clock.h"
#include "forge.h"
#include "init/init.h"

#include <cmocka.h>

#define OPTIONS(name) CLEANUP(boot_options_free) struct boot_options name

static void parse(struct boot_options *options, const char *line)
{
	struct error err;

	assert_int_equal(boot_options_parse(options, line, &err), 0);
}

static void assert_words(const struct boot_options *options, const char *wanted)
{
	BYTES(joined);

	for (char **word = options->arguments.list.items; *word; word++)
		buf_printf(&joined, "<%s>", *word);
	assert_string_equal(buf_text(&joined), wanted);
}

static void assert_arguments(const char *line, const char *wanted)
{
	OPTIONS(options);

	parse(&options, line);
	assert_words(&options, wanted);
}

static void settings_become_options(void **state)
{
	(void)state;
	assert_arguments("sightline.end=wait sightline.watchdog", "<sightline><run>");
	assert_arguments("console=ttyAMA0 nokaslr", "<sightline><run>");
	assert_arguments("sightline.case_timeout=9s sightline.only=\"a_b, c\" quiet",
			 "<sightline><run><--case_timeout=9s><--only=a_b, c>");
	assert_arguments("sightline.profile=x -- list --only \"a b\"",
			 "<sightline><list><--profile=x><--only><a b>");
	assert_arguments("-- --skip x", "<sightline><run><--skip><x>");
}

static void a_bad_setting_leaves_the_others_in_force(void **state)
{
	OPTIONS(options);
	struct error err;

	(void)state;
	assert_int_equal(
		boot_options_parse(&options,
				   "sightline.watchdog=soon sightline.end=Reboot ip=1.2.3.4", &err),
		-1);
	assert_contains(err.cause, "watchdog");
	assert_int_equal(options.end, END_REBOOT);
	assert_string_equal(options.ip, "1.2.3.4");
}

static void the_command_survives_a_boot_loaders_words(void **state)
{
	OPTIONS(options);

	(void)state;
	assert_arguments("sightline.command=doctor ip=dhcp androidboot.emmc=true",
			 "<sightline><doctor>");
	assert_arguments("Sightline.Command=Doctor", "<sightline><doctor>");
	assert_arguments("sightline.command=\"doctor --dot\" sightline.profile=x",
			 "<sightline><doctor><--profile=x><--dot>");
	parse(&options, "sightline.command=plan -- run androidboot.emmc=true");
	assert_words(&options, "<sightline><plan>");
	assert_string_equal(options.ignored, "run androidboot.emmc=true");
}

static void an_empty_command_is_an_error(void **state)
{
	OPTIONS(options);
	struct error err;

	(void)state;
	assert_int_equal(boot_options_parse(&options, "sightline.command= quiet", &err), -1);
	assert_contains(err.cause, "sightline.command");
}

static void a_labs_links_do_not_stop_another_command(void **state)
{
	(void)state;
	assert_arguments("sightline.to=kmsg sightline.format=lava sightline.command=doctor",
			 "<sightline><doctor>");
	assert_arguments("sightline.format=lava sightline.command=measure sightline.format=json",
			 "<sightline><measure><--format=json>");
	assert_arguments("sightline.to=kmsg sightline.format=lava sightline.command=run",
			 "<sightline><run><--to=kmsg><--format=lava>");
}

static void only_the_disks_files_go_with_the_disk(void **state)
{
	OPTIONS(options);

	(void)state;
	parse(&options,
	      "sightline.profile=/disk/a.yaml -- --baseline /disk/b --only /disk/c --profile juno-r2");
	boot_options_drop_disk_files(&options);
	assert_words(&options, "<sightline><run><--only></disk/c><--profile><juno-r2>");
}

static u64 probe_wait_seconds(const char *line)
{
	OPTIONS(options);

	parse(&options, line);
	return options.probe_wait_ms / SECOND_MS;
}

static void the_wait_outlasts_the_kernels_timeout(void **state)
{
	(void)state;
	assert_int_equal(probe_wait_seconds(""), 20);
	assert_int_equal(probe_wait_seconds("deferred_probe_timeout=30"), 40);
	assert_int_equal(probe_wait_seconds("deferred-probe-timeout=15"), 25);
	assert_int_equal(probe_wait_seconds("deferred_probe_timeout=0"), 20);
	assert_int_equal(probe_wait_seconds("deferred_probe_timeout=99999"), 310);
	assert_int_equal(probe_wait_seconds("deferred_probe_timeout=-1"), 20);
	assert_int_equal(probe_wait_seconds("deferred_probe_timeout"), 20);
}

static void assert_resolver(const char *ip, const char *pnp, const char *wanted)
{
	CLEANUP(buf_free) struct buf config = resolver_config(ip, pnp);

	assert_string_equal(buf_text(&config), wanted);
}

/* The fields are those of Documentation/admin-guide/nfs/nfsroot.rst. */
static void name_servers_come_from_ip_and_from_dhcp(void **state)
{
	(void)state;
	assert_resolver(
		"192.0.2.9::192.0.2.1:255.255.255.0::eth0:off:192.0.2.2:192.0.2.3:192.0.2.4",
		"#MANUAL", "nameserver 192.0.2.2\nnameserver 192.0.2.3\n");
	assert_resolver("dhcp", "#PROTO: DHCP\ndomain lab.example\nnameserver 192.0.2.2",
			"#PROTO: DHCP\ndomain lab.example\nnameserver 192.0.2.2\n");
	assert_resolver("192.0.2.9", NULL, "");
	assert_resolver(NULL, "#MANUAL", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(settings_become_options),
		cmocka_unit_test(a_bad_setting_leaves_the_others_in_force),
		cmocka_unit_test(the_command_survives_a_boot_loaders_words),
		cmocka_unit_test(an_empty_command_is_an_error),
		cmocka_unit_test(a_labs_links_do_not_stop_another_command),
		cmocka_unit_test(only_the_disks_files_go_with_the_disk),
		cmocka_unit_test(the_wait_outlasts_the_kernels_timeout),
		cmocka_unit_test(name_servers_come_from_ip_and_from_dhcp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
