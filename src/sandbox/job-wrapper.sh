#!/bin/bash
# Owns one job, apart from the service: claims it, runs it, enforces the caps on time and output, and records the
# verdict. It must lead a new session. Descriptor 3 stays open while the job runs, out of the job's reach.
# Every job pays for this script, so on the usual path all of it but `cat` is built into Bash.

record=$1 seconds=$2 output_mb=$3 interactive=$4
shift 4

# Before the claim, as a job that is claimed may be given input at once.
if [ "$interactive" = true ]; then
  mkfifo -m 660 "$record/input" 2>/dev/null
  # Opened for writing too, so that it never reads as ended.
  [ -p "$record/input" ] && exec <>"$record/input"
fi

# The exclusive create. Whoever loses it has nothing to do.
set -C
exec 5>"$record/claim" || exit
set +C
# A full disk has room for a name, but not for its content.
echo $$ >&5 || { rm "$record/claim"; exit; }
exec 5>&-

# A killer writes its verdict and then looks for a claim, so one of the two always sees the other.
[ -e "$record/verdict" ] && exit

# Closing standard error tells the service that the job has started.
exec 2>/dev/null

# When the kernel runs out of memory, it takes a job before it takes the service.
echo 1000 >/proc/self/oom_score_adj

keep_output() {
  (ulimit -c 0 -f $((output_mb * 1024)) && exec cat >"$record/output")
  case $? in
    0 | 137 | 143) ;;
    153) echo "output $output_mb" ;;
    *) echo unwritable ;;
  esac
}

# In a cgroup of the job's own, the kernel enforces the cap on memory, and only counts that it did.
report_memory() {
  read -r own </proc/self/cgroup
  own=/sys/fs/cgroup${own#0::}
  [[ $own == */holdfast-jobs-*/job-* && $(<"$own/memory.events") == *$'\noom '[1-9]* ]] &&
    echo "memory $(($(<"$own/memory.max") / 1048576))"
}

run() {
  "$@" 2>&1 3>&- | keep_output
  status=${PIPESTATUS[0]}
  # When everything is being killed, a child may go just before this process does. That is not the job's own end.
  ((status > 128)) && sleep 0.2
  ((status)) && report_memory
  echo "exited $status"
}

exec 4< <(run "$@")
read -r -t "$seconds" -u 4 verdict
(($? > 128)) && verdict="time $seconds"
# With no verdict the job would pass for lost, so on a full disk this waits for room. The job does not run on meanwhile.
until [ -z "$verdict" ] || echo "$verdict" >>"$record/verdict"; do
  # Room is not what it lacks if the record is gone or read-only, or a killer who is another user has given the verdict.
  [ -w "$record/verdict" ] || [[ -w $record && ! -e $record/verdict ]] || break
  trap '' TERM
  kill -TERM 0
  sleep 0.5
done
kill -KILL 0
