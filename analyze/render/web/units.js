// SPDX-License-Identifier: GPL-2.0-or-later
// Figures as kanalyze prints them.

/** @typedef {'ns' | 'bytes' | 'count'} Unit */

const COUNTS = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 15 });

/** @param {number} value */
function threeDigits(value) {
	return value.toFixed(value < 9.995 ? 2 : Number(value < 99.95));
}

/** @param {number} ns */
export function formatTime(ns) {
	const unit = [999.5, 999.5e3, 999.5e6, Infinity].findIndex(limit => ns < limit);
	return `${unit ? threeDigits(ns / 1000 ** unit) : Math.round(ns)} ${['ns', 'us', 'ms', 's'][unit]}`;
}

/** @param {number} bytes */
export function formatSize(bytes) {
	const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
	const scaled = bytes / 1024 ** unit;
	return `${Number.isInteger(scaled) ? scaled : threeDigits(scaled)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][unit]}`;
}

/** @param {number} count */
export function formatCount(count) {
	return COUNTS.format(count);
}

/**
 * @param {number} amount
 * @param {Unit} unit
 */
export function formatAmount(amount, unit) {
	return { ns: formatTime, bytes: formatSize, count: formatCount }[unit](amount);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole, decimals = 1) {
	return `${(whole ? 100 * part / whole : 0).toFixed(decimals)}%`;
}

/**
 * Exactly, and without a unit.
 * @param {number} ns
 */
export function formatSeconds(ns) {
	return `${Math.floor(ns / 1e9)}.${String(ns % 1e9).padStart(9, '0')}`.replace(/\.?0*$/, '');
}
