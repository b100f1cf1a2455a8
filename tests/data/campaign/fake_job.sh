#!/usr/bin/env bash
# Stands in for ctxfuzz as a campaign's job. Files in the working directory say what it does:
#   faults/NAME   a fault that is present. The file is its reproducer
#   do-OPTION     the job sources this first, if its search has the option --do=OPTION. It may set
#                 `verdict`, and `more` members of the report
#   proofs        what a proof prints
#   crash-proof   a proof crashes
set -eu
if [[ " $* " == *" --prove "* ]]; then
  [[ ! -e crash-proof ]] || kill -SEGV $$
  [[ ! -e proofs ]] || exec cat proofs
  echo '{"verdict":"clean"}'
  exit
fi
echo "$*" >>calls
command=$1 findings=() out=. corpus='' minimize='' verdict=clean more=''
for argument; do
  case $argument in
    --out=*) out=${argument#*=} ;;
    --seed=*) seed=${argument#*=} ;;
    --corpus=*) corpus=${argument#*=} ;;
    --minimize) minimize=yes ;;
    --do=*) source "do-${argument#*=}" ;;
  esac
done

finding() { printf '{"format":1,"kind":"register","signature":"%s","title":"lost %s","hits":100}' "$1" "$1"; }

if [[ $command == replay ]]; then
  name=$(basename "$2")
  [[ ! -e faults/$name ]] || findings+=("$(finding "$name")")
elif [[ -n $minimize ]]; then
  rm -f "$corpus"/useless-*
else
  echo "$seed" | tee "$corpus/useful-$seed" >"$corpus/useless-$seed"
  for fault in faults/*; do
    [[ -e $fault ]] || continue
    name=$(basename "$fault")
    mkdir -p "$out/findings/$name"
    cp "$fault" "$out/findings/$name/reproducer"
    finding "$name" >"$out/findings/$name/finding.json"
    findings+=("$(finding "$name")")
  done
fi
((${#findings[@]} == 0)) || verdict=findings
IFS=,
printf '{"verdict":"%s","findings":[%s],"stats":{"operations":10}%s}' "$verdict" "${findings[*]}" "$more"
