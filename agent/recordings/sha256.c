// SPDX-License-Identifier: MIT
/* SHA-256 of bytes in memory. The letters are those of the standard. */
#include "recordings/sha256.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#define BLOCK 64
#define ROUNDS 64
#define WORDS 8

/* The fractional parts of the cube roots of the first primes. */
static const u32 k[ROUNDS] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static u32 rotate(u32 word, int bits)
{
	return word >> bits | word << (32 - bits);
}

static void schedule(u32 w[ROUNDS], const u8 *block)
{
	memcpy(w, block, BLOCK);
#pragma GCC unroll 16
	for (int t = 0; t < 16; t++)
		w[t] = be32toh(w[t]);
#pragma GCC unroll 16
	for (int t = 16; t < ROUNDS; t++)
		w[t] = (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10) + w[t - 7] +
		       (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 16];
}

static void add_block(u32 hash[WORDS], const u8 *block)
{
	u32 a = hash[0], b = hash[1], c = hash[2], d = hash[3];
	u32 e = hash[4], f = hash[5], g = hash[6], h = hash[7];
	u32 w[ROUNDS];

	schedule(w, block);
#pragma GCC unroll 16
	for (int t = 0; t < ROUNDS; t++) {
		u32 t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
			 k[t] + w[t];
		u32 t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
			 ((a & b) ^ (a & c) ^ (b & c));

		h = g, g = f, f = e, e = d + t1;
		d = c, c = b, b = a, a = t1 + t2;
	}
	hash[0] += a, hash[1] += b, hash[2] += c, hash[3] += d;
	hash[4] += e, hash[5] += f, hash[6] += g, hash[7] += h;
}

void sha256_hex(const u8 *bytes, size_t size, char hex[SHA256_DIGITS + 1])
{
	/* The fractional parts of the square roots of the first primes. */
	u32 hash[WORDS] = {
		0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
		0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
	};
	const u64 bits = htobe64((u64)size * 8);
	const size_t rest = size % BLOCK;
	const size_t padded = rest + 1 + sizeof(bits) <= BLOCK ? BLOCK : 2 * BLOCK;
	u8 tail[2 * BLOCK] = { 0 };

	for (size_t done = 0; done < size - rest; done += BLOCK)
		add_block(hash, bytes + done);
	if (rest)
		memcpy(tail, bytes + size - rest, rest);
	tail[rest] = 0x80;
	memcpy(tail + padded - sizeof(bits), &bits, sizeof(bits));
	for (size_t done = 0; done < padded; done += BLOCK)
		add_block(hash, tail + done);
	for (size_t i = 0; i < WORDS; i++)
		sprintf(hex + 8 * i, "%08x", hash[i]);
}
