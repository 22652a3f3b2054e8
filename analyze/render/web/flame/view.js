// SPDX-License-Identifier: GPL-2.0-or-later
// A flame graph that can be zoomed and searched, in place of the picture that svg.c draws.
import { addHtml, addSvg, find, findAll } from '../dom.js';
import { formatAmount, formatShare } from '../units.js';
import { FRAME_ROW, drawFrames, shortenName } from './drawing.js';
import { findCallees, findMatches, markMatches, placeFrames } from './frames.js';

/** @typedef {import('./frames.js').Frame} Frame */
/** @typedef {import('./frames.js').Label} Label */

const FLAME_HINT = 'Click a frame, or use the arrow keys, to zoom. Press / to search and Esc to reset.';
// Browsers cut a longer tooltip, and with it the figures at its end.
const TOOLTIP_LETTERS = 300;

/**
 * Copies the picture's title, legend and notes as text that can wrap.
 * @param {HTMLElement} parent
 * @param {Element} picture
 */
function copyHeading(parent, picture) {
	const heading = addHtml(parent, 'div', { class: 'heading' });
	addHtml(heading, 'b', {}, find(picture, '.title title').textContent ?? '');
	addHtml(heading, 'span', { class: 'subtitle' }, find(picture, '.subtitle').textContent ?? '');
	for (const swatch of findAll(picture, '.legend rect').reverse()) {
		const entry = addHtml(heading, 'span');
		addHtml(entry, 'i', { style: `background: ${swatch.getAttribute('fill')}` });
		entry.append(swatch.nextSibling?.textContent ?? '');
	}
	for (const line of findAll(picture, '.warning, .note'))
		addHtml(heading, 'p', { class: line.classList[0] }, find(line, 'title').textContent ?? '');
	return heading;
}

export class FlameView {
	/**
	 * @param {HTMLElement} box it becomes the view
	 * @param {Element} picture
	 * @param {Label[]} labels
	 * @param {Frame[]} frames
	 */
	constructor(box, picture, labels, frames) {
		this.labels = labels;
		this.frames = frames;
		this.zoomed = frames[0];
		this.icicle = picture.getAttribute('data-icicle') === '1';
		this.unit = /** @type {import('../units.js').Unit} */ (picture.getAttribute('data-unit'));
		this.counted = picture.getAttribute('data-counted') ?? '';
		this.width = this.leastHeight = 0;
		this.matchNumber = -1;

		box.classList.add('flame-view');
		this.box = box;
		this.heading = copyHeading(box, picture);
		const bar = addHtml(box, 'div', { class: 'bar' });
		this.field = addHtml(bar, 'input', { type: 'search', placeholder: 'Search', 'aria-label': 'Search' });
		this.reset = addHtml(bar, 'button', { type: 'button' }, 'Reset');
		this.matched = addHtml(bar, 'span', { class: 'matched', role: 'status' });
		this.status = addHtml(bar, 'div', { class: 'status', role: 'status' });
		this.scroller = addHtml(box, 'div', { class: 'scroller', tabindex: 0 });
		this.svg = addSvg(this.scroller, 'svg', { class: 'frames', width: '100%' });
		this.listen();
	}

	listen() {
		this.field.addEventListener('input', () => this.search());
		this.reset.addEventListener('click', () => this.startOver());
		this.svg.addEventListener('mouseover', event => this.point(event));
		this.svg.addEventListener('mouseleave', () => this.showStatus());
		this.svg.addEventListener('click', event => this.zoom(this.frameAt(event)));
		window.addEventListener('keydown', event => this.press(event));
		new ResizeObserver(() => this.scroller.clientWidth !== this.width && this.draw()).observe(this.scroller);
	}

	/** @param {number} weight */
	amount(weight) {
		const noun = weight === 1 ? this.counted.replace(/s$/, '') : this.counted;
		return formatAmount(weight, this.unit) + (this.unit === 'count' ? ` ${noun}` : '');
	}

	/**
	 * @param {number} weight
	 * @param {boolean} isInside the zoomed frame
	 */
	figures(weight, isInside) {
		const ofAll = formatShare(weight, this.frames[0].weight, 2);
		if (!this.zoomed.parent)
			return `${this.amount(weight)}, ${ofAll}`;
		const ofZoomed = isInside ? `${formatShare(weight, this.zoomed.weight, 2)} of the zoomed frame, ` : '';
		return `${this.amount(weight)}, ${ofZoomed}${ofAll} of all`;
	}

	/** @param {Frame} frame */
	figuresOf(frame) {
		return ` (${this.figures(frame.weight, frame.depth > this.zoomed.depth)})`;
	}

