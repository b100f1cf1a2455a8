#!/bin/sh
# C-Vise runs this in a folder that holds a candidate. Starting ctxfuzz for each would cost more
# than the test, so it passes the folder's name to the one that is running, and waits for the status.
mkfifo answer || exit 1
exec 3<>answer
pwd >"$CTXFUZZ_REQUESTS"
read -r status <&3
exit "$status"
