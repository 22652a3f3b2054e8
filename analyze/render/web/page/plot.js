// SPDX-License-Identifier: GPL-2.0-or-later
// What every chart over the time axis does: it shows the selection, and makes one when dragged over.
import { addHtml, find } from '../dom.js';
import { formatSeconds } from '../units.js';
import { parseSelection, select, selectsTime } from './selection.js';

/** @typedef {import('./data.js').PageData} PageData */
/** @typedef {import('./selection.js').Selection} Selection */

/**
 * @param {PageData} data
 * @param {{from: number, to: number}} columns
 */
export function describeColumns({ edges }, { from, to }) {
	const [start, end] = [from, to].map(column => formatSeconds(edges[column] - edges[column] % 1000));
	return `${start} s to ${end} s`;
}

/**
 * Shades what lies outside the selection, in all charts.
 * @param {PageData} data
 * @param {Selection} selection
 */
export function shadePlots(data, selection) {
	const { edges } = data, length = edges[edges.length - 1] - edges[0];
	const [from, to] = [selection.from, selection.to].map(column => 100 * (edges[column] - edges[0]) / length);
	for (const band of document.querySelectorAll('.band'))
		band.setAttribute('style', selectsTime(data, selection) ? `left: ${from}%; width: ${to - from}%` : 'display: none');
}

/**
 * A part of an SVG path, as charts.c draws it.
 * @param {PageData} data
 * @param {number} column
 * @param {number} y
 * @param {number} height
 */
export function boxPath({ edges }, column, y, height) {
	return `M${column} ${y}h${(edges[column + 1] - edges[column]) / (edges[1] - edges[0])}v${height}H${column}z`;
}

/**
 * @param {PageData} data
 * @param {HTMLElement} part
 * @param {(column: number, height: number) => string} describe the place under the pointer; 0 is the top, 1 the foot
 */
export function startPlot(data, part, describe) {
	const plot = find(part, '.plot'), { edges } = data;
	const columnAt = (/** @type {PointerEvent} */ event) => {
		const { left, width } = plot.getBoundingClientRect();
		const time = edges[0] + (event.clientX - left) / width * (edges[edges.length - 1] - edges[0]);
		return Math.min(Math.max(edges.findLastIndex(edge => edge <= time), 0), edges.length - 2);
	};
	let anchor = -1;
	const dragged = (/** @type {PointerEvent} */ event) => ({ ...parseSelection(data, location.hash),
		from: Math.min(anchor, columnAt(event)), to: Math.max(anchor, columnAt(event)) + 1 });

	addHtml(plot, 'div', { class: 'band' });
	plot.addEventListener('pointerdown', event => {
		if (event.button)
			return;
		anchor = columnAt(event);
		plot.setPointerCapture(event.pointerId);
	});
	plot.addEventListener('pointermove', event => {
		const column = columnAt(event), { top, height } = plot.getBoundingClientRect();
		plot.title = `${describeColumns(data, { from: column, to: column + 1 })}\n` +
			describe(column, Math.min(Math.max((event.clientY - top) / height, 0), 0.999));
		if (anchor >= 0)
			shadePlots(data, dragged(event));
	});
	plot.addEventListener('pointerup', event => {
		if (anchor >= 0)
			select(data, dragged(event));
		anchor = -1;
	});
	plot.addEventListener('pointercancel', () => {
		anchor = -1;
		shadePlots(data, parseSelection(data, location.hash));
	});
}