	/** @param {Frame} [frame] */
	showStatus(frame = this.zoomed.parent && this.zoomed) {
		this.status.replaceChildren();
		addHtml(this.status, 'span', { class: 'name' }, frame?.label.name ?? FLAME_HINT);
		if (frame)
			addHtml(this.status, 'span', { class: 'figures' }, this.figuresOf(frame));
	}

	showMatched() {
		const inside = this.field.value ? findMatches(this.frames, this.zoomed) : [];
		const weight = inside.reduce((sum, frame) => sum + frame.weight, 0);
		this.matched.textContent = !this.field.value ? ''
			: this.matchNumber < 0 ? `Matched: ${this.figures(weight, true)}`
				: `Match ${this.matchNumber + 1} of ${findMatches(this.frames, this.frames[0]).length}`;
	}

	draw() {
		const { scroller, icicle } = this;
		this.width = scroller.clientWidth;
		// The view keeps its size as it zooms, so that nothing moves under the pointer.
		const top = drawFrames(this.svg, this.frames, this.zoomed,
			{ width: this.width, leastHeight: Math.min(this.leastHeight, scroller.clientHeight), icicle });
		this.leastHeight = Infinity;
		const room = scroller.clientHeight, margin = Math.min(4 * FRAME_ROW, room / 3);
		if (top < scroller.scrollTop || top + FRAME_ROW > scroller.scrollTop + room)
			scroller.scrollTop = icicle ? top - margin : top + FRAME_ROW + margin - room;
		this.showMatched();
		this.showStatus();
	}

	/** After the frames' weights have changed. */
	refresh() {
		placeFrames(this.frames);
		while (!this.zoomed.weight && this.zoomed.parent)
			this.zoomed = this.zoomed.parent;
		this.matchNumber = -1;
		this.draw();
	}

	/** @param {Event} event */
	frameAt(event) {
		const group = /** @type {Element} */ (event.target).closest('[data-frame]');
		return group ? this.frames[Number(group.getAttribute('data-frame'))] : undefined;
	}

	/** @param {Event} event */
	point(event) {
		const frame = this.frameAt(event), group = /** @type {Element} */ (event.target).parentElement;
		this.showStatus(frame);
		if (frame && group && !group.querySelector('title'))
			addSvg(group, 'title', {}, shortenName(frame.label.name, TOOLTIP_LETTERS) + this.figuresOf(frame));
	}

	/** @param {Frame | undefined} frame */
	zoom(frame, matchNumber = -1) {
		if (!frame)
			return;
		this.zoomed = frame;
		this.matchNumber = matchNumber;
		this.draw();
	}

	search() {
		markMatches(this.labels, this.field.value);
		this.zoom(this.matchNumber < 0 ? this.zoomed : this.frames[0]);
	}

	startOver() {
		this.field.value = '';
		this.zoomed = this.frames[0];
		this.search();
	}

	/** @param {number} step */
	nextMatch(step) {
		const all = findMatches(this.frames, this.frames[0]);
		const number = (Math.max(this.matchNumber, Math.min(-step, 0)) + step + all.length) % all.length;
		this.zoom(all[number], number);
	}

	/**
	 * Towards the leaves the widest callee, or else the caller, or a neighbour.
	 * @param {string} key
	 */
	neighbour(key) {
		const { frames, zoomed } = this;
		if (key === (this.icicle ? 'ArrowDown' : 'ArrowUp'))
			return findCallees(frames, zoomed).sort((a, b) => b.weight - a.weight)[0];
		if (key === 'ArrowUp' || key === 'ArrowDown')
			return zoomed.parent;
		const row = zoomed.parent ? findCallees(frames, zoomed.parent) : [];
		return row[row.indexOf(zoomed) + (key === 'ArrowLeft' ? -1 : 1)];
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { key } = event, target = /** @type {Element} */ (event.target);
		const isTyping = target.matches('input, select');
		if (!this.box.contains(target) && (isTyping || !this.box.matches('.alone, :hover')))
			return;
		if (key === 'Escape')
			this.startOver();
		else if (key === 'Enter' && target !== this.reset && this.field.value)
			this.nextMatch(event.shiftKey ? -1 : 1);
		else if (key.startsWith('Arrow') && !event.altKey && (target === this.scroller || target === this.reset))
			this.zoom(this.neighbour(key));
		else if (!isTyping && (key === '/' || (key === 'f' && (event.ctrlKey || event.metaKey))))
			this.field.focus();
		else
			return;
		event.preventDefault();
	}
}
