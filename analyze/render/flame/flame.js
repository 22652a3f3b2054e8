// SPDX-License-Identifier: GPL-2.0-or-later
// Makes the SVG around it interactive. svg.c writes the lists that it reads. Names only ever
// become text nodes.
(svg => {
	'use strict';
	const MARGIN = 10, ROW = 16, LETTER_WIDTH = 7.25, NARROWEST = 0.3, LEAST_WIDTH = 600;
	const HINT = 'Click a frame, or use the arrow keys, to zoom. Press / to search and Esc to reset.';
	const part = name => svg.querySelector('.' + name);
	const alone = svg === document.documentElement;
	const top = +svg.dataset.top, icicle = svg.dataset.icicle === '1';
	const labels = part('labels').textContent.split('\n')
		.map(line => ({ fill: '#' + line.slice(0, 6), name: line.slice(6), matches: false }));
	const frames = readFrames();
	const total = frames[0].weight;
	let zoomed = frames[0], matched = null, width = 0, leastRows = 0;

	// Each frame is followed by all that it called, up to the index `end`.
	function readFrames() {
		const path = [], nextStarts = [0];
		const all = part('list').textContent.split(',').map((entry, index) => {
			const [label, depth, weight, gap = 0] = entry.split(' ').map(Number);
			const start = nextStarts[depth] + gap;
			const frame = { label: labels[label], depth, weight, start, index };
			while (path.length > depth)
				path.pop().end = index;
			frame.parent = path[depth - 1];
			path.push(frame);
			nextStarts[depth] = start + weight;
			nextStarts[depth + 1] = start;
			return frame;
		});
		path.forEach(frame => { frame.end = all.length; });
		return all;
	}

	function add(parent, tag, attributes, text, space = svg.namespaceURI) {
		const element = parent.appendChild(document.createElementNS(space, tag));
		for (const name in attributes)
			element.setAttribute(name, attributes[name]);
		if (text)
			element.textContent = text;
		return element;
	}

	function scaled(value, step, units) {
		let unit = 0;
		for (; value >= step && unit < units.length - 1; unit++)
			value /= step;
		return `${value >= 100 || !unit ? Math.round(value) : value.toPrecision(3)} ${units[unit]}`;
	}

	function amount(weight) {
		const format = {
			ns: () => scaled(weight, 1000, ['ns', 'us', 'ms', 's']),
			bytes: () => scaled(weight, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']),
			count: () => weight.toLocaleString('en-US', { maximumSignificantDigits: 15 }) +
				' ' + (weight === 1 ? svg.dataset.counted.replace(/s$/, '') : svg.dataset.counted),
		}[svg.dataset.unit];
		return `${format()}, ${(100 * weight / total).toFixed(2)}%`;
	}

	const describe = frame => `${frame.label.name} (${amount(frame.weight)})`;

	function shortened(name, room) {
		const letters = Array.from(name), fit = Math.floor((room - 6) / LETTER_WIDTH);
		if (fit < 3)
			return '';
		return letters.length <= fit ? name : letters.slice(0, fit - 2).join('') + '..';
	}

	// The boxes to draw. Matches that are too narrow for one become marks, a pixel wide.
	function visible() {
		const span = width - 2 * MARGIN, scale = span / zoomed.weight;
		const boxes = [], marks = new Map();
		for (let frame = zoomed.parent; frame; frame = frame.parent)
			boxes.push({ frame, x: MARGIN, room: span, caller: true });
		for (let i = zoomed.index; i < zoomed.end;) {
			const frame = frames[i], room = frame.weight * scale;
			const x = MARGIN + (frame.start - zoomed.start) * scale;
			if (room >= NARROWEST) {
				boxes.push({ frame, x, room });
				i++;
				continue;
			}
			for (; matched !== null && i < frame.end; i++)
				if (frames[i].label.matches)
					marks.set(Math.floor(x), frame.depth);
			i = frame.end;
		}
		return { boxes, marks };
	}

	function draw() {
		const { boxes, marks } = visible();
		const deepest = boxes.reduce((most, box) => Math.max(most, box.frame.depth), 0);
		const rows = Math.max(deepest + 2, leastRows);
		const y = depth => top + ROW * (icicle ? depth : rows - 1 - depth);
		const drawing = document.createDocumentFragment();
		for (const { frame, x, room, caller } of boxes) {
			const classes = [caller && 'caller', frame.label.matches && 'match'];
			const group = add(drawing, 'g', { class: classes.filter(Boolean).join(' ') });
			const text = shortened(frame.label.name, room), at = y(frame.depth);
			group.frame = frame;
			add(group, 'title', {}, describe(frame));
			add(group, 'rect', { x, y: at, width: room, height: ROW - 1, fill: frame.label.fill });
			if (text)
				add(group, 'text', { x: x + 3, y: at + ROW - 5 }, text);
		}
		marks.forEach((depth, x) =>
			add(drawing, 'rect', { class: 'match', x, y: y(depth), width: 1, height: ROW - 1 }));
		part('frames').replaceChildren(drawing);

		// The root stays where it is on the screen when the graph grows above it.
		const height = top + rows * ROW + MARGIN, growth = height - svg.getAttribute('height');
		const scrolled = window.scrollY;
		svg.setAttribute('height', height);
		if (leastRows && !icicle)
			window.scrollTo(window.scrollX, scrolled + growth);
		leastRows = leastRows || rows;
		reset.disabled = zoomed === frames[0] && matched === null;
		showStatus();
	}

	function showStatus(frame) {
		const parts = [matched !== null && `Matched: ${amount(matched)}`, frame && describe(frame)];
		part('status').textContent = parts.filter(Boolean).join(' | ') || HINT;
	}

	// C++ names are full of punctuation, so the text counts both as it is and as a pattern.
	function search(text) {
		let pattern = null;
		try {
			pattern = new RegExp(text, text === text.toLowerCase() ? 'i' : '');
		} catch {
			// It is only text, then.
		}
		labels.forEach((label, index) => {
			label.matches = Boolean(text && index &&
				(label.name.includes(text) || pattern?.test(label.name)));
		});
		matched = text ? 0 : null;
		for (let i = 0; i < frames.length; i = frames[i].label.matches ? frames[i].end : i + 1)
			if (frames[i].label.matches)
				matched += frames[i].weight;
		draw();
	}

	// The frame to zoom to: towards the leaves its widest callee, or its caller, or a neighbour.
	function neighbour(key) {
		const callees = caller => frames.slice(caller.index, caller.end)
			.filter(frame => frame.parent === caller && frame.weight > 0);
		if (key === (icicle ? 'ArrowDown' : 'ArrowUp'))
			return callees(zoomed).sort((a, b) => b.weight - a.weight)[0];
		if (key === 'ArrowUp' || key === 'ArrowDown')
			return zoomed.parent;
		const row = zoomed.parent ? callees(zoomed.parent) : [];
		return row[row.indexOf(zoomed) + (key === 'ArrowLeft' ? -1 : 1)];
	}

	function startOver() {
		zoomed = frames[0];
		search(field.value = '');
	}

	function fit() {
		const room = alone ? window.innerWidth - 16 : svg.parentNode.clientWidth;
		width = Math.max(room, LEAST_WIDTH);
		svg.setAttribute('width', width);
		controls.setAttribute('x', width - MARGIN - 270);
		part('legend').setAttribute('transform', `translate(${width - MARGIN})`);
		draw();
	}

	const HTML = 'http://www.w3.org/1999/xhtml';
	const heading = svg.appendChild(part('heading'));
	heading.prepend(add(heading, 'rect', { width: '100%', height: top - 2, fill: '#fff' }));
	const controls = add(heading, 'foreignObject', { y: 6, width: 270, height: 26 });
	const bar = add(controls, 'div', { style: 'display: flex; gap: 6px' }, '', HTML);
	const field = add(bar, 'input',
		{ type: 'search', placeholder: 'Search', 'aria-label': 'Search', style: 'flex: 1' },
		'', HTML);
	const reset = add(bar, 'button', {}, 'Reset', HTML);

	svg.setAttribute('tabindex', 0);
	field.addEventListener('input', () => search(field.value));
	reset.addEventListener('click', startOver);
	svg.addEventListener('mouseover', event => showStatus(event.target.parentNode.frame));
	svg.addEventListener('click', event => {
		const frame = event.target.parentNode.frame;
		if (frame) {
			zoomed = frame;
			draw();
		}
	});
	window.addEventListener('keydown', event => {
		if (!alone && !svg.matches(':hover, :focus-within'))
			return;
		if (event.key === 'Escape') {
			startOver();
		} else if (event.key.startsWith('Arrow') && event.target === svg && !event.altKey) {
			event.preventDefault();
			zoomed = neighbour(event.key) ?? zoomed;
			draw();
			showStatus(zoomed);
		} else if (event.target !== field &&
			   (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey)))) {
			event.preventDefault();
			field.focus();
		}
	});
	window.addEventListener('resize', fit);
	fit();

	// A tall graph opens at its root, and the heading stays in view.
	if (alone) {
		window.addEventListener('scroll', () =>
			heading.setAttribute('transform', `translate(0 ${window.scrollY})`));
		if (!icicle)
			window.addEventListener('load', () => window.scrollTo(0, svg.getAttribute('height')));
	}
})(document.currentScript.closest('svg'));
