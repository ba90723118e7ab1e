// SPDX-License-Identifier: MIT
/* TLS with mbedTLS. */
#include "net/tls.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <mbedtls/net_sockets.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>

#include "base/clock.h"
#include "base/file.h"
#include "net/alarm.h"
#include "net/psk.h"

/* How long to block in getrandom(): just after boot, the entropy pool may not be ready. */
#define ENTROPY_WAIT_MS 3000
#define MAX_CERTIFICATES_SIZE MIB
/* mbedTLS skips some TLS records without returning, so a stream of them could block a call. */
#define READS_PER_CALL 64

#define KEY_TYPES "RSA, or ECDSA on P-256 or P-384"

/* Before version 4, the caller supplies the random numbers. */
#if MBEDTLS_VERSION_MAJOR < 4
#define WITH_RANDOM(...) __VA_ARGS__, mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE
#else
#define WITH_RANDOM(...) __VA_ARGS__
#endif

struct tls_config {
	mbedtls_ssl_config ssl;
	mbedtls_x509_crt certificates;
	mbedtls_pk_context key;
	bool shared_key;
};

struct tls {
	mbedtls_ssl_context ssl;
	const struct tls_config *config;
	int fd, socket_error, reads;
	short events;
};

/* mk/mbedtls_config.h asks for this. A system's mbedTLS finds its own entropy. */
#ifdef MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG
psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t *context,
					     uint8_t *output, size_t output_size,
					     size_t *output_length)
{
	ssize_t got = getrandom(output, output_size, GRND_NONBLOCK);
	struct alarm alarm;

	(void)context;
	if (got < 0) {
		alarm_start(&alarm, clock_ms() + ENTROPY_WAIT_MS);
		got = getrandom(output, output_size, 0);
		alarm_stop(&alarm);
	}
	if (got != (ssize_t)output_size)
		return PSA_ERROR_INSUFFICIENT_ENTROPY;
	*output_length = output_size;
	return PSA_SUCCESS;
}
#endif

/* Not mbedtls_strerror(): its table is large, and its texts are written for programmers. */
static int library_error(int code, const char *doing, struct error *err)
{
	static const struct {
		int code;
		const char *text;
	} known[] = {
		{ MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE, "the peer refused" },
		{ MBEDTLS_ERR_SSL_CONN_EOF, "the peer closed the connection" },
		{ MBEDTLS_ERR_SSL_INVALID_RECORD, "the peer sent something other than TLS" },
		{ MBEDTLS_ERR_SSL_INVALID_MAC, "a record does not match the key" },
		{ MBEDTLS_ERR_SSL_HANDSHAKE_FAILURE, "no key or cipher in common" },
		{ MBEDTLS_ERR_SSL_BAD_PROTOCOL_VERSION, "no version of TLS in common" },
		{ MBEDTLS_ERR_PK_FILE_IO_ERROR, "cannot be read" },
		{ MBEDTLS_ERR_PK_KEY_INVALID_FORMAT, "holds no unencrypted key of " KEY_TYPES },
		{ MBEDTLS_ERR_PK_UNKNOWN_PK_ALG, "a key is not " KEY_TYPES },
		{ MBEDTLS_ERR_PK_UNKNOWN_NAMED_CURVE, "a key is not " KEY_TYPES },
	};

	array_for_each(entry, known)
		if (entry->code == code)
			return error_set(err, "%s: %s", doing, entry->text);
	return error_set(err, "%s: mbedTLS error -0x%04x", doing, (unsigned int)-code);
}

static int use_psk(struct tls_config *config, const char *path, struct error *err)
{
	/* Only suites with forward secrecy, in which no certificate can replace the key. */
	static const int suites[] = {
		MBEDTLS_TLS1_3_AES_128_GCM_SHA256,
		MBEDTLS_TLS1_3_CHACHA20_POLY1305_SHA256,
		MBEDTLS_TLS_ECDHE_PSK_WITH_CHACHA20_POLY1305_SHA256,
		0,
	};
	struct psk psk;
	int code = 0, failed = psk_read(path, &psk, err);

	if (!failed)
		code = mbedtls_ssl_conf_psk(&config->ssl, psk.bytes, psk.size,
					    (const u8 *)PSK_IDENTITY, strlen(PSK_IDENTITY));
	explicit_bzero(&psk, sizeof(psk));
	mbedtls_ssl_conf_ciphersuites(&config->ssl, suites);
	mbedtls_ssl_conf_tls13_key_exchange_modes(
		&config->ssl, MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL);
	config->shared_key = true;
	return code ? library_error(code, path, err) : failed;
}

