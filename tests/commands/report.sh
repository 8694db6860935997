#!/usr/bin/env bash
# A report counts exactly what was sent, however the job ends, and `weft report` makes a safe page of it.
source "$(dirname "$0")/expect.bash"
source "$(dirname "$0")/reports.bash"
traffic=$PROGRAMS/traffic

exits 0 mpiexec --report counts -n 4 "$traffic"
counts_are_right counts 4 finished
WEFT_PROVIDER=tcp WEFT_REPORT=counts exits 0 mpiexec -n 3 "$traffic" session
counts_are_right counts 3 finished
exits 3 mpiexec --report counts -n 3 "$traffic" abort
counts_are_right counts 3 failed
exits 137 mpiexec --report counts -n 3 "$traffic" crash
counts_are_right counts 3 failed 1
for seconds in 1 4 16; do
    exits 124 mpiexec --report counts --timeout $seconds -n 2 "$traffic" hang
    (counts_are_right counts 2 timeout) >/dev/null 2>&1 && break
done
counts_are_right counts 2 timeout

exits 0 mpiexec --report counts -n 3 "$traffic" spawn
counts_are_right counts 3 finished
counts_are_right counts.j* 2 finished

mpiexec --report missing/counts -n 2 "$traffic" hang >out 2>err && fail "an unwritable report went unnoticed"
says 'cannot write the report /.*/missing/counts on host .*: No such file'

# A running job has left no counts yet, but gives them when asked.
mpiexec --report live -n 2 "$traffic" hang &
trap 'kill $!' EXIT
saved() { weft report --save-from $! saved 2>err && (counts_are_right saved 2 running) >/dev/null 2>&1; }
eventually saved
exits 1 weft report live
says 'still running'

name=$'<img src=x onerror=alert(1)>"\' & \\\n.'
ln -s "$traffic" "$name"
exits 0 mpiexec --report named -n 2 "./$name"
exits 0 weft report named
prints named.html
grep -qF '&#60;img src=x onerror=alert(1)&#62;&#34;&#39; &#38; \?.' named.html || fail "the name is not shown"
! grep -qiE '<img|<script|<link|https?:|url\(' named.html || fail "the page is not self-contained text"
exits 1 weft report -o ./named named
says 'would overwrite'

# What version 1 wrote must open in every release, also as an editor may have saved it.
sample=$(dirname "$0")/report-version-1.txt
counts_are_right "$sample" 4 finished
{ printf '\xef\xbb\xbf' && sed 's/$/ \r\n/' "$sample"; } >edited
counts_are_right edited 4 finished

refused() { # MESSAGE SED-SCRIPT
    sed "$2" "$sample" >damaged
    exits 1 weft report damaged
    says "$1"
    [ ! -e damaged.html ] || fail "a page was made of a damaged report"
}
refused 'is not a report' d
refused 'format version 2, and this Weft reads up to version 1' '1s/1/2/'
refused 'cut short after line' "\$d"
refused 'check sum' 5d
refused 'check sum' 's/ 8500$/ 8501/'
refused 'line 4: a number is out of range' '4s/ 0 / 4 /'
refused 'line 4: a number is malformed' '4s/$/x/'
refused 'line 4: it is not a line of text' '4s/ /\x00/'
refused 'more after the end' "\$p"
exits 1 weft report "$traffic"
says 'is not a report'

# All to all among 1,024 ranks is a million lines, so here each sends to 16.
awk 'BEGIN {
    print "weft-report 1\njob 1 1024 finished"; sum = 1025
    for (rank = 0; rank < 1024; rank++) {
        print "rank", rank, 1000, rank % 999, 0, "n" int(rank / 32), "app"; sum += rank + 1000 + rank % 999
        for (i = 1; i <= 16; i++) {
            to = (rank + i * i * i) % 1024
            print "application", rank, to, i, 1, 2 ^ (i - 1); sum += rank + to + i + 1 + 2 ^ (i - 1)
        }
    }
    print "end", sum
}' >large
exits 0 weft report -o - large
grep -q '1,024 ranks on 32 hosts' out || fail "the large page has the wrong head"
grep -q 'A cell adds up 8 senders' out || fail "the large page has the wrong cells"
(($(wc -c <out) < 1000000)) || fail "the large page is too big"
