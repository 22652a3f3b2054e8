# shellcheck shell=bash
# The versions that Debian 12 does not have. `make test-runtimes` installs them under $RUNTIMES.
source "$ROOT/tests/lib/stacks.sh"
source "$ROOT/tests/lib/runtimes.sh"

time_limit 300
RUNTIMES=/var/tmp/krec-conda

test_python_3_10() {
	check_python $RUNTIMES/python-3.10/bin/python3
}

test_python_3_12() {
	check_python $RUNTIMES/python-3.12/bin/python3
}

test_python_3_13() {
	check_python $RUNTIMES/python-3.13/bin/python3
}

test_python_3_14() {
	check_python $RUNTIMES/python-3.14/bin/python3
}

test_python_3_15() {
	check_python $RUNTIMES/python-3.15/bin/python3
}

test_java_21() {
	check_java $RUNTIMES/openjdk-21/bin/java
	check_java_shares $RUNTIMES/openjdk-21/bin
}

test_java_25() {
	check_java $RUNTIMES/openjdk-25/bin/java
	check_java_shares $RUNTIMES/openjdk-25/bin
}

test_the_newest_go() {
	check_go $RUNTIMES/go-nocgo/bin/go
	check_gofmt $RUNTIMES/go-nocgo/bin/go
}