static int read_certificates(struct tls_config *config, const char *path, struct error *err)
{
	CLEANUP(buf_free) struct buf file = { 0 };

	if (file_read(path, MAX_CERTIFICATES_SIZE, &file, err))
		return -1;
	/* A positive result counts certificates with unsupported algorithms, which is no error. */
	if (mbedtls_x509_crt_parse(&config->certificates, (const u8 *)buf_text(&file),
				   file.len + 1) < 0)
		return error_set(err, "%s: holds no certificate whose key is " KEY_TYPES, path);
	return 0;
}

/* A board without a real-time clock starts in 1970, before any certificate is valid. */
static int forgive_early_clock(void *arg, mbedtls_x509_crt *certificate, int depth, u32 *flags)
{
	(void)arg;
	(void)certificate;
	(void)depth;
	*flags &= ~(u32)MBEDTLS_X509_BADCERT_FUTURE;
	return 0;
}

static int use_ca(struct tls_config *config, const char *path, struct error *err)
{
	mbedtls_ssl_conf_ca_chain(&config->ssl, &config->certificates, NULL);
	mbedtls_ssl_conf_verify(&config->ssl, forgive_early_clock, NULL);
	return read_certificates(config, path, err);
}

static int use_certificate(struct tls_config *config, const char *cert, const char *key,
			   struct error *err)
{
	int code;

	if (read_certificates(config, cert, err))
		return -1;
	code = mbedtls_pk_parse_keyfile(WITH_RANDOM(&config->key, key, NULL));
	if (code)
		return library_error(code, "the private key file", err);
	if (mbedtls_pk_check_pair(WITH_RANDOM(&config->certificates.pk, &config->key)))
		return error_set(err, "%s is not the key of %s", key, cert);
	code = mbedtls_ssl_conf_own_cert(&config->ssl, &config->certificates, &config->key);
	return code ? library_error(code, cert, err) : 0;
}

static struct tls_config *config_new(int side, struct error *err)
{
	struct tls_config *config = xcalloc(1, sizeof(*config));

	mbedtls_ssl_config_init(&config->ssl);
	mbedtls_x509_crt_init(&config->certificates);
	mbedtls_pk_init(&config->key);
	if (psa_crypto_init() ||
	    mbedtls_ssl_config_defaults(&config->ssl, side, MBEDTLS_SSL_TRANSPORT_STREAM,
					MBEDTLS_SSL_PRESET_DEFAULT)) {
		error_write(err, "cannot start TLS");
		tls_config_free(config);
		return NULL;
	}
#if MBEDTLS_VERSION_MAJOR < 4
	mbedtls_ssl_conf_rng(WITH_RANDOM(&config->ssl));
#endif
	return config;
}

struct tls_config *tls_client_config(const char *psk, const char *ca, struct error *err)
{
	struct tls_config *config;

	if (!psk == !ca) {
		error_write(err, "tls:// needs either --tls-psk or --tls-ca");
		return NULL;
	}
	config = config_new(MBEDTLS_SSL_IS_CLIENT, err);
	if (!config)
		return NULL;
	mbedtls_ssl_conf_authmode(&config->ssl, MBEDTLS_SSL_VERIFY_REQUIRED);
	if (!(psk ? use_psk(config, psk, err) : use_ca(config, ca, err)))
		return config;
	tls_config_free(config);
	return NULL;
}

struct tls_config *tls_server_config(const char *psk, const char *cert, const char *key,
				     struct error *err)
{
	struct tls_config *config;

	if (psk ? cert || key : !cert || !key) {
		error_write(err, "tls:// needs either --tls-psk, or --tls-cert and --tls-key");
		return NULL;
	}
	config = config_new(MBEDTLS_SSL_IS_SERVER, err);
	if (!config)
		return NULL;
	if (!(psk ? use_psk(config, psk, err) : use_certificate(config, cert, key, err)))
		return config;
	tls_config_free(config);
	return NULL;
}

void tls_config_free(struct tls_config *config)
{
	if (!config)
		return;
	mbedtls_ssl_config_free(&config->ssl);
	mbedtls_x509_crt_free(&config->certificates);
	mbedtls_pk_free(&config->key);
	free(config);
}

