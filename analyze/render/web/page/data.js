// SPDX-License-Identifier: GPL-2.0-or-later
// What reports/report/page.c puts in the page. Times are nanoseconds from the capture's start.
import { find } from '../dom.js';

/**
 * The cells of reports/report/cube.h, as an array for each member. Only some have each measure.
 * @typedef {Record<'row' | 'process' | 'column' | 'count' | 'carried' | 'amount', number[]>} Cube
 */

/** @typedef {import('../units.js').Unit} Unit */
/** @typedef {{label: string, key: string, option: string, colour: number}} Process */
/** @typedef {{type: 'lane', unit: 'cpus' | 'bytes' | 'requests', cube: Cube}} Lane */
/** @typedef {{type: 'heat', first: number, last: number, noun: string, cube?: Cube}} Heat */
/** @typedef {{type: 'processes', columns: {title: string, unit: Unit, cube: Cube}[]}} Usage */
/** @typedef {{start: number, duration: number, partial: boolean, process: number, cells: string[]}} Wait */
/** @typedef {{type: 'waits', caption: string, titles: string[], waits: Wait[], dropped: number}} Waits */

/**
 * @typedef {object} Table
 * @property {'table'} type
 * @property {string} caption
 * @property {string[]} titles
 * @property {string[][]} keys of each row but row 0, which is the sum of those that are left out
 * @property {Unit | null} unit of the amounts, or null where only counts matter
 * @property {Cube} [cube]
 */

/**
 * @typedef {object} Graph
 * @property {'graph'} type
 * @property {{name: string, colour: number}[]} labels
 * @property {number[]} frames a label and a depth for each row
 * @property {number} omitted
 * @property {boolean} follows
 * @property {Cube} cube
 */

/**
 * @typedef {object} PageData
 * @property {number[]} edges of the columns
 * @property {boolean} windowed
 * @property {Process[]} processes
 * @property {(Lane | Heat | Usage | Waits | Table | Graph)[]} parts one for each element of class "part"
 */

/**
 * @param {number[]} differences
 */
function addUp(differences) {
	for (let i = 1; i < differences.length; i++)
		differences[i] += differences[i - 1];
}

/** @returns {Promise<PageData>} */
export async function readData() {
	const bytes = Uint8Array.from(atob(find(document, '#data').textContent ?? ''), letter => letter.charCodeAt(0));
	/** @type {PageData} */
	const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'))).json();
	for (const part of data.parts)
		for (const holder of part.type === 'processes' ? part.columns : [part])
			if ('cube' in holder && holder.cube)
				[holder.cube.row, holder.cube.column].forEach(addUp);
	return data;
}
