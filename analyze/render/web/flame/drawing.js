// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the part of a flame graph that a zoom shows.
import { addSvg } from '../dom.js';
import { formatShare } from '../units.js';

/** @typedef {import('./frames.js').Frame} Frame */
/** @typedef {{frame: Frame, x: number, room: number}} Box */

export const FRAME_ROW = 16;
const LETTER_WIDTH = 7.25, NARROWEST_BOX = 0.3, SHARE_FROM_LETTERS = 18;
// Past this many, the narrowest boxes go, so that drawing stays quick.
const BOXES_MAX = 1500;

/**
 * A differential graph's names end in their change, which is kept.
 * @param {string} name
 * @param {number} fit
 */
export function shortenName(name, fit) {
	const letters = Array.from(name), change = name.match(/ ([+-]\d+%|new)$/)?.[0] ?? '';
	if (letters.length <= fit)
		return name;
	const ending = '..' + (fit > change.length + 2 ? change : '');
	return fit < 3 ? '' : letters.slice(0, fit - ending.length).join('') + ending;
}

/**
 * Matches that are too narrow for a box become marks, a pixel wide.
 * @param {Frame[]} frames
 * @param {Frame} zoomed
 * @param {number} width
 * @param {number} narrowest
 */
function findBoxes(frames, zoomed, width, narrowest) {
	const scale = width / zoomed.weight;
	/** @type {Box[]} */
	const boxes = [];
	/** @type {Map<number, number>} */
	const marks = new Map();
	for (let frame = zoomed.parent; frame; frame = frame.parent)
		boxes.push({ frame, x: 0, room: width });
	for (let i = zoomed.index; i < zoomed.end;) {
		const frame = frames[i], room = frame.weight * scale, x = (frame.start - zoomed.start) * scale;
		if (room >= narrowest) {
			boxes.push({ frame, x, room });
			i++;
			continue;
		}
		for (; i < frame.end; i++)
			if (frames[i].label.matches && frames[i].weight)
				marks.set(Math.floor(x), frame.depth);
	}
	return { boxes, marks };
}

/**
 * @param {Node} parent
 * @param {Box} box
 * @param {Frame} zoomed
 * @param {number} y
 */
function drawBox(parent, { frame, x, room }, zoomed, y) {
	const isCaller = frame.depth < zoomed.depth;
	const group = addSvg(parent, 'g', { class: `${isCaller ? 'caller' : ''} ${frame.label.matches ? 'match' : ''}`,
		'data-frame': frame.index });
	const fit = Math.floor((room - 6) / LETTER_WIDTH);
	const share = fit >= SHARE_FROM_LETTERS && !isCaller ? formatShare(frame.weight, zoomed.weight) : '';
	const name = shortenName(frame.label.name, fit - (share ? share.length + 1 : 0));
	addSvg(group, 'rect', { x, y, width: room, height: FRAME_ROW - 1, fill: frame.label.fill });
	if (name)
		addSvg(group, 'text', { x: x + 3, y: y + FRAME_ROW - 5 }, name);
	if (share)
		addSvg(group, 'text', { class: 'share', x: x + room - 3, y: y + FRAME_ROW - 5 }, share);
}

/**
 * Returns the top of the zoomed frame.
 * @param {SVGElement} svg
 * @param {Frame[]} frames
 * @param {Frame} zoomed
 * @param {{width: number, leastHeight: number, icicle: boolean}} shape
 */
export function drawFrames(svg, frames, zoomed, { width, leastHeight, icicle }) {
	let found = findBoxes(frames, zoomed, width, NARROWEST_BOX);
	for (let narrowest = 1; found.boxes.length > BOXES_MAX && narrowest < width / 8; narrowest *= 1.5)
		found = findBoxes(frames, zoomed, width, narrowest);
	const deepest = found.boxes.reduce((most, box) => Math.max(most, box.frame.depth), 0);
	const height = Math.max((deepest + 2) * FRAME_ROW, leastHeight);
	const topOf = (/** @type {number} */ depth) => icicle ? depth * FRAME_ROW : height - (depth + 1) * FRAME_ROW;
	const drawing = document.createDocumentFragment();
	for (const box of found.boxes)
		drawBox(drawing, box, zoomed, topOf(box.frame.depth));
	found.marks.forEach((depth, x) =>
		addSvg(drawing, 'rect', { class: 'match', x, y: topOf(depth), width: 1, height: FRAME_ROW - 1 }));
	svg.replaceChildren(drawing);
	svg.setAttribute('height', String(height));
	return topOf(zoomed.depth);
}
