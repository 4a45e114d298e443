#!/bin/sh
# Runs posixtestsuite's cases for one interface, but for those that $LEFT_OUT names.
ln -s /suite/conformance .
for case in conformance/interfaces/"$1"/*.test; do
    name=${case##*/}
    name=${name%.test}
    case " $LEFT_OUT " in *" $1/$name "*) continue ;; esac
    # In a session of its own, since some cases signal their group, and some leave children behind.
    if timeout -s KILL 200 setsid -w sh -c 'echo $$ >group; exec "$0"' "$case" >log 2>&1; then
        echo "@@ pass $name"
    else
        echo "$name: $?"
        tail -n 3 log
    fi
    kill -s KILL -- "-$(cat group)" 2>/dev/null
done
