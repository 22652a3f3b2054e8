// SPDX-License-Identifier: GPL-2.0-or-later
// Starts a flame graph that is an SVG file, or such a file pasted into a page. svg.c writes its lists.
import { addHtml, addSvg, find } from '../dom.js';
import { linkFrames } from './frames.js';
import { FlameView } from './view.js';

/** @param {SVGSVGElement} picture */
function startFlame(picture) {
	const labels = (find(picture, '.labels').textContent ?? '').split('\n')
		.map(line => ({ fill: '#' + line.slice(0, 6), name: line.slice(6) }));
	const frames = linkFrames((find(picture, '.list').textContent ?? '').split(',').map(entry => {
		const [label, depth, weight, gap] = entry.split(' ').map(Number);
		return { label: labels[label], depth, weight, gap };
	}));
	const isAlone = picture.parentNode === document;
	const box = addHtml(isAlone ? addSvg(picture, 'foreignObject', { width: '100%', height: '100%' })
		: document.createDocumentFragment(), 'div', { class: isAlone ? 'alone' : '' });
	const view = new FlameView(box, picture, labels, frames);

	find(picture, ':scope > .frames').remove();
	find(picture, ':scope > .heading').remove();
	if (isAlone) {
		picture.removeAttribute('viewBox');
		picture.setAttribute('width', '100%');
		picture.setAttribute('height', '100%');
		view.leastHeight = Infinity;
		view.scroller.focus();
	} else {
		picture.style.display = 'none';
		picture.after(box);
	}
	view.refresh();
}

startFlame(/** @type {SVGSVGElement} */ (document.currentScript?.closest('svg')));
