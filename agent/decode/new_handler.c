// SPDX-License-Identifier: MIT
/* Left to itself, a C++ runtime's new throws when memory runs out, and so aborts the agent. */
#include "base/base.h"

void set_new_handler(void (*handler)(void)) __asm__("_ZSt15set_new_handlerPFvvE");

__attribute__((constructor)) static void exit_when_new_fails(void)
{
	set_new_handler(out_of_memory);
}
