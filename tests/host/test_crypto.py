# SPDX-License-Identifier: MIT
"""Our SHA-256 against Python's, and the keys that TLS takes."""

import ctypes
import hashlib
import random
import subprocess

import pytest

from tests.support.harness import ROOT, on_host


def test_sha256_pads_every_length_rightly(tmp_path):
    library = tmp_path / "sha256.so"
    source = ROOT / "agent/recordings/sha256.c"
    flags = ("-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}/agent")
    subprocess.run(["gcc", *flags, source, "-o", library], check=True)
    sha256_hex = ctypes.CDLL(str(library)).sha256_hex
    for size in (*range(200), 1 << 20):
        data, found = random.Random(size).randbytes(size), ctypes.create_string_buffer(65)
        sha256_hex(data, ctypes.c_size_t(size), found)
        assert found.value.decode() == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("kind", ["ed25519", "ec -pkeyopt ec_paramgen_curve:P-521"])
def test_a_key_of_another_type_is_refused_with_the_types_that_work(lab, kind):
    cert, key = lab.directory / "odd.crt", lab.directory / "odd.key"
    request = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=odd", "-newkey", *kind.split()]
    subprocess.run([*request, "-out", cert, "-keyout", key], check=True, capture_output=True)
    usual_cert, _ = lab.certificate("usual")
    for words in (
        ("run", "--to", "tls://127.0.0.1:1", "--tls-ca", cert),
        ("collect", "tls://127.0.0.1:0", "--tls-cert", cert, "--tls-key", key),
        ("collect", "tls://127.0.0.1:0", "--tls-cert", usual_cert, "--tls-key", key),
    ):
        refused = on_host(*words)
        assert refused.status == 2
        assert "RSA, or ECDSA on P-256 or P-384" in refused.stderr
