// SPDX-License-Identifier: GPL-2.0-or-later
// The bar that shows and changes the selection, the links that make one, and the commands that repeat it.
import { addHtml, find, findAll } from '../dom.js';
import { formatSeconds } from '../units.js';
import { ANY_PROCESS, parseSelection, select, selectionOptions, selectsPart } from './selection.js';

/** @typedef {import('./data.js').PageData} PageData */
/** @typedef {import('./main.js').Follower} Follower */

/**
 * @param {PageData} data
 * @returns {Follower}
 */
export function startBar(data) {
	const bar = addHtml(find(document, '#top'), 'div', { id: 'selection' });
	const [from, to] = ['From', 'to'].map(word => {
		const label = addHtml(bar, 'label', {}, `${word} `);
		const field = addHtml(label, 'input', { inputmode: 'decimal', name: word.toLowerCase() });
		label.append(' s');
		return field;
	});
	const process = addHtml(bar, 'select', { 'aria-label': 'Process' });
	const choices = [...data.processes.entries()].sort(([, a], [, b]) => a.label.localeCompare(b.label));

	addHtml(process, 'option', { value: ANY_PROCESS }, 'All processes');
	for (const [value, { label }] of choices)
		addHtml(process, 'option', { value }, label);
	addHtml(bar, 'a', { href: '#all', class: 'clear' }, 'Show all');
	bar.addEventListener('change', () => select(data, {
		...parseSelection(data, `#${new URLSearchParams({ from: from.value, to: to.value })}`), process: Number(process.value) }));
	return selection => {
		// Rounded inwards to microseconds, so that they still mean the same columns.
		from.value = formatSeconds(Math.ceil(data.edges[selection.from] / 1000) * 1000);
		to.value = formatSeconds(Math.floor(data.edges[selection.to] / 1000) * 1000);
		process.value = String(selection.process);
		document.body.classList.toggle('selected', selectsPart(data, selection));
	};
}

/**
 * A link to a section only scrolls, since the fragment holds the selection.
 * @param {PageData} data
 */
export function startLinks(data) {
	document.addEventListener('click', event => {
		const target = /** @type {Element} */ (event.target), selection = parseSelection(data, location.hash);
		const chosen = target.closest('[data-process]')?.getAttribute('data-process');
		const link = target.closest('a');
		const moment = link?.closest('.finding')?.querySelector('a.select')?.getAttribute('href');
		const section = document.getElementById(moment ? 'time' : link?.hash.slice(1) ?? '');
		if (chosen)
			select(data, { ...selection, process: Number(chosen) === selection.process ? ANY_PROCESS : Number(chosen) });
		if (moment)
			select(data, parseSelection(data, moment));
		if (!section)
			return;
		event.preventDefault();
		section.tabIndex = -1;
		section.focus({ preventScroll: true });
		section.scrollIntoView();
	});
}

/**
 * A finding's command is about that finding, and stays as it is.
 * @param {PageData} data
 * @returns {Follower}
 */
export function startCommands(data) {
	const commands = findAll(document, 'section > .command').map(code => ({ code, whole: code.textContent ?? '' }));
	const window = ` --time ${data.edges[0]}ns,${data.edges[data.edges.length - 1]}ns`;
	return selection => {
		for (const { code, whole } of commands)
			code.textContent = selectsPart(data, selection) ? whole.replace(window, '') + selectionOptions(data, selection) : whole;
	};
}
