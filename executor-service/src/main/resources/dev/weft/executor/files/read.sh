#!/bin/bash
# Reads from a job's folder as the job's user. The job may swap any part of a path for a link at any moment, so a folder is
# entered first and checked afterwards, and the last step is never followed.
#
#   read.sh FOLDER REAL_FOLDER NAME                  describes NAME, and then its entries if it is a folder
#   read.sh FOLDER REAL_FOLDER NAME OFFSET LENGTH    prints a piece of the file NAME
set -u

readonly MISSING=2 UNREADABLE=3 FIELDS='%f\0%y\0%s\0%m\0%i-%s-%T@\0%l\0'
readonly real=${2%/} name=$3

enter() {
  [[ -e $1 ]] || exit $MISSING
  cd -P -- "$1" || exit $UNREADABLE
  # The dot keeps a line break at the end of a name.
  [[ $(readlink -n /proc/self/cwd && echo .) == "${2:-/}." ]] || exit $UNREADABLE
}

enter "$1" "$real"
[[ -e ./$name ]] || exit $MISSING
if (($# > 3)); then
  [[ -f ./$name ]] || exit $UNREADABLE
  exec dd if="./$name" iflag=nofollow,nonblock,skip_bytes,count_bytes,fullblock skip="$4" count="$5" bs=1M status=none
fi
find "./$name" -maxdepth 0 -printf "$FIELDS" || exit $UNREADABLE
[[ -d ./$name ]] || exit 0
[[ $name == . ]] || enter "./$name" "$real/$name"
exec find . -ignore_readdir_race -mindepth 1 -maxdepth 1 -printf "$FIELDS"
