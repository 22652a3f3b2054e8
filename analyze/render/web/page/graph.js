// SPDX-License-Identifier: GPL-2.0-or-later
// A flame graph whose weights follow the selection.
import { addHtml, find } from '../dom.js';
import { linkFrames } from '../flame/frames.js';
import { FlameView } from '../flame/view.js';
import { formatCount } from '../units.js';
import { ANY_PROCESS, selectsPart, sumCube } from './selection.js';

/**
 * @param {import('./data.js').PageData} data
 * @param {import('./data.js').Graph} graph
 * @param {HTMLElement} part
 * @returns {import('./main.js').Follower}
 */
export function startGraph(data, graph, part) {
	const picture = find(part, 'svg');
	const labels = graph.labels.map(({ name, colour }) => ({ name, fill: `#${colour.toString(16).padStart(6, '0')}` }));
	const frames = linkFrames(Array.from({ length: graph.frames.length / 2 },
		(_, i) => ({ label: labels[graph.frames[2 * i]], depth: graph.frames[2 * i + 1] })));
	const view = new FlameView(addHtml(part, 'div'), picture, labels, frames);

	picture.remove();
	if (graph.omitted)
		addHtml(view.heading, 'p', { class: 'note' }, `The narrowest ${formatCount(graph.omitted)} frames are left out, ` +
			'also from searches, to keep the page small. Their weight stays in their callers.');
	return chosen => {
		const selection = graph.follows ? chosen : { from: 0, to: data.edges.length - 1, process: ANY_PROCESS };
		const weights = sumCube(graph.cube, selection, graph.cube.amount ? 'amount' : 'count', 'row', frames.length);
		for (let i = frames.length; i--;) {
			frames[i].weight = weights[i];
			if (i)
				weights[frames[i].parent?.index ?? 0] += weights[i];
		}
		find(view.heading, '.subtitle').textContent =
			`${view.amount(weights[0])} in ${selectsPart(data, selection) ? 'the selection' : 'all'}`;
		view.refresh();
	};
}
