# Prints the same wherever it runs.
set -o pipefail
export LC_ALL=C
cd "$(mktemp -d)" || exit

seq 20000 | sed 's/.*\(..\)$/\1/' | sort | uniq -c | sort -k1,1nr -k2 | sed -n '1p;$p' | paste -sd' '
seq 50000 | gzip | tee packed | gunzip | tac | sha256sum
cmp <(zcat packed) <(seq 50000) && echo same
yes | head -n 2 | paste -s
echo "${PIPESTATUS[*]}"
seq 40 | xargs -P 8 -n 1 expr 3 '*' | sort -n | paste -sd+ | { read -r sum && echo $((sum)); }

for job in 1 2 3 4 5 6; do
    (for round in 1 2 3; do echo "$job $round" | cat | tr 1-6 a-f; done >>log; exit "$job") &
    jobs+=($!)
done
for job in "${jobs[@]}"; do
    wait "$job"
    echo "status $?"
done
sort log | md5sum

mkfifo pipe
tr a-z A-Z <pipe &
cat >pipe <<END
through a named pipe, $(echo "from $(echo two | cat) levels" | cat)
END
wait

coproc sed -u 's/ping/pong/'
echo ping >&"${COPROC[1]}"
read -r answer <&"${COPROC[0]}"
trap 'echo "$answer, and a trap"' USR1
kill -USR1 $$
kill "$COPROC_PID"
wait
