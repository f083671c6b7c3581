# shellcheck shell=bash
# Completion for skep, which knows its own commands and options. Otherwise bash offers files.

_skep() {
  mapfile -t COMPREPLY < <(skep --complete "${COMP_WORDS[@]:1:COMP_CWORD}" | cut -f1)
}
complete -o default -F _skep skep
