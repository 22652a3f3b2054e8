// SPDX-License-Identifier: GPL-2.0-or-later
/* This machine's user registers, numbered as in DWARF, with the program counter last. */
#pragma once

#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
#define REGISTER_FP 29
#define REGISTER_LINK 30
#define REGISTER_SP 31
#define REGISTER_PC 32
#define REGISTERS_ELF_MACHINE 183
#define RED_ZONE_BYTES 0
#define CODE_ADDRESS_MASK 0xffffffffffffULL /* the bits above may sign a return address */
#else
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_PC 16
#define REGISTER_LINK REGISTER_PC /* return addresses are on the stack */
#define REGISTERS_ELF_MACHINE 62
#define RED_ZONE_BYTES 128 /* in use below the stack pointer */
#define CODE_ADDRESS_MASK (~0ULL)
#endif

#define REGISTER_COUNT (REGISTER_PC + 1)
