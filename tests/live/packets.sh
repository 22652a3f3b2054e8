# Connections, retransmits, drops and overflows between two network namespaces, against /proc/net.
source "$ROOT/tests/lib/peers.sh"

kernels newest

network_make() {
	modprobe -a veth sch_netem
	local side
	for side in near far; do
		ip netns add $side
		defer ip netns delete $side
	done
	ip link add v0 netns near type veth peer name v0 netns far
	ip -n near address add 10.9.0.1/24 dev v0
	ip -n far address add 10.9.0.2/24 dev v0
	ip -n near link set v0 up
	ip -n far link set v0 up
}

server_start() { # ARGUMENTS OF talk
	ip netns exec far talk "$@" &
	SERVER=$!
	defer eval "kill $SERVER; wait $SERVER || true"
	wait_until grep -q ':1F90 0*:0000 0A' "/proc/$SERVER/net/tcp"
}

counter_in() { # FILE NAME
	awk -v name="$2" '{ if (column) { print $column; exit } for (i = 2; i <= NF; i++) if ($i == name) column = i }' "$1"
}

record_lossy_link() {
	network_make
	server_start serve 8080
	tc -n near qdisc add dev v0 root netem delay 10ms
	krec -o clean.krec -e net,sched -- ip netns exec near sh -c 'talk ask 10.9.0.2 8080 30; sleep 0.2'
	tc -n near qdisc change dev v0 root netem delay 1ms
	# Requests are lost on their way in, so that the client is not told.
	modprobe -a sch_ingress cls_u32 act_gact
	tc -n far qdisc add dev v0 ingress
	tc -n far filter add dev v0 ingress protocol ip u32 match u16 152 0xffff at 2 action pass random determ drop 10
	# A lost request was also to acknowledge the last reply. The server's copy of that comes first, and is no progress.
	ip -n far route replace 10.9.0.0/24 dev v0 rto_min 100ms
	krec -o lossy.krec -c -e +net -- ip netns exec near talk ask 10.9.0.2 8080 80
	ip netns exec near cat /proc/net/snmp >lossy.snmp
}

test_a_connections_life() {
	run kanalyze list clean.krec -k connection --json
	assert_jsonl 'map([.role, .comm, .name, .sent, .received, .retransmits, .partial]) | sort' \
		'[["client","talk","10.9.0.2:8080",3000,9000,0,false],["server","talk","10.9.0.2:8080",9000,3000,0,false]]'
	assert_between "$(jsonl 'map(select(.role == "client"))[0].rtt_ns')" 10e6 20e6
	run kanalyze findings clean.krec --json
	assert_json 'any(.findings[]; .type == "network") | not'
}

test_a_lossy_link_is_the_cause() {
	run kanalyze list lossy.krec -k retransmit --json
	assert_jsonl 'map([.comm, .name, .bytes]) | [length, unique]' "[$(counter_in lossy.snmp RetransSegs),[[\"talk\",\"10.9.0.2:8080\",100]]]"
	assert_near "$(jsonl 'map(.delay_ns) | add')" "$(kanalyze top lossy.krec -k response --filter 'duration > 150ms' --by kind --json | jq '.rows[0].total_ns')" 15
	run kanalyze findings lossy.krec --json
	assert_json '.findings[0] | [.severity, .type, (.title | test("10.9.0.2:8080"))]' '["problem","network",true]'
	run kanalyze explain lossy.krec -k response --json
	assert_json '.chain.causes[0] | .type == "network" and .share > 0.8'
}

record_deaf_server() {
	network_make
	server_start ignore 8080 60000
	krec -o deaf.krec -e net -p "$SERVER" -c -- ip netns exec near talk knock 10.9.0.2 8080 6
	cat "/proc/$SERVER/net/"{netstat,snmp} >deaf.counters
}

test_overflows_of_the_accept_queue() {
	run kanalyze list deaf.krec -k overflow --json
	assert_jsonl '[(map(.refused) | add), (map([.name, .backlog, .comm]) | unique)]' "[$(counter_in deaf.counters ListenOverflows),[[\"0.0.0.0:8080\",1,\"talk\"]]]"
	run kanalyze findings deaf.krec --json
	assert_json '.findings | map(select(.severity == "problem").type)' '["overflow","drops"]'
}

test_drops_have_their_reason_and_their_owner() {
	run kanalyze top deaf.krec -k drop --filter 'reason == SOCKET_RCVBUFF' --by comm,saddr,daddr,dport --json
	assert_json '.rows | map([.comm, .saddr, .daddr, .dport, .count])' "[[\"talk\",\"10.9.0.1\",\"10.9.0.2\",8080,$(counter_in deaf.counters RcvbufErrors)]]"
}

test_the_examples_for_peers_give_rows() {
	assert_peer_examples lossy.krec '-k (connection|retransmit|drop)'
	assert_peer_examples deaf.krec '-k overflow'
}
