// SPDX-License-Identifier: GPL-2.0-or-later
// The selected time and process, which live in the URL's fragment: #from=14&to=16&process=pid:123
import { formatSeconds } from '../units.js';

/** @typedef {import('./data.js').PageData} PageData */
/** @typedef {import('./data.js').Cube} Cube */

/**
 * @typedef {object} Selection
 * @property {number} from the first column
 * @property {number} to the column after the last
 * @property {number} process or ANY_PROCESS
 */

export const ANY_PROCESS = -1;

/**
 * @param {PageData} data
 * @param {Selection} selection
 */
export function selectsTime(data, selection) {
	return selection.from > 0 || selection.to < data.edges.length - 1;
}

/**
 * @param {PageData} data
 * @param {Selection} selection
 */
export function selectsPart(data, selection) {
	return selectsTime(data, selection) || selection.process !== ANY_PROCESS;
}

/**
 * A time is widened to whole columns. What the fragment lacks, or gets wrong, selects everything.
 * @param {PageData} data
 * @param {string} fragment
 * @returns {Selection}
 */
export function parseSelection({ edges, processes }, fragment) {
	const words = new URLSearchParams(fragment.slice(1));
	const [fromNs, toNs] = ['from', 'to'].map(name => Math.round(parseFloat(words.get(name) ?? '') * 1e9));
	const last = edges.length - 1;
	const from = Math.min(Math.max(edges.findLastIndex(edge => edge <= fromNs), 0), last - 1);
	const to = edges.findIndex(edge => edge >= toNs);
	return { from, to: to < 0 ? last : Math.max(to, from + 1),
		process: processes.findIndex(process => process.key === words.get('process')) };
}

/**
 * Makes it a step of the browser's history. The page follows the fragment.
 * @param {PageData} data
 * @param {Selection} selection
 */
export function select(data, selection) {
	const words = [];
	if (selectsTime(data, selection))
		words.push(`from=${formatSeconds(data.edges[selection.from])}`, `to=${formatSeconds(data.edges[selection.to])}`);
	if (selection.process !== ANY_PROCESS)
		words.push(`process=${encodeURIComponent(data.processes[selection.process].key).replace('%3A', ':')}`);
	location.hash = words.join('&') || 'all';
}

/**
 * The options that make kanalyze select the same.
 * @param {PageData} data
 * @param {Selection} selection
 */
export function selectionOptions(data, selection) {
	const isOpen = selection.to === data.edges.length - 1 && !data.windowed;
	const [from, to] = [selection.from, selection.to].map(column => `${formatSeconds(data.edges[column])}s`);
	return (selectsTime(data, selection) || data.windowed ? ` --time ${from},${isOpen ? '' : to}` : '') +
		(data.processes[selection.process]?.option ?? '');
}

/**
 * Adds up a measure within the selection. A count includes the spans that were under way at its start.
 * @param {Cube} cube
 * @param {Selection} selection
 * @param {'count' | 'amount'} measure
 * @param {'row' | 'process'} by
 * @param {number} length of the result
 */
export function sumCube(cube, { from, to, process }, measure, by, length) {
	const sums = new Float64Array(length), keys = cube[by], values = cube[measure];
	const carried = measure === 'count' ? cube.carried : undefined;
	for (let i = 0; i < keys.length; i++) {
		const column = cube.column[i];
		if (column >= from && column < to && (process === ANY_PROCESS || cube.process[i] === process))
			sums[keys[i]] += values[i] + (carried && column === from ? carried[i] : 0);
	}
	return sums;
}
