// SPDX-License-Identifier: GPL-2.0-or-later
// A heat map of durations, with its histogram and the sentence above it.
import { addSvg, find, findAll } from '../dom.js';
import { formatCount, formatShare, formatTime } from '../units.js';
import { boxPath, startPlot } from './plot.js';
import { ANY_PROCESS, selectsPart } from './selection.js';

/** @typedef {import('./data.js').Cube} Cube */
/** @typedef {import('./selection.js').Selection} Selection */

// A cube's row is a bucket, plus this many for each further column that its spans reach into.
const HEAT_BUCKETS = 65, HEAT_SHADES = 6;

/** @param {number} bucket */
function describeBucket(bucket) {
	return `${formatTime(bucket && 2 ** (bucket - 1))} to ${formatTime(2 ** bucket)}`;
}

/**
 * The spans of a process by bucket, and by the column in which they begin.
 * @param {Cube} cube
 * @param {number} process
 * @param {number} columns
 */
function countCells(cube, process, columns) {
	const cells = Array.from({ length: HEAT_BUCKETS }, () => new Float64Array(columns));
	cube.row.forEach((row, i) => {
		if (process === ANY_PROCESS || cube.process[i] === process)
			cells[row % HEAT_BUCKETS][cube.column[i]] += cube.count[i];
	});
	return cells;
}

/**
 * Only spans that lie wholly in the selection have a known length there, as for `kanalyze latency`.
 * @param {Cube} cube
 * @param {Selection} selection
 */
function countBuckets(cube, { from, to, process }) {
	const counts = new Float64Array(HEAT_BUCKETS);
	for (let i = 0; i < cube.row.length; i++)
		if (cube.column[i] >= from && cube.column[i] + Math.floor(cube.row[i] / HEAT_BUCKETS) < to &&
		    (process === ANY_PROCESS || cube.process[i] === process))
			counts[cube.row[i] % HEAT_BUCKETS] += cube.count[i];
	return counts;
}

/** @param {Float64Array} counts */
function describeBuckets(counts) {
	const total = counts.reduce((sum, count) => sum + count);
	const [median, tail] = [0.5, 0.99].map(share => {
		let seen = 0;
		return describeBucket(counts.findIndex(count => (seen += count) >= share * total));
	});
	return !total ? 'None lie wholly in the selection.'
		: `${formatCount(total)} wholly in the selection; median from ${median}, 99th percentile from ${tail}.`;
}

/**
 * @param {import('./data.js').PageData} data
 * @param {Element} svg
 * @param {Float64Array[]} cells
 * @param {number} last the top bucket
 */
function drawCells(data, svg, cells, last) {
	const fullest = Math.max(2, ...cells.map(row => Math.max(...row)));
	const paths = Array.from({ length: HEAT_SHADES }, () => '');
	cells.forEach((row, bucket) => row.forEach((count, column) => {
		if (count)
			paths[Math.floor((HEAT_SHADES - 1) * Math.log(count) / Math.log(fullest))] += boxPath(data, column, last - bucket, 1);
	}));
	svg.replaceChildren();
	paths.forEach((d, shade) => addSvg(svg, 'path', { class: `heat${shade}`, d }));
}

/**
 * @param {import('./data.js').PageData} data
 * @param {import('./data.js').Heat} heat
 * @param {HTMLElement} part
 * @returns {import('./main.js').Follower}
 */
export function startHeat(data, { cube, first, last, noun }, part) {
	const sentence = /** @type {Element} */ (part.previousElementSibling), whole = sentence.textContent;
	const columns = data.edges.length - 1, bars = findAll(part, '.count');
	let shown = ANY_PROCESS, cells = cube && countCells(cube, shown, columns);

	startPlot(data, part, (column, height) => {
		const bucket = last - Math.floor(height * (last - first + 1));
		return `${cells ? formatCount(cells[bucket][column]) + ' ' : ''}${noun} of ${describeBucket(bucket)}`;
	});
	return selection => {
		if (!cube)
			return;
		if (selection.process !== shown) {
			shown = selection.process;
			cells = countCells(cube, shown, columns);
			drawCells(data, find(part, 'svg'), cells, last);
		}
		const counts = countBuckets(cube, selection), fullest = Math.max(...counts);
		bars.forEach((bar, row) => {
			bar.textContent = counts[last - row] ? formatCount(counts[last - row]) : '';
			bar.style.setProperty('--share', formatShare(counts[last - row], fullest));
		});
		sentence.textContent = selectsPart(data, selection) ? describeBuckets(counts) : whole;
	};
}
