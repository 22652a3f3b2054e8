# shellcheck shell=bash
# Other people's readers get from Parquet files just what kanalyze lists.
source "$ROOT/tests/lib/captures.sh"

PYTHON=/var/tmp/krec-conda/readers/bin/python
# Columns have no dots in their names, and control characters are written as in CSV.
AS_A_ROW='del(.counted_ns) | with_entries(.key |= gsub("\\."; "_")) |
	walk(if type == "string" then gsub("\n"; "\\x0a") | gsub("\t"; "\\x09") else . end)'
time_limit 300

query() {
	$PYTHON -c 'import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall(), separators=(",", ":")))' "$1"
}

assert_rows_are_listed() { # CAPTURE KIND...
	local kind reader
	run kanalyze export "$1" --to parquet -o tables
	for kind in "${@:2}"; do
		kanalyze list "$1" -k "$kind" --json | jq -cS "$AS_A_ROW" | sort >listed
		assert test -s listed
		for reader in pyarrow duckdb; do
			$PYTHON "$ROOT/tests/interop/parquet_rows.py" $reader "tables/${kind//:/_}" |
				jq -cS 'del(.capture_id, .counted_ns, .in_burst)' | sort >rows
			assert_same rows listed
		done
	done
}

test_every_value_of_a_real_capture() {
	assert_rows_are_listed "$ROOT/tests/frozen/linux-6.12-stalls.krec" cpu offcpu io call syscall file connection block:block_bio_queue
}

test_many_row_groups_with_true_statistics() {
	mkbusy 300000 3000 >big.krec
	run kanalyze export big.krec --to parquet -k cpu,offcpu -o tables
	assert_eq "$(query "SELECT count(*), sum(counted_ns), count(DISTINCT comm) FROM 'tables/cpu/*.parquet' WHERE stack = ['work', 'main']")" '[[300000,300000000,1000]]'
	assert_eq "$(query "SELECT count(*) FROM 'tables/cpu/*.parquet' WHERE comm = 'job999' AND pid > 2500")" \
		"$(kanalyze top big.krec --filter 'comm == job999 && pid > 2500' --json | jq -c '[[.rows[0].count]]')"
	assert_eq "$(query "SELECT count(*), min(stats_min_value), max(stats_max_value), any_value(compression), bool_and(dictionary_page_offset > 0)
		FROM parquet_metadata('tables/cpu/*.parquet') WHERE path_in_schema = 'comm'")" '[[3,"job0","job999","ZSTD",true]]'
}

test_loss_damage_and_odd_names_come_along() {
	capture a.krec cpu,sched <<-'END'
		0 task=4 task process=4 pid=4 tid=4 comm="a\xff\"b"
		1ms sample period_ns=1ms
		2ms loss source=cpu cause=0 count=7 total=7
		3ms end
	END
	mkbusy 100000 10 | head -c 300000 >cut.krec || true
	assert_exit 3 kanalyze export a.krec cut.krec --to parquet -o tables
	assert_eq "$(query "SELECT capture, lost_events, cut FROM 'tables/captures/*.parquet' ORDER BY 1")" '[["a.krec",7,false],["cut.krec",0,true]]'
	assert_eq "$(query "SELECT source, cause, count FROM 'tables/loss/*.parquet'")" '[["cpu","ring_full",7]]'
	assert_eq "$(query "SELECT comm, stack FROM 'tables/cpu/*.parquet' WHERE capture = 'a.krec'")" '[["a\\xff\"b",null]]'
	assert_eq "$(query "SELECT count(*) FROM 'tables/offcpu/*.parquet' WHERE capture = 'a.krec'")" '[[0]]'
}

test_the_queries_of_the_manual() {
	local query
	run kanalyze export "$ROOT/tests/frozen/linux-6.12-stalls.krec" --to parquet -o tables
	while read -r -d ';' query; do
		assert_match "$(query "$query")" '^\[\['
	done < <(sed -n '/^...sql$/,/^...$/{//!p}' "$ROOT/docs/fleets.md")
}
