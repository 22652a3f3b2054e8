// SPDX-License-Identifier: GPL-2.0-or-later
// Making elements. Names from a capture only ever become text nodes.

const HTML_SPACE = 'http://www.w3.org/1999/xhtml';
const SVG_SPACE = 'http://www.w3.org/2000/svg';

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @param {Node} parent
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {string} text
 */
function append(parent, element, attributes, text) {
	for (const name in attributes)
		element.setAttribute(name, String(attributes[name]));
	if (text)
		element.textContent = text;
	parent.appendChild(element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent
 * @param {Tag} tag
 * @param {Attributes} attributes
 */
export function addHtml(parent, tag, attributes = {}, text = '') {
	const element = document.createElementNS(HTML_SPACE, tag);
	append(parent, element, attributes, text);
	return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * @param {Node} parent
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 */
export function addSvg(parent, tag, attributes = {}, text = '') {
	const element = document.createElementNS(SVG_SPACE, tag);
	append(parent, element, attributes, text);
	return element;
}

/**
 * The first match, which must be there.
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function find(parent, selector) {
	const element = parent.querySelector(selector);
	if (!element)
		throw new Error(`there is no ${selector}`);
	return /** @type {HTMLElement} */ (element);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function findAll(parent, selector) {
	return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}
