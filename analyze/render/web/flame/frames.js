// SPDX-License-Identifier: GPL-2.0-or-later
// The frames of a flame graph, as a list in which each is followed by all that it called.

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {string} fill
 * @property {boolean} [matches]
 */

/**
 * @typedef {object} Frame
 * @property {Label} label
 * @property {number} depth
 * @property {number} index
 * @property {number} end the index after the last frame beneath it
 * @property {Frame} [parent]
 * @property {number} weight with that of its callees
 * @property {number} gap the weight of frames that are left out just before it
 * @property {number} start in units of weight
 */

/**
 * @param {{label: Label, depth: number, weight?: number, gap?: number}[]} entries
 * @returns {Frame[]}
 */
export function linkFrames(entries) {
	/** @type {Frame[]} */
	const path = [];
	return entries.map(({ label, depth, weight = 0, gap = 0 }, index) => {
		for (const finished of path.splice(depth))
			finished.end = index;
		path.push({ label, depth, index, end: entries.length, parent: path[depth - 1], weight, gap, start: 0 });
		return path[depth];
	});
}

/**
 * Sets each one's start from the weights.
 * @param {Frame[]} frames
 */
export function placeFrames(frames) {
	const nextStarts = [0];
	for (const frame of frames) {
		frame.start = nextStarts[frame.depth] + frame.gap;
		nextStarts[frame.depth] = frame.start + frame.weight;
		nextStarts[frame.depth + 1] = frame.start;
	}
}

/**
 * C++ names are full of punctuation, so the text counts both as it is and as a pattern.
 * @param {Label[]} labels the first is the root's
 * @param {string} text
 */
export function markMatches(labels, text) {
	/** @type {RegExp | undefined} */
	let pattern;
	try {
		pattern = new RegExp(text, text === text.toLowerCase() ? 'i' : '');
	} catch {
		// It is only text, then.
	}
	labels.forEach((label, index) => {
		label.matches = Boolean(text && index && (label.name.includes(text) || pattern?.test(label.name)));
	});
}

/**
 * The outermost matches at or beneath a frame, the widest first.
 * @param {Frame[]} frames
 * @param {Frame} top
 */
export function findMatches(frames, top) {
	const found = [];
	for (let i = top.index; i < top.end; i = frames[i].label.matches ? frames[i].end : i + 1)
		if (frames[i].label.matches && frames[i].weight)
			found.push(frames[i]);
	return found.sort((a, b) => b.weight - a.weight);
}

/**
 * @param {Frame[]} frames
 * @param {Frame} caller
 */
export function findCallees(frames, caller) {
	const found = [];
	for (let i = caller.index + 1; i < caller.end; i = frames[i].end)
		if (frames[i].weight)
			found.push(frames[i]);
	return found;
}
