/* SPDX-License-Identifier: MIT */
/* What process 1 must do when there is nothing else on the board. */
#pragma once

#include "base/error.h"
#include "base/names.h"

/* True for the system's process 1, and false for a container's. */
bool is_system_init(void);

/* Sets the system up, calls command(), and ends, all as the kernel's command line says. */
_Noreturn void init_main(int (*command)(int argc, char **argv));

enum init_end {
	END_POWER_OFF,
	END_REBOOT,
	END_WAIT
};

struct boot_options {
	/*
	 * Ended by NULL. The command is sightline.command=, else the words after "--", else "run".
	 * Each sightline.KEY=VALUE that is not process 1's own becomes its --KEY=VALUE.
	 */
	struct names arguments;
	enum init_end end;
	char *watchdog, *ip, *disk, *command; /* NULL if not given */
	char *ignored;	   /* the words after "--", if sightline.command= has overridden any */
	u64 probe_wait_ms; /* how long a device may take to appear */
};

/* After an error the other fields are still filled in, so that sightline.end is obeyed. */
int boot_options_parse(struct boot_options *options, const char *kernel_line, struct error *err);
void boot_options_free(struct boot_options *options);

/* Takes out the profile and the baseline, if they are files of a disk that was not mounted. */
void boot_options_drop_disk_files(struct boot_options *options);

/* Returns once no trace device's probe is deferred, or at the limit. */
void await_trace_devices(u64 limit_ms);

/* Sets the static address that ip= gives, unless the kernel has set an address already. */
int network_up(const char *ip, u64 wait_ms, struct error *err);

/* A resolv.conf with the name servers of ip=, and then those of /proc/net/pnp's text. */
struct buf resolver_config(const char *ip, const char *pnp);
/* Writes /etc/resolv.conf, unless the image has that file. */
int resolver_set_up(const char *ip, struct error *err);

#define DISK_DIR "/disk"

/* Mounts the FAT partition that has this label on DISK_DIR, read-only. */
int disk_mount(const char *label, u64 wait_ms, struct error *err);

/* Why process 1 went on without the disk of sightline.disk=, or NULL. */
const struct error *boot_disk_error(void);
