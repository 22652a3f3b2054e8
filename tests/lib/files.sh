# shellcheck shell=bash

# assert_file_operations CAPTURE PATH ARGUMENT OUTPUT: the capture holds what `fileops ARGUMENT`
# does to PATH. OUTPUT is what it printed.
# shellcheck disable=SC2016 # $path is jq's.
assert_file_operations() {
	local last=
	if grep -qx 32-bit "$4"; then last=',["read",20,5,0]'; fi
	run kanalyze list "$1" -k file --json --filter 'comm == "fileops"'
	assert_eq "$(jsonl --arg path "$2" 'map(select(.path == $path) | [.op, .offset, .bytes, .errno])')" \
		"$(tr -d '\t\n' <<-END
			[["open",null,null,0],["write",0,100,0],["write",4096,200,0],["write",100,30,0],
			["sync",null,null,0],["read",10,50,0],["read",130,4166,0],["open",null,null,0],
			["write",4296,7,0],["read",4303,0,9]$last]
		END
		)"
	assert_eq "$(jsonl --arg path "$3.absent" 'map(select(.path == $path) | [.op, .errno])')" \
		'[["open",2]]'
	assert_jsonl 'map(select(.op == "write" and .bytes == 3)) | length' 0
}
