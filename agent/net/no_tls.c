// SPDX-License-Identifier: MIT
/* Replaces tls.c under TLS=0. No configuration can be made, so no session ever exists. */
#include "net/tls.h"

static int refuse(struct error *err)
{
	error_write(err, "this sightline was built without TLS");
	return error_fix(err, "use tcp:// on a network that you trust, or build without TLS=0");
}

struct tls_config *tls_client_config(const char *psk, const char *ca, struct error *err)
{
	(void)psk, (void)ca;
	refuse(err);
	return NULL;
}

struct tls_config *tls_server_config(const char *psk, const char *cert, const char *key,
				     struct error *err)
{
	(void)psk, (void)cert, (void)key;
	refuse(err);
	return NULL;
}

void tls_config_free(struct tls_config *config)
{
	(void)config;
}

struct tls *tls_new(struct tls_config *config, int fd, const char *host, struct error *err)
{
	(void)config, (void)fd, (void)host;
	refuse(err);
	return NULL;
}

void tls_free(struct tls *tls)
{
	(void)tls;
}

int tls_handshake(struct tls *tls, struct error *err)
{
	(void)tls;
	return refuse(err);
}

ssize_t tls_read(struct tls *tls, void *data, size_t size, struct error *err)
{
	(void)tls, (void)data, (void)size;
	return refuse(err);
}

ssize_t tls_write(struct tls *tls, const void *data, size_t size, struct error *err)
{
	(void)tls, (void)data, (void)size;
	return refuse(err);
}

int tls_close_notify(struct tls *tls, struct error *err)
{
	(void)tls;
	return refuse(err);
}

short tls_events(const struct tls *tls)
{
	(void)tls;
	return 0;
}
