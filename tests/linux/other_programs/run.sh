# Runs the scripts that are named. Their output is the answer; a failure adds what else they said.

# Repeats a command until it succeeds, as when a server has started. The test bounds the wait.
await() { until "$@" >&2; do sleep 0.2; done; }
export -f await

cd /tmp
for name; do
    bash -eo pipefail "/scripts/$name.sh" > answers 2> log || { echo failed && cat log; } >> answers
    sed "s/^/$name: /" answers
done
