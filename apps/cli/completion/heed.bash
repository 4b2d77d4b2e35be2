# Completes heed's commands, flags and values in bash.
# shellcheck shell=bash

_heed() {
  # bash cuts words at each = and :, so the pieces that no space parts are joined again.
  local words=() line=${COMP_LINE:0:COMP_POINT} piece spaces
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    spaces=${line%%[![:space:]]*}
    line=${line#"$spaces"}
    if [[ -n $spaces || ${#words[@]} == 0 ]]; then words+=(""); fi
    words[${#words[@]} - 1]+=${line:0:${#piece}}
    line=${line:${#piece}}
  done

  # bash replaces only $2, the end of the last word.
  local kept=${words[${#words[@]} - 1]%"$2"} paths word
  words=("${words[@]:1}")
  COMPREPLY=()
  {
    read -r paths
    while read -r word _; do COMPREPLY+=("${word#"$kept"}"); done
  } < <("${1/#\~\//$HOME/}" --complete "${words[@]//\\/}" 2>/dev/null)

  case $paths in
    files) paths=-f ;;
    folders) paths=-d ;;
    *) return 0 ;;
  esac
  [[ $kept != *: ]] || return 0
  while IFS= read -r word; do
    COMPREPLY+=("$word")
    compopt -o filenames
  done < <(compgen "$paths" -- "$2")
}

complete -F _heed heed
