// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: node trace_processor.js FOLDER TRACE SQL
//
// Prints the one value that SQL selects, by the trace processor in FOLDER, a build of Perfetto's viewer.
import { readFileSync } from 'node:fs';
import { runInThisContext } from 'node:vm';

const [folder, trace, sql] = process.argv.slice(2);

// Numbers and fields of TraceProcessorRpc, in Perfetto's trace_processor.proto.
const APPEND = 1, FINALIZE = 2, QUERY = 3;
const REQUEST = 2, TRACE_DATA = 101, QUERY_ARGS = 103;

const varint = number => number < 128 ? [number] : [number & 127 | 128, ...varint(number >>> 7)];
const field = (id, bytes) => Buffer.concat([Buffer.from([...varint(id << 3 | 2), ...varint(bytes.length)]), bytes]);
const request = (type, ...fields) => field(1, Buffer.concat([Buffer.from([REQUEST << 3, type]), ...fields]));

// The engine expects to be a web worker, which loads its WebAssembly by a synchronous request.
Object.assign(globalThis, {
	self: globalThis,
	location: { href: '' },
	importScripts() {},
	XMLHttpRequest: class {
		open(method, name) { this.response = readFileSync(`${folder}/${name}`); }
		send() {}
	},
});
runInThisContext(readFileSync(`${folder}/engine_bundle.js`, 'utf8'));
await new Promise(resolve => setTimeout(resolve));

const replies = [], port = { postMessage: reply => replies.push(reply) };
globalThis.onmessage({ data: port });
for (const data of [request(APPEND, field(TRACE_DATA, readFileSync(trace))), request(FINALIZE),
	request(QUERY, field(QUERY_ARGS, field(1, Buffer.from(`SELECT char(1, 2, 1) || (${sql}) || char(2, 1, 2) AS answer`))))])
	port.onmessage({ data });

const text = Buffer.concat(replies).toString();
const answer = text.split('\x01\x02\x01')[1]?.split('\x02\x01\x02')[0];
if (answer === undefined)
	throw new Error(text);
console.log(answer);
