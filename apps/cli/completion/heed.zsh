#compdef heed
# Completes heed's commands, flags and values in zsh.

_heed() {
  local -a answer offers
  local line result=1
  answer=("${(@f)$(${~${(Q)words[1]}} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  for line in "${(@)answer[2,-1]}"; do offers+=("${${line//:/\\:}/$'\t'/:}"); done
  _describe -t words heed offers && result=0

  compset -P 1 '--*='
  case $answer[1] in
    files) _files && result=0 ;;
    folders) _path_files -/ && result=0 ;;
  esac
  return result
}

# zsh runs an installed file as the function itself. A sourced one has to register it.
if [[ $funcstack[1] == _heed ]]; then
  _heed "$@"
else
  compdef _heed heed
fi
