"""function_graph.py TRACE LIST < TREES: sets a tree of stacktimes --json against function_graph's.

LIST is the output of krec --list '*'. It prints a JSON object:

  hot            the functions that function_graph saw in at least half of the root's calls,
                 outside interrupts, less the deny-listed
  missing        those of them that the tree has not timed
  found_percent  the share of the others
  edges          how many of the tree's edges were checked: those of half of the calls or more, to a hot function
  false_edges    those of them that it saw only with other functions in between, as "CALLER > CALLEE"
  unseen_edges   those that it did not see at all: no two runs take quite the same paths
"""

import collections
import json
import re
import sys

ENTRY = re.compile(r"\| ( +)(\w+)\S*(?: \[\w+\])?\(.*\)(?: \{|;)")
INTERRUPTS = re.compile(r"irq_(enter|exit)|(__)?do_softirq|handle_softirqs|__sysvec_")


def graph_read(path, root):
    """The number of root calls, in how many of them each function ran, each edge, and each descent."""
    roots, trees, edges, descents, stack = 0, collections.defaultdict(set), set(), set(), []
    with open(path, encoding="utf-8") as trace:
        for entry in filter(None, map(ENTRY.search, trace)):
            indent, name = len(entry[1]), entry[2]
            stack = [frame for frame in stack if frame[0] < indent] + [(indent, name)]
            names = [frame[1] for frame in stack]
            if names[0] != root or any(map(INTERRUPTS.match, names)):
                continue
            roots += len(names) == 1
            trees[name].add(roots)
            edges.add(tuple(names[-2:]))
            descents.update((above, name) for above in names[:-1])
    return roots, {name: len(numbers) for name, numbers in trees.items()}, edges, descents


def edges_list(node, caller, traceable):
    """Each timed node with its caller, looking through what function_graph cannot see."""
    if caller and node["calls"]:
        yield caller, node
    for child in node["children"]:
        yield from edges_list(child, node["name"] if traceable(node) else caller, traceable)


def main():
    tree = json.load(sys.stdin)["trees"][0]
    roots, seen, true_edges, descents = graph_read(sys.argv[1], tree["name"])
    with open(sys.argv[2], encoding="utf-8") as listing:
        denied = {re.match(r"\w+", line)[0] for line in listing if "no: deny-listed" in line}
    edges = list(edges_list(tree, None, lambda node: node["calls"] or node["name"] in seen or "[" in node["name"]))
    hot = {name for name, count in seen.items() if 2 * count >= roots} - denied
    missing = hot - {node["name"] for _, node in edges} - {tree["name"]}
    checked = {
        (caller, node["name"])
        for caller, node in edges
        if 2 * node["calls"] >= node["live_calls"] >= 20 and node["name"] in hot and caller[0] != "["
    }
    result = {
        "hot": len(hot),
        "missing": sorted(missing),
        "found_percent": 100 - 100 * len(missing) / len(hot),
        "edges": len(checked),
        "false_edges": sorted(" > ".join(edge) for edge in (checked - true_edges) & descents),
        "unseen_edges": sorted(" > ".join(edge) for edge in checked - descents),
    }
    print(json.dumps(result))


main()