static int socket_result(struct tls *tls, ssize_t result, int again, int failure)
{
	if (result >= 0)
		return (int)result;
	if (errno == EAGAIN || errno == EINTR)
		return again;
	tls->socket_error = errno;
	return failure;
}

static int send_bytes(void *arg, const u8 *data, size_t size)
{
	struct tls *tls = arg;

	return socket_result(tls, send(tls->fd, data, size, MSG_NOSIGNAL),
			     MBEDTLS_ERR_SSL_WANT_WRITE, MBEDTLS_ERR_NET_SEND_FAILED);
}

static int receive_bytes(void *arg, u8 *data, size_t size)
{
	struct tls *tls = arg;

	if (++tls->reads > READS_PER_CALL)
		return MBEDTLS_ERR_SSL_WANT_READ;
	return socket_result(tls, recv(tls->fd, data, size, 0), MBEDTLS_ERR_SSL_WANT_READ,
			     MBEDTLS_ERR_NET_RECV_FAILED);
}

struct tls *tls_new(struct tls_config *config, int fd, const char *host, struct error *err)
{
	struct tls *tls = xcalloc(1, sizeof(*tls));
	int code;

	*tls = (struct tls){ .config = config, .fd = fd, .events = POLLIN };
	mbedtls_ssl_init(&tls->ssl);
	code = mbedtls_ssl_setup(&tls->ssl, &config->ssl);
	if (!code && host)
		code = mbedtls_ssl_set_hostname(&tls->ssl, host);
	if (code) {
		library_error(code, "TLS", err);
		tls_free(tls);
		return NULL;
	}
	mbedtls_ssl_set_bio(&tls->ssl, tls, send_bytes, receive_bytes, NULL);
	return tls;
}

void tls_free(struct tls *tls)
{
	if (tls)
		mbedtls_ssl_free(&tls->ssl);
	free(tls);
}

static int outcome(struct tls *tls, int code, struct error *err)
{
	tls->reads = 0;
	tls->events = code == MBEDTLS_ERR_SSL_WANT_WRITE ? POLLOUT : POLLIN;
	if (code >= 0)
		return code;
	if (code == MBEDTLS_ERR_SSL_WANT_READ || code == MBEDTLS_ERR_SSL_WANT_WRITE)
		return TLS_AGAIN;
	if (tls->socket_error)
		return error_set(err, "%s", strerror(tls->socket_error));
	return library_error(code, "TLS", err);
}

static const char *certificate_fault(u32 flags)
{
	if (flags & MBEDTLS_X509_BADCERT_NOT_TRUSTED)
		return "is not signed by the CA";
	if (flags & MBEDTLS_X509_BADCERT_CN_MISMATCH)
		return "is for another host";
	if (flags & MBEDTLS_X509_BADCERT_EXPIRED)
		return "has expired, by this board's clock";
	return "is too weak, or is not a server's";
}

int tls_handshake(struct tls *tls, struct error *err)
{
	int code = mbedtls_ssl_handshake(&tls->ssl);
	int result = outcome(tls, code, err);

	if (result != -1)
		return result;
	if (code == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED)
		return error_set(err, "the peer's certificate %s",
				 certificate_fault(mbedtls_ssl_get_verify_result(&tls->ssl)));
	error_write_context(err, "the TLS handshake failed");
	return error_fix(err, "check that both ends use TLS, with %s",
			 tls->config->shared_key ? "the same key" : "certificates");
}

/* mbedTLS 4 breaks off a read or a write to report a session ticket. No session is resumed. */
ssize_t tls_read(struct tls *tls, void *data, size_t size, struct error *err)
{
	int code;

	do
		code = mbedtls_ssl_read(&tls->ssl, data, size);
	while (code == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET);
	return outcome(tls, code == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY ? 0 : code, err);
}

ssize_t tls_write(struct tls *tls, const void *data, size_t size, struct error *err)
{
	int code;

	do
		code = mbedtls_ssl_write(&tls->ssl, data, size);
	while (code == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET);
	return outcome(tls, code, err);
}

int tls_close_notify(struct tls *tls, struct error *err)
{
	return outcome(tls, mbedtls_ssl_close_notify(&tls->ssl), err);
}

short tls_events(const struct tls *tls)
{
	return tls->events;
}
