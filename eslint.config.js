// SPDX-License-Identifier: GPL-2.0-or-later
import js from '@eslint/js';

export default [
	js.configs.recommended,
	// tsc knows the browser's names, and reports any other.
	{ rules: { 'no-undef': 'off', 'no-var': 'error', 'prefer-const': 'error', eqeqeq: 'error' } },
];
