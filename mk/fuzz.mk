# SPDX-License-Identifier: MIT
# The fuzzers of our parsers.
