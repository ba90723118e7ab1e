// SPDX-License-Identifier: MIT
/*
 * Applies ip=CLIENT:SERVER:GATEWAY:NETMASK:HOST:DEVICE:AUTOCONF:DNS0:DNS1, which the kernel cannot
 * do when the network driver is a module, and tells the C library of the name servers.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "init/init.h"

#define RESOLV_CONF "/etc/resolv.conf"

enum {
	CLIENT,
	SERVER,
	GATEWAY,
	NETMASK,
	HOST,
	DEVICE,
	AUTOCONF,
	DNS0,
	DNS1,
	FIELDS
};

/* With no name given, finds the first interface that has a hardware device. */
static bool find_device(const char *wanted, struct ifreq *request)
{
	CLEANUP(names_free) struct names devices = dir_list("*", "/sys/class/net");

	vec_for_each(name, &devices.list) {
		if (*wanted ? !strcmp(*name, wanted) :
			      file_exists("/sys/class/net/%s/device", *name)) {
			copy_text(request->ifr_name, *name);
			return true;
		}
	}
	return false;
}

static int parse_address(const char *text, struct sockaddr *out, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET };

	if (*text && !inet_pton(AF_INET, text, &address.sin_addr))
		return error_set(err, "\"%s\" is not an IPv4 address", text);
	memcpy(out, &address, sizeof(address));
	return 0;
}

static int set_address(int fd, struct ifreq *request, const char *text, u16 command,
		       struct error *err)
{
	if (parse_address(text, &request->ifr_addr, err))
		return -1;
	if (*text && ioctl(fd, command, request))
		return error_set(err, "cannot give %s to %s: %m", text, request->ifr_name);
	return 0;
}

static int configure(int fd, struct ifreq *request, const char *const *fields, struct error *err)
{
	struct rtentry route = { .rt_flags = RTF_UP | RTF_GATEWAY };

	if (set_address(fd, request, fields[CLIENT], SIOCSIFADDR, err) ||
	    set_address(fd, request, fields[NETMASK], SIOCSIFNETMASK, err) ||
	    parse_address("", &route.rt_dst, err) || parse_address("", &route.rt_genmask, err) ||
	    parse_address(fields[GATEWAY], &route.rt_gateway, err))
		return -1;
	ioctl(fd, SIOCGIFFLAGS, request);
	request->ifr_flags |= IFF_UP;
	if (ioctl(fd, SIOCSIFFLAGS, request))
		return error_set(err, "cannot bring %s up: %m", request->ifr_name);
	if (*fields[GATEWAY] && ioctl(fd, SIOCADDRT, &route) && errno != EEXIST)
		return error_set(err, "cannot route through %s: %m", fields[GATEWAY]);
	return 0;
}

static void split_fields(char *ip, const char **fields)
{
	for (int i = 0; i < FIELDS; i++)
		fields[i] = ip ? strsep(&ip, ":") : "";
}

int network_up(const char *ip, u64 wait_ms, struct error *err)
{
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	u64 until = clock_ms() + wait_ms;
	AUTO_FREE char *copy = xstrdup(ip);
	struct ifreq request = { 0 };
	const char *fields[FIELDS];

	split_fields(copy, fields);
	/* Only the kernel handles "dhcp", "off" and other settings with no address. */
	if (!*fields[CLIENT] || (!strchr(ip, ':') && !strchr(ip, '.')))
		return 0;
	while (!find_device(fields[DEVICE], &request)) {
		if (clock_ms() > until)
			return error_set(err, "there is no network device%s%s",
					 *fields[DEVICE] ? " " : "", fields[DEVICE]);
		sleep_ms(100);
	}
	return ioctl(fd, SIOCGIFADDR, &request) ? configure(fd, &request, fields, err) : 0;
}

struct buf resolver_config(const char *ip, const char *pnp)
{
	AUTO_FREE char *copy = xstrdup(ip ? ip : "");
	const char *fields[FIELDS];
	struct buf config = { 0 };

	split_fields(copy, fields);
	for (int i = DNS0; i <= DNS1; i++)
		if (*fields[i])
			buf_printf(&config, "nameserver %s\n", fields[i]);
	/* The kernel writes what DHCP told it in the form of a resolv.conf. */
	if (pnp && strstr(pnp, "nameserver "))
		buf_printf(&config, "%s\n", pnp);
	return config;
}

int resolver_set_up(const char *ip, struct error *err)
{
	AUTO_FREE char *pnp = file_text("/proc/net/pnp");
	CLEANUP(buf_free) struct buf config = resolver_config(ip, pnp);
	AUTO_CLOSE int fd = -1;

	if (!config.len || file_exists(RESOLV_CONF))
		return 0;
	mkdir("/etc", 0755);
	fd = open(RESOLV_CONF, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || write_all(fd, config.data, config.len))
		return error_set(err, "cannot write " RESOLV_CONF ": %m");
	return 0;
}
